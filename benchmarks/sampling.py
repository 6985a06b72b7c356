"""Effective samples of f at the midpoint of the two clusters, per second of CPU on one thread.

Run ``python benchmarks/sampling.py`` (about three minutes; needs ``pip install numpyro``).
Compiling and warming up are counted, importing is not. The effective sample size of a run that has
not mixed is only a rough figure, and tends to flatter it: read each row with its R-hat.
"""

import argparse
import json
import os
import platform
import shlex
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

import bnn_tutorial as bnn
from bnn_tutorial.core.device import processor
from bnn_tutorial.inference import diagnostics, hmc, nuts

NOISE_STD = 0.1
MODEL = bnn.Model(hidden=(50,), weight_std=4.0, likelihood=bnn.Gaussian(NOISE_STD))
X, Y = bnn.data.toy.two_clusters()
POINTS = bnn.data.toy.diagonal(5, reach=1.0)
MIDPOINT = 2


def ours(**options: Any) -> Any:
    """Return the traces of f from ``hmc``, compiling its C afresh."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["BNN_TUTORIAL_CACHE"] = cache
        os.environ["BNN_TUTORIAL_NATIVE"] = "1" if options.pop("native", True) else "0"
        return diagnostics.traces(hmc.fit(MODEL, X, Y, progress=False, **options), POINTS)


def with_pyro(**options: Any) -> Any:
    """Return the traces of f from Pyro's NUTS, given the potential directly (its faster route)."""
    return diagnostics.traces(nuts.fit(MODEL, X, Y, progress=False, **options), POINTS)


def with_numpyro(*, steps: int, warmup: int, chains: int) -> Any:
    """Return the traces of f from NumPyro's NUTS at its defaults, on the same whitened weights."""
    import jax
    from numpyro.infer import MCMC, NUTS

    network = MODEL.network(X.shape[1])
    scale, (inputs, width) = network.prior_std().numpy(), network.shapes[0]

    def f(z: Any, x: Any) -> Any:
        first, second = jax.numpy.split(z * scale, [(inputs + 1) * width])
        first = first.reshape(inputs + 1, width)
        return jax.nn.relu(x @ first[:-1] + first[-1]) @ second[:-1] + second[-1]

    def potential(z: Any) -> Any:
        residual = (f(z, X.numpy()) - Y.numpy()) / NOISE_STD
        return 0.5 * (residual @ residual + z @ z)

    start_key, run_key = jax.random.split(jax.random.key(0))
    sampler = MCMC(
        NUTS(potential_fn=potential),
        num_warmup=warmup,
        num_samples=steps,
        num_chains=chains,
        chain_method="vectorized",
        progress_bar=False,
    )
    sampler.run(run_key, init_params=jax.random.normal(start_key, (chains, network.size)))
    draws = sampler.get_samples(group_by_chain=True)
    return np.asarray(jax.vmap(jax.vmap(lambda z: f(z, POINTS.numpy())))(draws))


RUNS: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {
    "hmc": (ours, {}),
    "hmc, no compiler": (ours, {"native": False, "steps": 250}),
    "hmc, all weights": (ours, {"collapse": False}),
    "pyro": (with_pyro, {"steps": 150, "warmup": 150, "chains": 2, "max_tree_depth": 7}),
    "numpyro": (with_numpyro, {"steps": 500, "warmup": 300, "chains": 4}),
}


def cpu_seconds() -> float:
    """Return the CPU time of this process and of its children, such as the compiler."""
    return time.process_time() + os.times().children_user + os.times().children_system


def measure(name: str) -> dict[str, Any]:
    """Run one sampler, and return its cost, its diagnostics and what it predicts."""
    sampler, options = RUNS[name]
    began = cpu_seconds()
    traces = np.asarray(sampler(**options), dtype=float)
    seconds = cpu_seconds() - began
    r_hat, ess = diagnostics.summarise(traces)
    return {
        "sampler": name,
        "options": options,
        "cpu_seconds": round(seconds, 2),
        "ess": round(float(ess[MIDPOINT]), 1),
        "r_hat": round(float(r_hat[MIDPOINT]), 3),
        "ess_per_second": round(float(ess[MIDPOINT]) / seconds, 3),
        "mean": traces.mean((0, 1)).round(4).tolist(),
        "std": traces.std((0, 1)).round(4).tolist(),
        "ess_at_each_point": ess.numpy().round(1).tolist(),
    }


def main() -> None:
    """Run every sampler in turn, and write the results."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results/sampling.json")
    out = parser.parse_args().out
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
    os.environ["JAX_PLATFORMS"] = "cpu"
    try:
        import numpyro.infer  # noqa: F401
    except ImportError:
        parser.error("this benchmark needs NumPyro: pip install numpyro")
    torch.set_num_threads(1)
    diagnostics.summarise(torch.rand(2, 8))  # imports ArviZ before any clock starts
    warnings.simplefilter("ignore", diagnostics.MixingWarning)  # each row reports its R-hat
    rows = []
    for name in RUNS:
        rows.append(measure(name))
        print(rows[-1], flush=True)
    rate = {row["sampler"]: row["ess_per_second"] for row in rows}
    ratios = {name: round(rate["hmc"] / rate[name], 1) for name in ("pyro", "numpyro")}
    print(f"hmc is {ratios['pyro']}x Pyro (target 50) and {ratios['numpyro']}x NumPyro (target 1)")
    result = {
        "command": shlex.join(["python", "benchmarks/sampling.py", *sys.argv[1:]]),
        "machine": f"{processor()}, {platform.system()} {platform.machine()}, one thread",
        "versions": {name: version(name) for name in ("torch", "pyro-ppl", "numpyro", "jax")},
        "points": POINTS.tolist(),
        "results": rows,
        "hmc_speed_over": ratios,
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    main()
