"""The result of a fit. A method says how to draw functions, and everything else follows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, ClassVar

import torch
from torch import Tensor

from bnn_tutorial.core import checks, gaussian, storage
from bnn_tutorial.core.device import generator
from bnn_tutorial.core.likelihoods import Gaussian
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.network import Network
from bnn_tutorial.core.prediction import Mixture, Prediction

DEFAULT_SAMPLES = 500
_CHUNK = 2**21  # activations held at once: memory stays flat however many points are asked for


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Posterior:
    """An approximate posterior over functions.

    A subclass is a frozen dataclass whose fields are tensors or plain values; their names are the
    saved format. It implements :meth:`functions`, and refines :meth:`mixture` or :meth:`moments`
    where it can do better than sampling. Each of the three draws its randomness once and returns
    a function of the inputs, so that one sampled function is the same in every chunk of points.
    """

    model: Model
    """The model that was fitted, with whatever the fit learned (the noise level) filled in."""
    inputs: int
    """The number of input columns."""
    info: dict[str, Any] = field(default_factory=dict)
    """Diagnostics of the fit, such as ``"loss"`` or ``"r_hat"``."""

    dtype: ClassVar[torch.dtype] = torch.float32

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.model}, inputs={self.inputs})"

    @property
    def network(self) -> Network:
        """The network that the weights belong to."""
        return self.model.network(self.inputs)

    @property
    def device(self) -> torch.device:
        """Where the posterior lies, and where its predictions are returned."""
        return next(value.device for value in vars(self).values() if isinstance(value, Tensor))

    @property
    def default_samples(self) -> int:
        """The number of draws behind a prediction, when ``samples`` is not given."""
        return DEFAULT_SAMPLES

    def functions(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Tensor]:
        """Draw ``count`` functions, as one map from ``(N, D)`` to ``(count, N, outputs)``."""
        raise NotImplementedError

    def mixture(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Mixture]:
        """Return a map from inputs to the distribution of ``f``, in up to ``count`` components.

        Components with a variance are for regression: a classifier's must be function values.
        """
        functions = self.functions(count, generator)
        return lambda x: Mixture(functions(x))

    def moments(
        self, count: int, generator: torch.Generator
    ) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
        """Return a map from inputs to the mean and variance of ``f``, each ``(N, outputs)``."""
        mixture = self.mixture(count, generator)
        return lambda x: mixture(x).moments()

    def chunk_rows(self, count: int) -> int:
        """Return how many points to evaluate at once, given ``count`` draws."""
        return max(1, _CHUNK // (count * max(self.network.widths)))

    @torch.no_grad()
    def predict(self, x: Any, *, samples: int | None = None, seed: int = 0) -> Prediction:
        """Return the predictive moments at ``x``, of shape ``(N,)`` or ``(N, D)``.

        ``samples`` is the number of draws, for a posterior that has to sample.
        """
        count, rng, likelihood = self._count(samples), self._rng(seed), self.model.likelihood
        chunks = self._inputs(x).split(self.chunk_rows(count))
        if isinstance(likelihood, Gaussian):
            mean, variance = _gather(self.moments(count, rng), chunks)
            mean, variance = mean[:, 0], variance[:, 0].clamp_min(0)
            return Prediction(mean, variance, variance + self._noise_std() ** 2)
        mixture = self.mixture(count, rng)

        def classify(chunk: Tensor) -> tuple[Tensor, ...]:
            f = mixture(chunk)
            return *f.moments(), f.average(likelihood.probabilities(f.mean)).clamp(0, 1)

        mean, variance, p = _gather(classify, chunks)
        return Prediction(mean.squeeze(-1), variance.squeeze(-1), p * (1 - p), p)

    @torch.no_grad()
    def sample(self, x: Any, samples: int = 1, *, seed: int = 0) -> Tensor:
        """Return whole functions at ``x``, one a row: ``(samples, N)``.

        A ``Categorical`` model gives logits, of shape ``(samples, N, classes)``.
        """
        count = checks.count("samples", samples)
        chunks = self._inputs(x).split(self.chunk_rows(count))
        functions = self.functions(count, self._rng(seed))
        (values,) = _gather(lambda chunk: (functions(chunk).transpose(0, 1),), chunks)
        return values.transpose(0, 1).squeeze(-1).contiguous()

    @torch.no_grad()
    def log_likelihood(
        self, x: Any, y: Any, *, samples: int | None = None, seed: int = 0
    ) -> Tensor:
        """Return ``log p(y | x, data)`` under the predictive mixture, of shape ``(N,)``."""
        likelihood = self.model.likelihood

        def score(f: Mixture, y: Tensor) -> Tensor:
            if f.variance is None:
                each = likelihood.log_prob(f.mean, y)
            else:
                each = gaussian.log_density(y, f.mean[..., 0], self._observation_std(f))
            log_weights = f.weights().log() if f.log_weights is None else f.log_weights
            return (each + log_weights[:, None].to(each.dtype)).logsumexp(0)

        return self._score(score, x, y, samples, seed)

    @torch.no_grad()
    def cdf(self, x: Any, y: Any, *, samples: int | None = None, seed: int = 0) -> Tensor:
        """Return the predictive probability of a target below ``y``, of shape ``(N,)``.

        ``y`` lies in the central 95% interval when this is between 0.025 and 0.975.
        """
        self._noise_std()

        def score(f: Mixture, y: Tensor) -> Tensor:
            return f.average(torch.special.ndtr((y - f.mean[..., 0]) / self._observation_std(f)))

        return self._score(score, x, y, samples, seed)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the posterior to a file that ``bnn_tutorial.load`` reads."""
        storage.write(path, type(self).__name__, self)

    def _score(
        self, score: Callable[[Mixture, Tensor], Tensor], x: Any, y: Any, samples: Any, seed: int
    ) -> Tensor:
        count, inputs = self._count(samples), self._inputs(x)
        targets = self.model.likelihood.check(checks.targets(y, len(inputs), dtype=self.dtype))
        mixture, targets = self.mixture(count, self._rng(seed)), targets.to(self.device)
        rows = torch.arange(len(inputs), device=self.device).split(self.chunk_rows(count))
        return _gather(lambda i: (score(mixture(inputs[i]), targets[i]),), rows)[0]

    def _observation_std(self, f: Mixture) -> Tensor | float:
        if f.variance is None:
            return self._noise_std()
        return (f.variance[..., 0].clamp_min(0) + self._noise_std() ** 2).sqrt()

    def _noise_std(self) -> float:
        noise_std = getattr(self.model.likelihood, "noise_std", None)
        if noise_std is None:
            raise ValueError("This needs a model whose likelihood is Gaussian(noise_std=...).")
        return noise_std

    def _inputs(self, x: Any) -> Tensor:
        return checks.inputs(x, columns=self.inputs, dtype=self.dtype).to(self.device)

    def _count(self, samples: int | None) -> int:
        return self.default_samples if samples is None else checks.count("samples", samples)

    def _rng(self, seed: int) -> torch.Generator:
        return generator(seed, self.device)


def _gather(
    compute: Callable[[Tensor], tuple[Tensor, ...]], chunks: tuple[Tensor, ...]
) -> list[Tensor]:
    """Join the results of ``compute`` along their first axis.

    They go straight into their final place: a list of small results, each allocated between large
    temporaries, would fragment the heap until it held gigabytes.
    """
    total, start = sum(map(len, chunks)), 0
    results: list[Tensor] = []
    for chunk in chunks:
        parts = compute(chunk)
        results = results or [part.new_empty((total, *part.shape[1:])) for part in parts]
        for result, part in zip(results, parts, strict=True):
            result[start : start + len(chunk)] = part
        start += len(chunk)
    return [checks.finite_result("prediction", result) for result in results]
