"""Mean-field variational inference (Hinton and van Camp, 1993; Blundell et al., 2015).

Each weight has its own Gaussian, ``q(w) = N(mean, diag(std^2))``, and Adam maximises::

    ELBO = (N / B) sum_{n in batch} E_q[log p(y_n | f(x_n; w))] - KL(q || prior)

Three estimators of the expectation have the same expected value and gradient:

``"plain"``
    draws whole weight vectors, ``w = mean + std * epsilon``;
``"local"``
    draws each point's pre-activations instead;
``"integrated"``
    draws them only below the last hidden layer, and integrates the rest. With one hidden layer
    it is exact. It needs ReLU units and a Gaussian likelihood.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from bnn_tutorial.core import checks, gaussian
from bnn_tutorial.core.device import Device, normal
from bnn_tutorial.core.device import generator as seeded
from bnn_tutorial.core.likelihoods import Gaussian
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.network import Network
from bnn_tutorial.core.posterior import Posterior
from bnn_tutorial.core.prediction import Mixture
from bnn_tutorial.core.problem import prepare
from bnn_tutorial.inference._backend import fits_natively, moments_natively, native, train_natively
from bnn_tutorial.inference._optimise import schedule
from bnn_tutorial.inference._propagation import conditional_moments, draw_noise, sample_outputs
from bnn_tutorial.inference._training import (
    Batch,
    default_rate,
    draw_shape,
    prepare_many,
    total_moments,
    train,
)

ESTIMATORS = ("auto", "plain", "local", "integrated")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeanField(Posterior):
    """Independent Gaussians over the weights."""

    mean: Tensor
    """Shape ``(size,)``."""
    std: Tensor
    """Shape ``(size,)``."""

    def functions(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Tensor]:
        """Draw whole weight vectors."""
        network = self.network
        weights = self.mean + self.std * normal((count, network.size), generator)
        return lambda x: network(weights, x)

    def mixture(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Mixture]:
        """In regression, draw the hidden layers only: given them, ``f`` is Gaussian."""
        if not isinstance(self.model.likelihood, Gaussian):
            return super().mixture(count, generator)
        network, noise = (
            self.network,
            draw_noise(self.model.hidden, (count, 1), generator, self.dtype),
        )
        return lambda x: Mixture(*conditional_moments(network, self.mean, self.std, x, noise))

    def moments(
        self, count: int, generator: torch.Generator
    ) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
        """Integrate out the top layers. All points share the noise, which keeps curves smooth."""
        network = self.network
        noise = draw_noise(_sampled(network), (count, 1), generator, self.dtype)
        if native("auto", network, self.mean, {}):
            parameters = self.mean, self.std.log()
            return moments_natively(
                network, *parameters, samples=count, generator=generator, shared=noise
            )
        return lambda x: total_moments(*conditional_moments(network, self.mean, self.std, x, noise))

    def kl(self) -> float:
        """Return KL(q || prior)."""
        return gaussian.kl(
            self.mean, self.std, 0.0, self.network.prior_std(device=self.device)
        ).item()

    @torch.no_grad()
    def elbo(self, x: Any, y: Any, *, samples: int = 200, seed: int = 0) -> float:
        """Return the ELBO on ``(x, y)``: exact where it has a closed form, or else estimated."""
        data = prepare(self.model, self._inputs(x), y, device=self.device)
        rng = self._rng(seed)
        value = elbo(
            self.model, self.mean, self.std, data.x, data.y, samples=samples, generator=rng
        )
        return checks.finite_result("ELBO", value).item()


def _sampled(network: Network) -> tuple[int, ...]:
    """Return the widths of the hidden layers that cannot be integrated out."""
    return network.widths[1:-2] if network.activation == "relu" else network.widths[1:-1]


def moments(
    network: Network,
    mean: Tensor,
    std: Tensor,
    x: Tensor,
    *,
    samples: int = 128,
    backend: str = "torch",
    generator: torch.Generator | None = None,
) -> tuple[Tensor, Tensor]:
    """Return the mean and variance of ``f``, differentiably: each ``(..., N, outputs)``.

    ``mean`` and ``std`` have shape ``(..., size)`` and ``x`` ``(..., N, D)``. With one hidden ReLU
    layer the answer is exact. Otherwise it rests on ``samples`` draws of the layers below.
    ``backend="auto"`` is faster where the C kernel applies, but then gives no gradient.
    """
    shape = draw_shape(checks.count("samples", samples, 2), mean, x)
    rng = generator or seeded(0, x.device)
    if native(backend, network, x, {"no leading axes": len(shape) == 2}):
        return moments_natively(network, mean, std.log(), samples=samples, generator=rng)(x)
    noise = draw_noise(_sampled(network), shape, rng, x.dtype)
    return total_moments(*conditional_moments(network, mean, std, x, noise))


def elbo(
    model: Model,
    mean: Tensor,
    std: Tensor,
    x: Tensor,
    y: Tensor,
    *,
    total: int | None = None,
    estimator: str = "auto",
    samples: int = 1,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Estimate the ELBO, differentiably, from a batch of a data set that has ``total`` points.

    ``mean`` and ``std`` have shape ``(..., size)``, ``x`` ``(..., N, D)`` and ``y`` ``(..., N)``.
    """
    network = model.network(x.shape[-1])
    batch = Batch.checked(model.likelihood, x, y, total)
    draws = _estimator(model, estimator), checks.count("samples", samples)
    expected = _expected(network, mean, std, batch, *draws, generator or seeded(0, x.device))
    return expected - gaussian.kl(mean, std, 0.0, network.prior_std(x.dtype, x.device))


def _estimator(model: Model, estimator: str) -> str:
    closed = isinstance(model.likelihood, Gaussian) and (
        model.activation == "relu" or not model.hidden
    )
    if checks.choice("estimator", estimator, ESTIMATORS) == "auto":
        return "integrated" if closed else "local"
    if estimator == "integrated" and not closed:
        raise ValueError(
            "estimator 'integrated' needs ReLU units and a Gaussian likelihood. Use 'local'."
        )
    return estimator


def _expected(
    network: Network,
    mean: Tensor,
    std: Tensor,
    batch: Batch,
    estimator: str,
    samples: int,
    rng: torch.Generator,
) -> Tensor:
    """Estimate the expected log-likelihood."""
    x, shape = batch.x, draw_shape(samples, mean, batch.x)
    if estimator == "plain":
        weights = mean + std * normal((*shape[:-1], network.size), rng, x.dtype)
        return batch.log_likelihood(network(weights, x)).mean(0)
    if estimator == "local":
        noise = draw_noise(network.widths[1:], shape, rng, x.dtype)
        return batch.log_likelihood(sample_outputs(network, mean, std, x, noise)).mean(0)
    noise = draw_noise(_sampled(network), shape, rng, x.dtype)
    return batch.log_likelihood(*conditional_moments(network, mean, std, x, noise)).mean(0)


def initial(network: Network, generator: torch.Generator, start: str = "narrow") -> Tensor:
    """Return a starting point, the means and then the log standard deviations: ``(2 size,)``.

    ``"narrow"`` is almost a single network, as in Foong et al. (2020). ``"prior"`` is the prior,
    with the means jittered: an exact objective has no noise to tell equal units apart.
    """
    noise = normal((network.size,), generator)
    if checks.choice("start", start, ("narrow", "prior")) == "prior":
        std = network.prior_std(device=generator.device)
        return torch.cat([0.1 * std * noise, std.log()])
    scales = [((2 * fan_out) ** -0.5, 0.0) for _, fan_out in network.shapes]
    mean = noise * network.fill(scales, noise.dtype, noise.device)
    return torch.cat([mean, torch.full_like(mean, math.log(1e-5))])


def fit(model: Model, x: Any, y: Any, *, seed: int = 0, **options: Any) -> MeanField:
    """Fit a mean-field posterior to one data set. :func:`fit_many` lists the options."""
    return fit_many(model, [x], [y], seeds=[seed], **options)[0]


def fit_many(
    model: Model,
    xs: Sequence[Any],
    ys: Sequence[Any],
    *,
    seeds: Sequence[int],
    steps: int = 3000,
    learning_rate: float | None = None,
    decay: bool = True,
    estimator: str = "auto",
    samples: int = 1,
    batch_size: int | None = None,
    start: str | MeanField = "narrow",
    backend: str = "auto",
    device: Device = "auto",
    progress: bool | None = None,
) -> list[MeanField]:
    """Fit one posterior for each seed, together. Each has its own data, of a common shape.

    Parameters
    ----------
    steps
        Data with little noise can need several times the default: look at ``info["loss"]``.
    learning_rate, decay
        Adam's peak rate (by default chosen from the depth), and whether it decays.
    estimator, samples
        How the expected log-likelihood is estimated, and from how many draws a step. ``"auto"``
        is ``"integrated"`` where that applies, and otherwise ``"local"``.
    batch_size
        Points a step; by default all of them.
    start
        ``"narrow"``, ``"prior"``, or an earlier fit to carry on from.
    backend
        ``"native"`` runs the whole loop in C, and ``"torch"`` in torch. ``"auto"`` is the first
        wherever it applies and there is a compiler. The two draw different random numbers.

    Returns
    -------
    list of MeanField
        With the negative ELBO at each step in ``info["loss"]``.
    """
    problem = prepare_many(model, xs, ys, seeds, device)
    network, rngs = problem.network, [seeded(seed, problem.device) for seed in seeds]
    estimator, samples = _estimator(model, estimator), checks.count("samples", samples)
    prior_std = network.prior_std(device=problem.device)
    if isinstance(start, MeanField):
        checks.same_widths(start.network.widths, network.widths)
        begin = torch.cat([start.mean, start.std.log()]).to(problem.device).repeat(len(seeds), 1)
    else:
        begin = torch.stack([initial(network, rng, start) for rng in rngs])

    def loss(parameters: Tensor, batch: Batch) -> Tensor:
        mean, log_std = parameters.chunk(2, -1)
        std = log_std.exp()
        expected = _expected(network, mean, std, batch, estimator, samples, rngs[0])
        return gaussian.kl(mean, std, 0.0, prior_std) - expected

    rates = schedule(steps, default_rate(model) if learning_rate is None else learning_rate, decay)
    run: dict[str, Any] = {"label": "mean_field", "progress": progress}
    if fits_natively(
        backend, problem, batch_size, {"the integrated estimator": estimator == "integrated"}
    ):
        run |= {"precision": prior_std**-2, "samples": samples, "generators": rngs}
        fits = train_natively(problem, begin, rates, **run)
    else:
        fits = train(problem, loss, begin, rates, generator=rngs[0], batch_size=batch_size, **run)
    size, inputs = network.size, problem.inputs
    return [
        MeanField(model=m, inputs=inputs, mean=p[:size], std=p[size:].exp(), info={"loss": losses})
        for p, m, losses in zip(*fits, strict=True)
    ]
