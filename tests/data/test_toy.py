import numpy as np
import pytest
import torch
from scipy import stats

from bnn_tutorial.core import relu
from bnn_tutorial.data import toy


@pytest.mark.parametrize(
    "make", [toy.wave, toy.two_clusters, toy.random_clusters, toy.moons, toy.blobs]
)
def test_a_seed_decides_the_data(make):
    x, y = make(seed=1)
    assert x.ndim == 2 and y.shape == (len(x),)
    assert torch.equal(y, make(seed=1)[1]) and not torch.equal(x, make(seed=2)[0])
    with pytest.raises(ValueError, match="points"):
        make(0)


def test_clusters_are_a_draw_from_the_gp():
    white = []
    for seed in range(10):
        x, y = (part.double() for part in toy.random_clusters(seed=seed))
        k = relu.kernel(x, x, depth=1, weight_std=2**0.5, bias_std=1) + 0.01 * torch.eye(100)
        white += torch.linalg.solve(torch.linalg.cholesky(k), y).tolist()
        assert x[:50].mean(0).norm() == pytest.approx(5**0.5, abs=0.06)
    assert stats.kstest(white, "norm").pvalue > 0.01


def test_levels_pin_the_function_at_the_centres():
    _, y = toy.clusters([-1, 1], 3, levels=[5, -7], spread=1e-4, noise_std=1e-3)
    assert y.numpy() == pytest.approx(np.repeat([5, -7], 3), abs=0.02)
