"""Variational inference with a Gaussian that has every correlation, ``q = N(mean, R R^T)``.

The ELBO is that of mean-field. But a posterior's scales can differ a thousandfold along directions
that no axis follows, which defeats Adam on the entries of ``R``. So this follows the natural
gradient (Amari, 1998; Lin et al., 2021), the plain one in the coordinates where ``q`` is
``N(0, I)``. For draws ``w = mean + R e``::

    g     = R^T grad log p(data, w) + e         # zero for every e if q is the posterior
    mean += rate * R E[g]
    R    += rate * R E[g e^T + e g^T] / 4
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from bnn_tutorial.core import checks, gaussian
from bnn_tutorial.core.device import Device, normal
from bnn_tutorial.core.device import generator as seeded
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.posterior import Posterior
from bnn_tutorial.core.prediction import Mixture
from bnn_tutorial.core.problem import Problem, prepare
from bnn_tutorial.core.progress import bar
from bnn_tutorial.inference._mode import climb, guess_noise, stages, with_model
from bnn_tutorial.inference._optimise import check_converging, schedule

_MAX_SIZE = 6000
_NARROW = 0.01  # the starting scale, as a share of the prior's


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FullRank(Posterior):
    """One Gaussian over all the weights."""

    mean: Tensor
    """Shape ``(size,)``."""
    root: Tensor
    """A square root of the covariance, not triangular, of shape ``(size, size)``."""

    @property
    def covariance(self) -> Tensor:
        """Shape ``(size, size)``."""
        return self.root @ self.root.T

    def functions(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Tensor]:
        """Draw whole weight vectors."""
        network = self.network
        weights = self.mean + normal((count, network.size), generator) @ self.root.T
        return lambda x: network(weights, x)

    def mixture(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Mixture]:
        """For linear regression, ``f`` is Gaussian and nothing needs sampling."""
        if self.model.hidden or not hasattr(self.model.likelihood, "noise_std"):
            return super().mixture(count, generator)
        network = self.network
        return lambda x: Mixture(
            network(self.mean[None], x), network(self.root.T, x).square().sum(0, keepdim=True)
        )

    def chunk_rows(self, count: int) -> int:
        """Leave room for a linear model's pass over the columns of ``root``."""
        return super().chunk_rows(count if self.model.hidden else max(count, len(self.root)))

    def kl(self) -> float:
        """Return KL(q || prior)."""
        prior_std = self.network.prior_std(torch.float64, self.device)
        root, mean = self.root / prior_std[:, None], self.mean / prior_std
        squares = root.square().sum() + mean.square().sum()
        return float((squares - len(mean)) / 2 - root.slogdet().logabsdet)

    @torch.no_grad()
    def elbo(self, x: Any, y: Any, *, samples: int = 2000, seed: int = 0) -> float:
        """Estimate the ELBO on ``(x, y)`` from ``samples`` draws."""
        data = prepare(self.model, self._inputs(x), y, device=self.device)
        functions = self.functions(checks.count("samples", samples), self._rng(seed))
        rows = self.chunk_rows(samples)
        expected = sum(
            float(self.model.likelihood.log_prob(functions(inputs), targets).mean(0).sum())
            for inputs, targets in zip(data.x.split(rows), data.y.split(rows), strict=True)
        )
        return checks.finite_result("ELBO", torch.tensor(expected - self.kl())).item()


def fit(
    model: Model,
    x: Any,
    y: Any,
    *,
    steps: int = 2000,
    samples: int = 32,
    learning_rate: float = 0.05,
    seed: int = 0,
    device: Device = "auto",
    progress: bool | None = None,
) -> FullRank:
    """Fit a Gaussian with a full covariance, to a network of at most 6,000 weights.

    It starts as a narrow ball around a quick MAP fit. A step costs about ``samples * size^2``,
    and the steps needed grow with ``size / samples``: the defaults suit a few hundred weights.
    A noise level that is not given is chosen to maximise the ELBO.

    Parameters
    ----------
    samples
        Draws a step, in pairs ``e`` and ``-e``.
    learning_rate
        The peak rate of the natural gradient, at most 1. It decays, and a step that would stretch
        ``q`` by more than half is cut short.

    Returns
    -------
    FullRank
        With an estimate of the negative ELBO at each step in ``info["loss"]``.
    """
    pairs = (checks.count("samples", samples, 2) + 1) // 2
    rates = schedule(steps, learning_rate)
    if learning_rate > 1:
        raise ValueError(
            f"learning_rate must be at most 1, not {learning_rate!r}: a natural gradient step of 1 "
            "is already a whole Newton step. Try 0.05."
        )
    problem = guess_noise(prepare(model, x, y, device=device, members=samples))
    network, rng = problem.network, seeded(seed, problem.device)
    if network.size > _MAX_SIZE:
        raise ValueError(
            f"model has {network.size:,} weights, and full_rank takes at most {_MAX_SIZE:,}: its "
            "covariance grows with their square. Use fewer hidden units, or laplace."
        )
    root = torch.diag(_NARROW * network.prior_std(device=problem.device))
    entropy = root.diagonal().log().sum() + network.size * (gaussian.LOG_ROOT_2PI + 0.5)
    (warm_up,) = stages(model, math.ceil(steps / 4), None, 1)
    losses = root.new_empty(steps)
    start = network.initial(1, rng)
    mean = climb(problem, start, warm_up, generator=rng, label="full_rank", progress=False)[0][0]
    with bar(steps, "full_rank", progress) as shown:
        for step, rate in enumerate(rates.tolist()):
            noise = normal((pairs, network.size), rng)
            log_joint, f, growth = _step(problem, mean, root, noise, rate)
            # log q of the very same draws, so that the estimate is exact when q is.
            losses[step] = -log_joint - entropy - (noise.square().sum(1).mean() - len(mean)) / 2
            entropy += growth
            if not losses[step].isfinite() or not entropy.isfinite():
                break
            if model.learns_noise:
                problem = _learn_noise(problem, f, rate)
            shown.update()
    check_converging("full_rank", losses[None, : step + 1], mean, root, entropy)
    info = {"loss": losses}
    return FullRank(model=problem.model, inputs=problem.inputs, mean=mean, root=root, info=info)


def _step(
    problem: Problem, mean: Tensor, root: Tensor, noise: Tensor, rate: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Update ``mean`` and ``root`` in place.

    Returns the draws' average log joint, their outputs, and the change in ``log det root``.
    """
    pairs, offsets = len(noise), noise @ root.T
    with torch.enable_grad():
        w = torch.stack([mean + offsets, mean - offsets]).flatten(0, 1).requires_grad_()
        f = problem.network(w, problem.x)
        log_joint = problem.model.likelihood.log_prob(f, problem.y).sum(-1)
        log_joint = log_joint + problem.network.log_prior(w)
        plus, minus = torch.autograd.grad(log_joint.sum(), w)[0].chunk(2)
    # What a pair shares moves the mean, and what it does not moves the covariance. Neither then
    # adds its noise to the other.
    shift = root @ ((plus + minus).mean(0) / 2 @ root)
    g = (plus - minus) / 2 @ root + noise

    # E[g e^T + e g^T] has low rank, so a small matrix has the same eigenvalues.
    left, right = torch.cat([g, noise]), torch.cat([noise, g])
    small = (left.double() @ right.double().T / pairs).nan_to_num()
    largest = [torch.linalg.eigvalsh(m)[-1] for m in (small[:pairs, pairs:], small[pairs:, :pairs])]
    size = (largest[0] * largest[1]).clamp_min(0).rsqrt().clamp_max(rate)

    mean += size * shift
    root += (torch.cat([g @ root.T, offsets]).T * (size / (4 * pairs))) @ right
    identity = torch.eye(2 * pairs, device=root.device)
    return log_joint.detach().mean(), f.detach(), (identity + size / 4 * small).logdet()


def _learn_noise(problem: Problem, f: Tensor, rate: float) -> Problem:
    """Move the noise variance towards the ELBO's optimum, the expected squared error."""
    variance: float = getattr(problem.model.likelihood, "noise_std", 1.0) ** 2
    variance += rate * ((f[..., 0] - problem.y).double().square().mean().item() - variance)
    return with_model(problem, problem.model.with_noise(max(math.sqrt(variance), 1e-6)))
