import math

import pytest
import torch
from torch.distributions import MultivariateNormal, Normal, kl_divergence

import bnn_tutorial as bnn

POINTS = [[0.3, 0.3], [0.6, 0.95], [0.9, 0.8], [1.3, 1.35], [1.6, 1.1], [2, 1.5]]
X, Y = torch.tensor(POINTS, dtype=torch.float64).T
QS = [
    {"mean": [0.8, 0.7], "std": [0.3, 0.3], "correlation": 0},
    {"mean": [-1.0, 0.2], "std": [0.7, 0.1], "correlation": -0.9},
    {"mean": [3.0, -3.0], "std": [1.5, 1.5], "correlation": 0.98},
    {"mean": [0.0, 0.0], "std": [0.02, 0.02], "correlation": 0},
]


def terms(js, model, q):
    program = """{
        const { logEvidence } = exactPosterior(problem);
        const moments = predictive(problem.model, gaussianSlices(q), [2]);
        const distance = gap(problem, q, logEvidence);
        return { ...elboTerms(problem, q), ...moments, logEvidence, gap: distance };
    }"""
    problem = {"model": model, "points": POINTS, "noiseStd": 0.5, "priorStd": 1}
    return js("two-weights", program, problem=problem, q=q)


def gaussian(q):
    mean, std = torch.tensor([q["mean"], q["std"]], dtype=torch.float64)
    correlation = std.new_tensor([[1, q["correlation"]], [q["correlation"], 1]])
    return MultivariateNormal(mean, std[:, None] * correlation * std)


def test_the_mean_field_elbo_of_the_line_is_the_packages(js):
    model = bnn.Model(hidden=(), weight_std=1.0, likelihood=bnn.Gaussian(0.5))
    q = gaussian(QS[0])
    theirs = bnn.mean_field.elbo(model, q.mean, q.stddev, X[:, None], Y, estimator="integrated")
    assert terms(js, "line", QS[0])["elbo"] == pytest.approx(theirs.item(), abs=1e-5)


@pytest.mark.parametrize("q", QS)
def test_both_divergences_of_the_line_match_the_closed_form(js, q):
    design, identity = torch.stack([X, torch.ones_like(X)], 1), torch.eye(2, dtype=torch.float64)
    covariance = torch.linalg.inv(design.T @ design / 0.25 + identity)
    posterior = MultivariateNormal(covariance @ design.T @ Y / 0.25, covariance)
    prior = MultivariateNormal(X.new_zeros(2), identity)
    ours = terms(js, "line", q)
    assert ours["gap"] == pytest.approx(kl_divergence(gaussian(q), posterior).item(), abs=1e-4)
    assert ours["complexity"] == pytest.approx(kl_divergence(gaussian(q), prior).item())
    assert ours["elbo"] + ours["gap"] == pytest.approx(ours["logEvidence"], abs=1e-4)


@pytest.mark.parametrize("q", QS)
def test_the_unit_matches_monte_carlo_and_adds_up(js, q):
    noise = torch.randn(100_000, 2, generator=torch.Generator().manual_seed(0)).double()
    w = gaussian(q).mean + noise @ gaussian(q).scale_tril.T
    f = w[:, 1:] * torch.tanh(w[:, :1] * X)
    fit = Normal(f, 0.5).log_prob(Y).sum(1)
    ours = terms(js, "unit", q)
    assert abs(ours["fit"] - fit.mean()) < 4 * fit.std() / math.sqrt(len(w))
    assert ours["std"][0] == pytest.approx(f[:, -1].std().item(), rel=0.02)
    assert ours["elbo"] + ours["gap"] == pytest.approx(ours["logEvidence"], abs=1e-4)
