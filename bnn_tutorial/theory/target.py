"""A mean and a variance with in-between uncertainty, for the families to try to match."""

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.likelihoods import Gaussian
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.posterior import Posterior


def two_cluster_gp() -> Posterior:
    """Return a wide-limit GP that has seen a sine wave at two clusters of points in [-1, 1]."""
    from bnn_tutorial.inference import gp

    cluster = torch.linspace(0.7, 1.0, 5)
    x = torch.cat([-cluster, cluster])
    model = Model(hidden=(50, 50), weight_std=3.0, likelihood=Gaussian(noise_std=0.2))
    return gp.fit(model, x, torch.sin(3 * x) + x)


def two_cluster_target(points: int = 41) -> tuple[Tensor, Tensor, Tensor]:
    """Return a grid on [-1, 1], and the mean and variance there of :func:`two_cluster_gp`.

    Each has shape ``(points,)``. The variance is small at both ends and large in the middle.
    """
    x = torch.linspace(-1, 1, checks.count("points", points, 2))
    prediction = two_cluster_gp().predict(x)
    return x, prediction.mean, prediction.variance
