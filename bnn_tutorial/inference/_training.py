"""What the methods that train by gradient share: minibatches, a learned noise level, many seeds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bnn_tutorial.core import checks, gaussian
from bnn_tutorial.core.device import Device
from bnn_tutorial.core.likelihoods import Gaussian, Likelihood
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.problem import Problem, prepare
from bnn_tutorial.inference._optimise import minimise


@dataclass(frozen=True, eq=False)
class Batch:
    """Some of the data, standing in for ``total`` points."""

    likelihood: Likelihood
    x: Tensor
    y: Tensor
    total: int
    noise_std: Tensor | None = None
    """A noise level that is being learned, of shape ``(B, 1)``."""

    @classmethod
    def checked(cls, likelihood: Likelihood, x: Tensor, y: Tensor, total: int | None) -> "Batch":
        """Make one from a caller's tensors. With no ``total`` they are all the data."""
        total = x.shape[-2] if total is None else checks.count("total", total)
        return cls(likelihood, x, likelihood.check(checks.aligned(y, x)), total)

    def log_likelihood(self, f: Tensor, variance: Tensor | None = None) -> Tensor:
        """Estimate the log-likelihood of all the data, from ``f`` of shape ``(..., N, outputs)``.

        Given its ``variance``, ``f`` is a mean and the result an expectation. That is exact under
        a Gaussian likelihood, because ``E[(y - f)^2] = (y - E f)^2 + V f``.
        """
        if self.noise_std is None:
            each = self.likelihood.log_prob(f, self.y)
        else:
            each = gaussian.log_density(self.y, f[..., 0], self.noise_std)
        if variance is not None:
            assert isinstance(self.likelihood, Gaussian)
            noise_std: Any = self.likelihood.noise_std if self.noise_std is None else self.noise_std
            each = each - variance[..., 0] / (2 * noise_std**2)
        return each.sum(-1) * (self.total / self.y.shape[-1])


def prepare_many(
    model: Model, xs: Sequence[Any], ys: Sequence[Any], seeds: Sequence[int], device: Device
) -> Problem:
    """Check one data set for each seed, and stack them along a leading axis."""
    if not len(xs) == len(ys) == len(seeds) > 0:
        raise ValueError(
            f"xs, ys and seeds have lengths {len(xs)}, {len(ys)} and {len(seeds)}. "
            "Give one data set for each seed."
        )
    each = [
        prepare(model, x, y, device=device, members=len(seeds)) for x, y in zip(xs, ys, strict=True)
    ]
    if len({problem.x.shape for problem in each}) > 1:
        raise ValueError("The data sets in xs differ in shape. Fit those that differ one by one.")
    x, y = torch.stack([p.x for p in each]), torch.stack([p.y for p in each])
    return Problem(model, each[0].network, x, y)


def default_rate(model: Model) -> float:
    """Return a peak learning rate. A step of one size moves a deeper network's output further."""
    return 5e-2 if model.depth <= 1 else 2e-2 / (model.depth - 1) ** 0.5


def initial_log_noise(y: Tensor, members: int) -> Tensor:
    """Return a ``(members, 1)`` start. It is small, or the fit would call the signal noise."""
    spread = y.std(-1, correction=0, keepdim=True)
    return (0.1 * torch.where(spread > 0, spread, 1.0)).log().expand(members, 1)


def train(
    problem: Problem,
    loss: Callable[[Tensor, Batch], Tensor],
    start: Tensor,
    rates: Tensor,
    *,
    generator: torch.Generator,
    label: str,
    batch_size: int | None = None,
    progress: bool | None = None,
    stop: Callable[[Tensor, Tensor | None], bool] | None = None,
) -> tuple[Tensor, list[Model], Tensor]:
    """Minimise ``loss(parameters, batch)`` from ``start``, of shape ``(B, Q)``.

    Returns the parameters, each row's model with its noise level filled in, and the losses.
    ``stop(parameters, noise_std)`` may end the run.
    """
    model, size = problem.model, start.shape[1]
    stream = batches(problem, batch_size, generator)
    if model.learns_noise:
        start = torch.cat([start, initial_log_noise(problem.y, len(start))], 1)

    def split(flat: Tensor) -> tuple[Tensor, Tensor | None]:
        return (flat[:, :size], flat[:, size:].exp()) if model.learns_noise else (flat, None)

    def objective(flat: Tensor) -> Tensor:
        parameters, noise_std = split(flat)
        return loss(parameters, Batch(model.likelihood, *next(stream), problem.rows, noise_std))

    watch = None if stop is None else lambda flat: stop(*split(flat))
    flat, losses = minimise(objective, start, rates, label=label, progress=progress, stop=watch)
    parameters, noise_std = split(flat)
    if noise_std is None:
        return parameters, [model] * len(start), losses
    return parameters, [model.with_noise(value) for value in noise_std[:, 0].tolist()], losses


def batches(
    problem: Problem, batch_size: int | None, generator: torch.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield ``(x, y)`` for ever, reshuffled at each pass; a pass's last batch may be smaller."""
    size = problem.rows if batch_size is None else checks.count("batch_size", batch_size)
    while size >= problem.rows:
        yield problem.x, problem.y
    while True:
        order = torch.randperm(problem.rows, generator=generator, device=problem.device)
        for rows in order.split(size):
            yield problem.x[..., rows, :], problem.y[..., rows]


def total_moments(mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
    """Combine ``(S, ...)`` conditional moments into unbiased estimates of the overall ones."""
    if len(mean) == 1:
        return mean[0], variance[0]
    return mean.mean(0), variance.mean(0) + mean.var(0)


def draw_shape(samples: int, parameters: Tensor, x: Tensor) -> tuple[int, ...]:
    """Return ``(samples, ..., N)``: one draw for each sample, member and point."""
    return samples, *np.broadcast_shapes(parameters.shape[:-1], x.shape[:-2]), x.shape[-2]
