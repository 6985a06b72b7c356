"""The derivative of each output at each point by each weight, without storing it.

For one layer it is an outer product: ``df / dW[i, j] = h[i] * df / da[j]``, with ``h`` the layer's
input and ``a`` its pre-activation. A bias is the weight of one more input that is always 1. Keeping
the two factors takes ``N * width`` numbers where the matrix itself would take ``N * width^2``.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from bnn_tutorial.core.network import Network


@dataclass(frozen=True, eq=False)
class Jacobian:
    """A matrix with a row for each point and output, and a column for each weight."""

    layers: list[tuple[Tensor, Tensor]]
    """For each layer, its inputs ``(N, fan_in + 1)`` and ``df / da``, ``(N, outputs, fan_out)``."""

    @property
    def shape(self) -> tuple[int, int]:
        """``(N * outputs, weights)``."""
        return self.layers[0][1][..., 0].numel(), sum(self._sizes())

    def _sizes(self) -> list[int]:
        return [h.shape[1] * slope.shape[2] for h, slope in self.layers]

    def split(self, points: int) -> list["Jacobian"]:
        """Cut the rows into blocks of ``points`` points."""
        blocks = (zip(h.split(points), s.split(points), strict=True) for h, s in self.layers)
        return [Jacobian(list(block)) for block in zip(*blocks, strict=True)]

    def mix(self, matrices: Tensor) -> "Jacobian":
        """Multiply each point's rows by its own matrix, from ``(N, outputs, outputs)``."""
        return Jacobian([(h, matrices @ slope) for h, slope in self.layers])

    def dense(self) -> Tensor:
        """Return the matrix itself."""
        blocks = [(h[:, None, :, None] * s[:, :, None]).flatten(2) for h, s in self.layers]
        return torch.cat(blocks, -1).flatten(0, 1)

    def times(self, v: Tensor) -> Tensor:
        """Return ``J v`` for each row of ``v``: ``(S, weights)`` to ``(S, N * outputs)``."""
        parts = [
            torch.einsum("snj,ncj->snc", h @ block.unflatten(1, (h.shape[1], -1)), slope)
            for block, (h, slope) in zip(v.split(self._sizes(), 1), self.layers, strict=True)
        ]
        return torch.stack(parts).sum(0).flatten(1)

    def transposed_times(self, u: Tensor) -> Tensor:
        """Return ``J^T u`` for each row of ``u``: ``(S, N * outputs)`` to ``(S, weights)``."""
        u = u.unflatten(1, self.layers[0][1].shape[:2])
        parts = [h.T @ torch.einsum("snc,ncj->snj", u, slope) for h, slope in self.layers]
        return torch.cat([part.flatten(1) for part in parts], 1)

    def gram(self, other: "Jacobian") -> Tensor:
        """Return ``J K^T``, where ``K`` is ``other``."""
        total = self.layers[0][0].new_zeros(self.shape[0], other.shape[0])
        for (h, slope), (k, other_slope) in zip(self.layers, other.layers, strict=True):
            shape = (len(h), slope.shape[1], len(k), -1)
            slopes = slope.flatten(0, 1) @ other_slope.flatten(0, 1).T
            total.view(shape).addcmul_(slopes.view(shape), (h @ k.T)[:, None, :, None])
        return total

    def squared(self) -> "Jacobian":
        """Return the matrix of squared entries."""
        return Jacobian([(h.square(), slope.square()) for h, slope in self.layers])

    def biases(self) -> "Jacobian":
        """Return the columns that belong to biases."""
        return Jacobian([(h[:, -1:], slope) for h, slope in self.layers])

    def is_bias(self) -> Tensor:
        """Return which columns belong to biases."""
        parts = [
            torch.arange(size, device=slope.device) >= size - slope.shape[2]
            for size, (_, slope) in zip(self._sizes(), self.layers, strict=True)
        ]
        return torch.cat(parts)


def linearise(network: Network, w: Tensor, x: Tensor, last_layer: bool) -> tuple[Tensor, Jacobian]:
    """Return ``f(x; w)``, ``(N, outputs)``, and its Jacobian by the weights *in prior units*.

    In those units, a weight over its prior standard deviation, the prior is ``N(0, I)``. Both
    results are in float64: the posterior variance can be a billionth of the prior's.
    """
    layers, h = network.unpack(w.double()), x.double()
    inputs, derivatives = [h], []
    for matrix, bias in layers[:-1]:
        h, derivative = _activate(network, h @ matrix + bias)
        inputs.append(h)
        derivatives.append(derivative)
    f = h @ layers[-1][0] + layers[-1][1]

    # Backpropagation, stopping short of the sum over points.
    slopes = [torch.diag_embed(torch.ones_like(f))]
    while derivatives and not last_layer:
        slopes.insert(0, slopes[0] @ layers[len(derivatives)][0].T * derivatives.pop()[:, None])
    one = torch.full_like(f[:, :1], network.bias_std)
    scaled = [
        torch.cat([h * network.weight_std / h.shape[1] ** 0.5, one], 1)
        for h in inputs[-len(slopes) :]
    ]
    return f, Jacobian(list(zip(scaled, slopes, strict=True)))


@torch.enable_grad()
def _activate(network: Network, a: Tensor) -> tuple[Tensor, Tensor]:
    """Return the activation of ``a`` and its derivative."""
    h = network.activate(a.requires_grad_())
    return h.detach(), torch.autograd.grad(h.sum(), a)[0]
