"""Splitting rows into training and test sets, and scaling by the training rows alone."""

from dataclasses import dataclass

import numpy as np
import torch

from bnn_tutorial.core import checks

Split = tuple[np.ndarray, np.ndarray]


def random(rows: int, *, test_fraction: float = 0.1, seed: int = 0) -> Split:
    """Return the training and the test row numbers of a random split, each in random order."""
    rows = checks.count("rows", rows, 2)
    order = np.random.default_rng(checks.count("seed", seed, 0)).permutation(rows)
    kept = min(rows - 1, max(1, int(rows * (1 - checks.fraction("test_fraction", test_fraction)))))
    return order[:kept], order[kept:]


def gap(values: np.ndarray) -> Split:
    """Sort the rows by one input's ``(N,)`` values, and hold out the middle third.

    Tied rows keep their order in the table.
    """
    rows = checks.count("The number of values", len(values), 3)
    checked = checks.targets(values, rows, name="values", dtype=torch.float64)
    order, start, stop = checked.argsort(stable=True).cpu().numpy(), rows // 3, 2 * rows // 3
    return np.concatenate([order[:start], order[stop:]]), order[start:stop]


@dataclass(frozen=True, eq=False)
class Scaler:
    """The shift and scale that give each column of some rows mean 0 and variance 1."""

    mean: np.ndarray
    std: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Scaler":
        """Measure ``values``. A column that is constant in them is only shifted."""
        return cls(values.mean(0), np.where(np.ptp(values, axis=0) > 0, values.std(0), 1.0))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return standardised ``values``."""
        return (values - self.mean) / self.std
