import math

import pytest
import torch
from scipy.integrate import quad
from scipy.spatial.distance import jensenshannon
from scipy.stats import norm

from bnn_tutorial.theory.divergences import Mixture, closest_gaussian, jensen_shannon, kl, normal

TARGET = Mixture(weights=(0.4, 0.6), means=(-2.0, 2.0), stds=(0.5, 0.7))


def target_density(w):
    return 0.4 * norm.pdf(w, -2.0, 0.5) + 0.6 * norm.pdf(w, 2.0, 0.7)


@pytest.mark.parametrize(
    ("first", "second"),
    [((1, 1), (0, 1)), ((0, 1e-5), (3, 2)), ((3, 2), (0, 1e-3)), ((-500, 0.1), (500, 0.1))],
)
def test_kl_of_gaussians_matches_the_closed_form(first, second):
    pair = [torch.distributions.Normal(*torch.tensor(p).double()) for p in (first, second)]
    exact = float(torch.distributions.kl_divergence(*pair))
    assert kl(normal(*first), normal(*second)) == pytest.approx(exact, rel=1e-6)


def test_kl_with_a_mixture_matches_adaptive_quadrature_in_both_directions():
    q = norm(0.3, 1.1).pdf
    q_p = quad(lambda w: q(w) * math.log(q(w) / target_density(w)), -12, 12)[0]
    p_q = quad(lambda w: target_density(w) * math.log(target_density(w) / q(w)), -12, 12)[0]
    assert kl(normal(0.3, 1.1), TARGET) == pytest.approx(q_p, abs=1e-7)
    assert kl(TARGET, normal(0.3, 1.1)) == pytest.approx(p_q, abs=1e-7)


def test_jensen_shannon_matches_scipy():
    w = torch.linspace(-12, 12, 4001, dtype=torch.float64).numpy()
    distance = jensenshannon(norm.pdf(w, 0.3, 1.1), target_density(w))
    assert jensen_shannon(normal(0.3, 1.1), TARGET) == pytest.approx(distance**2, abs=1e-8)


def test_the_extremes():
    assert kl(TARGET, TARGET) == 0
    assert 0 <= jensen_shannon(TARGET, TARGET) < 1e-12
    assert jensen_shannon(normal(1e3, 0.01), TARGET) == pytest.approx(math.log(2))


def test_minimising_kl_p_q_matches_the_moments():
    mean = quad(lambda w: w * target_density(w), -12, 12)[0]
    std = math.sqrt(quad(lambda w: (w - mean) ** 2 * target_density(w), -12, 12)[0])
    q = closest_gaussian(lambda q: kl(TARGET, q), start=normal(-2, 0.3))
    assert (q.mean, q.std) == pytest.approx((mean, std), abs=1e-4)
    assert (TARGET.mean, TARGET.std) == pytest.approx((mean, std))


@pytest.mark.parametrize("mode", [0, 1])
def test_minimising_kl_q_p_finds_the_nearest_mode(mode):
    q = closest_gaussian(lambda q: kl(q, TARGET), start=normal(1.3 * TARGET.means[mode], 0.3))
    assert (q.mean, q.std) == pytest.approx((TARGET.means[mode], TARGET.stds[mode]), abs=0.02)
    assert kl(q, TARGET) == pytest.approx(-math.log(TARGET.weights[mode]), abs=0.01)


def test_a_loss_with_no_minimum_is_refused():
    with pytest.raises(ValueError, match="loss"):
        closest_gaussian(lambda q: math.nan, start=normal(0, 1))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("weights", (0.5, 0.6)),
        ("weights", (1.5, -0.5)),
        ("weights", ()),
        ("means", (0.0,)),
        ("means", (0.0, math.nan)),
        ("means", 3.0),
        ("stds", (1.0, 0.0)),
        ("stds", (1.0, math.inf)),
    ],
)
def test_bad_components_are_named(name, value):
    good = {"weights": (0.5, 0.5), "means": (0.0, 1.0), "stds": (1.0, 1.0)}
    with pytest.raises(ValueError, match=f"^{name}"):
        Mixture(**good | {name: value})
