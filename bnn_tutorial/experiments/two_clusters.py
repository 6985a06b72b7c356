"""Figure 3: four methods on two clusters, with one hidden layer.

Tables: ``results`` (along the diagonal), ``plane`` (on a grid), ``data`` and ``chains``.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch

import bnn_tutorial as bnn
from bnn_tutorial.data import toy
from bnn_tutorial.experiments._regression import Recipe, chain_table, rows
from bnn_tutorial.experiments.catalogue import Tables, Unit


@dataclass(frozen=True)
class Settings(Recipe):
    """The settings of Figure 3."""

    methods: tuple[str, ...] = ("gp", "hmc", "mean_field", "dropout")
    weight_std: float = 4.0
    hmc_chains: int = 4
    hmc_steps: int = 2000


PRESETS = {
    "paper": Settings(),
    "quick": Settings(steps=10_000, learning_rate=2e-2, decay=True, hmc_steps=500),
}


def units(settings: Settings) -> list[Unit]:
    """One unit for each method."""
    return [Unit({"method": m}, cost=10 if m == "hmc" else 1) for m in settings.methods]


def run(settings: Settings, unit: Unit, stage: int, earlier: Tables, device: str) -> Tables:
    """Fit one method, and predict along the diagonal and over the plane."""
    x, y = toy.two_clusters(noise_std=settings.noise_std, seed=settings.seed)
    model, method = settings.model(1, settings.weight_std), unit.labels["method"]
    hmc = {"chains": settings.hmc_chains, "steps": settings.hmc_steps}
    posterior = settings.fit(method, model, x, y, device, **hmc)
    line, side = toy.diagonal(201, reach=2.0), torch.linspace(-2, 2, 33)
    grid = torch.cartesian_prod(side, side)
    std = settings.moments(posterior, grid)["std"]
    tables = {
        "results": rows(unit.labels, position=line[:, 0], **settings.moments(posterior, line)),
        "plane": rows(unit.labels, x1=grid[:, 0], x2=grid[:, 1], std=std),
    }
    if method == settings.methods[0]:
        tables["data"] = rows({}, x1=x[:, 0], x2=x[:, 1], position=x.mean(1), y=y)
    return tables | chain_table(unit.labels, posterior, line)


def figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Draw Figure 3."""
    return {
        "figure-3": bnn.plots.profiles.plane(tables["plane"], tables["results"], tables["data"])
    }
