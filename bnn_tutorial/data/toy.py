"""Small data sets, made afresh from a seed. Each function returns float32 ``(x, y)``."""

import math
from functools import partial

import torch
from torch import Tensor

from bnn_tutorial.core import checks, relu
from bnn_tutorial.core.device import generator, normal, uniform


def wave_function(x: Tensor) -> Tensor:
    """The function behind :func:`wave`."""
    return torch.sin(2 * x) + 0.3 * x


def wave(points: int = 20, *, noise_std: float = 0.2, seed: int = 0) -> tuple[Tensor, Tensor]:
    """Return noisy values of :func:`wave_function` on [-2, 2]: shapes ``(N, 1)`` and ``(N,)``."""
    rng, points = generator(seed), checks.count("points", points)
    x = 4 * uniform((points, 1), rng) - 2
    noise = checks.positive("noise_std", noise_std) * normal((points,), rng)
    return x, wave_function(x[:, 0]) + noise


def clusters(
    centres: Tensor | list[float] | list[list[float]],
    points: int = 50,
    *,
    levels: list[float] | None = None,
    spread: float = 0.1,
    weight_std: float = 4.0,
    noise_std: float = 0.1,
    seed: int = 0,
) -> tuple[Tensor, Tensor]:
    """Return ``points`` inputs around each of the ``(C, D)`` centres, and their targets.

    The targets are a noisy draw from the prior of an infinitely wide network with one hidden
    layer, so that the model is known to be right for the data. With ``levels``, the draw is
    conditioned to take those values at the centres.
    """
    rng, double = generator(seed), torch.float64
    middles = checks.inputs(centres, name="centres", dtype=double).cpu()
    x = middles.repeat_interleave(checks.count("points", points), 0)
    x = x + checks.positive("spread", spread) * normal(x.shape, rng, double)
    weight_std = checks.positive("weight_std", weight_std)
    kernel = partial(relu.kernel, depth=1, weight_std=weight_std, bias_std=1.0)
    mean, k = torch.zeros(len(x), dtype=double), kernel(x, x)
    if levels is not None:
        gain = kernel(x, middles) @ torch.linalg.pinv(kernel(middles, middles))
        mean = gain @ checks.targets(levels, len(middles), name="levels", dtype=double)
        k = k - gain @ kernel(middles, x)
    k.diagonal().add_(checks.positive("noise_std", noise_std) ** 2)
    return x.float(), (mean + torch.linalg.cholesky(k) @ normal((len(x),), rng, double)).float()


def two_clusters(
    points: int = 50,
    *,
    inputs: int = 2,
    weight_std: float = 4.0,
    noise_std: float = 0.1,
    seed: int = 0,
) -> tuple[Tensor, Tensor]:
    """Return ``points`` each near (-1, -1) and (1, 1), after Foong et al. (2020).

    The function passes through -2 and 2 at the centres. That is the scale of the authors' data,
    and it matters: a free draw is often ten times as large, and dropout's variance grows with it.
    """
    corner = torch.ones(checks.count("inputs", inputs))
    centres, levels = torch.stack([-corner, corner]), [-2.0, 2.0]
    return clusters(
        centres, points, levels=levels, weight_std=weight_std, noise_std=noise_std, seed=seed
    )


def random_clusters(
    points: int = 50, *, inputs: int = 5, noise_std: float = 0.1, seed: int = 0
) -> tuple[Tensor, Tensor]:
    """Return two clusters whose centres lie at random on the sphere of radius ``sqrt(inputs)``."""
    rng = generator(seed)
    centres = normal((2, checks.count("inputs", inputs)), rng)
    centres *= math.sqrt(inputs) / centres.norm(dim=1, keepdim=True)
    other = int(torch.randint(2**31, (), generator=rng))
    return clusters(centres, points, weight_std=math.sqrt(2), noise_std=noise_std, seed=other)


def diagonal(points: int = 300, *, reach: float = 1.2, inputs: int = 2) -> Tensor:
    """Return ``(points, inputs)`` points on the line through :func:`two_clusters`."""
    reach, points = checks.positive("reach", reach), checks.count("points", points)
    return torch.linspace(-reach, reach, points)[:, None].repeat(1, checks.count("inputs", inputs))


def moons(points: int = 60, *, noise_std: float = 0.15, seed: int = 0) -> tuple[Tensor, Tensor]:
    """Return two interlocking arcs: inputs ``(N, 2)`` and labels 0 or 1."""
    rng, points = generator(seed), checks.count("points", points)
    y = (torch.arange(points) % 2).float()
    angle = math.pi * uniform((points,), rng)
    arc = torch.stack([angle.cos() - 0.5, angle.sin() - 0.25], 1) * (1 - 2 * y[:, None])
    return arc + checks.positive("noise_std", noise_std) * normal((points, 2), rng), y


def blobs(
    points: int = 90, *, classes: int = 3, spread: float = 0.4, seed: int = 0
) -> tuple[Tensor, Tensor]:
    """Return one cloud for each class, evenly spaced on the unit circle: ``(N, 2)`` and labels."""
    rng, points = generator(seed), checks.count("points", points)
    y = (torch.arange(points) % checks.count("classes", classes, 2)).float()
    angle = 2 * math.pi * y / classes
    noise = checks.positive("spread", spread) * normal((points, 2), rng)
    return torch.stack([angle.cos(), angle.sin()], 1) + noise, y
