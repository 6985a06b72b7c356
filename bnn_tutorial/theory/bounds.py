"""The conditions and the bounds of the theorems in chapters 13 and 14.

The results are those of Foong, Burt, Li and Turner (2020), "On the Expressiveness of
Approximate Inference in Bayesian Neural Networks". Two of them are sharpened here:
:func:`covered_interval` reaches beyond their lines, and :func:`mean_gap_bound` is tight.
"""

import itertools
import math

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from bnn_tutorial.core import checks

_TOLERANCE = 1e-9


def covered_interval(start: ArrayLike, end: ArrayLike) -> tuple[float, float] | None:
    """Find the part of a segment on which the mean-field bound is guaranteed.

    With one hidden ReLU layer and a factorised Gaussian, ``V[f(x)] <= V[f(start)] + V[f(end)]``
    at each ``x`` of the segment whose every coordinate is, in absolute value, no larger than at
    either end. At any other point inside the segment, some such network breaks the inequality.

    Parameters
    ----------
    start, end : array_like, shape (D,)
        The ends of the segment.

    Returns
    -------
    tuple of float, or None
        The least and greatest ``s`` in [0, 1] for which ``start + s * (end - start)`` meets the
        condition, or None if no point does.

    Examples
    --------
    >>> covered_interval([-1, -1], [3, 3])
    (0.0, 0.5)
    >>> covered_interval([1, 0], [0, 1]) is None
    True
    """
    low, high = 0.0, 1.0
    for first, last in zip(*_ends(start, end), strict=True):
        if first != last:
            reach = min(abs(first), abs(last))
            enters, leaves = sorted((edge - first) / (last - first) for edge in (-reach, reach))
            low, high = max(low, enters), min(high, leaves)
    return (float(low), float(high)) if low <= high else None


def is_centred(start: ArrayLike, end: ArrayLike) -> bool:
    """Say whether a segment is of the kind that Foong et al.'s Theorem 4 describes.

    It is if the coordinates that change along it all pass through zero at one point of it. The
    segment is then ``x_d = g_d t + c_d`` for ``t1 <= t <= t2``, with ``g_d c_d = 0`` for every
    ``d`` and ``t1 <= 0 <= t2``.

    Parameters
    ----------
    start, end : array_like, shape (D,)
        The ends of the segment.

    Examples
    --------
    >>> is_centred([-1, -2], [2, 4]), is_centred([-1, 5], [2, 5]), is_centred([-1, -2], [2, 1])
    (True, True, False)
    """
    first, last = _ends(start, end)
    moving = first != last
    zeros = first[moving] / (first[moving] - last[moving])
    return bool(np.all((zeros >= 0) & (zeros <= 1) & (np.abs(zeros - zeros[:1]) < _TOLERANCE)))


def box_corners(half_widths: ArrayLike) -> torch.Tensor:
    """List the corners of a box centred on the origin.

    With one hidden ReLU layer and a factorised Gaussian, the variance anywhere in the box is at
    most the sum of the variances at these points.

    Parameters
    ----------
    half_widths : array_like, shape (D,)
        The box is ``|x_d| <= half_widths[d]``.

    Returns
    -------
    Tensor, shape (2**D, D)
    """
    sides = _point("half_widths", half_widths)
    if (sides <= 0).any():
        raise ValueError(f"half_widths must all be positive, but got {sides.tolist()}.")
    return torch.tensor(list(itertools.product(*zip(-sides, sides, strict=True))))


def in_hull(point: ArrayLike, points: ArrayLike) -> bool:
    """Say whether ``point`` is a weighted average of ``points``, as the dropout bounds require.

    Parameters
    ----------
    point : array_like, shape (D,)
    points : array_like, shape (N, D)

    Examples
    --------
    >>> in_hull([0, 0], [[1, 0], [-1, 1], [-1, -1]]), in_hull([0, 0], [[1, 0], [0, 1]])
    (True, False)
    """
    from scipy.optimize import linprog

    target = _point("point", point)
    others = checks.inputs(points, name="points", dtype=torch.float64).cpu().numpy()
    if others.shape[1] != target.size:
        raise ValueError(f"points must have shape (N, {target.size}), not {others.shape}.")
    equations = np.vstack([others.T, np.ones(len(others))])
    return bool(linprog(np.zeros(len(others)), A_eq=equations, b_eq=np.append(target, 1)).success)


def mean_gap_bound(std: float, other_std: float, *, rate: float) -> float:
    """Bound the difference between the means of ``f`` at two points, when inputs are dropped.

    The bound is ``(std + other_std) * sqrt((1 - rate) / rate)``. It holds at any depth, for two
    points that differ in one coordinate, and no smaller one does.

    Parameters
    ----------
    std, other_std : float
        The standard deviations of ``f`` at the two points.
    rate : float
        The probability that the coordinate is dropped.

    Examples
    --------
    >>> mean_gap_bound(0.25, 0.25, rate=0.2)
    1.0
    """
    for name, value in (("std", std), ("other_std", other_std)):
        if not 0 <= value < math.inf:
            raise ValueError(f"{name} must be finite and not negative, but got {value}.")
    rate = checks.fraction("rate", checks.positive("rate", rate))
    return (std + other_std) * math.sqrt((1 - rate) / rate)


def _point(name: str, value: ArrayLike) -> NDArray[np.float64]:
    point = np.atleast_1d(checks.array(name, value, torch.float64).cpu().numpy())
    if point.ndim != 1:
        raise ValueError(f"{name} must be one point, of shape (D,), not {point.shape}.")
    return point


def _ends(start: ArrayLike, end: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    first, last = _point("start", start), _point("end", end)
    if first.shape != last.shape:
        raise ValueError(f"start has {first.size} coordinates and end has {last.size}: match them.")
    return first, last
