"""What a ReLU does to a Gaussian: its mean and variance, and the wide-limit kernel."""

import math
from typing import Any

import torch
from torch import Tensor

# Past this many standard deviations the normal density leaves the normal floating-point numbers.
_TAIL = {torch.float32: 12.0, torch.float64: 37.0}


class _Moments(torch.autograd.Function):
    """The moments with their derivatives in closed form, which autograd would lose to rounding."""

    @staticmethod
    def forward(ctx: Any, mean: Tensor, std: Tensor) -> tuple[Tensor, Tensor]:
        # relu(a) = a + relu(-a), so both signs of the mean reduce to the small tail at t = |r|.
        # Its moments carry the density as a factor, and nothing large is ever subtracted.
        limit = _TAIL[mean.dtype]
        t = (mean.abs() / std.clamp_min(torch.finfo(std.dtype).tiny)).clamp_max(limit)
        pdf = torch.exp(-0.5 * t * t) * (t < limit) / math.sqrt(2 * math.pi)
        mills = math.sqrt(math.pi / 2) * torch.special.erfcx(t / math.sqrt(2))
        tail = pdf * mills
        first = pdf * (1 - t * mills)
        spread = pdf * (mills - t * (1 - t * mills)) - first * first
        on = mean > 0
        out_mean = mean.relu() + std * first
        ctx.save_for_backward(std, out_mean, pdf, tail, on)
        return out_mean, std * std * torch.where(on, 1 - 2 * tail + spread, spread).clamp_min(0)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, by_mean: Tensor, by_variance: Tensor) -> tuple[Tensor, Tensor]:
        std, out_mean, pdf, tail, on = ctx.saved_tensors
        below, above = torch.where(on, tail, 1 - tail), torch.where(on, 1 - tail, tail)
        return (
            by_mean * above + 2 * by_variance * out_mean * below,
            by_mean * pdf + 2 * by_variance * (std * above - out_mean * pdf),
        )


def moments(mean: Tensor, std: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean and the variance of ``relu(a)`` for ``a ~ N(mean, std^2)``.

    With ``r = mean / std`` and ``h = pdf(r) + r cdf(r)`` they are ``std h`` and
    ``std^2 (cdf(r) + r h - h^2)``. They are evaluated in a form that stays accurate, with finite
    gradients, for tiny ``std`` and far into both tails.

    >>> moments(torch.tensor(0.0), torch.tensor(1.0))
    (tensor(0.3989), tensor(0.3408))
    """
    return _Moments.apply(*torch.broadcast_tensors(mean, std))


class _ArcCosine(torch.autograd.Function):
    """``sin t + (pi - t) cos t`` as a function of ``cos t``.

    Its slope is ``pi - t``. Autograd would get there by subtracting two infinities at ``t = 0``.
    """

    @staticmethod
    def forward(ctx: Any, cosine: Tensor) -> Tensor:
        cosine = cosine.clamp(-1, 1)
        slope = torch.acos(-cosine)
        ctx.save_for_backward(slope)
        return ((1 - cosine) * (1 + cosine)).sqrt_().addcmul_(slope, cosine)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> Tensor:
        return upstream * ctx.saved_tensors[0]


def kernel_diagonal(
    x: Tensor, *, depth: int, weight_std: Tensor | float, bias_std: Tensor | float
) -> Tensor:
    """Return the prior variance ``k(x, x)``: shape ``(..., N)`` for ``x`` of ``(..., N, D)``.

    The scales may be tensors of shape ``(..., 1, 1)``.
    """
    variance = bias_std**2 + weight_std**2 * x.square().mean(-1, keepdim=True)
    for _ in range(depth):
        variance = bias_std**2 + weight_std**2 * variance / 2
    return variance[..., 0]


def kernel(
    x1: Tensor, x2: Tensor, *, depth: int, weight_std: Tensor | float, bias_std: Tensor | float
) -> Tensor:
    """Return the prior covariance of an infinitely wide ReLU network with ``depth`` hidden layers.

    ``x1`` has shape ``(..., N, D)``, ``x2`` ``(..., M, D)`` and the result ``(..., N, M)``. The
    scales may be tensors of shape ``(..., 1, 1)``. Depth 0 is the linear model.
    """
    scales = {"weight_std": weight_std, "bias_std": bias_std}
    k = bias_std**2 + weight_std**2 * (x1 @ x2.mT) / x1.shape[-1]
    for layer in range(depth):
        std1, std2 = (kernel_diagonal(x, depth=layer, **scales).sqrt() for x in (x1, x2))
        norm = std1[..., :, None] * std2[..., None, :]
        k = bias_std**2 + weight_std**2 / (2 * math.pi) * norm * _ArcCosine.apply(k / norm)
    return k
