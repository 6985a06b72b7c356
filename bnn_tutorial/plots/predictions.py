"""Data, predictive bands and sampled functions along a line."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bnn_tutorial.core import checks
from bnn_tutorial.core.colours import COLOURS
from bnn_tutorial.core.posterior import Posterior
from bnn_tutorial.plots import style


def _line(values: Any, name: str) -> np.ndarray:
    """Return a vector; of inputs with several columns, the first."""
    return checks.inputs(values, name=name, dtype=torch.float64)[:, 0].cpu().numpy()


def points(ax: Axes, x: Any, y: Any, *, colour: str = "black", label: str | None = "data") -> None:
    """Draw data points, against the first input if there are several."""
    ax.scatter(_line(x, "x"), _line(y, "y"), 12, style.colour(colour), label=label, zorder=3, lw=0)


def band(
    ax: Axes,
    x: Any,
    mean: Any,
    variance: Any,
    *,
    colour: str = "posterior",
    label: str | None = None,
) -> None:
    """Draw a mean, and shade two standard deviations on each side of it.

    ``colour`` is a method's name, or any matplotlib colour.
    """
    t, middle = _line(x, "x"), _line(mean, "mean")
    reach, shade = 2 * np.sqrt(_line(variance, "variance").clip(0)), style.colour(colour)
    ax.fill_between(t, middle - reach, middle + reach, color=shade, alpha=0.25, lw=0, label=label)
    ax.plot(t, middle, color=shade)


def predictive(
    posterior: Posterior,
    x_new: Any,
    *,
    data: tuple[Any, Any] | None = None,
    of: str = "f",
    draws: int = 0,
    colour: str = "posterior",
    ax: Axes | None = None,
    legend: bool = True,
) -> Axes:
    """Draw a posterior's band at ``x_new``, with ``draws`` sampled functions and the data.

    ``of`` says whether the band is that of ``"f"`` or of ``"y"``, which includes the noise.
    """
    import matplotlib.pyplot as plt

    checks.choice("of", of, ("f", "y"))
    prediction = posterior.predict(x_new)
    if prediction.probabilities is not None:
        raise ValueError("posterior is a classifier. Plot its predict(x).probabilities instead.")
    ax = ax or plt.subplots()[1]
    variance = prediction.variance if of == "f" else prediction.observation_variance
    band(ax, x_new, prediction.mean, variance, colour=colour, label=f"mean ± 2 sd of {of}")
    if draws:
        functions = posterior.sample(x_new, draws).T.cpu()
        ax.plot(_line(x_new, "x_new"), functions, color=style.colour(colour), lw=0.6, alpha=0.5)
    if data is not None:
        points(ax, *data)
    ax.set(xlabel="$x$" if posterior.inputs == 1 else "$x_1$", ylabel=f"${of}$")
    if legend:
        ax.legend()
    return ax


def compare(
    posteriors: Mapping[str, Posterior],
    x_new: Any,
    *,
    data: tuple[Any, Any] | None = None,
    of: str = "f",
    draws: int = 0,
) -> Figure:
    """Draw one :func:`predictive` panel for each posterior, on common axes.

    A key that is a method's name, such as ``"mean_field"``, selects that method's colour.
    """
    import matplotlib.pyplot as plt

    count = checks.count("The number of posteriors", len(posteriors))
    columns = 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    figure = plt.figure(figsize=(7.2, 0.5 + 2.4 * rows), layout="constrained")
    axes = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for ax, (name, posterior) in zip(axes, posteriors.items(), strict=False):
        shade = name if name in COLOURS else "posterior"
        predictive(
            posterior, x_new, data=data, of=of, draws=draws, colour=shade, ax=ax, legend=False
        )
        ax.set_title(style.label(name), parse_math=False)
        ax.label_outer()
    for ax in axes[count:]:
        ax.remove()
    figure.suptitle(f"Bands: mean ± 2 sd of {of}", fontsize=10)
    return figure
