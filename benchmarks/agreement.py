"""Does the fast path end where the plain one does? ``python -m benchmarks.agreement``

Both make one of Table 1's fits, on the same 55 rows of Naval: 20,000 steps at 1e-3. The seeds vary
the starting weights and the noise. One piece of code then scores every fit.
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

import bnn_tutorial as bnn
from benchmarks.plain import LEARNING_RATE, PlainFit
from benchmarks.timing import record
from bnn_tutorial.data import splits
from bnn_tutorial.experiments.active_learning import naval

STEPS, POINTS = 20_000, 55
DRAWS = {"mean_field": (1, 2, 4), "dropout": (1, 4, 8)}


def score(fit: Any, x: Tensor, y: Tensor, x_test: Tensor, y_test: Tensor) -> dict[str, Any]:
    if hasattr(fit, "elbo"):
        objective = -fit.elbo(x, y, samples=1000)
    else:
        objective = bnn.dropout.loss(fit.model, fit.weights, x, y, samples=1000).item()
    prediction = fit.predict(x_test)
    rmse = (prediction.mean - y_test).square().mean().sqrt().item()
    summary = {"objective": objective, "rmse": rmse, "std": prediction.std.mean().item()}
    return {"summary": summary, "mean": prediction.mean}


def summarise(scores: list[dict[str, Any]], plain: list[dict[str, Any]]) -> dict[str, Any]:
    """List each seed's scores, and how far apart the predictive means of two fits are."""

    def distance(others: list[dict[str, Any]]) -> float | None:
        pairs = [(a["mean"], b["mean"]) for a, b in product(scores, others) if a is not b]
        gaps = [(a - b).square().mean().sqrt() for a, b in pairs]
        return float(np.mean(gaps)) if gaps else None

    each = {key: [one["summary"][key] for one in scores] for key in scores[0]["summary"]}
    return each | {"distance_between_seeds": distance(scores), "distance_to_plain": distance(plain)}


def compare(method: str, depth: int, seeds: int, plain_seeds: int) -> dict[str, Any]:
    x, y = (torch.tensor(values, dtype=torch.float32) for values in naval())
    pool, test = splits.random(len(x))
    data = x[pool[:POINTS]], y[pool[:POINTS]], x[test], y[test]
    model = bnn.Model(hidden=(50,) * depth, weight_std=2**0.5, likelihood=bnn.Gaussian(0.01))
    plain = []
    for seed in range(plain_seeds):
        fit = PlainFit(method, model, *data[:2], seed=seeds + seed)
        for _ in range(STEPS):
            fit.step()
        plain.append(score(fit.posterior(), *data))
    results = {"method": method, "depth": depth, "plain": summarise(plain, plain)}
    options = {"steps": STEPS, "learning_rate": LEARNING_RATE, "decay": False, "progress": False}
    for samples in DRAWS[method] if depth > 1 else (1,):
        fits = [
            getattr(bnn, method).fit(model, *data[:2], seed=seed, samples=samples, **options)
            for seed in range(seeds)
        ]
        results[f"samples={samples}"] = summarise([score(fit, *data) for fit in fits], plain)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depths", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--plain-seeds", type=int, default=1, help="each takes minutes")
    chosen = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # nothing is timed here, and dead weights slow the plain fits
    cells = product(chosen.depths, DRAWS)
    rows = [compare(method, depth, chosen.seeds, chosen.plain_seeds) for depth, method in cells]
    record("agreement", {"steps": STEPS, "points": POINTS, "cells": rows})


if __name__ == "__main__":
    main()
