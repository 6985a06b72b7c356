"""Tables of ``prior``, ``depth``, ``method``, ``position`` and ``overconfidence``."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from bnn_tutorial.plots import style

_LABEL = "GP's sd / method's sd"


def _ratio_axis(ax: Axes) -> None:
    ax.set_yscale("log")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.yaxis.set_minor_formatter(NullFormatter())
    ax.axhline(1, color=style.colour("gp"), lw=1, ls=":")


def boxes(results: pd.DataFrame) -> Figure:
    """Draw a box for each depth and method. The whiskers reach the least and the greatest value."""
    figure = Figure(figsize=(7.2, 3.5), layout="constrained")
    ax, depths = figure.subplots(), sorted(results.depth.unique())
    for offset, (method, part) in enumerate(results.groupby("method", sort=False), -1):
        groups = {depths.index(d): cell.overconfidence for d, cell in part.groupby("depth")}
        line = {"color": style.colour(method)}
        ax.boxplot(
            list(groups.values()),
            positions=[place + 0.27 * offset for place in groups],
            widths=0.22,
            whis=(0, 100),
            patch_artist=True,
            boxprops={"facecolor": line["color"], "edgecolor": "none"},
            whiskerprops=line,
            capprops=line,
            medianprops={"color": "black"},
            label=style.label(method),
        )
    _ratio_axis(ax)
    ax.set_xticks(range(len(depths)), map(str, depths))
    ax.set(xlabel="hidden layers", ylabel=_LABEL)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def along_line(
    results: pd.DataFrame, data: pd.DataFrame, depths: tuple[int, ...] = (1, 5, 9)
) -> Figure:
    """Draw overconfidence against position for each prior and method, with the data as a rug."""
    shown = results[results.method != "hmc"]
    priors, methods = shown.prior.unique(), shown.method.unique()
    figure = Figure(figsize=(7.2, 5), layout="constrained")
    axes = figure.subplots(len(priors), len(methods), sharex=True, sharey=True, squeeze=False)
    for ax, ((prior, method), part) in zip(
        axes.flat, shown.groupby(["prior", "method"], sort=False), strict=False
    ):
        for depth, dashes in zip(depths, ("-", "--", ":"), strict=False):
            line = part[part.depth == depth]
            look = {"color": style.colour(method), "label": f"depth {depth}"}
            ax.plot(line.position, line.overconfidence, dashes, **look)
        rug = [0.03] * len(data)
        ax.plot(data.position, rug, "k|", ms=5, alpha=0.4, transform=ax.get_xaxis_transform())
        _ratio_axis(ax)
        ax.set_title(f"{style.label(method)}, {'√2' if prior == 'root2' else prior} prior")
    legend = figure.legend(
        *axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3
    )
    for key in legend.get_lines():
        key.set_color("black")
    figure.supxlabel("position on the diagonal (ticks: data)", fontsize=11)
    figure.supylabel(_LABEL, fontsize=11)
    return figure
