import math

import pytest
import torch
from scipy.signal import lfilter

import bnn_tutorial as bnn
from bnn_tutorial.core.samples import WeightSamples
from bnn_tutorial.inference.diagnostics import diagnose, summarise, traces


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("chains", [1, 4])
def test_the_effective_size_of_an_autoregression(chains):
    r_hat, ess = summarise(lfilter([1], [1, -0.8], noise(chains, 40_000 // chains, 2), axis=1))
    assert (r_hat < 1.01).all()
    assert ess.tolist() == pytest.approx([40_000 * 0.2 / 1.8] * 2, rel=0.15)


def test_chains_that_disagree_or_drift_are_caught():
    assert summarise(noise(4, 500) + torch.arange(4)[:, None]).r_hat > 1.3
    assert summarise(noise(1, 500) + torch.linspace(0, 5, 500)).r_hat > 1.3


@pytest.mark.parametrize("draws", [torch.ones(4, 50), noise(4, 1).expand(4, 50), noise(4, 3)])
def test_stuck_or_short_chains_are_worth_nothing(draws):
    assert summarise(draws) == (math.inf, 0)


def as_chains(model, weights):
    info = {"chains": len(weights)}
    return WeightSamples(model=model, inputs=1, weights=weights.flatten(0, 1), info=info)


def test_mirrored_weights_are_no_fault():
    weights = 2 + 0.1 * noise(2, 500, 4)
    weights[1, :, :3] *= -1  # tanh is odd, so this is the same distribution over functions
    posterior = as_chains(bnn.Model((1,), activation="tanh").with_noise(1), weights)
    assert summarise(weights).r_hat[0] > 1.5
    assert (diagnose(posterior, [-1.0, 0.0, 1.0]).r_hat < 1.01).all()


def test_a_shift_of_all_logits_is_no_fault():
    weights = noise(2, 500, 6)
    weights[1, :, 3:] += 10
    posterior = as_chains(bnn.Model((), likelihood=bnn.Categorical(3)), weights)
    assert traces(posterior, [0.0, 1.0]).shape == (2, 500, 2, 3)
    assert diagnose(posterior, [0.0, 1.0]).r_hat.tolist() == pytest.approx([1, 1], abs=0.01)


def test_only_chains_can_be_diagnosed():
    posterior = WeightSamples(model=bnn.Model(()).with_noise(1), inputs=1, weights=noise(5, 2))
    with pytest.raises(ValueError, match="no Markov chains"):
        diagnose(posterior, [0.0])
    with pytest.raises(ValueError, match="draws must have shape"):
        summarise(noise(100))
