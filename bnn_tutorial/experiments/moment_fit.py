"""Figures 2 and 4: can a network be trained, by squared error, to have a GP's mean and variance?

Table: ``results``, in which the method ``gp`` is the target.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

import bnn_tutorial as bnn
from bnn_tutorial.experiments import _matching
from bnn_tutorial.experiments._regression import Recipe, rows
from bnn_tutorial.experiments.catalogue import Tables, Unit


@dataclass(frozen=True)
class Settings(Recipe):
    """The paper does not give the target's data or prior, so those are ours."""

    depths: tuple[int, ...] = (1, 2)
    steps: int = 50_000
    samples: int = 32
    """Draws a step, of the first of two hidden layers. The paper draws 128, of all layers."""
    prediction_samples: int = 5000
    weight_std: float = 1.0
    start: str = "prior"
    """Where mean-field starts. From the prior, a short run often settles for a flat variance."""
    target_weight_std: float = 4.0


PRESETS = {
    "paper": Settings(),
    "quick": Settings(steps=10_000, learning_rate=3e-3, samples=16, start="narrow"),
}


def units(settings: Settings) -> list[Unit]:
    """One unit for each depth and method."""
    return [
        Unit({"depth": depth, "method": method}, cost=0.01 if method == "gp" else depth**6)
        for depth, method in product(settings.depths, ("gp", "mean_field", "dropout"))
    ]


def run(settings: Settings, unit: Unit, stage: int, earlier: Tables, device: str) -> Tables:
    """Fit one network to the target."""
    x, y, target = _matching.target(settings, settings.model(1, settings.target_weight_std), device)
    moments = {"mean": target.mean, "std": target.variance.sqrt()}
    if (method := unit.labels["method"]) != "gp":
        model = settings.model(unit.labels["depth"], settings.weight_std)
        (fit,) = _matching.match(
            settings, method, model, (x, y), target, [(settings.steps, 0.0)], settings.start
        )
        moments = settings.moments(fit, target.x)
    return {"results": rows(unit.labels, position=target.x[:, 0], **moments)}


def figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Draw the fit at each depth."""
    return {
        {1: "figure-2", 2: "figure-4"}.get(depth, f"depth-{depth}"): bnn.plots.profiles.moments(
            part
        )
        for depth, part in tables["results"].groupby("depth")
    }
