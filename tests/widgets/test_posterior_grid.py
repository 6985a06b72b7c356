import math

import pytest
import torch
from torch.distributions import MultivariateNormal

import bnn_tutorial as bnn
from bnn_tutorial.core import gaussian

POINTS = [[0.4, 0.3], [1.0, 1.2], [1.7, 1.3]]
XS = torch.tensor([-2.5, 0.3, 2.0], dtype=torch.float64)
MOMENTS = """{
    const { slices, logEvidence } = exactPosterior(problem);
    return { logEvidence, ...predictive(problem.model, slices, xs) };
}"""


def problem(model, points=POINTS, noise=0.5, prior=1.0):
    return {"model": model, "points": points, "noiseStd": noise, "priorStd": prior}


def outputs(model, w, x):
    """Evaluate either model with the package's network."""
    if model == "unit":  # one hidden unit, with both biases at zero
        w = torch.stack([w, torch.zeros_like(w)], -1).flatten(-2)
    network = bnn.Model(hidden=(1,) if model == "unit" else (), activation="tanh").network(1)
    return network(w, x[:, None])[..., 0]


def brute_force(model, size=301, reach=6):
    axis = torch.linspace(-reach, reach, size, dtype=torch.float64)
    w = torch.cartesian_prod(axis, axis).flip(1)  # w1 varies fastest, as in a heat map
    x, y = torch.tensor(POINTS, dtype=torch.float64).T
    likelihood = bnn.Gaussian(0.5).log_prob(outputs(model, w, x)[..., None], y).sum(1)
    return axis, w, gaussian.log_density(w, 0.0, 1.0).sum(1), likelihood


@pytest.mark.parametrize("model", ["line", "unit"])
def test_maps_are_the_prior_and_the_likelihood(js, model):
    axis, _, prior, likelihood = brute_force(model, size=7, reach=3)
    maps = js("two-weights", "logMaps(problem, axis, axis)", problem=problem(model), axis=axis)
    assert maps["prior"] == pytest.approx(prior.tolist())
    assert maps["likelihood"] == pytest.approx(likelihood.tolist())


@pytest.mark.parametrize("model", ["line", "unit"])
def test_evidence_band_and_draws_match_a_grid(js, model):
    axis, w, prior, likelihood = brute_force(model)
    mass, f = (prior + likelihood).softmax(0), outputs(model, w, XS)
    evidence = (prior + likelihood).logsumexp(0) + 2 * (axis[1] - axis[0]).log()
    mean = mass @ f
    std = (mass @ (f - mean) ** 2).sqrt()

    ours = js("two-weights", MOMENTS, problem=problem(model), xs=XS)
    assert ours["logEvidence"] == pytest.approx(evidence.item(), abs=1e-5)
    assert ours["mean"] == pytest.approx(mean.tolist(), abs=1e-5)
    assert ours["std"] == pytest.approx(std.tolist(), abs=1e-5)

    program = """{
        const [{ slices }, rng] = [exactPosterior(problem), random(0)];
        const draws = range(4000).map(() => draw(slices, rng.uniform(), rng.normal()));
        return draws.map((w) => xs.map((x) => output(problem.model, w, x)));
    }"""
    draws = torch.tensor(js("two-weights random arrays", program, problem=problem(model), xs=XS))
    assert ((draws.mean(0) - mean).abs() < 4 * std / math.sqrt(4000)).all()
    assert draws.std(0).tolist() == pytest.approx(std.tolist(), rel=0.06)


@pytest.mark.parametrize(
    ("points", "noise", "prior"),
    [
        ([[3, 3], [-3, -3]] * 10, 0.15, 1.5),  # the narrowest posterior that the figure allows
        ([[0.2, 3], [-0.2, -3]] * 10, 0.15, 1.5),  # one far beyond the edge of the maps
        ([[0.05, 3], [-0.05, -3]] * 10, 0.15, 1.5),
        ([[3, -3]] * 20, 0.15, 0.2),
        ([[0, 1]], 1.5, 1.5),
    ],
)
def test_the_line_is_exact_at_the_limits_of_the_controls(js, points, noise, prior):
    x, y = torch.tensor(points, dtype=torch.float64).T
    design, new = (torch.stack([v, torch.ones_like(v)], 1) for v in (x, XS))
    marginal = prior**2 * design @ design.T + noise**2 * torch.eye(len(x), dtype=torch.float64)
    covariance = torch.linalg.inv(design.T @ design / noise**2 + torch.eye(2) / prior**2)
    mean = new @ covariance @ design.T @ y / noise**2

    ours = js("two-weights", MOMENTS, problem=problem("line", points, noise, prior), xs=XS)
    evidence = MultivariateNormal(torch.zeros_like(y), marginal).log_prob(y)
    assert ours["logEvidence"] == pytest.approx(evidence.item(), abs=1e-3)
    assert ours["mean"] == pytest.approx(mean.tolist(), abs=1e-3)
    assert ours["std"] == pytest.approx((new @ covariance @ new.T).diag().sqrt().tolist(), rel=1e-3)


def test_with_no_data_the_posterior_is_the_prior(js):
    ours = js("two-weights", MOMENTS, problem=problem("line", [], prior=1.5), xs=XS)
    assert ours["logEvidence"] == pytest.approx(0, abs=1e-6)
    assert ours["std"] == pytest.approx((1.5 * (1 + XS**2).sqrt()).tolist(), rel=1e-4)
