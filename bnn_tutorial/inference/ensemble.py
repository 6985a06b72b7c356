"""Deep ensembles (Lakshminarayanan et al., 2017): several MAP fits from different starts.

The members lie along the leading axis of one tensor, so they are trained together. With
``anchored=True`` (Osband et al., 2018; Pearce et al., 2020) member ``m`` minimises::

    -log p(y + noise_m | w) - log p(w - anchor_m),     anchor_m ~ prior

which for a linear model with Gaussian noise is an exact draw from the posterior.
"""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.device import Device, generator, normal
from bnn_tutorial.core.likelihoods import Gaussian
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.problem import prepare
from bnn_tutorial.core.samples import WeightSamples
from bnn_tutorial.inference._mode import climb, guess_noise, stages, with_model

_NOISE_STAGES = 3
_MIN_FOLDS = 5


def fit(
    model: Model,
    x: Any,
    y: Any,
    *,
    members: int = 10,
    anchored: bool = False,
    steps: int = 2000,
    learning_rate: float | None = None,
    seed: int = 0,
    device: Device = "auto",
    progress: bool | None = None,
) -> WeightSamples:
    """Fit an ensemble. Its predictions average over the members.

    A noise level that is not given is learned by cross-validation, since a trained network's own
    residuals understate it: until the last third of the steps each member leaves out its own
    share of the rows. The result includes one member's error, so it errs on the large side.

    Parameters
    ----------
    members
        The number of networks.
    anchored
        Pull each member towards its own draw from the prior, rather than towards zero, and in
        regression give it its own noisy copy of the targets. The members then differ wherever
        the data leave them free, even if the loss has only one minimum.
    learning_rate
        Adam's peak rate; by default chosen from the depth.

    Returns
    -------
    WeightSamples
        With each member's loss at each step in ``info["loss"]``, ``(members, steps)``.
    """
    members = checks.count("members", members, 2)
    problem = guess_noise(prepare(model, x, y, device=device, members=members))
    network, rng = problem.network, generator(seed, problem.device)
    w = network.sample_prior(members, rng) if anchored else network.initial(members, rng)
    anchors, jitter = w if anchored else None, normal((members, problem.rows), rng)
    validates = model.learns_noise and problem.rows > 1
    runs, losses = stages(model, steps, learning_rate, _NOISE_STAGES if validates else 1), []
    left_out, kept = _folds(problem.rows, members, rng)
    for rates in runs:
        validating = validates and rates is not runs[-1]
        seen, likelihood = problem, problem.model.likelihood
        if anchored and isinstance(likelihood, Gaussian) and likelihood.noise_std:
            seen = replace(seen, y=seen.y + likelihood.noise_std * jitter)
        if validating:
            seen = replace(seen, x=seen.x[kept], y=seen.y.expand(members, -1).gather(1, kept))
        w, loss = climb(
            seen, w, rates, generator=rng, label="ensemble", progress=progress, anchors=anchors
        )
        losses.append(loss)
        if validating:
            errors = network(w, problem.x[left_out])[..., 0].double() - problem.y[left_out]
            noise_std = checks.finite_result("noise level", errors.square().mean().sqrt()).item()
            problem = with_model(problem, model.with_noise(max(noise_std, 1e-6)))
    info = {"loss": torch.cat(losses, 1)}
    return WeightSamples(model=problem.model, inputs=problem.inputs, weights=w, info=info)


def _folds(rows: int, members: int, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """Return the row numbers that each member leaves out, and those that it keeps."""
    share = max(1, rows // max(members, _MIN_FOLDS))
    order = torch.randperm(rows, generator=rng, device=rng.device)
    turned = torch.stack([order.roll(-member * share) for member in range(members)])
    return turned[:, :share], turned[:, share:]
