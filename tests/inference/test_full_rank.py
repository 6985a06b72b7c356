import pytest
import torch
from scipy.optimize import minimize_scalar
from torch.distributions import MultivariateNormal
from torch.testing import assert_close

import bnn_tutorial as bnn
from bnn_tutorial.data import toy


def linear_problem():
    """Nearly collinear inputs far from zero: the posterior's scales differ a hundredfold."""
    rng = torch.Generator().manual_seed(0)
    x = 3 + torch.randn(40, 1, generator=rng) + 0.05 * torch.randn(40, 3, generator=rng)
    y = x @ torch.tensor([1.0, -2.0, 0.5]) + 0.1 * torch.randn(40, generator=rng)
    return x, y, torch.cat([x, torch.ones(40, 1)], 1).double()


def log_evidence(design, y, prior_std, noise_std):
    gram = design * prior_std**2 @ design.T + noise_std**2 * torch.eye(len(y)).double()
    return MultivariateNormal(torch.zeros(len(y)).double(), gram).log_prob(y.double()).item()


def test_exact_on_a_linear_model():
    x, y, design = linear_problem()
    model = bnn.Model(hidden=(), weight_std=2.0, likelihood=bnn.Gaussian(0.1))
    posterior = bnn.full_rank.fit(model, x, y, steps=1200)
    prior_std = posterior.network.prior_std(torch.float64)
    covariance = (design.T @ design / 0.01 + torch.diag(prior_std**-2)).inverse()
    mean = covariance @ design.T @ y.double() / 0.01
    assert_close(posterior.mean, mean.float(), rtol=0, atol=1e-4)
    assert_close(posterior.covariance, covariance.float(), rtol=1e-3, atol=1e-6)
    prediction = posterior.predict(x)
    assert_close(prediction.mean, (design @ mean).float(), rtol=0, atol=1e-4)
    exact = (design @ covariance * design).sum(1)
    assert_close(prediction.variance, exact.float(), rtol=1e-3, atol=0)
    evidence = log_evidence(design, y, prior_std, 0.1)
    assert -posterior.info["loss"][-1].item() == pytest.approx(evidence, abs=5e-3)
    assert posterior.elbo(x, y, samples=20_000) == pytest.approx(evidence, abs=0.05)


def test_the_learned_noise_maximises_the_evidence_of_a_linear_model():
    x, y, design = linear_problem()
    posterior = bnn.full_rank.fit(bnn.Model(hidden=()), x, y, steps=800)
    prior_std = posterior.network.prior_std(torch.float64)
    best = minimize_scalar(lambda s: -log_evidence(design, y, prior_std, s), bounds=(0.01, 1))
    assert posterior.model.likelihood.noise_std == pytest.approx(best.x, rel=0.02)


def test_reaches_the_best_gaussian_for_logistic_regression():
    """The reference maximises the same ELBO, by quadrature and L-BFGS."""
    x, y = torch.tensor([[0.5], [1.0], [1.5], [2.0], [3.0]]), torch.tensor([0.0, 0, 1, 0, 1])
    model = bnn.Model(hidden=(), weight_std=2.0, bias_std=2.0, likelihood=bnn.Bernoulli())
    axis = torch.linspace(-5, 5, 41)
    grid = torch.cartesian_prod(axis, axis)
    mass = (-grid.square().sum(1) / 2).softmax(0)
    problem = bnn.core.problem.prepare(model, x, y)
    mean, root = torch.zeros(2, requires_grad=True), torch.eye(2, requires_grad=True)
    optimiser = torch.optim.LBFGS([mean, root], max_iter=60, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        value = -mass @ problem.log_joint(mean + grid @ root.T) - root.slogdet().logabsdet
        value.backward()
        return value

    optimiser.step(loss)
    posterior = bnn.full_rank.fit(model, x, y, steps=800)
    assert_close(posterior.mean, mean.detach(), rtol=0, atol=0.02)
    assert_close(posterior.covariance, (root @ root.T).detach(), rtol=0.04, atol=0)


def test_breaks_the_bound_that_holds_mean_field():
    x, y = toy.two_clusters(20)
    model = bnn.Model(hidden=(10,), weight_std=4.0, likelihood=bnn.Gaussian(0.1))
    posterior = bnn.full_rank.fit(model, x, y, steps=600)
    left, middle, right = posterior.predict(toy.diagonal(3, reach=1.0)).variance
    assert middle > 2 * (left + right)


def test_too_many_weights_are_refused():
    with pytest.raises(ValueError, match=r"at most 6,000.*laplace"):
        bnn.full_rank.fit(bnn.Model(hidden=(100, 100)), *toy.wave())


def test_a_rate_beyond_a_newton_step_is_refused():
    with pytest.raises(ValueError, match="learning_rate must be at most 1"):
        bnn.full_rank.fit(bnn.Model(), *toy.wave(), learning_rate=1e9)


def test_a_fit_that_overflows_says_what_to_try():
    x, y = toy.wave()
    with pytest.raises(bnn.DivergenceError, match=r"diverged.*standardise"):
        bnn.full_rank.fit(bnn.Model(likelihood=bnn.Gaussian(0.1)), x, 1e25 * y, steps=20)
