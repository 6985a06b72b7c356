"""Does knowing the variance exactly change what dropout asks for in Table 1?

python -m benchmarks.sampled_variance

The authors pick the largest of variances that are each estimated from 500 masks, so their choice
is partly random. At depth 1 ours are exact. This repeats that cell with the estimates' noise put
back, as a Gaussian of the right size, and compares it with the stored run.
"""

import numpy as np
import pandas as pd
import torch

import bnn_tutorial as bnn
from benchmarks.timing import record
from bnn_tutorial.experiments.active_learning import PRESETS, naval
from bnn_tutorial.experiments.published import TABLE_1

MASKS = 500
CELL = "method == 'dropout' and depth == 1 and acquisition == 'active' and points == 55"


def estimated_variance(fit: bnn.Posterior, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A sample variance of S draws has the variance (fourth cumulant + 2 variance^2) / S."""
    assert isinstance(fit, bnn.dropout.Dropout)
    network, spread = fit.network, fit.rate * (1 - fit.rate)
    features = network.features(fit.weights, torch.tensor(x, dtype=torch.float32))
    squares = (features * network.unpack(fit.weights)[-1][0].T).square().double().numpy()
    variance = spread * squares.sum(1)
    cumulant = spread * (1 - 6 * spread) * (squares**2).sum(1)
    return variance + np.sqrt((cumulant + 2 * variance**2) / MASKS) * rng.normal(size=len(x))


def final_error(seed: int) -> float:
    """Run one seed, with the stored run's split and starting weights."""
    settings, (x, y), rng = PRESETS["paper"], naval(), np.random.default_rng(seed)
    model = bnn.Model((settings.width,), settings.weight_std).with_noise(settings.noise_std)
    options = {"steps": settings.steps, "learning_rate": settings.learning_rate, "decay": False}
    pool, test = bnn.data.splits.random(len(x), seed=seed)
    rows = list(pool[: settings.initial])
    while True:
        fit = bnn.dropout.fit(model, x[rows], y[rows], seed=seed * 10_000 + len(rows), **options)
        if len(rows) == settings.initial + settings.acquisitions:
            return float(np.sqrt(np.mean((fit.predict(x[test]).mean.numpy() - y[test]) ** 2)))
        left = np.setdiff1d(pool, rows)
        rows.append(left[estimated_variance(fit, x[left], rng).argmax()])


def main() -> None:
    """Write ``results/sampled_variance.json``."""
    exact = bnn.experiments.load("active-learning").table.query(CELL).set_index("seed").rmse
    noisy = pd.Series({seed: final_error(seed) for seed in exact.index})
    errors = {"exact": exact, "estimated": noisy, "difference": noisy - exact}
    summary = {key: {"mean": rmse.mean(), "sem": rmse.sem()} for key, rmse in errors.items()}
    record("sampled_variance", summary | {"authors": TABLE_1.loc["dropout", "active", 1].to_dict()})


if __name__ == "__main__":
    main()
