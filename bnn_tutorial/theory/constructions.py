"""Networks with two hidden layers that have a given mean and variance, built with no training.

Both imitate ``f(x) = mean(x) + xi * std(x)``, where ``xi`` is one random number of mean 0 and
variance 1. The first hidden layer draws ``mean`` and ``std`` as broken lines, almost free of
noise, and the output layer supplies ``xi``. This proves Theorem 3 of Foong et al. (2020) for one
input; chapter 15 has the argument for any number.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.device import generator, normal
from bnn_tutorial.core.network import Network
from bnn_tutorial.theory.families import Member, mean_field_family
from bnn_tutorial.theory.hinges import Function, Hinges, _evaluate, _grid, interpolate

_MOST_WEIGHTS = 50_000_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeanFieldConstruction:
    """A factorised Gaussian over a network. Get one from :func:`build_mean_field`."""

    network: Network
    mean: Tensor
    """The means of the weights, ``(network.size,)``."""
    std: Tensor
    """Their standard deviations, ``(network.size,)``."""

    @property
    def hidden(self) -> tuple[int, ...]:
        """The widths of the two hidden layers."""
        return self.network.widths[1:-1]

    def moments(self, x: Any, *, samples: int = 64, seed: int = 0) -> tuple[Tensor, Tensor]:
        """Return the ``(N,)`` mean and variance of ``f``. Only the first layer is sampled."""
        member = Member(mean_field_family(self.network), torch.cat([self.mean, self.std.log()]))
        return member.moments(x, samples=samples, seed=seed)

    def sample(self, x: Any, count: int, *, seed: int = 0) -> Tensor:
        """Return ``(count, N)`` values of whole functions."""
        shape = (checks.count("count", count), self.network.size)
        weights = self.mean + self.std * normal(shape, generator(seed), torch.float64)
        return self.network(weights, _line(x)[:, None])[..., 0]


def build_mean_field(
    mean: Function,
    variance: Function,
    *,
    interval: tuple[float, float] = (-1.0, 1.0),
    segments: int = 32,
    std: float = 1e-6,
) -> MeanFieldConstruction:
    """Build a mean-field network, of hidden widths ``(segments, 2)``, with the given moments.

    Parameters
    ----------
    mean, variance : callable
        Continuous functions from a tensor ``(N,)`` to ``N`` values.
    segments : int
        Pieces of the broken lines. The error goes to zero as this grows and ``std`` shrinks.
    std : float
        The standard deviation of every weight but the one that carries the uncertainty.

    Examples
    --------
    >>> built = build_mean_field(torch.sin, lambda x: 1 - x**2)
    >>> built.moments([-1.0, 0.0, 1.0])[1].round(decimals=3).tolist()
    [0.0, 1.0, 0.0]
    """
    means, stds = _targets(mean, variance, interval, segments)
    lowest = means.min().item()
    first, second = (interpolate(values, interval=interval) for values in (means - lowest, stds))
    network = Network((1, segments, 2, 1))
    mu = torch.cat(
        [
            first.signs,
            -first.signs * first.knots,
            torch.stack([first.weights, second.weights], 1).flatten(),
            means.new_tensor([first.bias, second.bias, 1.0, 0.0, lowest]),
        ]
    )
    sigma = torch.full_like(mu, checks.positive("std", std))
    sigma[-2] = 1.0
    return MeanFieldConstruction(network=network, mean=mu, std=sigma)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DropoutConstruction:
    """A dropout network, kept as knots and copy counts. Get one from :func:`build_dropout`.

    With ``a1`` and ``a2`` the two sums of hinges, it computes::

        f = M relu(a1) - M' relu(-a1) + xi relu(a2) + xi' relu(-a2) + bias

    ``M`` and ``M'`` are each the total weight of ``top_copies`` units, and have mean 1. ``xi`` and
    ``xi'`` each come from two units of opposite weights. The mirrored units cancel the effect of
    the ReLU on the first two moments, which are therefore known exactly.
    """

    hinges: tuple[Hinges, Hinges]
    """The broken lines for ``mean - bias`` and for the standard deviation."""
    copies: tuple[Tensor, Tensor]
    """How many units of the first layer stand for each of their hinges."""
    top_copies: int
    bias: float
    rate: float

    @property
    def hidden(self) -> tuple[int, ...]:
        """The widths of the two hidden layers."""
        return sum(int(counts.sum()) for counts in self.copies), 2 * self.top_copies + 4

    def moments(self, x: Any) -> tuple[Tensor, Tensor]:
        """Return the exact ``(N,)`` mean and variance of ``f``."""
        x, odds = _line(x), self.rate / (1 - self.rate)
        first, second = (hinges(x) for hinges in self.hinges)
        first_noise, second_noise = (
            odds * hinges.units(x) ** 2 @ (hinges.weights**2 / counts)
            for hinges, counts in zip(self.hinges, self.copies, strict=True)
        )
        top_noise = odds / self.top_copies * (first**2 + first_noise)
        return first + self.bias, second**2 + first_noise + second_noise + top_noise

    def sample(self, x: Any, count: int, *, seed: int = 0) -> Tensor:
        """Return ``(count, N)`` values of whole functions, by drawing how many copies are kept."""
        x, count, keep = _line(x), checks.count("count", count), 1 - self.rate
        rng = np.random.default_rng(checks.count("seed", seed, 0))

        def kept(copies: Tensor) -> Tensor:
            """Draw the total weight of each group of copies, relative to its mean."""
            drawn = rng.binomial(copies.numpy(), keep, (count, len(copies)))
            return torch.from_numpy(drawn).double() / copies / keep

        a1, a2 = (
            (kept(counts) * hinges.weights) @ hinges.units(x).T + hinges.bias
            for hinges, counts in zip(self.hinges, self.copies, strict=True)
        )
        counts, signs, weights = self._top()
        units = torch.relu(torch.stack([a1, a1, a2, a2, a2, a2], -1) * signs)
        return (units * (kept(counts) * weights)[:, None]).sum(-1) + self.bias

    def expand(self) -> tuple[Network, Tensor]:
        """Write out every copy: return the network and its weights, ``(network.size,)``."""
        network, keep = Network((1, *self.hidden, 1)), 1 - self.rate
        if network.size > _MOST_WEIGHTS:
            raise ValueError(
                f"Hidden widths {self.hidden} need {network.size:,} weights. Build it with fewer "
                "copies, or use moments and sample, which need no matrices."
            )
        first, second = self.hinges
        copies = torch.cat(self.copies)
        signs = torch.cat([first.signs, second.signs]).repeat_interleave(copies)
        knots = torch.cat([first.knots, second.knots]).repeat_interleave(copies)
        to_sums = torch.block_diag(first.weights[:, None], second.weights[:, None])
        to_sums = (to_sums / copies[:, None] / keep).repeat_interleave(copies, 0)
        counts, top_signs, top_weights = self._top()
        reads = torch.block_diag(top_signs[:2], top_signs[2:]).repeat_interleave(counts, 1)
        biases = signs.new_tensor([first.bias, second.bias]) @ reads
        output = (top_weights / counts / keep).repeat_interleave(counts)
        parts = signs, -signs * knots, (to_sums @ reads).flatten(), biases, output
        return network, torch.cat([*parts, signs.new_tensor([self.bias])])

    def _top(self) -> tuple[Tensor, Tensor, Tensor]:
        """Describe the second layer's six groups: copies, sign of the input, and mean weight.

        The first two groups read ``a1``, and the rest ``a2``.
        """
        noisy = (1 - self.rate) / math.sqrt(2 * self.rate * (1 - self.rate))
        return (
            torch.tensor([self.top_copies, self.top_copies, 1, 1, 1, 1]),
            torch.tensor([1, -1, 1, 1, -1, -1], dtype=torch.float64),
            torch.tensor([1, -1, noisy, -noisy, noisy, -noisy], dtype=torch.float64),
        )


def build_dropout(
    mean: Function,
    variance: Function,
    *,
    interval: tuple[float, float] = (-1.0, 1.0),
    segments: int = 32,
    copies: int = 64,
    rate: float = 0.05,
) -> DropoutConstruction:
    """Build a dropout network with two hidden layers, and inputs kept, with the given moments.

    Parameters
    ----------
    mean, variance : callable
        Continuous functions from a tensor ``(N,)`` to ``N`` values.
    segments : int
        Pieces of the broken lines.
    copies : int
        Copies of a unit, on average. The hidden widths are about ``2 * segments * copies`` and
        ``2 * copies + 4``, and the unwanted variance falls as ``1 / copies``.

    Examples
    --------
    >>> built = build_dropout(torch.sin, lambda x: 1 - x**2, copies=1000)
    >>> built.moments([-1.0, 0.0, 1.0])[1].round(decimals=3).tolist()
    [0.0, 1.0, 0.0]
    """
    means, stds = _targets(mean, variance, interval, segments)
    copies, middle = checks.count("copies", copies), (means.min() + means.max()).item() / 2
    first, second = (interpolate(values, interval=interval) for values in (means - middle, stds))
    # A hinge of greatest size s adds at most s^2 / n to the noise, so n in proportion to s is best.
    reach = first.units(_grid(interval, 1)).amax(0)
    sizes = torch.stack([first.weights, second.weights]).abs() * reach
    counts = (copies * sizes / sizes.mean().clamp_min(1e-300)).round().clamp_min(1).long()
    return DropoutConstruction(
        hinges=(first, second),
        copies=(counts[0], counts[1]),
        top_copies=copies,
        bias=middle,
        rate=checks.fraction("rate", checks.positive("rate", rate)),
    )


def _targets(
    mean: Function, variance: Function, interval: tuple[float, float], segments: int
) -> tuple[Tensor, Tensor]:
    """Return the wanted mean and standard deviation at the knots."""
    grid = _grid(interval, segments)
    variances = _evaluate("variance", variance, grid)
    if (variances < 0).any():
        where = grid[variances.argmin()].item()
        raise ValueError(f"variance is negative at x = {where:g}. Clip it at zero.")
    return _evaluate("mean", mean, grid), variances.sqrt()


def _line(x: Any) -> Tensor:
    return checks.inputs(x, columns=1, dtype=torch.float64)[:, 0]
