"""Chapter 15: the two constructions, against brute-force sampling of the networks they describe."""

import math

import numpy as np
import pytest
import torch

from bnn_tutorial import theory

X = torch.linspace(-1, 1, 201, dtype=torch.float64)
WANTED = (lambda x: torch.sin(3 * x) - 2, lambda x: torch.exp(-((x / 0.35) ** 2)))


@pytest.fixture
def rng():
    return torch.Generator().manual_seed(0)


def assert_moments(samples, mean, variance):
    """Both sample moments are within five of their standard errors."""
    squares = (samples - mean) ** 2
    for values, expected in ((samples, mean), (squares, variance)):
        assert ((values.mean(0) - expected).abs() < 5 * values.std(0) / len(values) ** 0.5).all()


def errors(built, wanted, x=X):
    return [(got - f(x)).abs().max() for got, f in zip(built.moments(x), wanted, strict=True)]


@pytest.mark.parametrize("count", [2, 3, 4, 9])
def test_hinges_join_the_values_by_straight_lines(rng, count):
    values = torch.randn(count, generator=rng, dtype=torch.float64)
    hinges = theory.interpolate(values, interval=(2, 6))
    expected = np.interp(4 + 2 * X, np.linspace(2, 6, count), values)
    assert hinges(4 + 2 * X).numpy() == pytest.approx(expected)
    assert len(hinges.knots) == count - 1


@pytest.mark.parametrize("std", [1e-6, 0.03])
def test_mean_field_moments_are_those_of_the_sampled_network(rng, std):
    built, x = theory.build_mean_field(*WANTED, segments=8, std=std), X[::25]
    assert built.hidden == (8, 2) and (built.std > 0).all()
    weights = built.mean + built.std * torch.randn(20_000, built.network.size, generator=rng)
    moments = built.moments(x, samples=20_000, seed=1)
    assert_moments(built.network(weights, x[:, None])[..., 0], *moments)
    assert_moments(built.sample(x, 20_000, seed=2), *moments)


@pytest.mark.parametrize(("copies", "rate"), [(1, 0.5), (4, 0.05), (3, 0.8)])
def test_dropout_moments_are_those_of_the_masked_network(rng, copies, rate):
    built, x = theory.build_dropout(*WANTED, segments=6, copies=copies, rate=rate), X[::50]
    network, weights = built.expand()
    assert network.widths == (1, *built.hidden, 1)
    (matrix, bias), *rest = network.unpack(weights)
    a = x[:, None] @ matrix + bias
    for matrix, bias in rest:
        mask = torch.rand(30_000, 1, len(matrix), generator=rng) >= rate
        a = (a.relu() * mask) @ matrix + bias
    assert_moments(a[..., 0], *built.moments(x))
    assert_moments(built.sample(x, 30_000), *built.moments(x))


@pytest.mark.parametrize("seed", range(5))
def test_any_continuous_target_is_approached_uniformly(seed):
    """Random targets with kinks, and with variances that touch zero."""
    rng = torch.Generator().manual_seed(seed)
    grid, (means, variances) = torch.linspace(1, 4, 8), torch.randn(2, 8, generator=rng)
    wanted = theory.tabulated(grid, 3 * means), theory.tabulated(grid, variances.relu())
    x, options = torch.linspace(1, 4, 301, dtype=torch.float64), {"interval": (1, 4)}
    for build in (
        lambda k: theory.build_mean_field(*wanted, segments=k, std=1e-9, **options),
        lambda k: theory.build_dropout(*wanted, segments=k, copies=k**2, rate=0.3, **options),
    ):
        coarse, fine = (max(errors(build(k), wanted, x)) for k in (10, 1000))
        assert fine < 0.02 < coarse


def test_the_unwanted_variance_of_dropout_falls_as_one_over_the_copies():
    excess = [
        theory.build_dropout(WANTED[0], lambda x: 0, copies=copies).moments(X)[1].max()
        for copies in (100, 1000)
    ]
    assert excess[0] / excess[1] == pytest.approx(10, rel=0.02)


def test_constants_need_no_special_care():
    for build in (theory.build_mean_field, theory.build_dropout):
        wanted = (lambda x: -3.0, lambda x: 2.0)
        assert max(errors(build(*wanted, segments=1), wanted)) < 1e-5


def test_a_huge_dropout_network_is_used_without_its_matrices():
    built = theory.build_dropout(*WANTED, segments=100, copies=10**6)
    assert built.hidden[0] > 10**8 and built.sample(X, 3).shape == (3, 201)
    with pytest.raises(ValueError, match="fewer copies"):
        built.expand()


@pytest.mark.parametrize("build", [theory.build_mean_field, theory.build_dropout])
def test_bad_input_is_named(build):
    for name, call in [
        ("variance is negative", lambda: build(torch.sin, torch.sin)),
        ("mean has NaN", lambda: build(lambda x: math.nan, torch.cos)),
        ("mean must be a function", lambda: build([1, 2], torch.cos)),
        ("interval", lambda: build(*WANTED, interval=(1, 1))),
        ("segments", lambda: build(*WANTED, segments=0)),
        ("increasing", lambda: build(theory.tabulated([1, 0], [0, 1]), torch.cos)),
    ]:
        with pytest.raises(ValueError, match=name):
            call()
