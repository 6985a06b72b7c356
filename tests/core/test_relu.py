import mpmath
import pytest
import torch

from bnn_tutorial.core import relu
from bnn_tutorial.core.device import generator
from bnn_tutorial.core.model import Model


def exact(mean, std):
    """The textbook formulas, with so many digits that their cancellation does not matter."""
    r = mean / std
    h = mpmath.npdf(r) + r * mpmath.ncdf(r)
    return std * h, std**2 * (mpmath.ncdf(r) + r * h - h**2)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 2e-3)])
@pytest.mark.parametrize("std", [1e-5, 0.3, 100.0])
@pytest.mark.parametrize("r", [-8, -5, -1, 0, 0.5, 5, 8, 1e3, 1e6])
def test_moments_and_gradients_are_accurate_relative_to_their_size(dtype, tolerance, std, r):
    inputs = [torch.tensor(v, dtype=dtype, requires_grad=True) for v in (r * std, std)]
    with mpmath.workdps(60):
        point = [mpmath.mpf(v.item()) for v in inputs]
        for i, value in enumerate(relu.moments(*inputs)):
            assert value.item() == pytest.approx(float(exact(*point)[i]), rel=tolerance, abs=0)
            slopes = torch.autograd.grad(value, inputs, retain_graph=True)
            for slope, order in zip(slopes, [(1, 0), (0, 1)], strict=True):
                wanted = float(mpmath.diff(lambda m, s, i=i: exact(m, s)[i], point, order))
                assert slope.item() == pytest.approx(wanted, rel=tolerance, abs=1e-35)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_far_tails_and_zero_spread_stay_finite(dtype):
    mean = torch.tensor([-1e10, -50, 0, 1, 1e10], dtype=dtype).repeat(3).requires_grad_()
    std = torch.tensor([0, 1e-5, 1], dtype=dtype).repeat_interleave(5).requires_grad_()
    first, second = relu.moments(mean, std)
    assert (first >= mean.relu()).all() and (second >= 0).all() and (second <= std**2).all()
    assert all(g.isfinite().all() for g in torch.autograd.grad((first + second).sum(), (mean, std)))


def test_moments_match_monte_carlo():
    draws = (0.4 + 1.3 * torch.randn(400_000, generator=generator(0))).relu()
    mean, variance = relu.moments(torch.tensor(0.4), torch.tensor(1.3))
    assert (mean, variance) == pytest.approx((draws.mean().item(), draws.var().item()), rel=0.01)


@pytest.mark.parametrize("hidden", [(), (3,)])
def test_kernel_is_the_prior_covariance_of_a_shallow_network_of_any_width(hidden):
    x = torch.tensor([[1.0, -0.5], [-1.0, 2.0], [0.0, 0.0]])
    network = Model(hidden, weight_std=2.0, bias_std=0.7).network(2)
    f = network(network.sample_prior(300_000, generator(0)), x)[..., 0]
    k = relu.kernel(x, x, depth=len(hidden), weight_std=2.0, bias_std=0.7)
    assert torch.allclose(f.T.cov(), k, rtol=0.02, atol=0.06)
