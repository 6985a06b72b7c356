"""Adam on one flat tensor, with a row for each seed or ensemble member."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from bnn_tutorial.core import checks
from bnn_tutorial.core.progress import bar

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
_CHECK_EVERY = 50  # looking at a loss makes a GPU wait
_BLOW_UP = 1e3


def schedule(steps: int, learning_rate: float, decay: bool = True) -> Tensor:
    """Return the ``(steps,)`` learning rates: constant, or a brief rise and a cosine to 0.2%."""
    steps = checks.count("steps", steps)
    rates = torch.full((steps,), checks.positive("learning_rate", learning_rate))
    if decay:
        step = torch.arange(steps)
        rates *= 0.501 + 0.499 * torch.cos(math.pi * step / steps)
        rates *= ((step + 1) / 20).clamp_max(1)
    return rates


def minimise(
    loss: Callable[[Tensor], Tensor],
    start: Tensor,
    rates: Tensor,
    *,
    label: str,
    progress: bool | None = None,
    stop: Callable[[Tensor], bool] | None = None,
) -> tuple[Tensor, Tensor]:
    """Minimise ``loss``, which maps parameters ``(B, Q)`` to one value a row, ``(B,)``.

    Returns the parameters and the losses, ``(B, steps)``. ``stop`` sees the parameters after
    each step, and may end the run. Adam is written out because ``torch.optim`` spends longer on
    bookkeeping than these networks do on arithmetic.
    """
    parameters = start.detach().clone().requires_grad_()
    first, second = torch.zeros_like(start), torch.zeros_like(start)
    losses = start.new_empty((len(start), len(rates)))
    with bar(len(rates), label, progress) as shown:
        for step, rate in enumerate(rates.tolist(), 1):
            with torch.enable_grad():
                value = loss(parameters)
                (gradient,) = torch.autograd.grad(value.sum(), parameters)
            with torch.no_grad():
                losses[:, step - 1] = value
                first.lerp_(gradient, 1 - _BETA1)
                second.lerp_(gradient * gradient, 1 - _BETA2)
                scale = (second / (1 - _BETA2**step)).sqrt_().add_(_EPSILON)
                parameters.addcdiv_(first, scale, value=-rate / (1 - _BETA1**step))
                shown.update()
                if step % _CHECK_EVERY == 0 and not value.isfinite().all():
                    break
                if stop is not None and stop(parameters):
                    break
    check_converging(label, losses[:, :step], parameters.detach(), second)
    return parameters.detach(), losses[:, :step]


def check_converging(label: str, losses: Tensor, *state: Tensor) -> None:
    """Raise if the ``(B, steps)`` losses or any of ``state`` overflowed, or the loss blew up."""
    if not all(part.isfinite().all() for part in (losses, *state)):
        cause = "its loss or gradient stopped being finite"
    elif (losses[:, -10:].amin(1) > _BLOW_UP * (losses[:, :10].amin(1).abs() + 10)).any():
        cause = "its loss ended far above where it began"
    else:
        return
    raise checks.DivergenceError(
        f"{label} diverged: {cause}. Try a smaller learning_rate, standardise x and y, or raise "
        "noise_std."
    )
