"""Table 1 and Figures 6 and 13-15: does asking where the variance is largest beat asking at random?

Tables: ``results`` (test RMSE), ``picks`` (the rows acquired, in order), ``map`` (t-SNE of the
inputs) and ``uncertainty`` (the first seed's standard deviations at the start and at the end).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch

import bnn_tutorial as bnn
from bnn_tutorial.core.device import generator
from bnn_tutorial.core.posterior import Posterior
from bnn_tutorial.data import splits, uci
from bnn_tutorial.experiments.catalogue import Tables, Unit


@dataclass(frozen=True)
class Settings:
    """The paper's protocol, except as noted."""

    methods: tuple[str, ...] = ("gp", "mean_field", "dropout")
    depths: tuple[int, ...] = (1, 2, 3, 4)
    seeds: int = 20
    batch: int = 5
    """Seeds that are fitted together, as one unit of work."""
    initial: int = 5
    acquisitions: int = 50
    width: int = 50
    weight_std: float = 2**0.5
    noise_std: float = 0.01
    steps: int = 20_000
    learning_rate: float = 1e-3
    samples: int = 1
    """Draws a step, of the layers that are not integrated out. The paper draws 32, of all."""
    final_samples: int = 4
    """Draws for the fits whose error Table 1 reports. Dropout takes twice as many."""
    prediction_samples: int = 500
    screening_samples: int = 16
    """The pool is ranked with these few draws, and only the ``shortlist`` with all of them."""
    shortlist: int = 256
    curve_samples: int = 64
    """Draws behind the test error before the last acquisition, which no table reports."""
    map_stride: int = 1
    """The map shows one row in this many."""

    def final_draws(self, method: str) -> int:
        """Return the draws a step for a fit by ``method`` whose error Table 1 reports."""
        return self.final_samples * (2 if method == "dropout" else 1)


PRESETS = {
    "paper": Settings(),
    "quick": Settings(
        depths=(1, 2), seeds=6, batch=3, steps=5000, learning_rate=4e-3, map_stride=7
    ),
}
_UNCERTAINTY_STRIDE = 7  # the table cycles through nine ship speeds, and 7 meets them all


@cache
def naval() -> tuple[np.ndarray, np.ndarray]:
    """Return Naval standardised over all its rows, as the authors do."""
    x, y = uci.load("naval")
    return splits.Scaler.of(x)(x), splits.Scaler.of(y)(y)


def units(settings: Settings) -> list[Unit]:
    """One unit for each cell and batch of seeds, the cheap ones first, and one for the map."""
    naval()
    work = []
    for acquisition, depth, method in product(
        ("random", "active"), settings.depths, settings.methods
    ):
        cost = {"gp": 0.3, "dropout": 1.0, "mean_field": 2.4}[method] * (2 * depth - 1)
        stages = settings.acquisitions + 1 if acquisition == "active" else 1
        for first in range(0, settings.seeds, settings.batch):
            labels = {"method": method, "depth": depth, "acquisition": acquisition, "seeds": first}
            work.append(Unit(labels, stages, cost))
    return [Unit({"table": "map"}, cost=30), *work]


def run(settings: Settings, unit: Unit, stage: int, earlier: Tables, device: str) -> Tables:
    """Fit each seed afresh to the rows that it has so far, test it, and pick its next row."""
    if "table" in unit.labels:
        return _map(settings)
    x, y = naval()
    cell = {key: unit.labels[key] for key in ("method", "depth")}
    active, first = unit.labels["acquisition"] == "active", unit.labels["seeds"]
    seeds = range(first, min(first + settings.batch, settings.seeds))
    last = stage == unit.stages - 1
    pools, tests = zip(*(splits.random(len(x), seed=seed) for seed in seeds), strict=True)
    if stage == 0:
        known = [pool[: settings.initial + (not active) * settings.acquisitions] for pool in pools]
    else:
        known = [[p["row"] for p in earlier["picks"] if p["seed"] == seed] for seed in seeds]
    draws = [seed * 10_000 + len(known[0]) for seed in seeds]
    fits = _fit(
        settings, cell, [x[rows] for rows in known], [y[rows] for rows in known], draws, device
    )

    new: Tables = {"results": [], "picks": [], "uncertainty": []}
    samples = settings.prediction_samples if last else settings.curve_samples
    for seed, draw, fit, rows, pool, test in zip(
        seeds, draws, fits, known, pools, tests, strict=True
    ):
        error = fit.predict(x[test], samples=samples, seed=draw).mean.cpu().numpy() - y[test]
        measured = {"seed": seed, "points": len(rows), "rmse": float(np.sqrt(np.mean(error**2)))}
        new["results"].append(cell | {"acquisition": unit.labels["acquisition"]} | measured)
        if not active:
            continue
        picked = [] if stage else list(rows)
        if not last:
            picked.append(_most_uncertain(settings, fit, x, np.setdiff1d(pool, rows), draw))
        for order, row in enumerate(picked, len(rows) if stage else 0):
            new["picks"].append(cell | {"seed": seed, "order": order, "row": int(row)})
        if seed == 0 and cell["depth"] == 1 and (last or stage == 0):
            shown = np.arange(0, len(x), _UNCERTAINTY_STRIDE)
            std = fit.predict(x[shown], samples=settings.prediction_samples).std.tolist()
            new["uncertainty"] += [
                {"method": cell["method"], "points": len(rows), "row": row, "std": value}
                for row, value in zip(shown.tolist(), std, strict=True)
            ]
    return {name: rows for name, rows in new.items() if rows}


def _fit(
    settings: Settings, cell: dict[str, Any], xs: list, ys: list, seeds: list[int], device: str
) -> list[Posterior]:
    hidden, likelihood = (settings.width,) * cell["depth"], bnn.Gaussian(settings.noise_std)
    model = bnn.Model(hidden=hidden, weight_std=settings.weight_std, likelihood=likelihood)
    if cell["method"] == "gp":
        return [bnn.gp.fit(model, x, y, device=device) for x, y in zip(xs, ys, strict=True)]
    samples = settings.samples
    if len(xs[0]) == settings.initial + settings.acquisitions:
        samples = settings.final_draws(cell["method"])
    return getattr(bnn, cell["method"]).fit_many(
        model,
        xs,
        ys,
        seeds=seeds,
        steps=settings.steps,
        learning_rate=settings.learning_rate,
        decay=False,
        samples=samples,
        device=device,
        progress=False,
    )


def _most_uncertain(
    settings: Settings, fit: Posterior, x: np.ndarray, pool: np.ndarray, seed: int
) -> int:
    rough = _rough_variance(fit, x[pool], settings.screening_samples, seed)
    pool = pool[torch.topk(rough, min(settings.shortlist, len(pool))).indices.cpu().numpy()]
    variance = fit.predict(x[pool], samples=settings.prediction_samples, seed=seed + 1).variance
    return int(pool[int(variance.argmax())])


@torch.no_grad()
def _rough_variance(fit: Any, x: np.ndarray, samples: int, seed: int) -> torch.Tensor:
    """Give each point its own draws: with a few shared ones, a whole cluster could rank too low."""
    if isinstance(fit, bnn.mean_field.MeanField):
        moments = partial(bnn.mean_field.moments, fit.network, fit.mean, fit.std)
    elif isinstance(fit, bnn.dropout.Dropout):
        moments = partial(bnn.dropout.moments, fit.network, fit.weights)
    else:
        return fit.predict(x).variance
    inputs, rng = torch.tensor(x, dtype=fit.dtype, device=fit.device), generator(seed, fit.device)
    return moments(inputs, samples=samples, generator=rng, backend="auto")[1][:, 0]


def _map(settings: Settings) -> Tables:
    """Lay the inputs out in a plane. A row that is left out takes its nearest neighbour's place."""
    from sklearn.manifold import TSNE
    from sklearn.metrics import pairwise_distances_argmin

    x, _ = naval()
    laid_out = x[:: settings.map_stride]
    plane = TSNE(random_state=0, max_iter=500).fit_transform(laid_out)
    plane = plane[pairwise_distances_argmin(x, laid_out)].astype(float).round(1)
    columns = {"u": plane[:, 0], "v": plane[:, 1], "radius": np.linalg.norm(x, axis=1).round(2)}
    return {"map": pd.DataFrame({"row": np.arange(len(x))} | columns).to_dict("records")}


def figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Draw the learning curves and the maps."""
    return bnn.plots.acquisitions.figures(tables)
