"""A model together with checked data: what every ``fit`` starts from."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.device import Device, resolve
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.network import Network


@dataclass(frozen=True, eq=False)
class Problem:
    """A model, its network, inputs ``(..., N, D)`` and targets ``(..., N)`` on one device."""

    model: Model
    network: Network
    x: Tensor
    y: Tensor

    @property
    def device(self) -> torch.device:
        """Where the data lie."""
        return self.x.device

    @property
    def inputs(self) -> int:
        """The number of input columns."""
        return self.x.shape[-1]

    @property
    def rows(self) -> int:
        """The number of data points."""
        return self.x.shape[-2]

    def log_likelihood(self, w: Tensor) -> Tensor:
        """Return ``log p(data | w)``, of shape ``(...)`` for ``w`` of shape ``(..., size)``."""
        return self.model.likelihood.log_prob(self.network(w, self.x), self.y).sum(-1)

    def log_joint(self, w: Tensor) -> Tensor:
        """Return ``log p(data, w)``: the log posterior, up to a constant."""
        return self.log_likelihood(w) + self.network.log_prior(w)

    def require_noise(self, method: str) -> None:
        """Refuse, on behalf of ``method``, a model that asks for its noise to be learned."""
        if self.model.learns_noise:
            raise ValueError(
                f"{method} cannot learn the noise level. Give Gaussian(noise_std=...), perhaps the "
                "value that gp or laplace learns: posterior.model.likelihood.noise_std."
            )


def prepare(
    model: Model,
    x: Any,
    y: Any,
    *,
    device: Device = "auto",
    dtype: torch.dtype = torch.float32,
    members: int = 1,
) -> Problem:
    """Check the data and copy them to the device.

    ``members`` is the number of networks that a step evaluates; ``device="auto"`` weighs it.
    """
    if not isinstance(model, Model):
        raise ValueError(
            f"model must be a Model, not {type(model).__name__}. Use fit(model, x, y)."
        )
    inputs = checks.inputs(x, dtype=dtype)
    targets = model.likelihood.check(checks.targets(y, len(inputs), dtype=dtype))
    network = model.network(inputs.shape[1])
    chosen = resolve(device, members * len(inputs) * network.size)
    return Problem(model, network, inputs.to(chosen), targets.to(chosen))
