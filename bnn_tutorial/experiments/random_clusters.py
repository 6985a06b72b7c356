"""Figures 7 and 8: two clusters placed at random in five dimensions, where Theorem 1 is silent.

Tables: ``results`` (along the line through the clusters, whose centres are at -1 and 1), ``data``.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd
import torch

import bnn_tutorial as bnn
from bnn_tutorial.data import toy
from bnn_tutorial.experiments._regression import Recipe, rows
from bnn_tutorial.experiments.catalogue import Tables, Unit


@dataclass(frozen=True)
class Settings(Recipe):
    """The noise level is that of the authors' script; their text gives 0.01."""

    methods: tuple[str, ...] = ("gp", "mean_field", "dropout")
    depths: tuple[int, ...] = (1, 3)
    datasets: int = 10
    weight_std: float = 2**0.5


PRESETS = {
    "paper": Settings(),
    "quick": Settings(datasets=5, steps=10_000, learning_rate=1e-2, decay=True),
}


def units(settings: Settings) -> list[Unit]:
    """One unit for each data set, depth and method."""
    return [
        Unit({"dataset": n, "depth": depth, "method": m}, cost=0.01 if m == "gp" else depth**2)
        for n, depth, m in product(range(settings.datasets), settings.depths, settings.methods)
    ]


def run(settings: Settings, unit: Unit, stage: int, earlier: Tables, device: str) -> Tables:
    """Fit one method to one data set."""
    dataset, depth, method = (unit.labels[key] for key in ("dataset", "depth", "method"))
    x, y = toy.random_clusters(noise_std=settings.noise_std, seed=dataset)
    posterior = settings.fit(method, settings.model(depth, settings.weight_std), x, y, device)
    first, second = (cluster.mean(0) for cluster in x.chunk(2))
    middle, half = (first + second) / 2, (second - first) / 2
    position = torch.linspace(-1.5, 1.5, 61)
    moments = settings.moments(posterior, middle + position[:, None] * half)
    tables = {"results": rows(unit.labels, position=position, **moments)}
    if (depth, method) == (settings.depths[0], settings.methods[0]):
        along = (x - middle) @ half / (half @ half)
        tables["data"] = rows({"dataset": dataset}, position=along, y=y)
    return tables


def figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Draw the first three data sets at each depth."""
    shown = tables["results"].query("dataset < 3")
    return {
        {1: "figure-7", 3: "figure-8"}.get(depth, f"depth-{depth}"): bnn.plots.profiles.bands(
            part, "dataset", tables["data"]
        )
        for depth, part in shown.groupby("depth")
    }
