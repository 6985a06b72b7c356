"""Six methods on three real tables, on random splits and with a gap cut out of each input.

Table: ``results``, one row for each data set, split and method.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

import bnn_tutorial as bnn
from bnn_tutorial.data import splits, uci
from bnn_tutorial.experiments.catalogue import Tables, Unit
from bnn_tutorial.experiments.evaluation import METHODS, Effort, score


@dataclass(frozen=True)
class Settings(Effort):
    """``standard`` splits hold out a random tenth; ``gap`` splits the middle third of one input."""

    datasets: tuple[str, ...] = ("yacht", "energy", "concrete")
    methods: tuple[str, ...] = METHODS
    standard_splits: int = 20
    gap_stride: int = 1
    """A gap is cut in one input out of this many."""


PRESETS = {
    "paper": Settings(),
    "quick": Settings(standard_splits=2, gap_stride=3, steps=1500, members=4, tuning_steps=12),
}


#: Other people's test log-likelihoods, to be shown beside ours. Their protocols differ from ours.
PUBLISHED = pd.DataFrame(
    [
        ("standard", "dropout", "Gal", -1.25, -1.21, -2.93),
        ("standard", "ensemble", "Lakshminarayanan et al.", -1.18, -1.38, -3.06),
        ("standard", "mean_field", "Antorán et al.", -2.24, -1.96, -3.19),
        ("gap", "mean_field", "Antorán et al.", -2.11, -9.09, -3.46),
        ("gap", "dropout", "Antorán et al.", -2.34, -8.10, -5.17),
        ("gap", "ensemble", "Antorán et al.", -2.57, -5.42, -3.63),
    ],
    columns=["split", "method", "source", "yacht", "energy", "concrete"],
)


def units(settings: Settings) -> list[Unit]:
    """One unit for each data set and split, with a stage for each method."""
    work = []
    for dataset, split in product(settings.datasets, ("standard", "gap")):
        rows, inputs = uci.load(dataset)[0].shape
        gaps = range(0, inputs, settings.gap_stride)
        for fold in gaps if split == "gap" else range(settings.standard_splits):
            labels = {"dataset": dataset, "split": split, "fold": fold}
            work.append(Unit(labels, len(settings.methods), rows))
    return work


def run(settings: Settings, unit: Unit, stage: int, earlier: Tables, device: str) -> Tables:
    """Score one method on one split."""
    (x, y), fold = uci.load(unit.labels["dataset"]), unit.labels["fold"]
    split = (
        splits.gap(x[:, fold])
        if unit.labels["split"] == "gap"
        else splits.random(len(x), seed=fold)
    )
    method = settings.methods[stage]
    scores = score(method, x, y, split, settings, seed=fold, device=device)
    return {"results": [unit.labels | {"method": method} | scores.summary(y[split[1]])]}


def figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Draw the coverage on each data set."""
    return {"coverage": bnn.plots.scores.coverage(tables["results"])}
