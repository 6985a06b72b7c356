"""The covariance ``(I + B^T B)^-1`` of a linear model with the prior ``N(0, I)``.

``B`` has a row for each observation and a column for each weight. Three forms answer the same
questions. Two are exact, and :func:`factorise` takes the one with the smaller matrix.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from bnn_tutorial.core.checks import DivergenceError
from bnn_tutorial.core.device import normal
from bnn_tutorial.inference._jacobian import Jacobian

CHUNK = 2**21  # entries of a temporary matrix


@dataclass(frozen=True, eq=False)
class WeightSpace:
    """``factor`` is the Cholesky factor of ``I + B^T B``."""

    factor: Tensor

    def newton(self, b: Jacobian, residuals: Tensor, w: Tensor) -> Tensor:
        """Return the step that minimises ``|residuals - B step|^2 + |w + step|^2``, as a row."""
        return torch.cholesky_solve((b.transposed_times(residuals) - w).T, self.factor).T

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """Return ``(count, weights)`` draws with mean zero."""
        noise = normal((len(self.factor), count), generator, torch.float64)
        return torch.linalg.solve_triangular(self.factor.T, noise, upper=True).T

    def variance(self, jacobian: Jacobian) -> Tensor:
        """Return the variance of each row of ``jacobian`` times the weights."""
        return _whitened_squares(self.factor, jacobian.dense().T)

    def determined(self, b: Jacobian) -> tuple[float, float]:
        """Return how many weights, and how many biases, the data have pinned down."""
        shares, is_bias = 1 - torch.cholesky_inverse(self.factor).diagonal(), b.is_bias()
        return float(shares[~is_bias].sum()), float(shares[is_bias].sum())


@dataclass(frozen=True, eq=False)
class FunctionSpace:
    """``factor`` is that of ``G = I + B B^T``. The covariance is ``I - B^T G^-1 B`` (Woodbury)."""

    factor: Tensor
    b: Jacobian

    def newton(self, b: Jacobian, residuals: Tensor, w: Tensor) -> Tensor:
        """Return the step that minimises ``|residuals - B step|^2 + |w + step|^2``, as a row."""
        return self._explain(residuals + b.times(w)) - w

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """Draw from the prior, and correct each draw by the data that it would have produced."""
        rows, size = self.b.shape
        draws = normal((count, size), generator, torch.float64)
        width = max(slope.shape[2] for _, slope in self.b.layers)
        for v in draws.split(max(1, CHUNK // (rows * width + size))):
            v -= self._explain(self.b.times(v) + normal((len(v), rows), generator, torch.float64))
        return draws

    def _explain(self, u: Tensor) -> Tensor:
        return self.b.transposed_times(torch.cholesky_solve(u.T, self.factor).T)

    def variance(self, jacobian: Jacobian) -> Tensor:
        """Return the variance of each row of ``jacobian`` times the weights."""
        prior = jacobian.squared().times(self.factor.new_ones(1, jacobian.shape[1]))[0]
        return prior - _whitened_squares(self.factor, self.b.gram(jacobian))

    def determined(self, b: Jacobian) -> tuple[float, float]:
        """Return how many weights, and how many biases, the data have pinned down."""
        biases = float(_whitened_squares(self.factor, b.biases().dense()).sum())
        total = len(self.factor) - float(torch.cholesky_inverse(self.factor).trace())
        return total - biases, biases


@dataclass(frozen=True, eq=False)
class Diagonal:
    """``factor`` is the square root of the diagonal of ``I + B^T B``. The rest is thrown away."""

    factor: Tensor

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """Return ``(count, weights)`` draws with mean zero."""
        return normal((count, len(self.factor)), generator, torch.float64) / self.factor

    def variance(self, jacobian: Jacobian) -> Tensor:
        """Return the variance of each row of ``jacobian`` times the weights."""
        return jacobian.squared().times(self.factor[None] ** -2)[0]


def factorise(b: Jacobian) -> WeightSpace | FunctionSpace:
    """Return the exact covariance."""
    rows, size = b.shape
    if rows < size:
        return FunctionSpace(_cholesky(b.gram(b)), b)
    matrix = b.layers[0][0].new_zeros(size, size)
    outputs = b.layers[0][1].shape[1]
    for block in b.split(max(1, CHUNK // (size * outputs))):
        dense = block.dense()
        matrix.addmm_(dense.T, dense)
    return WeightSpace(_cholesky(matrix))


def diagonal(b: Jacobian) -> Diagonal:
    """Return the covariance with every weight on its own."""
    ones = b.layers[0][0].new_ones(1, b.shape[0])
    return Diagonal((1 + b.squared().transposed_times(ones)[0]).sqrt())


def _cholesky(matrix: Tensor) -> Tensor:
    """Factorise ``I + matrix``, overwriting ``matrix``."""
    matrix.diagonal().add_(1)
    factor, failed = torch.linalg.cholesky_ex(matrix)
    if failed or not factor.diagonal().isfinite().all():
        raise DivergenceError(
            "The curvature is too large to factorise. Standardise x and y, or raise noise_std."
        )
    return factor


def _whitened_squares(factor: Tensor, columns: Tensor) -> Tensor:
    return torch.linalg.solve_triangular(factor, columns, upper=False).square().sum(0)
