import numpy as np
import pytest
import torch

import bnn_tutorial as bnn
from bnn_tutorial.core import gaussian
from bnn_tutorial.core.device import generator, normal

SETTINGS = {"width": 7, "weightStd": 3.0, "biasStd": 0.7, "noiseStd": 0.2}
MODEL = bnn.Model(hidden=(7,), weight_std=3.0, bias_std=0.7, likelihood=bnn.Gaussian(0.2))
NETWORK = MODEL.network(1)


@pytest.mark.parametrize("method", ["point", "variational"])
def test_estimate_and_gradient_on_the_same_batch_and_noise(js, method):
    x, y = (part.double() for part in bnn.data.toy.wave(10))
    rows, rng = [7, 0, 3, 4], generator(0)
    noise = normal((3, NETWORK.size), rng, torch.float64)
    p = normal((NETWORK.size * (1 if method == "point" else 2),), rng, torch.float64)

    def log_likelihood(w):
        return 10 / 4 * MODEL.likelihood.log_prob(NETWORK(w, x[rows]), y[rows]).sum(-1).mean()

    p.requires_grad_()
    if method == "point":
        expected, call = -log_likelihood(p) - NETWORK.log_prior(p), "point(p, batch, g)"
    else:
        mean, std = p[: NETWORK.size], p[NETWORK.size :].exp()
        kl = gaussian.kl(mean, std, 0.0, NETWORK.prior_std(torch.float64))
        expected = kl - log_likelihood(mean + std * noise)
        call = "variational(p, batch, noise, g)"
    body = f"{{ const g = p.map(() => 9); return [estimators(model).{call}, g]; }}"
    batch = {"x": x[:, 0], "y": y, "rows": rows}
    loss, gradient = js("svi", body, model=SETTINGS, p=p, batch=batch, noise=noise)
    assert loss == pytest.approx(expected.item())
    np.testing.assert_allclose(gradient, torch.autograd.grad(expected, p)[0], atol=1e-7)
