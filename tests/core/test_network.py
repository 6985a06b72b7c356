import pytest
import torch

import bnn_tutorial as bnn
from bnn_tutorial.core import gaussian
from bnn_tutorial.core.device import generator


def test_each_member_is_a_torch_network_with_its_own_data():
    network, rng = bnn.Model((4, 3), activation="tanh").network(2), generator(0)
    w, x = network.sample_prior(5, rng), torch.randn(5, 7, 2, generator=rng)
    for member in range(5):
        h = x[member]
        for i, (matrix, bias) in enumerate(network.unpack(w[member])):
            h = torch.nn.functional.linear(h.tanh() if i else h, matrix.T, bias[0])
        assert torch.allclose(network(w, x)[member], h, atol=1e-5)
    assert torch.equal(network.pack(network.unpack(w)), w)


def test_prior_scales_with_fan_in():
    network = bnn.Model((4,), weight_std=3.0, bias_std=0.5).network(1)
    std = torch.tensor([3.0] * 4 + [0.5] * 4 + [1.5] * 4 + [0.5])
    w = network.sample_prior(2, generator(0))
    assert torch.allclose(
        network.log_prior(w), torch.distributions.Normal(0, std).log_prob(w).sum(1)
    )


def test_kl_is_a_sum_not_a_mean():
    assert gaussian.kl(torch.ones(6), torch.ones(6)) == 3


def test_kl_matches_torch():
    q, p = (torch.rand(2, 5, generator=generator(seed)) + 0.1 for seed in (0, 1))
    wanted = torch.distributions.kl_divergence(*(torch.distributions.Normal(*d) for d in (q, p)))
    assert torch.allclose(gaussian.kl(*q, *p), wanted.sum())


def test_likelihoods_match_torch():
    f, y = 30 * torch.randn(3, 4, 2, generator=generator(0)), torch.tensor([0, 1, 1, 0])
    known = torch.distributions
    for ours, theirs, target in [
        (bnn.Gaussian(0.3), known.Normal(f[..., 0], 0.3), y.float()),
        (bnn.Bernoulli(), known.Bernoulli(logits=f[..., 0]), y.float()),
        (bnn.Categorical(2), known.Categorical(logits=f), y),
    ]:
        assert torch.allclose(ours.log_prob(f, target), theirs.log_prob(target), atol=1e-5)


@pytest.mark.parametrize("bad", [0, -1.0, float("nan"), float("inf"), "1", True])
def test_a_scale_must_be_positive(bad):
    for build, name in [
        (bnn.Model, "weight_std"),
        (bnn.Model, "bias_std"),
        (bnn.Gaussian, "noise_std"),
    ]:
        with pytest.raises(ValueError, match=name):
            build(**{name: bad})


@pytest.mark.parametrize(
    "option",
    [
        {"hidden": 50},
        {"hidden": (0,)},
        {"hidden": (2.5,)},
        {"activation": "x"},
        {"likelihood": bnn.Bernoulli},
    ],
)
def test_a_bad_model_is_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        bnn.Model(**option)
