"""The baselines must optimise the same objective as the package, or a speed-up means nothing."""

import sys
from pathlib import Path

import pytest
import torch

import bnn_tutorial as bnn

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from benchmarks.plain import PlainFit


@pytest.mark.parametrize("method", ["mean_field", "dropout"])
def test_the_plain_recipe_has_the_packages_objective(method):
    x, y = bnn.data.toy.wave()
    model = bnn.Model(hidden=(8, 6), weight_std=2.0, bias_std=0.5, likelihood=bnn.Gaussian(0.3))
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        fit = PlainFit(method, model, x, y, seed=0)
        for name, parameter in fit.net.named_parameters():
            if name.endswith("log_std"):
                parameter.fill_(-1.5)
        plain = torch.stack([fit.loss() for _ in range(200)])
    posterior = fit.posterior()
    if method == "mean_field":
        ours = -posterior.elbo(x, y, samples=20_000)
    else:
        ours = bnn.dropout.loss(model, posterior.weights, x, y, samples=20_000).item()
    assert ours == pytest.approx(plain.mean().item(), abs=4 * plain.std().item() / 200**0.5)
