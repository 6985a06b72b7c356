"""Chapter 14: convexity, the bound at the origin, and the tie between mean and variance."""

import itertools

import pytest
import torch

import bnn_tutorial as bnn
from bnn_tutorial import theory

DOUBLE = torch.float64


@pytest.fixture
def rng():
    return torch.Generator().manual_seed(0)


def random_weights(rng, network, count):
    weights, log_size = torch.randn(2, count, network.size, generator=rng, dtype=DOUBLE)
    return weights * log_size.exp()


def by_every_mask(network, weights, x, rate, drop_inputs):
    """The moments of f, (B, N), from running the network under every mask of every layer."""
    widths = network.widths[:-1]
    bits = torch.tensor(list(itertools.product((0, 1), repeat=sum(widths))), dtype=DOUBLE)
    rates = torch.full((sum(widths),), rate, dtype=DOUBLE)
    rates[: widths[0]] *= drop_inputs
    chance = (bits * (1 - rates) + (1 - bits) * rates).prod(1)[:, None, None]
    h = x
    for mask, (matrix, bias) in zip(bits.split(widths, 1), network.unpack(weights), strict=True):
        f = (h * mask[:, None, None]) @ matrix + bias
        h = network.activate(f)
    mean = (chance * f[..., 0]).sum(0)
    return mean, (chance * (f[..., 0] - mean) ** 2).sum(0)


@pytest.mark.parametrize("drop_inputs", [False, True])
@pytest.mark.parametrize("widths", [(2, 4, 1), (1, 3, 2, 1)])
def test_moments_are_those_of_every_mask(rng, widths, drop_inputs):
    network = bnn.Network(widths)
    weights, x = random_weights(rng, network, 3), torch.randn(5, widths[0], generator=rng).double()
    expected = by_every_mask(network, weights, x, 0.3, drop_inputs)
    family = theory.dropout_family(network, rate=0.3, drop_inputs=drop_inputs)
    torch.testing.assert_close(family.moments(weights, x, 2, rng), expected)
    if network.depth == 1:
        terms = theory.dropout_terms(network, weights, x, rate=0.3, drop_inputs=drop_inputs)
        torch.testing.assert_close(sum(terms), expected[1])
        assert bool(terms[1].any()) is drop_inputs


def excess_over_chord(rng, network, **options):
    ends = 2 * torch.randn(2, network.widths[0], generator=rng, dtype=DOUBLE)
    share = torch.linspace(0, 1, 21, dtype=DOUBLE)
    x = torch.lerp(ends[0], ends[1], share[:, None])
    variance = sum(theory.dropout_terms(network, random_weights(rng, network, 1000), x, **options))
    chord = torch.lerp(variance[:, :1], variance[:, -1:], share)
    return ((variance - chord) / (1 + chord)).max()


@pytest.mark.parametrize("activation", ["relu", "softplus"])
@pytest.mark.parametrize(("inputs", "width", "rate"), [(1, 1, 0.05), (2, 5, 0.5), (5, 20, 0.9)])
def test_the_variance_is_convex_on_any_line(rng, activation, inputs, width, rate):
    assert excess_over_chord(rng, bnn.Network((inputs, width, 1), activation), rate=rate) < 1e-9


def test_convexity_needs_its_conditions(rng):
    assert excess_over_chord(rng, bnn.Network((2, 5, 1), "tanh"), rate=0.5) > 0.01
    assert excess_over_chord(rng, bnn.Network((2, 5, 1)), rate=0.5, drop_inputs=True) > 0.01


@pytest.mark.parametrize("inputs", [1, 2, 4])
@pytest.mark.parametrize("rate", [0.05, 0.5])
def test_with_inputs_dropped_the_largest_anchor_bounds_the_origin(rng, inputs, rate):
    network = bnn.Network((inputs, 3, 1))
    anchors = torch.randn(inputs + 1, inputs, generator=rng, dtype=DOUBLE)
    anchors -= torch.rand(inputs + 1, generator=rng, dtype=DOUBLE).softmax(0) @ anchors
    assert theory.in_hull([0] * inputs, anchors) and not theory.in_hull([9] * inputs, anchors)
    x, weights = torch.cat([0 * anchors[:1], anchors]), random_weights(rng, network, 1000)
    variance = sum(theory.dropout_terms(network, weights, x, rate=rate, drop_inputs=True))
    assert (variance[:, 0] <= variance[:, 1:].amax(1) * (1 + 1e-12) + 1e-20).all()
    assert (variance[:, 0] > 1.5 * variance[:, 1:].amin(1)).any(), "not every anchor is a bound"


@pytest.mark.parametrize("hidden", [(3,), (3, 2), (2, 2, 2)])
@pytest.mark.parametrize("rate", [0.05, 0.6])
def test_with_the_input_dropped_small_variances_force_close_means(rng, hidden, rate):
    network, x = bnn.Network((1, *hidden, 1)), torch.tensor([[-1.0], [2.0]], dtype=DOUBLE)
    mean, variance = by_every_mask(network, random_weights(rng, network, 300), x, rate, True)
    for gap, stds in zip(mean.diff().abs(), variance.sqrt().tolist(), strict=True):
        bound = theory.mean_gap_bound(*stds, rate=rate)
        assert gap <= bound + 1e-9
        assert bound <= 2 * max(stds) * (2 / rate) ** 0.5, "it implies the paper's bound"


def test_the_bound_on_the_means_is_attained_and_needs_the_input_dropped():
    rate = 0.1
    std = (rate * (1 - rate)) ** 0.5  # of f(x) = z x, at 1 and -1
    assert theory.mean_gap_bound(std, std, rate=rate) == pytest.approx(2 * (1 - rate))
    mean, variance = theory.build_dropout(lambda x: x, lambda x: 0, rate=rate).moments([-1, 1])
    assert mean.diff() > 2 * theory.mean_gap_bound(*variance.sqrt().tolist(), rate=rate)


def test_bad_input_is_named():
    wide = bnn.Network((30, 1, 1))
    weights, x = torch.ones(wide.size), torch.ones(1, 30)
    for name, call in [
        ("rate", lambda: theory.mean_gap_bound(1, 1, rate=0)),
        ("other_std", lambda: theory.mean_gap_bound(1, -1, rate=0.1)),
        ("points", lambda: theory.in_hull([0, 0], [1, 2, 3])),
        ("rate", lambda: theory.dropout_terms(wide, weights, x, rate=1)),
        ("too many", lambda: theory.dropout_terms(wide, weights, x, drop_inputs=True)),
    ]:
        with pytest.raises(ValueError, match=name):
            call()
