"""The model: an architecture, a prior and a likelihood."""

import math
from dataclasses import dataclass, field, replace

from bnn_tutorial.core import checks
from bnn_tutorial.core.likelihoods import Gaussian, Likelihood
from bnn_tutorial.core.network import ACTIVATIONS, Network


@dataclass(frozen=True)
class Model:
    """A fully connected Bayesian neural network, before it has seen data.

    Parameters
    ----------
    hidden
        The width of each hidden layer. ``()`` is a linear model.
    weight_std
        Weights have the prior ``N(0, weight_std^2 / fan_in)``.
    bias_std
        Biases have the prior ``N(0, bias_std^2)``.
    likelihood
        ``Gaussian(noise_std)``, ``Bernoulli()`` or ``Categorical(classes)``.
    activation
        ``"relu"``, ``"tanh"``, ``"sigmoid"`` or ``"softplus"``.

    Examples
    --------
    >>> Model(hidden=(50,)).network(inputs=2).size
    201
    """

    hidden: tuple[int, ...] = (50,)
    weight_std: float = math.sqrt(2)
    bias_std: float = 1.0
    likelihood: Likelihood = field(default_factory=Gaussian)
    activation: str = "relu"

    def __post_init__(self) -> None:
        if isinstance(self.hidden, str) or not hasattr(self.hidden, "__iter__"):
            raise ValueError(
                f"hidden must be a tuple of widths such as (50,), not {self.hidden!r}."
            )
        if not isinstance(self.likelihood, Likelihood):
            raise ValueError(
                "likelihood must be Gaussian(...), Bernoulli() or Categorical(...), "
                f"not {self.likelihood!r}."
            )
        # torch.tanh and torch.relu stand for their names: a saved model can hold no code.
        names = (name for name, function in ACTIVATIONS.items() if function is self.activation)
        cleaned = {
            "hidden": tuple(checks.count("Each width in hidden", n) for n in self.hidden),
            "weight_std": checks.positive("weight_std", self.weight_std),
            "bias_std": checks.positive("bias_std", self.bias_std),
            "activation": checks.choice("activation", next(names, self.activation), ACTIVATIONS),
        }
        for name, value in cleaned.items():
            object.__setattr__(self, name, value)

    @property
    def depth(self) -> int:
        """The number of hidden layers."""
        return len(self.hidden)

    @property
    def learns_noise(self) -> bool:
        """Whether the likelihood is a Gaussian whose noise level is still to be learned."""
        return isinstance(self.likelihood, Gaussian) and self.likelihood.noise_std is None

    def with_noise(self, noise_std: float) -> "Model":
        """Return this model with a Gaussian likelihood of the given noise level."""
        return replace(self, likelihood=Gaussian(noise_std))

    def network(self, inputs: int) -> Network:
        """Return the network for data with ``inputs`` columns."""
        widths = (checks.count("inputs", inputs), *self.hidden, self.likelihood.outputs)
        return Network(widths, self.activation, self.weight_std, self.bias_std)
