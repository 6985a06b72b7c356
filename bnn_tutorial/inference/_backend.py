"""The choice between torch and the C kernel, and the kernel's side of fitting and predicting."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.likelihoods import Gaussian
from bnn_tutorial.core.model import Model
from bnn_tutorial.core.network import Network
from bnn_tutorial.core.problem import Problem
from bnn_tutorial.core.progress import bar
from bnn_tutorial.inference._optimise import check_converging
from bnn_tutorial.inference._training import initial_log_noise
from bnn_tutorial.inference.native import loop

BACKENDS = ("auto", "torch", "native")
_LARGEST = 200_000  # weights; a larger network falls out of the cache, and torch's BLAS wins
_CHUNK = 10**9  # multiply-adds between a look at Ctrl-C and the progress bar: about 0.2 s


def native(backend: str, network: Network, like: Tensor, needs: dict[str, bool]) -> bool:
    """Return whether the kernel is to do this work, on tensors such as ``like``.

    ``needs`` maps each further condition, in words, to whether it holds.
    """
    if checks.choice("backend", backend, BACKENDS) == "torch":
        return False
    needs = needs | {
        "a ReLU network with a hidden layer and one output": loop.covers(network),
        "float32 on the CPU": like.device.type == "cpu" and like.dtype == torch.float32,
    }
    if backend == "auto":
        return all(needs.values()) and network.size <= _LARGEST and loop.available()
    needs["a C compiler, with BNN_TUTORIAL_NATIVE not set to 0"] = loop.available()
    if missing := [need for need, met in needs.items() if not met]:
        raise ValueError(f"backend 'native' needs {' and '.join(missing)}. Use 'auto' or 'torch'.")
    return True


def fits_natively(
    backend: str, problem: Problem, batch_size: int | None, needs: dict[str, bool]
) -> bool:
    """Return whether :func:`train_natively` is to do this fit."""
    whole = batch_size is None or checks.count("batch_size", batch_size) >= problem.rows
    needs = {
        "a Gaussian likelihood": isinstance(problem.model.likelihood, Gaussian),
        "all the data in each step": whole,
    } | needs
    return native(backend, problem.network, problem.x, needs)


def train_natively(
    problem: Problem,
    start: Tensor,
    rates: Tensor,
    *,
    precision: Tensor,
    rate: float = 0.0,
    samples: int = 1,
    generators: Sequence[torch.Generator],
    label: str,
    progress: bool | None = None,
) -> tuple[Tensor, list[Model], Tensor]:
    """Do what ``_training.train`` does, one row of ``start`` after another.

    A row holds a network's weights, or their means and then their log standard deviations.
    """
    model, network, members = problem.model, problem.network, len(start)
    xs, ys = problem.x.expand(members, -1, -1), problem.y.expand(members, -1)
    fixed = getattr(model.likelihood, "noise_std", None)
    noises = initial_log_noise(ys, members)[:, 0].exp().tolist()
    draws = samples if network.depth > 1 else 1
    chunks = rates.split(max(1, _CHUNK // (network.size * (problem.rows * draws + 16))))
    parameters, models, losses = torch.empty_like(start), [], start.new_empty(members, len(rates))
    with bar(members * len(rates), label, progress) as shown:
        for member, (x, y, generator) in enumerate(zip(xs, ys, generators, strict=True)):
            begin = start[member].split(network.size)
            noise_std = noises[member] if fixed is None else fixed
            kernel = loop.Kernel(
                network,
                *begin,
                rate=rate,
                samples=samples,
                noise_std=noise_std,
                generator=generator,
            )
            parts = []
            for chunk in chunks:
                parts.append(
                    kernel.train(chunk, precision=precision, data=(x, y), learn_noise=fixed is None)
                )
                shown.update(len(chunk))
                if not parts[-1][-1].isfinite():
                    break
            check_converging(label, torch.cat(parts)[None], kernel.state)
            losses[member] = torch.cat(parts)
            parameters[member] = torch.cat([kernel.mean, kernel.log_std][: len(begin)])
            models.append(model if fixed else model.with_noise(kernel.log_noise.exp().item()))
    return parameters, models, losses


def moments_natively(
    network: Network,
    *parameters: Tensor,
    rate: float = 0.0,
    samples: int,
    generator: torch.Generator,
    shared: Sequence[Tensor | None] = (),
) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    """Return a map from ``(N, D)`` inputs to the ``(N, 1)`` mean and variance of ``f``.

    ``shared`` has each sampled layer's noise or masks, ``(samples, 1, width)``, for all points to
    use. Without it each point draws its own.
    """
    kernel = loop.Kernel(network, *parameters, rate=rate, samples=samples, generator=generator)
    layers = [layer[:, 0] for layer in shared if layer is not None]
    draws = torch.cat(layers, 1).float() if layers else None

    def moments(x: Tensor) -> tuple[Tensor, Tensor]:
        mean, variance = kernel.moments(x, draws)
        return mean[:, None], variance[:, None]

    return moments
