"""A posterior that is a list of weight vectors."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from bnn_tutorial.core.posterior import Posterior
from bnn_tutorial.core.prediction import Mixture


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WeightSamples(Posterior):
    """Stored networks: a point estimate, an ensemble, a chain's draws or importance samples.

    Predictions average over all of them, unless ``samples`` asks for fewer.
    """

    weights: Tensor
    """Shape ``(S, size)``, float32."""
    log_weights: Tensor | None = None
    """Normalised log importance weights of shape ``(S,)``, or ``None`` for equal ones."""

    @property
    def default_samples(self) -> int:
        """Every stored network."""
        return len(self.weights)

    def functions(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Tensor]:
        """Pick stored networks: by weight, or else each once before any is picked twice."""
        stored = len(self.weights)
        if self.log_weights is None:
            order = torch.randperm(stored, generator=generator, device=self.device)
            picks = order[torch.arange(count, device=self.device) % stored]
        else:
            picks = torch.multinomial(self.log_weights.exp(), count, True, generator=generator)
        weights, network = self.weights[picks], self.network
        return lambda x: network(weights, x)

    def mixture(self, count: int, generator: torch.Generator) -> Callable[[Tensor], Mixture]:
        """Use every stored network, with its weight, if ``count`` allows."""
        if count < len(self.weights):
            return super().mixture(count, generator)
        network = self.network
        return lambda x: Mixture(network(self.weights, x), None, self.log_weights)
