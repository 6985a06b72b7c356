"""The Gaussian's log density, and the KL divergence between factorised Gaussians."""

import math

import torch
from torch import Tensor

LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


def log_density(value: Tensor, mean: Tensor | float, std: Tensor | float) -> Tensor:
    """Return ``log N(value; mean, std^2)``, element by element."""
    log_std = std.log() if isinstance(std, Tensor) else math.log(std)
    return -0.5 * ((value - mean) / std) ** 2 - log_std - LOG_ROOT_2PI


def kl(
    mean: Tensor, std: Tensor, prior_mean: Tensor | float = 0.0, prior_std: Tensor | float = 1.0
) -> Tensor:
    """Return KL(q || p) for factorised Gaussians, summed over the last axis.

    >>> kl(torch.ones(6), torch.ones(6))
    tensor(3.)
    """
    ratio = std / prior_std
    shift = (mean - prior_mean) / prior_std
    return (0.5 * (ratio**2 + shift**2 - 1) - torch.log(ratio)).sum(-1)
