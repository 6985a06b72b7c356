"""The cost of Table 1's fits, against plain ``torch.nn``. ``python -m benchmarks.table``

Nobody waits for the baseline, so every total is extrapolated: steps are timed at a few sizes of
training set, and multiplied by the number of steps in the table.
"""

from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

import bnn_tutorial as bnn
from benchmarks.plain import PlainFit
from benchmarks.timing import compile_seconds, record, timed
from bnn_tutorial.data import splits
from bnn_tutorial.experiments.active_learning import Settings, naval

PAPER = Settings()
SIZES = (10, 30, 50)  # for the fits that choose a point, whose sizes run from 5 to 54


def step_seconds(method: str, depth: int, x: Tensor, y: Tensor, samples: int) -> dict[str, float]:
    """Return the CPU time of one step of one fit, by each route.

    ``native_matched`` takes the draws with which the kernel reaches the plain objective.
    """
    likelihood = bnn.Gaussian(PAPER.noise_std)
    model = bnn.Model(hidden=(50,) * depth, weight_std=PAPER.weight_std, likelihood=likelihood)
    plain = PlainFit(method, model, x, y, seed=0)
    plain.step()

    def ours(backend: str, seeds: int, steps: int, samples: int) -> float:
        options: dict[str, Any] = {"learning_rate": PAPER.learning_rate, "decay": False}
        options |= {"progress": False}
        options |= {"seeds": range(seeds), "steps": steps, "samples": samples, "backend": backend}
        seconds, _ = timed(
            getattr(bnn, method).fit_many, model, [x] * seeds, [y] * seeds, **options
        )
        return seconds / (seeds * steps)

    return {
        "plain": timed(lambda: [plain.step() for _ in range(60)])[0] / 60,
        "torch": ours("torch", PAPER.batch, 100, samples),
        "native": ours("native", 1, PAPER.steps // samples, samples),
        "native_matched": ours("native", 1, PAPER.steps // 8, PAPER.final_draws(method)),
    }


def cell(method: str, depth: int) -> dict[str, Any]:
    x, y = (torch.tensor(values, dtype=torch.float32) for values in naval())
    pool, _ = splits.random(len(x))
    choosing = [step_seconds(method, depth, x[pool[:n]], y[pool[:n]], PAPER.samples) for n in SIZES]
    rows = pool[: PAPER.initial + PAPER.acquisitions]
    final = step_seconds(method, depth, x[rows], y[rows], PAPER.final_draws(method))
    # Each seed makes one fit for each acquisition, and two that are reported: active and random.
    per_seed = {
        route: PAPER.acquisitions * np.mean([each[route] for each in choosing]) + 2 * final[route]
        for route in final
    }
    return {
        "method": method,
        "depth": depth,
        "microseconds_at_30_points": {k: 1e6 * v for k, v in choosing[SIZES.index(30)].items()},
        "seconds": {route: PAPER.seeds * PAPER.steps * value for route, value in per_seed.items()},
    }


def main() -> None:
    compiling = compile_seconds()
    cells = [cell(*key) for key in product(("mean_field", "dropout"), PAPER.depths)]
    total = {route: sum(each["seconds"][route] for each in cells) for route in cells[0]["seconds"]}
    total["native"] += compiling
    total["native_matched"] += compiling
    results = {
        "compile_seconds": compiling,
        "extrapolated_core_hours": {route: value / 3600 for route, value in total.items()},
        "speed_up": {route: total["plain"] / total[route] for route in total if route != "plain"},
    }
    record("table", results | {"cells": cells})


if __name__ == "__main__":
    main()
