"""How a network's output ``f``, of shape ``(..., N, outputs)``, explains a target ``y``."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from bnn_tutorial.core import checks, gaussian


@dataclass(frozen=True)
class Gaussian:
    """Regression: ``y ~ N(f, noise_std^2)``. With no ``noise_std`` the fit learns it."""

    noise_std: float | None = None

    def __post_init__(self) -> None:
        if self.noise_std is not None:
            object.__setattr__(self, "noise_std", checks.positive("noise_std", self.noise_std))

    @property
    def outputs(self) -> int:
        """The number of outputs that the network needs."""
        return 1

    def check(self, y: Tensor) -> Tensor:
        """Return ``y`` in the form that :meth:`log_prob` takes."""
        return y

    def log_prob(self, f: Tensor, y: Tensor) -> Tensor:
        """Return ``log p(y | f)``, of shape ``(..., N)``."""
        if self.noise_std is None:
            raise ValueError("noise_std is not known yet. Use Gaussian(noise_std=...), or fit it.")
        return gaussian.log_density(y, f[..., 0], self.noise_std)


@dataclass(frozen=True)
class Bernoulli:
    """Two classes, 0 and 1: ``p(y = 1) = sigmoid(f)``."""

    @property
    def outputs(self) -> int:
        """The number of outputs that the network needs."""
        return 1

    def check(self, y: Tensor) -> Tensor:
        """Return ``y`` in the form that :meth:`log_prob` takes."""
        return _labels(y, 2)

    def log_prob(self, f: Tensor, y: Tensor) -> Tensor:
        """Return ``log p(y | f)``, of shape ``(..., N)``."""
        return logsigmoid((2 * y - 1) * f[..., 0])

    def probabilities(self, f: Tensor) -> Tensor:
        """Return the probability of class 1, of shape ``(..., N)``."""
        return f[..., 0].sigmoid()


@dataclass(frozen=True)
class Categorical:
    """Classes 0 to ``classes - 1``: ``p(y) = softmax(f)[y]``."""

    classes: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", checks.count("classes", self.classes, 2))

    @property
    def outputs(self) -> int:
        """The number of outputs that the network needs."""
        return self.classes

    def check(self, y: Tensor) -> Tensor:
        """Return ``y`` in the form that :meth:`log_prob` takes."""
        return _labels(y, self.classes).long()

    def log_prob(self, f: Tensor, y: Tensor) -> Tensor:
        """Return ``log p(y | f)``, of shape ``(..., N)``."""
        return f.log_softmax(-1).gather(-1, y.expand(f.shape[:-1])[..., None])[..., 0]

    def probabilities(self, f: Tensor) -> Tensor:
        """Return the probability of each class, of shape ``(..., N, classes)``."""
        return torch.softmax(f, -1)


Likelihood = Gaussian | Bernoulli | Categorical


def _labels(y: Tensor, classes: int) -> Tensor:
    wrong = (y != y.round()) | (y < 0) | (y >= classes)
    if wrong.any():
        raise ValueError(
            f"y must hold the class labels 0 to {classes - 1}, but has {y[wrong][0].item():g}. "
            "Number the classes from 0, or use another likelihood."
        )
    return y
