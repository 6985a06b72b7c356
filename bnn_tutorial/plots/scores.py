"""Tables of test scores, with a row for each ``method`` and ``split``."""

import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bnn_tutorial.plots import style


def _dots(ax: Axes, results: pd.DataFrame, column: str) -> None:
    """Join each method's mean score on random splits (hollow) to that in the gaps (filled)."""
    methods = list(results.method.unique())
    for row, method in enumerate(methods):
        means = results[results.method == method].groupby("split")[column].mean()
        colour = style.colour(method)
        ax.plot(means, [row] * len(means), color=colour, lw=1)
        for split, value in means.items():
            ax.plot(value, row, "o", ms=7, color=colour, mfc=colour if split == "gap" else "white")
    ax.set_yticks(range(len(methods)), map(style.label, methods))
    ax.set_ylim(len(methods) - 0.5, -0.5)
    if column == "coverage":
        ax.axvline(0.95, color="black", lw=0.8, ls=":")
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _frame(panels: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(7.6, 3.3), layout="constrained")
    axes = list(figure.subplots(1, panels, sharey=True, squeeze=False)[0])
    for name, fill in (("random split", "white"), ("gap split", "black")):
        axes[0].plot([], [], "ko", mfc=fill, label=name)
    figure.legend(loc="outside lower center", ncols=2)
    return figure, axes


def coverage(results: pd.DataFrame) -> Figure:
    """Draw the coverage of the 95% interval, in a panel for each ``dataset``."""
    figure, axes = _frame(results.dataset.nunique())
    for ax, (dataset, part) in zip(axes, results.groupby("dataset", sort=False), strict=True):
        ax.sharex(axes[0])
        _dots(ax, part, "coverage")
        ax.set(title=dataset, xlabel="coverage of\n95% interval")
    return figure


def comparison(results: pd.DataFrame, target: str) -> Figure:
    """Draw RMSE, log-likelihood and coverage. ``target`` is shown as text, whatever it holds."""
    figure, axes = _frame(3)
    labels = {
        "rmse": "RMSE\n(lower is better)",
        "log_likelihood": "log-likelihood\n(higher is better)",
        "coverage": "coverage of\n95% interval",
    }
    for ax, (column, label) in zip(axes, labels.items(), strict=True):
        _dots(ax, results, column)
        ax.set_xlabel(label)
    figure.suptitle(textwrap.fill(f"Predicting {target}", 70, max_lines=2), parse_math=False)
    return figure
