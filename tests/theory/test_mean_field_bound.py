"""Chapter 13: the lemma, the bound on lines and boxes, and what happens without its conditions."""

import numpy as np
import pytest
import torch
from scipy import integrate, stats

import bnn_tutorial as bnn
from bnn_tutorial import theory
from bnn_tutorial.core import relu

DOUBLE = torch.float64


@pytest.fixture
def rng():
    return torch.Generator().manual_seed(0)


def random_variances(rng, x, width):
    """V[f(x)] for 2,000 networks whose scales span orders of magnitude: (2000, N)."""
    network = bnn.Network((x.shape[1], width, 1))
    mean, log_size, log_std = torch.randn(3, 2000, network.size, generator=rng, dtype=DOUBLE)
    std = (2.5 * log_std - 1).exp()
    return sum(theory.mean_field_terms(network, mean * (1.5 * log_size).exp(), std, x))


def test_terms_are_those_of_the_sampled_network(rng):
    network = bnn.Network((2, 3, 1))
    mean = torch.randn(network.size, generator=rng)
    std = torch.rand(network.size, generator=rng)
    x = torch.randn(4, 2, generator=rng)
    output_layer, input_layer = theory.mean_field_terms(network, mean, std, x)
    w = mean + std * torch.randn(200_000, network.size, generator=rng)
    assert network(w, x)[..., 0].var(0) == pytest.approx(output_layer + input_layer, rel=0.03)
    w[:, -4:] = mean[-4:]  # with a certain output layer, only the input-layer term is left
    assert network(w, x)[..., 0].var(0) == pytest.approx(input_layer, rel=0.05)


@pytest.mark.parametrize("r", [-3.0, -0.5, 0.0, 0.7, 2.5])
def test_the_integrals_in_the_proof_of_the_lemma(r):
    found = [integrate.quad(lambda e, k=k: e**k * stats.norm.pdf(e), -r, 12)[0] for k in range(3)]
    cdf, pdf = stats.norm.cdf(r), stats.norm.pdf(r)
    assert found == pytest.approx([cdf, pdf, cdf - r * pdf])
    assert cdf - pdf**2 - r * pdf * cdf >= cdf - cdf**2 > 0


def test_a_units_moments_rise_with_its_mean_and_its_spread():
    m = torch.linspace(-8, 8, 161, dtype=DOUBLE)[:, None]
    mean, variance = relu.moments(m, torch.logspace(-2, 2, 81, dtype=DOUBLE))
    for moment in (variance, variance + mean**2):
        assert (moment[1:] >= moment[:-1] * (1 - 1e-12)).all()
        assert (moment[:, 1:] >= moment[:, :-1] * (1 - 1e-12)).all()


@pytest.mark.parametrize("width", [1, 2, 10])
@pytest.mark.parametrize("moving", [[1], [1, 1], [0, 1], [1, 0, 1, 1, 0]])
def test_the_bound_holds_on_centred_lines(rng, width, moving):
    moving = torch.tensor(moving)
    direction, offset = torch.randn(2, len(moving), generator=rng, dtype=DOUBLE)
    t = torch.cat([torch.tensor([-0.7, 1.9]), torch.linspace(-0.7, 0.7, 15)])
    x = t[:, None] * direction * moving + offset * (1 - moving)
    assert theory.is_centred(x[0], x[1])
    assert theory.covered_interval(x[0], x[1]) == pytest.approx((0, 1.4 / 2.6))
    variance = random_variances(rng, x, width)
    assert (variance[:, 2:].amax(1) <= variance[:, :2].sum(1) * (1 + 1e-12)).all()


@pytest.mark.parametrize("inputs", [2, 3])
def test_the_bound_holds_in_a_centred_box(rng, inputs):
    sides = 0.2 + torch.rand(inputs, generator=rng, dtype=DOUBLE)
    corners = theory.box_corners(sides)
    assert len(corners.unique(dim=0)) == 2**inputs and (corners.abs() == sides).all()
    inside = sides * (2 * torch.rand(30, inputs, generator=rng) - 1)
    variance = random_variances(rng, torch.cat([inside, corners]), 3)
    assert (variance[:, :30].amax(1) <= variance[:, 30:].sum(1) * (1 + 1e-12)).all()


def test_the_covered_interval_is_exactly_where_the_bound_holds(rng):
    """Inside it no random network breaks the bound. Outside, the exercise's unit does."""
    network, seen = bnn.Network((2, 1, 1)), set()
    for start, end in torch.randn(60, 2, 2, generator=rng, dtype=DOUBLE):
        s = 0.1 + 0.8 * torch.rand((), generator=rng).item()
        x = torch.stack([start, start.lerp(end, s), end])
        low, high = theory.covered_interval(start, end) or (2, 2)
        seen.add(low <= s <= high)
        if low <= s <= high:
            variance = random_variances(rng, x, 2)
            assert (variance[:, 1] <= (variance[:, 0] + variance[:, 2]) * (1 + 1e-12)).all()
            continue
        side, d = divmod((x[1].abs() / x[::2].abs()).argmax().item(), 2)
        on, off = (start, end) if side == 0 else (end, start)
        u = 1e5 * (on - off)
        mean = torch.cat([u, torch.tensor([-u @ (x[1] + off) / 2, 1, 0])])
        variance = sum(theory.mean_field_terms(network, mean, torch.eye(5, dtype=DOUBLE)[d], x))
        ratio = variance[1] / (variance[0] + variance[2])
        assert ratio > 1 and ratio == pytest.approx((x[1, d] / on[d]).item() ** 2)
    assert seen == {True, False}


def test_the_sum_cannot_be_replaced_by_the_maximum():
    mean = torch.tensor([20.0, -20, 10, 10, 1, 1, 0])
    std = torch.tensor([0.0, 0, 1, 1, 0, 0, 0])
    variance = sum(theory.mean_field_terms(bnn.Network((1, 2, 1)), mean, std, [-1, 0, 1]))
    assert variance.tolist() == pytest.approx([1, 2, 1])


def test_the_output_layer_may_be_far_from_gaussian(rng):
    network, x = bnn.Network((1, 2, 1)), torch.tensor([[-1.0], [0.0], [1.0]])
    mean = torch.tensor([4.0, -4, 2, 2, 1, 1, 0])
    std = torch.tensor([0.1, 0.1, 1, 1, 0.05, 0.05, 0.05])
    noise = torch.randn(200_000, 7, generator=rng)
    noise[:, 4:] = noise[:, 4:].sign()
    variance = network(mean + std * noise, x)[..., 0].var(0)
    assert variance == pytest.approx(sum(theory.mean_field_terms(network, mean, std, x)), rel=0.02)
    assert variance.amin() < variance[1] < variance[0] + variance[2]


def test_theorems_4_and_8_are_false_if_the_output_layer_may_depend_on_the_first(rng):
    z = torch.randn(20_000, generator=rng)
    w = torch.stack([1 + 0.001 * z, 0 * z - 1, 0 * z, 0 * z, z, z, -z], 1)
    variance = bnn.Network((1, 2, 1))(w, torch.tensor([[-1.0], [0.0], [1.0]]))[..., 0].var(0)
    assert variance[1] == pytest.approx(1, rel=0.05) and variance[0] + variance[2] < 1e-5


@pytest.mark.parametrize(
    ("start", "end", "centred", "interval"),
    [
        ([-1], [3], True, (0, 0.5)),
        ([3, 3], [-1, -1], True, (0.5, 1)),
        ([2, -1], [2, 1], True, (0, 1)),
        ([1, 1], [2, 2], False, (0, 0)),
        ([-1, -2], [2, 1], False, (1 / 3, 2 / 3)),
        ([1, 0], [0, 1], False, None),
        ([1, 1], [1, 1], True, (0, 1)),
    ],
)
def test_segments(start, end, centred, interval):
    assert theory.is_centred(start, end) is centred
    assert theory.covered_interval(start, end) == (interval and pytest.approx(interval))


def test_bad_input_is_named():
    network, ones = bnn.Network((1, 2, 1)), torch.ones(7)
    for name, call in [
        ("start", lambda: theory.covered_interval([np.nan], [1])),
        ("end", lambda: theory.is_centred([1, 2], [1])),
        ("half_widths", lambda: theory.box_corners([1, 0])),
        ("std", lambda: theory.mean_field_terms(network, ones, -ones, [0])),
        ("not finite", lambda: theory.mean_field_terms(network, ones * np.nan, ones, [0])),
        ("one hidden", lambda: theory.mean_field_terms(bnn.Network((1, 1, 1, 1)), ones, ones, [0])),
        ("ReLU", lambda: theory.mean_field_terms(bnn.Network((1, 2, 1), "tanh"), ones, ones, [0])),
    ]:
        with pytest.raises(ValueError, match=name):
            call()
