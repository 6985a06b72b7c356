"""The tables of the ``active-learning`` experiment: learning curves, and maps of what was asked."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from bnn_tutorial.data import splits
from bnn_tutorial.plots import style

_PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


def figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Figure]:
    """Draw whichever of the paper's Figures 6 and 13-15 the tables allow, and the curves."""
    drawn = {"learning-curves": curves(tables["results"])}
    if "picks" in tables:
        depths = set(tables["picks"].depth)
        drawn |= {
            name: picks(tables, d) for name, d in [("figure-6", 1), ("figure-13", 3)] if d in depths
        }
    if "uncertainty" in tables:
        drawn["figures-14-15"] = uncertainty(tables)
    return drawn


def curves(results: pd.DataFrame) -> Figure:
    """Draw the mean test error, with one standard error, as points are acquired."""
    depths = sorted(results.depth.unique())
    figure, axes = _panels(len(depths), 2.5)
    for ax, depth in zip(axes, depths, strict=True):
        cells = results[results.depth == depth].groupby(["method", "acquisition"], sort=False)
        for (method, acquisition), cell in cells:
            rmse, colour = cell.groupby("points").rmse, style.colour(method)
            mean, error = rmse.mean(), rmse.sem().fillna(0)
            if acquisition == "random":
                ax.errorbar(mean.index + 2, mean, error, fmt="D", ms=5, color=colour)
            else:
                ax.plot(mean, color=colour, label=style.label(method))
                ax.fill_between(
                    mean.index, mean - error, mean + error, color=colour, alpha=0.2, lw=0
                )
        ax.set(title=f"depth {depth}", yscale="log")
        ax.yaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter=_PLAIN)
        ax.yaxis.set_minor_formatter(NullFormatter())
    axes[0].plot([], [], "D", ms=5, color="0.3", label="as many points, at random")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.supxlabel("labelled points", fontsize=11)
    figure.supylabel("test RMSE", fontsize=11)
    return figure


def picks(tables: Mapping[str, pd.DataFrame], depth: int, *, seed: int = 0) -> Figure:
    """Mark the rows that each method acquired, and as many at random, on the map of the inputs."""
    plane, chosen = tables["map"].set_index("row"), _chosen(tables, depth, seed)
    initial = int(tables["results"].points.min())
    pool, _ = splits.random(len(plane), seed=seed)
    chosen["random"] = pool[: tables["results"].points.max()].tolist()
    figure, axes = _panels(len(chosen), 2.9)
    for ax, (method, rows) in zip(axes, chosen.items(), strict=True):
        shading = _map(ax, plane, plane.radius, Normalize(), rows, initial)
        ax.set_title(style.label(method))
    figure.colorbar(shading, ax=axes, shrink=0.6, label="distance from the origin")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def uncertainty(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """Shade the map by the standard deviation of ``f``: a row a method, before and after."""
    plane, chosen, table = (
        tables["map"].set_index("row"),
        _chosen(tables, 1, 0),
        tables["uncertainty"],
    )
    panels = table.groupby(["method", "points"], sort=False)
    figure, axes = _panels(len(panels), 2.5)
    for ax, ((method, points), part) in zip(axes, panels, strict=True):
        std = part.set_index("row")["std"]
        shading = _map(ax, plane, std, LogNorm(), chosen[method][:points], table.points.min())
        scale = figure.colorbar(shading, ax=ax, shrink=0.8, label="sd of f")
        scale.set_ticks([std.min(), std.max()], labels=[f"{std.min():.2g}", f"{std.max():.2g}"])
        scale.minorticks_off()
        scale.ax.yaxis.labelpad = -20
        ax.set_title(f"{style.label(method)}, {points} points")
    figure.legend(*axes[-1].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _chosen(tables: Mapping[str, pd.DataFrame], depth: int, seed: int) -> dict[str, list[int]]:
    table = tables["picks"]
    table = table[(table.depth == depth) & (table.seed == seed)]
    if table.empty:
        raise ValueError(f"These results have no acquisitions at depth {depth} with seed {seed}.")
    runs = table.groupby("method", sort=False)
    return {method: run.sort_values("order").row.tolist() for method, run in runs}


def _panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    """Two to a row, which a phone can still show."""
    rows = (count + 1) // 2
    figure = Figure(figsize=(7.2, 0.7 + height * rows), layout="constrained")
    axes = list(figure.subplots(rows, min(count, 2), sharex=True, sharey=True, squeeze=False).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _map(
    ax: Axes, plane: pd.DataFrame, values: pd.Series, norm: Normalize, rows: list[int], initial: int
) -> PathCollection:
    where, start, later = (
        plane.loc[values.index],
        plane.loc[rows[:initial]],
        plane.loc[rows[initial:]],
    )
    size = 2e4 / max(len(values), 2000)
    shading = ax.scatter(where.u, where.v, size, values, norm=norm, lw=0, rasterized=True)
    ax.scatter(later.u, later.v, 38, "#E8112D", marker="X", lw=0.5, ec="white", label="acquired")
    ax.scatter(
        start.u, start.v, 30, "white", marker="s", lw=1, ec="black", label="given at the start"
    )
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="0.8")
    return shading
