"""One best network: maximum likelihood, MAP, or either stopped early.

MAP minimises ``-log p(data | w) - log p(w)``. Maximum likelihood drops the second term.
"""

import math
from typing import Any

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.device import Device, generator
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.problem import Problem, prepare
from bnn_tutorial.core.samples import WeightSamples
from bnn_tutorial.inference._backend import fits_natively, train_natively
from bnn_tutorial.inference._optimise import schedule
from bnn_tutorial.inference._training import Batch, default_rate, train


def fit(
    model: Model,
    x: Any,
    y: Any,
    *,
    prior: bool = True,
    validation: tuple[Any, Any] | None = None,
    patience: int = 300,
    steps: int = 2000,
    learning_rate: float | None = None,
    decay: bool = True,
    batch_size: int | None = None,
    seed: int = 0,
    backend: str = "auto",
    device: Device = "auto",
    progress: bool | None = None,
) -> WeightSamples:
    """Fit a single network. Its variance of ``f`` is zero everywhere.

    Parameters
    ----------
    prior
        ``True`` gives the MAP estimate, ``False`` maximum likelihood.
    validation
        Held-out ``(x, y)``. The fit returns the step at which they were likeliest, and stops once
        ``patience`` steps have passed without a better one.
    learning_rate, decay
        Adam's peak rate (by default chosen from the depth), and whether it decays.
    batch_size
        Points a step; by default all of them.
    backend
        ``"native"`` runs the whole loop in C, and ``"torch"`` in torch. ``"auto"`` is the first
        wherever it applies and there is a compiler.

    Returns
    -------
    WeightSamples
        With ``info["loss"]`` at each step and, when stopping early, ``info["validation_loss"]``
        and ``info["best_step"]``.
    """
    problem = prepare(model, x, y, device=device)
    network, rng = problem.network, generator(seed, problem.device)
    prior_std = network.prior_std(device=problem.device)

    def loss(w: Tensor, batch: Batch) -> Tensor:
        misfit = -batch.log_likelihood(network(w, batch.x))
        return misfit + 0.5 * (w / prior_std).square().sum(-1) if prior else misfit

    stopper = None if validation is None else _EarlyStopping(problem, validation, patience)
    rates = schedule(steps, default_rate(model) if learning_rate is None else learning_rate, decay)
    start = network.initial(1, rng)
    run: dict[str, Any] = {"label": "point", "progress": progress}
    if fits_natively(backend, problem, batch_size, {"no validation set": stopper is None}):
        run |= {"precision": bool(prior) * prior_std**-2, "generators": [rng]}
        weights, (model,), losses = train_natively(problem, start, rates, **run)
    else:
        run |= {"generator": rng, "batch_size": batch_size, "stop": stopper}
        weights, (model,), losses = train(problem, loss, start, rates, **run)
    info: dict[str, Any] = {"loss": losses[0]}
    if stopper is not None:
        history = torch.tensor(stopper.history)
        if stopper.weights is None:
            raise checks.DivergenceError("The validation loss overflowed. Standardise x and y.")
        weights, model = stopper.weights, stopper.model
        info |= {"validation_loss": history, "best_step": stopper.best_step}
    return WeightSamples(model=model, inputs=problem.inputs, weights=weights, info=info)


class _EarlyStopping:
    """Remembers the weights that did best on held-out data, and says when to give up."""

    def __init__(self, problem: Problem, validation: Any, patience: int) -> None:
        if not isinstance(validation, tuple | list) or len(validation) != 2:
            raise ValueError("validation must be a pair (x, y) of held-out data.")
        x = checks.inputs(validation[0], name="validation x", columns=problem.inputs)
        y = problem.model.likelihood.check(
            checks.targets(validation[1], len(x), name="validation y")
        )
        self.x, self.y = x.to(problem.device), y.to(problem.device)
        self.network, self.model = problem.network, problem.model
        self.likelihood, self.patience = (
            problem.model.likelihood,
            checks.count("patience", patience),
        )
        self.history: list[float] = []
        self.weights: Tensor | None = None
        self.best, self.best_step = math.inf, 0

    def __call__(self, w: Tensor, noise_std: Tensor | None) -> bool:
        mean = Batch(self.likelihood, self.x, self.y, 1, noise_std)
        self.history.append(-mean.log_likelihood(self.network(w, self.x)).item())
        if self.history[-1] < self.best:
            self.best, self.best_step, self.weights = self.history[-1], len(self.history), w.clone()
            if noise_std is not None:
                self.model = self.model.with_noise(noise_std.item())
        return len(self.history) - self.best_step >= self.patience
