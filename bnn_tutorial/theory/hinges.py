"""A broken line through a function of one variable, written as a sum of ReLUs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bnn_tutorial.core import checks

Function = Callable[[Tensor], Any]


@dataclass(frozen=True, eq=False)
class Hinges:
    """The function ``bias + sum_j weights[j] * relu(signs[j] * (x - knots[j]))``."""

    knots: Tensor
    """Shape ``(K,)``."""
    signs: Tensor
    """Of shape ``(K,)``, with 1 for a hinge that opens to the right, and -1 to the left."""
    weights: Tensor
    """Shape ``(K,)``."""
    bias: float

    def units(self, x: Tensor) -> Tensor:
        """Return the ``(N, K)`` outputs of the ReLUs at ``x`` of shape ``(N,)``."""
        return torch.relu(self.signs * (x[:, None] - self.knots))

    def __call__(self, x: Tensor) -> Tensor:
        """Return the ``(N,)`` values at ``x`` of shape ``(N,)``."""
        return self.units(x.double()) @ self.weights + self.bias


def interpolate(values: Any, *, interval: tuple[float, float] = (-1.0, 1.0)) -> Hinges:
    """Join ``K + 1`` evenly spaced values by straight lines, with ``K`` hinges.

    Each hinge opens towards the nearer end of the interval. That keeps its output small, and with
    it the effect of any noise on its weight.

    Examples
    --------
    >>> interpolate([1.0, 0.0, 3.0])(torch.tensor([-1.0, -0.5, 0.5])).tolist()
    [1.0, 0.5, 1.5]
    """
    values = checks.array("values", values, torch.float64)
    if values.ndim != 1 or len(values) < 2:
        raise ValueError(f"values must be a list of at least 2 numbers, not {tuple(values.shape)}.")
    grid = _grid(interval, len(values) - 1)
    slopes, centre = values.diff() / grid.diff(), (len(values) - 1) // 2
    # Walk outwards from the centre, each way. A hinge's weight is the change of slope at its knot.
    left, right = -slopes[:centre].flip(0), slopes[centre:]
    return Hinges(
        knots=torch.cat([grid[1 : centre + 1].flip(0), grid[centre:-1]]),
        signs=torch.cat([-torch.ones_like(left), torch.ones_like(right)]),
        weights=torch.cat([side.diff(prepend=side.new_zeros(1)) for side in (left, right)]),
        bias=values[centre].item(),
    )


def tabulated(x: Any, values: Any) -> Callable[[Tensor], Tensor]:
    """Return the function that joins ``values``, given at increasing ``x``, by straight lines."""
    grid = checks.inputs(x, columns=1, dtype=torch.float64)[:, 0]
    table = checks.targets(values, len(grid), name="values", dtype=torch.float64)
    if (grid.diff() <= 0).any():
        raise ValueError("x must be strictly increasing. Sort it, and the values with it.")
    return lambda points: torch.as_tensor(np.interp(points.numpy(), grid.numpy(), table.numpy()))


def _grid(interval: tuple[float, float], segments: int) -> Tensor:
    ends = checks.array("interval", interval, torch.float64)
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise ValueError(f"interval must be (low, high) with low < high, not {interval!r}.")
    count = checks.count("segments", segments) + 1
    return torch.linspace(ends[0], ends[1], count, dtype=torch.float64)


def _evaluate(name: str, function: Function, grid: Tensor) -> Tensor:
    """Return a function's values on the grid. It may answer with one number, as a constant."""
    if not callable(function):
        raise ValueError(f"{name} must be a function of x. For a table, use theory.tabulated.")
    values = checks.array(name, function(grid.clone()), torch.float64)
    values = values.expand(len(grid)) if values.ndim == 0 else values
    return checks.targets(values, len(grid), name=name, dtype=torch.float64)
