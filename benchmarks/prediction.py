"""Time and peak memory of ``predict`` as the points grow. ``python -m benchmarks.prediction``"""

import multiprocessing
import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from typing import Any

import torch

import bnn_tutorial as bnn
from benchmarks.timing import record, timed

POINTS = (10_000, 100_000)
# Chunks hold a fixed number of activations, so fewer draws shorten torch's run but not its memory.
SAMPLES = {"native": 500, "torch": 50}


def measure(method: str, route: str) -> dict[str, Any]:
    os.environ["BNN_TUTORIAL_NATIVE"] = str(int(route == "native"))
    model = bnn.Model(hidden=(50, 50), likelihood=bnn.Gaussian(0.1))
    fit = getattr(bnn, method).fit(model, *bnn.data.toy.two_clusters(), steps=200)
    x = torch.randn(max(POINTS), 2, generator=torch.Generator().manual_seed(0))
    seconds = {n: timed(fit.predict, x[:n], samples=SAMPLES[route])[0] for n in POINTS}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    labels = {"method": method, "route": route, "samples": SAMPLES[route]}
    return labels | {"seconds": seconds, "peak_megabytes": megabytes}


def main() -> None:
    """Use a fresh process for each, because a process's peak never falls."""
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        cases = product(("mean_field", "dropout"), SAMPLES)
        record("prediction", {"cases": [pool.submit(measure, *case).result() for case in cases]})


if __name__ == "__main__":
    main()
