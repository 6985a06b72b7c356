import numpy as np
import torch

import bnn_tutorial as bnn
from bnn_tutorial.core import relu
from bnn_tutorial.core.device import generator

PRIOR = {"width": 3, "depth": 2, "weightStd": 1.5, "biasStd": 0.5}
DRAWS = 20_000


def test_the_histograms_shortcut_has_the_law_of_whole_networks(js):
    body = """{
      const rng = random(0);
      return range(n).map(() => Math.sqrt(conditionalVariance(2, prior, rng)) * rng.normal());
    }"""
    ours = np.array(js("wide-prior random arrays", body, prior=PRIOR, n=DRAWS))
    network = bnn.Model(hidden=(3, 3), weight_std=1.5, bias_std=0.5).network(1)
    whole = network(network.sample_prior(DRAWS, generator(0)), torch.tensor([[2.0]])).flatten()
    for level in (0.3, 1, 3, 10):
        shares = np.mean(np.abs(ours) > level), (whole.abs() > level).float().mean().item()
        assert abs(shares[0] - shares[1]) < 4 * np.sqrt(2 * shares[1] * (1 - shares[1]) / DRAWS)


def test_process_draws_have_the_kernel_as_their_covariance(js):
    xs = torch.tensor([-2.0, 0.0, 0.1, 3.0])
    body = "processDraws(xs, prior, n, random(0))"
    draws = torch.tensor(js("wide-prior random", body, xs=xs, prior=PRIOR, n=DRAWS))
    k = relu.kernel(xs[:, None], xs[:, None], depth=2, weight_std=1.5, bias_std=0.5)
    error = (draws.T @ draws / DRAWS - k) / k.diag().outer(k.diag()).sqrt()
    assert error.abs().max() < 4 * (2 / DRAWS) ** 0.5
