"""Climbing to a mode of the posterior: the first half of Laplace, ensembles and full-rank VI."""

from dataclasses import replace

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.problem import Problem
from bnn_tutorial.inference._backend import fits_natively, train_natively
from bnn_tutorial.inference._optimise import minimise, schedule
from bnn_tutorial.inference._training import default_rate, initial_log_noise


def with_model(problem: Problem, model: Model) -> Problem:
    """Return the same data under another prior or noise level."""
    return replace(problem, model=model, network=model.network(problem.inputs))


def guess_noise(problem: Problem) -> Problem:
    """Fill in a noise level to start from, if the model has none."""
    if not problem.model.learns_noise:
        return problem
    guess = initial_log_noise(problem.y, 1).exp().item()
    return with_model(problem, problem.model.with_noise(guess))


def stages(model: Model, steps: int, learning_rate: float | None, count: int) -> list[Tensor]:
    """Share ``steps`` among up to ``count`` runs of Adam, each gentler than the one before."""
    steps = checks.count("steps", steps)
    peak = default_rate(model) if learning_rate is None else learning_rate
    peak, count = checks.positive("learning_rate", peak), min(count, steps)
    return [schedule((steps + i) // count, peak * (1 - 0.7 * i / count)) for i in range(count)]


def climb(
    problem: Problem,
    start: Tensor,
    rates: Tensor,
    *,
    generator: torch.Generator,
    label: str,
    progress: bool | None,
    anchors: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Train each row of ``start``, and return the weights and the ``(rows, steps)`` losses.

    With ``anchors``, each row's prior is centred on its own.
    """
    precision = problem.network.prior_std(device=problem.device) ** -2
    if fits_natively("auto", problem, None, {"a prior centred on zero": anchors is None}):
        weights, _, losses = train_natively(
            problem,
            start,
            rates,
            precision=precision,
            generators=[generator] * len(start),
            label=label,
            progress=progress,
        )
        return weights, losses

    def loss(w: Tensor) -> Tensor:
        distance = w if anchors is None else w - anchors
        return distance.square() @ precision / 2 - problem.log_likelihood(w)

    return minimise(loss, start, rates, label=label, progress=progress)
