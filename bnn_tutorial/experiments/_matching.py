"""Training a network to have a given mean and variance, and handing it over to its own objective.

The loss is ``(1 - share) * squared error + share * objective``, and ``share`` may change as
training goes on.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

import bnn_tutorial as bnn
from bnn_tutorial.core.device import generator
from bnn_tutorial.core.posterior import Posterior
from bnn_tutorial.core.problem import Problem, prepare
from bnn_tutorial.data import toy
from bnn_tutorial.experiments._regression import Recipe
from bnn_tutorial.inference._masking import Masking
from bnn_tutorial.inference._optimise import check_converging, minimise
from bnn_tutorial.inference.native import loop

_RATE = 0.05
Phases = Sequence[tuple[int, float]]


def target(recipe: Recipe, model: Any, device: str) -> tuple[Tensor, Tensor, loop.Targets]:
    """Return two clusters on a line, and the moments that ``model``'s GP gives them on [-1, 1]."""
    noise = {"weight_std": model.weight_std, "noise_std": recipe.noise_std, "seed": recipe.seed}
    x, y = toy.clusters([-0.75, 0.75], 10, levels=[-1.5, 0.0], spread=0.05, **noise)
    line = torch.linspace(-1, 1, 100, device=device)[:, None]
    exact = bnn.gp.fit(model, x, y, device=device).predict(line)
    return x, y, loop.Targets(line, exact.mean.float(), exact.variance.float())


def match(
    recipe: Recipe,
    method: str,
    model: Any,
    data: tuple[Tensor, Tensor],
    targets: loop.Targets,
    phases: Phases,
    mean_field_start: str = "prior",
) -> list[Posterior]:
    """Train for each ``(steps, share)`` in turn, and return the posterior after each."""
    problem = prepare(model, *data, device=targets.x.device)
    network, rng = problem.network, generator(recipe.seed, problem.device)
    if method == "mean_field":
        start = bnn.mean_field.initial(network, rng, mean_field_start)
    else:
        start = network.initial(1, rng)[0]
    compiled = problem.device.type == "cpu" and loop.available()
    train = (_compiled if compiled else _torch)(recipe, method, problem, targets, start, rng)
    fits = []
    for steps, share in phases:
        flat = train(torch.full((steps,), recipe.learning_rate), share)
        common = {"model": model, "inputs": problem.inputs}
        if method == "mean_field":
            mean, log_std = flat.chunk(2)
            fits.append(bnn.mean_field.MeanField(mean=mean, std=log_std.exp(), **common))
        else:
            fits.append(bnn.dropout.Dropout(weights=flat, rate=_RATE, **common))
    return fits


def _compiled(
    recipe: Recipe, method: str, problem: Problem, targets: loop.Targets, start: Tensor, rng: Any
) -> Callable[[Tensor, float], Tensor]:
    network, gaussian = problem.network, method == "mean_field"
    options: dict[str, Any] = {"samples": recipe.samples, "noise_std": recipe.noise_std}
    if gaussian:
        kernel = loop.Kernel(network, *start.chunk(2), generator=rng, **options)
        precision = network.prior_std() ** -2
    else:
        kernel = loop.Kernel(network, start, rate=_RATE, generator=rng, **options)
        precision = 2 * Masking(network, _RATE, False).penalties(torch.float32, "cpu")

    def train(rates: Tensor, share: float) -> Tensor:
        losses = kernel.train(
            rates,
            precision=precision,
            data=(problem.x, problem.y) if share > 0 else None,
            weight=share,
            targets=targets if share < 1 else None,
            target_weight=1 - share,
        )
        check_converging(method, losses[None])
        return torch.cat([kernel.mean, kernel.log_std] if gaussian else [kernel.mean])

    return train


def _torch(
    recipe: Recipe, method: str, problem: Problem, targets: loop.Targets, start: Tensor, rng: Any
) -> Callable[[Tensor, float], Tensor]:
    module, draws = getattr(bnn, method), {"samples": recipe.samples, "generator": rng}

    def loss(flat: Tensor, share: float) -> Tensor:
        parts = [flat]
        if method == "mean_field":
            mean, log_std = flat.chunk(2, -1)
            parts = [mean, log_std.exp()]
        total = flat.new_zeros(1)
        if share < 1:
            mean, variance = module.moments(problem.network, *parts, targets.x, **draws)
            error = (mean[..., 0] - targets.mean) ** 2 + (variance[..., 0] - targets.variance) ** 2
            total = total + (1 - share) * error.sum(-1)
        if share > 0:
            arguments = (problem.model, *parts, problem.x, problem.y)
            objective = module.elbo if method == "mean_field" else module.loss
            total = total + (-share if method == "mean_field" else share) * objective(
                *arguments, **draws
            )
        return total

    def train(rates: Tensor, share: float) -> Tensor:
        nonlocal start
        found, _ = minimise(
            lambda p: loss(p, share), start[None], rates, label=method, progress=False
        )
        start = found[0]
        return start

    return train
