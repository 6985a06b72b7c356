"""Figures 5, 10 and 11: overconfidence, ``sqrt(V_GP / V_q)``, from one hidden layer to ten.

Tables: ``results`` (along the diagonal between the clusters), ``data`` and ``chains``.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

import bnn_tutorial as bnn
from bnn_tutorial.data import toy
from bnn_tutorial.experiments._regression import Recipe, chain_table, rows
from bnn_tutorial.experiments.catalogue import Tables, Unit


@dataclass(frozen=True)
class Settings(Recipe):
    """The settings of Figure 5 (the ``wide`` prior) and Figure 10 (``root2``)."""

    methods: tuple[str, ...] = ("hmc", "mean_field", "dropout")
    depths: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
    wide_prior: tuple[float, ...] = (4, 3, 2.25, 2, 2, 1.9, 1.75, 1.75, 1.7, 1.65)
    """``weight_std`` by depth. It holds the prior's scale at the data near 10 to 15."""
    hmc_chains: int = 4
    hmc_steps: tuple[int, ...] = (3000, 800)
    """By depth. HMC is not run on deeper networks."""
    hmc_leapfrog_steps: tuple[int, ...] = (2, 96)


PRESETS = {
    "paper": Settings(),
    "quick": Settings(
        depths=(1, 2, 5, 9), steps=10_000, learning_rate=5e-3, decay=True, hmc_steps=(1000,)
    ),
}


def units(settings: Settings) -> list[Unit]:
    """One unit for each prior, depth and method."""
    return [
        Unit(
            {"prior": prior, "depth": depth, "method": method},
            cost={"hmc": 8 * depth, "mean_field": 2.4, "dropout": 1}[method] * (2 * depth - 1),
        )
        for depth, prior, method in product(settings.depths, ("wide", "root2"), settings.methods)
        if method != "hmc" or depth <= len(settings.hmc_steps)
    ]


def run(settings: Settings, unit: Unit, stage: int, earlier: Tables, device: str) -> Tables:
    """Fit one network, and compare it with the GP of the same depth and prior."""
    prior, depth, method = (unit.labels[key] for key in ("prior", "depth", "method"))
    x, y = toy.two_clusters(noise_std=settings.noise_std, seed=settings.seed)
    model = settings.model(depth, settings.wide_prior[depth - 1] if prior == "wide" else 2**0.5)
    hmc = {}
    if method == "hmc":
        hmc = {"chains": settings.hmc_chains, "steps": settings.hmc_steps[depth - 1]}
        hmc["leapfrog_steps"] = settings.hmc_leapfrog_steps[depth - 1]
    posterior, line = settings.fit(method, model, x, y, device, **hmc), toy.diagonal()
    ours = settings.moments(posterior, line)
    exact = settings.moments(settings.fit("gp", model, x, y, device), line)["std"]
    ratio = exact / ours["std"].clamp_min(1e-12)
    tables = {"results": rows(unit.labels, position=line[:, 0], **ours, overconfidence=ratio)}
    if unit == units(settings)[0]:
        tables["data"] = rows({}, position=x.mean(1), y=y)
    return tables | chain_table(unit.labels, posterior, line)


def figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Draw Figures 5, 10 and 11."""
    draw, results = bnn.plots.overconfidence, tables["results"]
    return {
        "figure-5": draw.boxes(results[results.prior == "wide"]),
        "figure-10": draw.boxes(results[results.prior == "root2"]),
        "figure-11": draw.along_line(results, tables["data"]),
    }
