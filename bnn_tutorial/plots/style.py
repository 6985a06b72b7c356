"""The look of the book's pictures."""

from typing import Any

import matplotlib
from matplotlib.rcsetup import cycler

from bnn_tutorial.core.colours import COLOURS, LABELS

_CYCLE = ("gp", "mean_field", "hmc", "dropout", "point", "laplace", "ensemble")

STYLE: dict[Any, Any] = {
    "figure.figsize": (6.4, 3.4),
    "figure.dpi": 110,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=[COLOURS[name] for name in _CYCLE]),
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "lines.linewidth": 1.6,
    "image.cmap": "viridis",
}


def use_style() -> None:
    """Make matplotlib draw as the book does, from now on."""
    import matplotlib.pyplot as plt

    # A notebook's backend sets its own defaults when it starts, so start it first.
    plt.close(plt.figure())
    matplotlib.rcParams.update(STYLE)


def colour(name: str) -> str:
    """Return the colour of a method or a role. Any other name is taken to be a colour."""
    return COLOURS.get(name, name)


def label(name: str) -> str:
    """Return how a method is called in a legend."""
    return LABELS.get(name, name)
