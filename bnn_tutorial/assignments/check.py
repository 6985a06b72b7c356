"""The checks in an assignment's notebook. A failed one says what was probably done wrong."""

import sys
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

import torch
from torch import Tensor

_READY_MADE = ("bnn_tutorial", "pyro", "gpytorch", "arviz", "sklearn", "torch.distributions")


def by_hand(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap an answer, so that it fails if it calls a ready-made version or alters its arguments."""
    name = getattr(function, "__name__", "Your answer")

    def watch(frame: FrameType, event: str, _: Any) -> None:
        module = str(frame.f_globals.get("__name__"))
        if event == "call" and module.startswith(_READY_MADE) and module != __name__:
            raise AssertionError(
                f"{name} calls {module}. Write it from plain tensor operations. Comparing it with "
                "a library afterwards, in a cell of your own, is a fine idea."
            )

    def checked(*arguments: Any) -> Any:
        before = [(a, _snapshot(a)) for a in arguments if isinstance(a, Tensor | list)]
        previous = sys.getprofile()
        sys.setprofile(watch)
        try:
            result = function(*arguments)
        finally:
            sys.setprofile(previous)
        that(result is not None, f"{name} returned None. Is a return statement missing?")
        that(
            all(_snapshot(argument) == snapshot for argument, snapshot in before),
            f"{name} changed an argument, which its caller still needs. `a += b` and `a[i] = b` "
            "work in place: write `a = a + b`, or make a copy first.",
        )
        return result

    return checked


def _snapshot(value: Tensor | list[Any]) -> str:
    return repr(value.tolist() if isinstance(value, Tensor) else value)


def that(condition: Any, message: str) -> None:
    """Fail with ``message`` unless ``condition`` holds."""
    if not condition:
        raise AssertionError(message)


def close(
    got: Any,
    expected: Any,
    what: str,
    mistakes: Mapping[str, Any] | None = None,
    *,
    hint: str = "",
    tolerance: float = 1e-3,
) -> None:
    """Fail unless ``got`` has the shape of ``expected`` and nearly its values.

    Parameters
    ----------
    what
        The name of the quantity, to start the message with.
    mistakes
        Advice, each with the value that the mistake it describes would give.
    hint
        Advice for any other wrong value.
    tolerance
        The relative error allowed. A tenth of it is allowed as an absolute error.
    """
    want = torch.as_tensor(expected, dtype=torch.float64).detach()
    try:
        value = torch.as_tensor(got, dtype=torch.float64).detach()
    except (TypeError, ValueError, RuntimeError):
        raise AssertionError(f"{what} should be a tensor or a number, not {got!r:.80}.") from None

    def matches(other: Any) -> bool:
        other = torch.as_tensor(other, dtype=torch.float64)
        return value.shape == other.shape and value.allclose(other, tolerance, tolerance / 10)

    if matches(want):
        return
    # Two mistakes may give the same value, and either may be the student's.
    advice = " ".join(text for text, wrong in (mistakes or {}).items() if matches(wrong)) or hint
    if value.shape != want.shape:
        raise AssertionError(
            f"{what} should have shape {tuple(want.shape)}, not {tuple(value.shape)}. "
            "Which axis did you sum over, and what was broadcast against what?"
        )
    if value.isnan().any():
        advice = f"NaN comes from 0/0, inf - inf, 0 * inf or a negative root. {advice}"
    raise AssertionError(f"{what} should be {_show(want)}, not {_show(value)}. {advice}".strip())


def _show(value: Tensor) -> str:
    numbers = ", ".join(f"{number:.4g}" for number in value.flatten()[:6].tolist())
    return numbers if value.ndim == 0 else f"[{numbers}{', ...' * (value.numel() > 6)}]"


def normal(seed: int) -> Callable[..., Tensor]:
    """Return ``draw(*shape)``: standard normal tensors from a generator of their own."""
    generator = torch.Generator().manual_seed(seed)
    return lambda *shape: torch.randn(shape, generator=generator)


def passed() -> None:
    """Tell the student that the visible checks are over."""
    print(
        "The visible checks pass. Grading also tries other inputs, within what the question says."
    )
