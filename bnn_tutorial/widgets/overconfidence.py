"""The live figure ``overconfidence``."""

from typing import Any

import numpy as np
import pandas as pd

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure

_COLUMNS = {"prior", "depth", "method", "position", "std", "overconfidence"}
_FIELDS = {"prior", "depth", "method", "position", "std", "ratio", "box"}


def _are_cells(value: Any) -> bool:
    return all(isinstance(cell, dict) and set(cell) == _FIELDS for cell in value)


class Overconfidence(Figure):
    """Each method's uncertainty against the GP's, by depth and prior, from stored fits.

    Make one with :meth:`of`.

    Attributes
    ----------
    depth, prior, method
        Which of the stored fits is shown in detail.
    """

    cells = traits.data([], "what Overconfidence.of(tables) makes", _are_cells)
    data = traits.array([], (None,))
    depth = traits.integer(2, 1, 10)
    prior = traits.choice("wide", ("wide", "root2"))
    method = traits.choice("mean_field", ("mean_field", "dropout", "hmc"))

    @classmethod
    def of(cls, tables: dict[str, pd.DataFrame], **state: Any) -> "Overconfidence":
        """Show the tables of a run, such as ``experiments.load("depth").tables``."""
        if not {"results", "data"} <= set(tables) or _COLUMNS - set(tables["results"]):
            raise ValueError("tables must be those of the experiment 'depth'.")
        cells = []
        for (prior, depth, method), line in tables["results"].groupby(["prior", "depth", "method"]):
            shown = line.iloc[::3]  # enough for a smooth curve, and a third of the page's weight
            curves = {
                "position": shown.position.round(3),
                "std": shown["std"],
                "ratio": shown.overconfidence,
                "box": np.quantile(line.overconfidence, [0, 0.25, 0.5, 0.75, 1]),
            }
            cells.append({"prior": prior, "depth": depth, "method": method} | curves)
        return cls(cells=cells, data=tables["data"].position.round(3), **state)
