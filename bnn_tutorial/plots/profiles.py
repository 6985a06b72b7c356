"""Tables of ``method``, ``position``, ``mean`` and ``std`` along a line, drawn as bands."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from bnn_tutorial.plots import style
from bnn_tutorial.plots.predictions import band, points

_BANDS = "Bands: mean ± 2 sd of f"


def _panel(ax: Axes, line: pd.DataFrame, data: pd.DataFrame) -> None:
    band(ax, line.position, line["mean"], line["std"] ** 2, colour=line.method.iloc[0])
    points(ax, data.position, data.y)


def bands(results: pd.DataFrame, by: str, data: pd.DataFrame) -> Figure:
    """Draw a column of panels for each method, and a row for each value of the column ``by``."""
    methods, values = results.method.unique(), results[by].unique()
    figure = Figure(figsize=(7.2, 0.8 + 1.8 * len(values)), layout="constrained")
    axes = figure.subplots(len(values), len(methods), sharex=True, sharey="row", squeeze=False)
    for row, value in zip(axes, values, strict=True):
        for ax, method in zip(row, methods, strict=True):
            line = results[(results[by] == value) & (results.method == method)]
            _panel(ax, line, data[data[by] == value] if by in data else data)
        row[0].set_ylabel(f"f, {value}" if isinstance(value, str) else f"f, {by} {value}")
    for top, bottom, method in zip(axes[0], axes[-1], methods, strict=True):
        top.set_title(style.label(method))
        bottom.set_xlabel("position")
    figure.suptitle(_BANDS, fontsize=10)
    return figure


def plane(grid: pd.DataFrame, results: pd.DataFrame, data: pd.DataFrame) -> Figure:
    """Draw each method's ``std`` over the plane, above its band along the diagonal."""
    methods = results.method.unique()
    figure = Figure(figsize=(8, 4.4), layout="constrained")
    top, bottom = figure.subplots(2, len(methods), sharex=True, sharey="row", squeeze=False)
    levels = np.geomspace(max(grid["std"].min(), 1e-3), grid["std"].max(), 25)
    for above, below, method in zip(top, bottom, methods, strict=True):
        std = grid[grid.method == method].pivot(index="x2", columns="x1", values="std")
        shading = above.contourf(
            std.columns, std.index, std.clip(lower=levels[0]), levels, norm="log"
        )
        above.plot(std.columns, std.columns, "w--", lw=0.8)
        above.scatter(data.x1, data.x2, 3, "white", lw=0)
        above.set(title=style.label(method), xlabel="$x_1$")
        _panel(below, results[results.method == method], data)
        below.set_xlabel("$x_1 = x_2$")
    top[0].set_ylabel("$x_2$")
    bottom[0].set_ylabel("f: mean ± 2 sd")
    figure.colorbar(shading, ax=list(top), label="sd of f", ticks=LogLocator(), format="%g")
    return figure


def moments(results: pd.DataFrame) -> Figure:
    """Draw each method's mean and variance against those of the target, the method ``gp``."""
    figure = Figure(figsize=(7.2, 2.9), layout="constrained")
    left, right = figure.subplots(1, 2)
    for method, line in results.groupby("method", sort=False):
        colour, target = style.colour(method), method == "gp"
        look = {"color": colour, "lw": 5 if target else 1.5, "alpha": 0.35 if target else 1}
        name = "target" if target else style.label(method)
        dashes = "--" if method == "dropout" else "-"
        left.plot(line.position, line["mean"], dashes, label=name, **look)
        right.plot(line.position, line["std"] ** 2, dashes, **look)
    left.set(xlabel="x", ylabel="mean of f")
    right.set(xlabel="x", ylabel="variance of f")
    figure.legend(loc="outside upper center", ncols=3)
    return figure
