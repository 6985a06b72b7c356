"""The baselines: the paper's recipe in plain ``torch.nn`` and in Pyro.

One fit at a time, 32 samples a step, Adam at 1e-3, and nothing integrated out.
"""

import math
from collections.abc import Callable

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor, nn

import bnn_tutorial as bnn
from bnn_tutorial.inference.dropout import Dropout
from bnn_tutorial.inference.mean_field import MeanField

SAMPLES, LEARNING_RATE, DROPOUT_RATE = 32, 1e-3, 0.05


class GaussianLinear(nn.Module):
    """A factorised Gaussian layer, sampled by local reparameterisation."""

    def __init__(self, fan_in: int, fan_out: int, model: bnn.Model) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / math.sqrt(2 * fan_out))
        self.bias = nn.Parameter(torch.zeros(fan_out))
        self.weight_log_std = nn.Parameter(torch.full((fan_in, fan_out), math.log(1e-5)))
        self.bias_log_std = nn.Parameter(torch.full((fan_out,), math.log(1e-5)))
        self.weight_prior, self.bias_prior = model.weight_std / math.sqrt(fan_in), model.bias_std

    def forward(self, h: Tensor) -> Tensor:
        mean = h @ self.weight + self.bias
        variance = h**2 @ (2 * self.weight_log_std).exp() + (2 * self.bias_log_std).exp()
        return mean + variance.sqrt() * torch.randn(SAMPLES, *mean.shape[-2:])

    def penalty(self) -> Tensor:
        weights = _kl(self.weight, self.weight_log_std, self.weight_prior)
        return weights + _kl(self.bias, self.bias_log_std, self.bias_prior)


def _kl(mean: Tensor, log_std: Tensor, prior: float) -> Tensor:
    second_moment = (2 * log_std).exp() + mean**2
    return (second_moment / (2 * prior**2) - log_std + (math.log(prior) - 0.5)).sum()


class DroppedLinear(nn.Linear):
    """A linear layer whose inputs are dropped, with a mask for each sample and point."""

    def __init__(self, fan_in: int, fan_out: int, model: bnn.Model, rate: float) -> None:
        super().__init__(fan_in, fan_out)
        self.rate, self.model = rate, model

    def forward(self, h: Tensor) -> Tensor:
        if self.rate:
            h = h * (torch.rand(SAMPLES, *h.shape[-2:]) >= self.rate)
        return super().forward(h)

    def penalty(self) -> Tensor:
        precision = (1 - self.rate) * self.in_features / self.model.weight_std**2
        weights, biases = self.weight.square().sum(), self.bias.square().sum()
        return (precision * weights + biases / self.model.bias_std**2) / 2


class PlainFit:
    """One network, its data and its optimiser."""

    def __init__(self, method: str, model: bnn.Model, x: Tensor, y: Tensor, seed: int) -> None:
        torch.manual_seed(seed)
        self.method, self.model, self.x, self.y = method, model, x, y
        self.layers: list = [
            GaussianLinear(fan_in, fan_out, model)
            if method == "mean_field"
            else DroppedLinear(fan_in, fan_out, model, DROPOUT_RATE if index else 0.0)
            for index, (fan_in, fan_out) in enumerate(model.network(x.shape[1]).shapes)
        ]
        self.net = nn.Sequential(*[part for each in self.layers for part in (each, nn.ReLU())][:-1])
        self.adam = torch.optim.Adam(self.net.parameters(), LEARNING_RATE)

    def loss(self) -> Tensor:
        log_likelihood = self.model.likelihood.log_prob(self.net(self.x), self.y).mean(0).sum()
        return sum(layer.penalty() for layer in self.layers) - log_likelihood

    def step(self) -> Tensor:
        self.adam.zero_grad()
        loss = self.loss()
        loss.backward()
        self.adam.step()
        return loss.detach()

    @torch.no_grad()
    def posterior(self) -> MeanField | Dropout:
        """Hand the parameters to the package, so that one piece of code scores every fit."""
        inputs, layers = self.x.shape[1], self.layers
        if self.method == "dropout":
            weights = _flat([(layer.weight.T, layer.bias) for layer in layers])
            return Dropout(model=self.model, inputs=inputs, weights=weights, rate=DROPOUT_RATE)
        mean = _flat([(layer.weight, layer.bias) for layer in layers])
        std = _flat([(layer.weight_log_std, layer.bias_log_std) for layer in layers]).exp()
        return MeanField(model=self.model, inputs=inputs, mean=mean, std=std)


def _flat(layers: list[tuple[Tensor, Tensor]]) -> Tensor:
    return torch.cat([part.flatten() for layer in layers for part in layer])


class PyroFit:
    """Pyro's SVI from the same start: one latent vector, vectorised particles, analytic KL."""

    def __init__(self, model: bnn.Model, x: Tensor, y: Tensor, seed: int) -> None:
        start = PlainFit("mean_field", model, x, y, seed).posterior()
        assert isinstance(start, MeanField)
        self.model, self.inputs, network = model, x.shape[1], start.network
        prior = dist.Normal(0.0, network.prior_std()).to_event(1)

        def joint() -> None:
            f = network(pyro.sample("w", prior), x)
            pyro.factor("y", model.likelihood.log_prob(f, y).sum(-1))

        def guide() -> None:
            mean, log_std = pyro.param("mean", start.mean), pyro.param("log_std", start.std.log)
            pyro.sample("w", dist.Normal(mean, log_std.exp()).to_event(1))

        pyro.clear_param_store()
        pyro.enable_validation(False)
        elbo = pyro.infer.TraceMeanField_ELBO(
            num_particles=SAMPLES, vectorize_particles=True, max_plate_nesting=0
        )
        adam = pyro.optim.PyroOptim(torch.optim.Adam, {"lr": LEARNING_RATE})
        svi = pyro.infer.SVI(joint, guide, adam, elbo)
        self.step: Callable[[], object] = svi.step

    def posterior(self) -> MeanField:
        mean, std = pyro.param("mean").detach().clone(), pyro.param("log_std").detach().exp()
        return MeanField(model=self.model, inputs=self.inputs, mean=mean, std=std)
