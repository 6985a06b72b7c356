"""The linearised Laplace approximation (MacKay, 1992; Immer et al., 2021).

Train to a mode ``m``, and replace the network by its tangent there::

    f(x; w) ~ f(x; m) + J(x) (w - m)

That is a linear model whose features are the Jacobian ``J``. Its posterior has the precision::

    prior precision + sum_n J(x_n)^T curvature_n J(x_n)

where ``curvature_n`` is that of ``-log p(y_n | f)`` in ``f``. Predictions use the tangent too.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.device import Device
from bnn_tutorial.core.device import generator as seeded
from bnn_tutorial.core.likelihoods import Bernoulli, Gaussian
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.posterior import Posterior
from bnn_tutorial.core.prediction import Mixture
from bnn_tutorial.core.problem import Problem, prepare
from bnn_tutorial.core.progress import bar
from bnn_tutorial.core.samples import WeightSamples
from bnn_tutorial.inference import _curvature
from bnn_tutorial.inference._curvature import Diagonal, FunctionSpace, WeightSpace
from bnn_tutorial.inference._jacobian import Jacobian, linearise
from bnn_tutorial.inference._mode import climb, guess_noise, stages, with_model

_MAX_ORDER = 5000  # of the matrix that is factorised: 200 MB a copy
_STAGES, _MAX_UPDATES, _TOLERANCE = 5, 30, 2e-3
_FLOOR = 1e-4  # no scale is tuned below this share of where it began


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Laplace(Posterior):
    """A Gaussian over the weights of a network's tangent."""

    weights: Tensor
    """The trained weights, where the tangent touches and the Gaussian is centred, ``(size,)``."""
    factor: Tensor
    """A Cholesky factor of the precision, in prior standard deviations; a vector if diagonal."""
    x: Tensor | None
    """The training inputs, if ``factor`` is over the data rather than over the weights."""
    last_layer: bool
    """Whether only the output layer is uncertain."""

    @property
    def default_samples(self) -> int:
        """Regression needs no draws."""
        return 1 if isinstance(self.model.likelihood, Gaussian) else super().default_samples

    @cached_property
    def _covariance(self) -> WeightSpace | FunctionSpace | Diagonal:
        if self.x is not None:
            return FunctionSpace(self.factor, _weigh(self.model, *self._tangent(self.x)))
        return WeightSpace(self.factor) if self.factor.ndim == 2 else Diagonal(self.factor)

    def _tangent(self, x: Tensor) -> tuple[Tensor, Jacobian]:
        return linearise(self.network, self.weights, x, self.last_layer)

    def functions(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Tensor]:
        """Draw weights, and pass them through the tangent."""
        draws = self._covariance.draw(count, generator)

        def evaluate(x: Tensor) -> Tensor:
            f, jacobian = self._tangent(x)
            return (f + jacobian.times(draws).unflatten(1, f.shape)).to(self.dtype)

        return evaluate

    def mixture(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Mixture]:
        """In regression, ``f`` is a single Gaussian."""
        if not isinstance(self.model.likelihood, Gaussian):
            return super().mixture(count, generator)

        def evaluate(x: Tensor) -> Mixture:
            f, jacobian = self._tangent(x)
            variance = self._covariance.variance(jacobian)[:, None]
            return Mixture(f[None].to(self.dtype), variance[None].to(self.dtype))

        return evaluate

    def chunk_rows(self, count: int) -> int:
        """Leave room for a row of ``factor`` for each point."""
        order = len(self.factor) if self.factor.ndim == 2 else 1
        widths = self.network.widths
        return max(1, _curvature.CHUNK // max(order, (count + widths[-1]) * sum(widths)))


def fit(
    model: Model,
    x: Any,
    y: Any,
    *,
    last_layer: bool = False,
    diagonal: bool = False,
    tune: bool = False,
    around: WeightSamples | Laplace | None = None,
    steps: int = 3000,
    learning_rate: float | None = None,
    seed: int = 0,
    device: Device = "auto",
    progress: bool | None = None,
) -> Laplace:
    """Train a network, and put a Gaussian around it.

    The matrix to factorise has a row for each weight, or for each point and output, whichever
    are fewer. One of the two must be at most 5,000, unless ``diagonal`` is set. A noise level
    that is not given is chosen by the evidence.

    Parameters
    ----------
    last_layer
        Treat the hidden layers as fixed features.
    diagonal
        Drop the correlations. The evidence is then far too low, so nothing can be tuned by it.
    tune
        Also choose ``weight_std`` and ``bias_std`` by the evidence, starting from the model's.
        Tuning takes turns with training; with ``last_layer`` the prior is tuned only afterwards.
    around
        A point estimate or an earlier Laplace fit, whose network is used instead of training one.
    learning_rate
        Adam's peak rate; by default chosen from the depth.

    Returns
    -------
    Laplace
        With ``info["log_evidence"]``; ``info["effective_parameters"]``, the number of directions
        that the data determine (not if ``diagonal``); and ``info["loss"]`` at each step taken.
    """
    problem = first = guess_noise(prepare(model, x, y, device=device))
    adapts, rng = tune or model.learns_noise, seeded(seed, problem.device)
    runs = stages(model, steps, learning_rate, _STAGES if adapts else 1)
    _check_feasible(problem, last_layer, diagonal, adapts)
    w, losses = problem.network.initial(1, rng), [problem.x.new_empty(0)]
    if around is not None:
        w, runs = _trained(around, problem), []

    def tangent() -> _Tangent:
        mode = _polish(problem, w[0]) if around is None else w[0]
        return _Tangent(problem, mode, last_layer, diagonal)

    def retuned(prior: bool) -> Problem:
        return with_model(problem, tangent().retuned(first.model, prior, model.learns_noise))

    for rates in runs:
        w, loss = climb(problem, w, rates, generator=rng, label="laplace", progress=progress)
        losses.append(loss[0])
        if adapts and rates is not runs[-1]:
            problem = retuned(tune and not last_layer)
    if adapts:
        with bar(_MAX_UPDATES, "laplace: evidence", progress) as shown:
            for _ in range(_MAX_UPDATES):
                before, problem = problem.model, retuned(tune)
                shown.update()
                if (_scales(problem.model) / _scales(before)).log().abs().max() < _TOLERANCE:
                    break
    return tangent().posterior(torch.cat(losses))


def _polish(problem: Problem, w: Tensor) -> Tensor:
    """Adam never quite reaches the mode. In regression, solve for the output layer exactly."""
    fan_in = problem.network.widths[-2]
    if not isinstance(problem.model.likelihood, Gaussian) or fan_in >= _MAX_ORDER:
        return w
    top = _Tangent(problem, w, last_layer=True, diagonal=False)
    assert not isinstance(top.covariance, Diagonal)
    step = top.covariance.newton(top.b, top.errors()[None], top.mean[None])[0]
    prior_std = problem.network.prior_std(torch.float64, w.device)[-len(step) :]
    return torch.cat([w[: -len(step)], ((top.mean + step) * prior_std).to(w.dtype)])


class _Tangent:
    """The tangent model on the training data. Weights are in prior standard deviations."""

    def __init__(self, problem: Problem, w: Tensor, last_layer: bool, diagonal: bool) -> None:
        self.problem, self.w, self.last_layer = problem, w, last_layer
        self.f, jacobian = linearise(problem.network, w, problem.x, last_layer)
        self.b = _weigh(problem.model, self.f, jacobian)
        self.covariance = (_curvature.diagonal if diagonal else _curvature.factorise)(self.b)
        self.mean = (w / problem.network.prior_std(torch.float64, w.device))[-self.b.shape[1] :]

    def errors(self) -> Tensor:
        """Return a regression's residuals, in units of the noise."""
        return (self.problem.y - self.f[:, 0]) / _scales(self.problem.model)[2].item()

    def retuned(self, start: Model, prior: bool, noise: bool) -> Model:
        """Take one step of MacKay's iteration, whose fixed point maximises the evidence.

        Each variance becomes a sum of squares over the number of its terms that were free.
        """
        assert not isinstance(self.covariance, Diagonal)
        model, is_bias = self.problem.model, self.b.is_bias()
        weights, biases = self.covariance.determined(self.b)
        terms = self.mean[~is_bias], self.mean[is_bias], self.errors()
        squares = [float(term.square().sum()) for term in terms]
        free = torch.tensor([weights, biases, self.problem.rows - weights - biases]).double()
        ratios = torch.where(free > 1e-9, torch.tensor(squares).double() / free, 1.0).sqrt()
        scales = (_scales(model) * ratios.clamp(0.2, 5)).maximum(_FLOOR * _scales(start)).tolist()
        if prior:
            model = replace(model, weight_std=scales[0], bias_std=scales[1])
        return model.with_noise(scales[2]) if noise else model

    def posterior(self, losses: Tensor) -> Laplace:
        problem, factor = self.problem, self.covariance.factor
        fit = problem.model.likelihood.log_prob(self.f, problem.y).sum()
        half_log_det = (factor if factor.ndim == 1 else factor.diagonal()).log().sum()
        evidence = checks.finite_result(
            "evidence", fit - self.mean.square().sum() / 2 - half_log_det
        )
        info = {"loss": losses, "log_evidence": evidence.item()}
        if not isinstance(self.covariance, Diagonal):
            info["effective_parameters"] = sum(self.covariance.determined(self.b))
        return Laplace(
            model=problem.model,
            inputs=problem.inputs,
            info=info,
            weights=self.w,
            factor=factor,
            x=problem.x if isinstance(self.covariance, FunctionSpace) else None,
            last_layer=bool(self.last_layer),
        )


def _scales(model: Model) -> Tensor:
    """Return ``weight_std``, ``bias_std`` and the noise level, which for a classifier is 1."""
    values = [model.weight_std, model.bias_std, getattr(model.likelihood, "noise_std", 1.0)]
    return torch.tensor(values, dtype=torch.float64)


def _weigh(model: Model, f: Tensor, jacobian: Jacobian) -> Jacobian:
    """Multiply each point's Jacobian by a square root of the likelihood's curvature there."""
    if isinstance(model.likelihood, Gaussian):
        root = torch.ones_like(f)[..., None] / _scales(model)[2].item()
    elif isinstance(model.likelihood, Bernoulli):
        root = (f.sigmoid() * (-f).sigmoid()).sqrt()[..., None]
    else:
        p = f.softmax(-1)  # root^T root = diag(p) - p p^T
        root = p.sqrt()[..., None] * (torch.diag_embed(torch.ones_like(p)) - p[:, None])
    return jacobian.mix(root)


def _check_feasible(problem: Problem, last_layer: bool, diagonal: bool, adapts: bool) -> None:
    """Refuse before training, not after."""
    fan_in, outputs = problem.network.shapes[-1]
    size = (fan_in + 1) * outputs if last_layer else problem.network.size
    if diagonal and adapts:
        raise ValueError(
            "With diagonal=True, laplace cannot tune the prior or learn the noise level. Give "
            "Gaussian(noise_std=...) and tune=False, perhaps with the model of a full fit."
        )
    if not diagonal and min(size, problem.rows * outputs) > _MAX_ORDER:
        raise ValueError(
            f"model has {size:,} uncertain weights and x has {problem.rows:,} rows of {outputs} "
            f"output(s), but laplace needs at most {_MAX_ORDER:,} weights, or that many outputs in "
            "all. Use last_layer=True, diagonal=True, fewer hidden units or fewer rows."
        )


def _trained(around: Any, problem: Problem) -> Tensor:
    """Return the ``(1, size)`` weights of the one network in ``around``."""
    if not isinstance(around, WeightSamples | Laplace) or around.weights[..., 0].numel() != 1:
        raise ValueError("around must be the result of point.fit or laplace.fit: a single network.")
    ours, theirs = problem.network, around.network
    if (ours.widths, ours.activation) != (theirs.widths, theirs.activation):
        raise ValueError(
            f"around is a {theirs.activation} network of widths {theirs.widths}, but model and x "
            f"give a {ours.activation} one of widths {ours.widths}. Give the same model to both."
        )
    return around.weights.reshape(1, -1).to(problem.device, copy=True)
