"""Where a fit runs, and where its random numbers come from."""

import platform
from pathlib import Path

import torch

from bnn_tutorial.core import checks

Device = str | torch.device

# Multiply-adds in one forward pass. Below this a step is all dispatch, which costs more on a GPU.
_GPU_WORK = 20_000_000


def resolve(device: Device, work: float = 0) -> torch.device:
    """Return the device to use for a problem of ``work`` multiply-adds a step.

    ``"auto"`` takes CUDA when it is there and the problem is large enough to gain from it.
    """
    if device == "auto":
        return torch.device("cuda" if work >= _GPU_WORK and torch.cuda.is_available() else "cpu")
    try:
        chosen = torch.device(device)
        torch.zeros(1, device=chosen).item()
    except (RuntimeError, TypeError, AssertionError, ImportError):
        raise ValueError(
            f"device {device!r} is not available here. Use 'cpu' or 'auto', or install a build of "
            "PyTorch for your GPU and use 'cuda'."
        ) from None
    return chosen


def processor() -> str:
    """Name the CPU as well as the system allows, for the record of a measurement."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor())


def generator(seed: int, device: Device = "cpu") -> torch.Generator:
    """Return a private source of random numbers, so that nothing touches torch's global one."""
    return torch.Generator(device).manual_seed(checks.count("seed", seed, 0) % 2**63)


def normal(
    shape: tuple[int, ...], rng: torch.Generator, dtype: torch.dtype = torch.float32
) -> torch.Tensor:
    """Return standard normal noise on the generator's device."""
    return torch.randn(shape, generator=rng, device=rng.device, dtype=dtype)


def uniform(
    shape: tuple[int, ...], rng: torch.Generator, dtype: torch.dtype = torch.float32
) -> torch.Tensor:
    """Return noise that is uniform on [0, 1), on the generator's device."""
    return torch.rand(shape, generator=rng, device=rng.device, dtype=dtype)
