import math

import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal, norm

import bnn_tutorial as bnn
from bnn_tutorial.core.device import generator
from bnn_tutorial.inference import gp


def dense_kernel(x1, x2, depth, weight_std, bias_std=1.0):
    """The recursion as it is printed, in NumPy, sharing no code with the package."""
    x = np.vstack([x1, x2])
    k = bias_std**2 + weight_std**2 * x @ x.T / x.shape[1]
    for _ in range(depth):
        scale = np.sqrt(np.outer(np.diag(k), np.diag(k)))
        t = np.arccos(np.clip(k / scale, -1, 1))
        k = bias_std**2 + weight_std**2 * scale * (np.sin(t) + (np.pi - t) * np.cos(t)) / (
            2 * np.pi
        )
    return k


def dense_posterior(x, y, x_new, depth, weight_std, noise_std):
    k, n = dense_kernel(x, x_new, depth, weight_std), len(x)
    gain = np.linalg.solve(k[:n, :n] + noise_std**2 * np.eye(n), k[:n, n:]).T
    return gain @ y, k[n:, n:] - gain @ k[:n, n:]


def model(depth=1, weight_std=2.0, noise_std=0.1, **options):
    likelihood = bnn.Gaussian(noise_std)
    return bnn.Model(hidden=(50,) * depth, weight_std=weight_std, likelihood=likelihood, **options)


def data(rows, columns=2, noise_std=0.1, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    return x, np.sin(2 * x[:, 0]) + noise_std * rng.normal(size=rows)


@pytest.mark.parametrize(("rows", "depth"), [(1, 1), (30, 0), (30, 4), (1000, 2)])
def test_agrees_with_a_dense_solve(rows, depth):
    (x, y), x_new = data(rows), data(300, seed=1)[0]
    posterior = gp.fit(model(depth), x, y)
    mean, covariance = dense_posterior(x, y, x_new, depth, 2.0, 0.1)
    prediction = posterior.predict(x_new)
    assert prediction.mean.dtype == torch.float64
    np.testing.assert_allclose(prediction.mean, mean, atol=1e-8)
    np.testing.assert_allclose(prediction.variance, np.diag(covariance), rtol=1e-7)
    np.testing.assert_allclose(posterior.covariance(x_new), covariance, atol=1e-9)


def test_evidence_and_predictive_density_are_the_gaussian_ones():
    (x, y), (x_new, y_new) = data(40), data(10, seed=1)
    posterior = gp.fit(model(2), x, y)
    marginal = dense_kernel(x, x[:0], 2, 2.0) + 0.01 * np.eye(40)
    assert posterior.info["log_evidence"] == pytest.approx(
        multivariate_normal.logpdf(y, cov=marginal)
    )
    mean, covariance = dense_posterior(x, y, x_new, 2, 2.0, 0.1)
    predictive = norm(mean, np.sqrt(np.diag(covariance) + 0.01))
    np.testing.assert_allclose(posterior.log_likelihood(x_new, y_new), predictive.logpdf(y_new))
    np.testing.assert_allclose(posterior.cdf(x_new, y_new), predictive.cdf(y_new), atol=1e-10)


def test_no_hidden_layer_is_linear_regression_in_weight_space():
    (x, y), x_new = data(20, 3), data(5, 3, seed=1)[0]
    h, h_new = (np.column_stack([a, np.ones(len(a))]) for a in (x, x_new))
    covariance = np.linalg.inv(h.T @ h / 0.01 + np.diag([3 / 4] * 3 + [1]))
    prediction = gp.fit(model(0, activation="tanh"), x, y).predict(x_new)
    np.testing.assert_allclose(prediction.mean, h_new @ covariance @ h.T @ y / 0.01)
    np.testing.assert_allclose(prediction.variance, np.diag(h_new @ covariance @ h_new.T))


def test_four_copies_of_each_point_are_one_with_half_the_noise():
    x, y = data(50)
    copies = gp.fit(model(3, noise_std=0.01), np.tile(x, (4, 1)), np.tile(y, 4)).predict(x)
    single = gp.fit(model(3, noise_std=0.005), x, y).predict(x)
    np.testing.assert_allclose(copies.mean, single.mean, atol=1e-8)
    np.testing.assert_allclose(copies.variance, single.variance, rtol=1e-6)


@pytest.mark.parametrize(
    ("depth", "weight_std", "std"),
    [(1, 4.0, 1.107), (2, 3.0, 2.170), (1, 2**0.5, 0.244), (2, 2**0.5, 0.331)],
)
def test_reference_values_on_the_papers_clusters(shared, depth, weight_std, std):
    folder = shared / "data" / "paper"
    table = np.loadtxt(folder / "origin.csv", delimiter=",", skiprows=1)
    point = np.loadtxt(folder / "hmc_diagonal.csv", delimiter=",", skiprows=1)[250:251, :2]
    posterior = gp.fit(model(depth, weight_std), table[:, :2], table[:, 2])
    assert posterior.predict(point).std.item() == pytest.approx(std, abs=5e-4)


@pytest.mark.parametrize("depth", [1, 3])
def test_kernel_is_the_covariance_of_wide_random_networks(depth):
    wide = bnn.Model(
        hidden=(128,) * depth, weight_std=1.7, bias_std=0.5, likelihood=bnn.Gaussian(1)
    )
    x, rng, network = torch.tensor(data(5)[0]).float(), generator(0), wide.network(2)
    # Given the last features, the output's covariance is known: averaging it removes most noise.
    h = network.features(network.sample_prior(400, rng), x)
    each = 0.5**2 + 1.7**2 * (h @ h.mT) / 128
    kernel = gp.fit(wide, x, torch.zeros(5)).kernel(x.double()).to_dense()
    assert ((each.mean(0) - kernel).abs() < 4 * each.std(0) / math.sqrt(400)).all()


def test_samples_have_the_joint_posterior_and_repeat_at_a_repeated_point():
    posterior, x_new = gp.fit(model(2), *data(8, 1)), [-3.0, 0.0, 0.1, 3.0, 2.5, -3.0]
    draws, prediction = posterior.sample(x_new, 20_000, seed=1), posterior.predict(x_new)
    assert torch.equal(draws[:, 0], draws[:, -1])
    assert ((draws.mean(0) - prediction.mean).abs() < 4 * prediction.std / 20_000**0.5).all()
    error = (draws.T.cov() - posterior.covariance(x_new)) / prediction.std.outer(prediction.std)
    assert error.abs().max() < 4 * (2 / 20_000) ** 0.5
    assert torch.equal(draws, posterior.sample(x_new, 20_000, seed=1))


def test_samples_beyond_the_anchors_keep_every_variance(monkeypatch):
    monkeypatch.setattr(gp, "_JOINT", 10)
    monkeypatch.setattr(gp, "_ANCHORS", 5)
    posterior, x_new = gp.fit(model(2), *data(8, 4)), data(30, 4, seed=1)[0]
    ratio = posterior.sample(x_new, 20_000).var(0) / posterior.predict(x_new).variance
    assert (ratio - 1).abs().max() < 4 * (2 / 20_000) ** 0.5


def test_samples_at_many_points_are_smooth_functions():
    draws = gp.fit(model(), *data(8, 1)).sample(np.linspace(-4, 4, 6000), 3)
    assert draws.shape == (3, 6000)
    assert draws.diff(n=2).abs().max() < 0.01 * draws.std(0).max()


@pytest.mark.parametrize("tune", [False, True])
def test_learned_values_are_a_maximum_of_the_evidence(tune):
    x, y = data(150, noise_std=0.3)
    posterior = gp.fit(model(noise_std=None), x, y, tune=tune)
    fitted = posterior.model
    best = {"noise_std": fitted.likelihood.noise_std, "weight_std": fitted.weight_std}
    best["bias_std"] = fitted.bias_std
    assert best["noise_std"] == pytest.approx(0.3, rel=0.2)
    assert tune or (best["weight_std"], best["bias_std"]) == (2.0, 1.0)
    for name in best if tune else ["noise_std"]:
        for factor in (0.9, 1.1):
            other = gp.fit(model(**best | {name: factor * best[name]}), x, y)
            assert other.info["log_evidence"] < posterior.info["log_evidence"]


def test_per_input_scales_find_the_relevant_input_and_survive_saving(tmp_path):
    x, y = data(100, 3)
    with torch.no_grad():
        posterior = gp.fit(model(), x, y, tune=True, per_input=True)
    assert posterior.model.likelihood.noise_std == 0.1
    assert posterior.input_scales[0] > 5 * posterior.input_scales[1:].max()
    posterior.save(tmp_path / "gp")
    assert torch.equal(bnn.load(tmp_path / "gp").predict(x).std, posterior.predict(x).std)


def test_tuning_on_a_subset_still_conditions_on_every_row(monkeypatch):
    monkeypatch.setattr(gp, "_TUNING_ROWS", 20)
    x, y = data(60)
    posterior = gp.fit(model(noise_std=None), x, y)
    assert posterior.info["log_evidence"] == gp.fit(posterior.model, x, y).info["log_evidence"]
    assert posterior.model != gp.fit(model(noise_std=None), x, y, seed=1).model


@pytest.mark.parametrize("slope", [0.0, 2.0])
def test_noise_free_and_constant_targets_can_be_tuned(slope):
    x = np.repeat(np.linspace(-1, 1, 20), 2)
    posterior = gp.fit(model(noise_std=None), x, slope * x + 1, tune=True)
    assert posterior.predict([0.5]).mean.item() == pytest.approx(0.5 * slope + 1, abs=1e-3)
    assert posterior.sample(np.linspace(-1, 1, 50), 2).isfinite().all()


@pytest.mark.parametrize(
    ("bad", "options", "message"),
    [
        (model(activation="tanh"), {}, "activation 'relu' only, not 'tanh'"),
        (bnn.Model(likelihood=bnn.Bernoulli()), {}, "Gaussian likelihood"),
        (bnn.Model(likelihood=bnn.Categorical(3)), {}, "Gaussian likelihood"),
        (model(), {"max_rows": 39}, "40 rows, more than max_rows=39"),
        (model(), {"per_input": True}, "tune=True"),
        (model(), {"steps": 0}, "steps"),
        (model(noise_std=1e-12), {}, "noise_std is too small"),
        (model(4, weight_std=1e80), {}, "overflowed"),
    ],
)
def test_refusals_name_the_cause(bad, options, message):
    with pytest.raises(ValueError, match=message):
        gp.fit(bad, [0.0, 1.0] * 20, [0, 1] * 20, **options)


@pytest.mark.gpu
def test_cuda_agrees_with_the_cpu():
    x, y = data(50)
    here, there = (gp.fit(model(), x, y, tune=True, device=d) for d in ("cpu", "cuda"))
    torch.testing.assert_close(there.predict(x).std.cpu(), here.predict(x).std, rtol=1e-3, atol=0)
    assert there.sample(x, 2).is_cuda
