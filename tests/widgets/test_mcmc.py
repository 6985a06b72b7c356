"""The arithmetic of the figures ``metropolis`` and ``hmc``, against the package."""

import numpy as np
import pytest
import torch
from scipy.signal import lfilter

import bnn_tutorial as bnn
from bnn_tutorial.inference.diagnostics import summarise

MODULES = "mcmc sampling-targets random"
NETWORKS = {
    "line": ((), [0, 1]),
    "unit": ((1,), [0, 2]),
    "network": ((5,), [0, 10, *range(1, 10), *range(11, 16)]),
}


@pytest.fixture(scope="module")
def data(js):
    found = js(MODULES, "[DATA.x, DATA.y, NOISE_STD, PRIOR_STD]")
    return [torch.tensor(each, dtype=torch.float64) for each in found]


def log_posterior(name, data):
    (x, y, noise_std, prior_std), (hidden, free) = data, NETWORKS[name]
    network = bnn.Model(hidden, activation="tanh").network(1)
    place = torch.eye(network.size, dtype=torch.float64)[free]

    def log_density(w):
        residual = (y - network(w @ place, x[:, None])[..., 0]) / noise_std
        return -0.5 * (residual.square().sum(-1) + (w / prior_std).square().sum(-1))

    return log_density


@pytest.mark.parametrize("name", NETWORKS)
def test_a_trajectory_matches_the_packages_leapfrog(js, data, name):
    move, momentum = js(
        MODULES,
        """{
          const { size, logDensity } = TARGETS[name];
          const move = hmcStep(logDensity, random(1).normals(size), random(2), 0.02, 12);
          return [move, random(2).normals(size)];
        }""",
        name=name,
    )
    log_density, path = log_posterior(name, data), torch.tensor(move["path"], dtype=torch.float64)
    state, r = bnn.hmc.init(log_density, path[:1]), torch.tensor([momentum], dtype=torch.float64)
    before = r.square().sum() / 2 - state.log_density
    for _ in range(12):
        state, r = bnn.hmc.leapfrog(log_density, state, r, 0.02)
    after = r.square().sum() / 2 - state.log_density
    assert torch.allclose(state.position[0], path[-1])
    assert move["potential"] == pytest.approx((-log_density(path)).tolist())
    assert move["acceptance"] == pytest.approx(min(1, (before - after).exp().item()))


@pytest.mark.parametrize(
    "step", ["metropolisStep(logDensity, w, rng, 0.3)", "hmcStep(logDensity, w, rng, 0.17, 5)"]
)
def test_chains_and_quadrature_find_the_exact_line(js, data, step):
    running, quadrature, f = js(
        MODULES,
        """{
          const [{ logDensity, predict }, rng] = [TARGETS.line, random(0)];
          const chain = new Chain(Float64Array.of(1, 1), (w) => predict(w, [2]));
          for (let s = 0; s < 30000; s++) {
            const w = chain.positions.at(-1);
            chain.record(STEP);
          }
          return [chain.moments(), exactMoments(TARGETS.line, [2]), chain.curves.slice(6001)];
        }""".replace("STEP", step),
    )
    x, y, noise_std, prior_std = (each.numpy() for each in data)
    design, h = np.stack([x, np.ones(8)], 1), np.array([2, 1])
    covariance = np.linalg.inv(design.T @ design / noise_std**2 + np.eye(2) / prior_std**2)
    mean, std = h @ covariance @ design.T @ y / noise_std**2, np.sqrt(h @ covariance @ h)
    assert quadrature["mean"] + quadrature["std"] == pytest.approx([mean, std], rel=1e-4)
    assert running["mean"] + running["std"] == pytest.approx([np.mean(f), np.std(f)])
    for values, wanted in ((np.array(f).T, mean), ((np.array(f).T - mean) ** 2, std**2)):
        assert abs(values.mean() - wanted) < 4 * values.std() / summarise(values).ess.sqrt()


def test_a_huge_step_diverges(js):
    move = js(MODULES, "hmcStep(TARGETS.unit.logDensity, Float64Array.of(1, 2), random(0), 1e6, 9)")
    assert move["divergent"] and not move["accepted"] and move["position"] == [1, 2]


def test_the_effective_size_matches_arviz(js):
    draws = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=4000))
    moving, stuck = js(MODULES, "[effectiveSize(draws), effectiveSize([3, 3, 3])]", draws=draws)
    assert moving == pytest.approx(summarise(draws[None]).ess.item(), rel=0.1)
    assert stuck == 1
