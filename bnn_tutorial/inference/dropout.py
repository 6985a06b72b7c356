"""Monte Carlo dropout (Gal and Ghahramani, 2016).

Each hidden unit, and on request each input, is switched off with probability ``p``, in training
and in prediction alike. The units that remain are not rescaled. Adam minimises::

    -(N / B) sum_{n in batch} E_masks[log p(y_n | f(x_n))] + sum_i keep_i w_i^2 / (2 prior_std_i^2)

where ``keep_i`` is ``1 - p`` for a weight whose input can be dropped, and 1 otherwise. This is not
a true ELBO: the KL divergence from finitely many networks to a Gaussian prior is infinite.

The ``"plain"`` estimator draws every mask. The ``"integrated"`` one, for a Gaussian likelihood,
averages over the last mask exactly, so with one hidden layer and the inputs kept it draws nothing.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.device import Device
from bnn_tutorial.core.device import generator as seeded
from bnn_tutorial.core.likelihoods import Gaussian
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.network import Network
from bnn_tutorial.core.posterior import Posterior
from bnn_tutorial.inference._backend import fits_natively, moments_natively, native, train_natively
from bnn_tutorial.inference._masking import Masking
from bnn_tutorial.inference._optimise import schedule
from bnn_tutorial.inference._training import (
    Batch,
    default_rate,
    draw_shape,
    prepare_many,
    total_moments,
    train,
)

ESTIMATORS = ("auto", "plain", "integrated")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dropout(Posterior):
    """One set of weights, and the random masks that turn it into many networks."""

    weights: Tensor
    """Shape ``(size,)``."""
    rate: float = 0.05
    drop_inputs: bool = False

    def functions(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Tensor]:
        """Draw one mask for each function, and use it at every point."""
        masking = Masking(self.network, self.rate, self.drop_inputs)
        masks = masking.draw((count, 1), generator)
        return lambda x: masking.outputs(self.weights, x, masks).expand(count, -1, -1)

    def moments(
        self, count: int, generator: torch.Generator
    ) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
        """Draw the lower masks, and average over the last one exactly."""
        masking = Masking(self.network, self.rate, self.drop_inputs)
        masks = masking.draw((count, 1), generator, last=False)
        if native("auto", self.network, self.weights, {"the inputs kept": not self.drop_inputs}):
            draws: dict[str, Any] = {"samples": count, "generator": generator, "shared": masks}
            return moments_natively(self.network, self.weights, rate=self.rate, **draws)
        return lambda x: total_moments(*masking.conditional_moments(self.weights, x, masks))


def moments(
    network: Network,
    weights: Tensor,
    x: Tensor,
    *,
    rate: float = 0.05,
    drop_inputs: bool = False,
    samples: int = 128,
    backend: str = "torch",
    generator: torch.Generator | None = None,
) -> tuple[Tensor, Tensor]:
    """Return the mean and variance of ``f``, differentiably: each ``(..., N, outputs)``.

    ``weights`` has shape ``(..., size)`` and ``x`` ``(..., N, D)``. With one hidden layer and the
    inputs kept the answer is exact. Otherwise it rests on ``samples`` draws of the lower masks.
    ``backend="auto"`` is faster where the C kernel applies, but then gives no gradient.
    """
    masking = Masking(network, checks.fraction("rate", rate), drop_inputs)
    shape = draw_shape(checks.count("samples", samples, 2), weights, x)
    rng = generator or seeded(0, x.device)
    needs = {"no leading axes": len(shape) == 2, "the inputs kept": not drop_inputs}
    if native(backend, network, x, needs):
        return moments_natively(network, weights, rate=rate, samples=samples, generator=rng)(x)
    masks = masking.draw(shape, rng, last=False)
    return total_moments(*masking.conditional_moments(weights, x, masks))


def loss(
    model: Model,
    weights: Tensor,
    x: Tensor,
    y: Tensor,
    *,
    rate: float = 0.05,
    drop_inputs: bool = False,
    total: int | None = None,
    estimator: str = "auto",
    samples: int = 1,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Estimate the objective, differentiably, from a batch of a data set of ``total`` points.

    ``weights`` has shape ``(..., size)``, ``x`` ``(..., N, D)`` and ``y`` ``(..., N)``.
    """
    masking = Masking(model.network(x.shape[-1]), checks.fraction("rate", rate), drop_inputs)
    batch = Batch.checked(model.likelihood, x, y, total)
    draws = _estimator(model, estimator), checks.count("samples", samples)
    expected = _expected(masking, weights, batch, *draws, generator or seeded(0, x.device))
    return (masking.penalties(x.dtype, x.device) * weights**2).sum(-1) - expected


def _estimator(model: Model, estimator: str) -> str:
    closed = isinstance(model.likelihood, Gaussian)
    if checks.choice("estimator", estimator, ESTIMATORS) == "auto":
        return "integrated" if closed else "plain"
    if estimator == "integrated" and not closed:
        raise ValueError("estimator 'integrated' needs a Gaussian likelihood. Use 'plain'.")
    return estimator


def _expected(
    masking: Masking, w: Tensor, batch: Batch, estimator: str, samples: int, rng: torch.Generator
) -> Tensor:
    """Estimate the expected log-likelihood. A mask for each point lowers its variance."""
    masks = masking.draw(draw_shape(samples, w, batch.x), rng, last=estimator == "plain")
    if estimator == "plain":
        return batch.log_likelihood(masking.outputs(w, batch.x, masks)).mean(0)
    return batch.log_likelihood(*masking.conditional_moments(w, batch.x, masks)).mean(0)


def fit(model: Model, x: Any, y: Any, *, seed: int = 0, **options: Any) -> Dropout:
    """Fit a dropout network to one data set. :func:`fit_many` lists the options."""
    return fit_many(model, [x], [y], seeds=[seed], **options)[0]


def fit_many(
    model: Model,
    xs: Sequence[Any],
    ys: Sequence[Any],
    *,
    seeds: Sequence[int],
    rate: float = 0.05,
    drop_inputs: bool = False,
    steps: int = 3000,
    learning_rate: float | None = None,
    decay: bool = True,
    estimator: str = "auto",
    samples: int = 1,
    batch_size: int | None = None,
    start: Dropout | None = None,
    backend: str = "auto",
    device: Device = "auto",
    progress: bool | None = None,
) -> list[Dropout]:
    """Fit one network for each seed, together. Each has its own data, of a common shape.

    Parameters
    ----------
    rate, drop_inputs
        The probability of dropping a unit, and whether the inputs are dropped too.
    steps
        Data with little noise can need several times the default: look at ``info["loss"]``.
    learning_rate, decay
        Adam's peak rate (by default chosen from the depth), and whether it decays.
    estimator, samples
        How the expected log-likelihood is estimated, and from how many draws a step. ``"auto"``
        is ``"integrated"`` in regression and ``"plain"`` in classification.
    batch_size
        Points a step; by default all of them.
    start
        An earlier fit to carry on from.
    backend
        ``"native"`` runs the whole loop in C, and ``"torch"`` in torch. ``"auto"`` is the first
        wherever it applies and there is a compiler. The two draw different random numbers.

    Returns
    -------
    list of Dropout
        With the objective at each step in ``info["loss"]``.
    """
    problem = prepare_many(model, xs, ys, seeds, device)
    network, rngs = problem.network, [seeded(seed, problem.device) for seed in seeds]
    estimator, samples = _estimator(model, estimator), checks.count("samples", samples)
    masking = Masking(network, checks.fraction("rate", rate), bool(drop_inputs))
    penalties = masking.penalties(torch.float32, problem.device)
    if not model.hidden and not drop_inputs:
        warnings.warn(
            "A linear model has no hidden unit to drop, so this fit is a point estimate. "
            "Pass drop_inputs=True, or use gp.",
            stacklevel=3,
        )
    if start is None:
        begin = torch.cat([network.initial(1, rng) for rng in rngs])
    elif isinstance(start, Dropout):
        checks.same_widths(start.network.widths, network.widths)
        begin = start.weights.to(problem.device).repeat(len(seeds), 1)
    else:
        raise ValueError(f"start must be an earlier dropout fit or None, not {start!r}.")

    def objective(w: Tensor, batch: Batch) -> Tensor:
        expected = _expected(masking, w, batch, estimator, samples, rngs[0])
        return (penalties * w * w).sum(-1) - expected

    rates = schedule(steps, default_rate(model) if learning_rate is None else learning_rate, decay)
    run: dict[str, Any] = {"label": "dropout", "progress": progress}
    needs = {
        "the integrated estimator": estimator == "integrated",
        "the inputs kept": not drop_inputs,
    }
    if fits_natively(backend, problem, batch_size, needs):
        run |= {"precision": 2 * penalties, "samples": samples, "generators": rngs}
        fits = train_natively(problem, begin, rates, rate=masking.rate, **run)
    else:
        run |= {"generator": rngs[0], "batch_size": batch_size}
        fits = train(problem, objective, begin, rates, **run)
    shared: dict[str, Any] = {"rate": masking.rate, "drop_inputs": masking.drop_inputs}
    return [
        Dropout(model=m, inputs=problem.inputs, weights=w, info={"loss": losses}, **shared)
        for w, m, losses in zip(*fits, strict=True)
    ]
