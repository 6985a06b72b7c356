"""Divergences between one-dimensional densities, by quadrature.

Every density here is a `Mixture` of Gaussians, and a single Gaussian is a mixture
with one component. All divergences are in nats.

Examples
--------
>>> q, p = normal(1.0, 1.0), normal(0.0, 1.0)
>>> round(kl(q, p), 6)
0.5
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

__all__ = ["Mixture", "closest_gaussian", "jensen_shannon", "kl", "normal"]


@dataclass(frozen=True, kw_only=True)
class Mixture:
    """A mixture of Gaussians on the real line.

    Parameters
    ----------
    weights
        The probability of each component: positive, and adding up to one.
    means, stds
        The mean and the standard deviation of each component.
    """

    weights: Sequence[float]
    means: Sequence[float]
    stds: Sequence[float]

    def __post_init__(self) -> None:
        """Check the components, and keep them as tuples of floats."""
        for name in ("weights", "means", "stds"):
            given = getattr(self, name)
            try:
                values = tuple(float(value) for value in given)
            except (TypeError, ValueError):
                raise ValueError(
                    f"{name} must hold one number per component, but is {given!r}."
                ) from None
            object.__setattr__(self, name, values)
            if not values or len(values) != len(self.weights):
                raise ValueError(
                    f"{name} has {len(values)} entries: give weights, means and stds "
                    "one entry for each of at least one component."
                )
            if not all(map(math.isfinite, values)):
                raise ValueError(f"{name} must be finite, but is {values}.")
            if name != "means" and min(values) <= 0:
                raise ValueError(f"{name} must be positive, but is {values}.")
        if abs(sum(self.weights) - 1) > 1e-6:
            raise ValueError(f"weights add up to {sum(self.weights):g}: divide them by their sum.")

    @property
    def mean(self) -> float:
        """The mean of the whole mixture."""
        return float(np.dot(self.weights, self.means))

    @property
    def std(self) -> float:
        """The standard deviation of the whole mixture."""
        spread = np.square(self.stds) + np.square(np.subtract(self.means, self.mean))
        return math.sqrt(np.dot(self.weights, spread))

    def log_density(self, w: Tensor | float) -> Tensor:
        """Return the log density at ``w``, in float64 and with the shape of ``w``."""
        w = torch.as_tensor(w, dtype=torch.float64)
        weights, means, stds = w.new_tensor([self.weights, self.means, self.stds])
        z = (w[..., None] - means) / stds
        return (torch.log(weights / stds) - (z**2 + math.log(2 * math.pi)) / 2).logsumexp(-1)


def normal(mean: float, std: float) -> Mixture:
    """Return the Gaussian with this mean and standard deviation."""
    return Mixture(weights=(1.0,), means=(mean,), stds=(std,))


def kl(first: Mixture, second: Mixture) -> float:
    """Return KL(first || second), the mean under ``first`` of log(first / second)."""
    w, widths = _quadrature(first, second)
    log_first = first.log_density(w)
    total = widths @ (log_first.exp() * (log_first - second.log_density(w)))
    return max(float(total), 0.0)  # rounding can leave equal densities just below zero


def jensen_shannon(first: Mixture, second: Mixture) -> float:
    """Return the mean KL divergence from each density to their equal mixture.

    It is symmetric and at most log 2. Its square root is the Jensen-Shannon distance.
    """
    middle = Mixture(
        weights=[weight / 2 for weight in (*first.weights, *second.weights)],
        means=(*first.means, *second.means),
        stds=(*first.stds, *second.stds),
    )
    return (kl(first, middle) + kl(second, middle)) / 2


def closest_gaussian(loss: Callable[[Mixture], float], *, start: Mixture) -> Mixture:
    """Return the Gaussian at a local minimum of ``loss``.

    Parameters
    ----------
    loss
        Scores a Gaussian, for instance ``lambda q: kl(q, target)``.
    start
        The search goes downhill from this density's mean and standard deviation.
        Where ``loss`` has several minima, the start decides which one is found.

    Examples
    --------
    >>> target = Mixture(weights=(0.5, 0.5), means=(-4.0, 4.0), stds=(0.5, 0.5))
    >>> q = closest_gaussian(lambda q: kl(q, target), start=normal(3.0, 1.0))
    >>> round(q.mean, 3), round(q.std, 3)
    (4.0, 0.5)
    """
    from scipy.optimize import minimize  # slow to import, and needed only here

    def gaussian(point: np.ndarray) -> Mixture:
        return normal(start.mean + start.std * point[0], start.std * math.exp(point[1]))

    # A small first simplex keeps the search in the valley where it starts.
    simplex = [[0.0, 0.0], [0.05, 0.0], [0.0, 0.05]]
    found = minimize(
        lambda point: loss(gaussian(point)),
        np.zeros(2),
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "xatol": 1e-5, "fatol": 1e-10},
    )
    if not found.success:
        raise ValueError(
            "loss has no minimum that could be reached from start: "
            "check that it is finite and bounded below, or start closer to the target."
        )
    return gaussian(found.x)


_NODES, _WEIGHTS = (torch.from_numpy(part) for part in np.polynomial.legendre.leggauss(8))


def _quadrature(*densities: Mixture) -> tuple[Tensor, Tensor]:
    """Return points and widths that resolve every component, however narrow or distant."""
    offsets = torch.linspace(-10, 10, 81, dtype=torch.float64)
    edges = torch.cat(
        [m + s * offsets for d in densities for m, s in zip(d.means, d.stds, strict=True)]
    ).unique()
    half = edges.diff()[:, None] / 2
    return (edges[:-1, None] + half * (1 + _NODES)).flatten(), (half * _WEIGHTS).flatten()
