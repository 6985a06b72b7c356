"""Does a method lose its uncertainty in the gaps of your own data?"""

import math
from collections.abc import Sequence
from concurrent.futures import as_completed
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

import bnn_tutorial as bnn
from bnn_tutorial.core import checks
from bnn_tutorial.core.progress import bar
from bnn_tutorial.data import splits, tables
from bnn_tutorial.experiments import workers
from bnn_tutorial.experiments.evaluation import METHODS, Effort, Scores, score
from bnn_tutorial.experiments.report import Comparison

MIN_ROWS, MAX_ROWS = 20, 10_000
_RANDOM_SPLITS, _GAP_SPLITS = 3, 3


def compare(
    table: pd.DataFrame | str | PathLike[str],
    target: str | int,
    *,
    decimal: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> Comparison:
    """Fit several methods to a DataFrame or a file, and test them on random and gap splits.

    ``target`` is a column's name or number. ``decimal`` and ``sheet`` settle what a file leaves
    open. :func:`compare_table` lists the other options. Print the result to read it.
    """
    return compare_table(tables.load(table, target, decimal=decimal, sheet=sheet), **options)


def compare_table(
    table: tables.Table,
    *,
    methods: str | Sequence[str] = METHODS,
    hidden: tuple[int, ...] = (50,),
    steps: int = 2000,
    max_rows: int = 2000,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Compare methods on a table that has been read.

    There are three random splits, which hold out a fifth of the rows, and up to three gap splits,
    which hold out the middle third along the inputs that say most about the target.

    Parameters
    ----------
    methods
        Module names, in a sequence or joined by commas. The GP is fitted in any case, as the
        yardstick, and lends its noise level to the samplers.
    hidden, steps
        The network, and the length of its training.
    max_rows
        A longer table is cut to a random sample of this many rows, at most 10,000. Every method
        sees the same sample, or its variance could not be compared with the GP's.
    jobs
        Worker processes; by default one a core. They do not change the result.
    """
    names = _methods(methods)
    effort = Effort(bnn.Model(hidden).hidden, checks.count("steps", steps), tuning_steps=15)
    jobs = workers.default_jobs() if jobs is None else checks.count("jobs", jobs)
    x, y, notes = _sample(table, max_rows, checks.count("seed", seed, 0))
    gaps = _gap_inputs(x, y, seed)
    if not gaps:
        notes.append("No input takes three or more values, so there is no gap to hold out.")
    folds = [
        ("random", splits.random(len(x), test_fraction=0.2, seed=seed + fold))
        for fold in range(_RANDOM_SPLITS)
    ] + [("gap", splits.gap(x[:, column])) for column in gaps]

    # The GP's tuning holds several N x N matrices, so large tables take their splits in turn.
    jobs = min(jobs, len(folds)) if len(x) <= 3000 else 1
    with workers.pool(jobs) as (executor, _), bar(len(folds), "compare", progress) as shown:
        futures = []
        for fold, (_, split) in enumerate(folds):
            task = (names, x, y, split, effort, seed + fold)
            futures.append(executor.submit(workers.timed, _score_all, *task))
            shown.update(jobs == 1)
        for _future in as_completed(futures):
            shown.update(jobs > 1)
        scored = [future.result()[0] for future in futures]

    records = []
    for kind in dict(folds):
        chosen = [(s, split[1]) for s, (k, split) in zip(scored, folds, strict=True) if k == kind]
        records += [_record(name, kind, chosen, y) for name in names]
    return Comparison(
        target=table.target,
        rows=len(table.y),
        rows_used=len(y),
        inputs=tuple(table.inputs),
        gap_inputs=tuple(table.inputs[column] for column in gaps),
        results=pd.DataFrame(records),
        notes=tuple(notes),
        settings={"hidden": effort.hidden, "steps": steps, "max_rows": max_rows, "seed": seed},
    )


def _methods(methods: str | Sequence[str]) -> list[str]:
    given = methods.split(",") if isinstance(methods, str) else list(methods)
    names = [str(name).strip().lower().replace("-", "_") for name in given] or [""]
    return list(dict.fromkeys(checks.choice("Each of methods", n, bnn.METHODS) for n in names))


def _sample(
    table: tables.Table, max_rows: int, seed: int
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    x, y, notes = table.x, table.y, list(table.notes)
    if checks.count("max_rows", max_rows, MIN_ROWS) > MAX_ROWS:
        raise ValueError(f"max_rows is {max_rows}, but the GP's memory allows {MAX_ROWS} at most.")
    if len(y) < MIN_ROWS:
        raise ValueError(
            f"The table has {len(y)} usable rows. Holding some out takes at least {MIN_ROWS}."
        )
    if len(y) > max_rows:
        notes.append(f"Used a random {max_rows:,} of the {len(y):,} rows (see --max-rows).")
        kept = np.sort(np.random.default_rng(seed).choice(len(y), max_rows, replace=False))
        x, y = x[kept], y[kept]
    return x, y, notes


def _gap_inputs(x: np.ndarray, y: np.ndarray, seed: int) -> list[int]:
    """Choose where to cut. A gap in an input that does not matter would test nothing."""
    from sklearn.feature_selection import mutual_info_regression

    usable = [column for column in range(x.shape[1]) if len(np.unique(x[:, column])) >= 3]
    if len(usable) <= _GAP_SPLITS:
        return usable
    relevance = mutual_info_regression(x[:, usable], y, random_state=seed % 2**32)
    return sorted(usable[i] for i in np.argsort(-relevance, stable=True)[:_GAP_SPLITS])


def _score_all(
    names: list[str], x: np.ndarray, y: np.ndarray, split: splits.Split, effort: Effort, seed: int
) -> dict[str, Scores]:
    scores = {"gp": score("gp", x, y, split, effort, seed=seed)}
    for name in names:
        if name not in scores:
            noise_std = scores["gp"].noise_std
            scores[name] = score(name, x, y, split, effort, noise_std=noise_std, seed=seed)
    return scores


def _record(
    name: str, kind: str, folds: list[tuple[dict[str, Scores], np.ndarray]], y: np.ndarray
) -> dict[str, Any]:
    """Average one method's scores over the folds of one kind."""
    means = pd.DataFrame([scores[name].summary(y[test]) for scores, test in folds]).mean()
    ours, exact = (np.concatenate([s[key].std for s, _ in folds]) for key in (name, "gp"))
    ratio = np.divide(exact, ours, out=np.full_like(ours, math.inf), where=ours > 0)
    overconfidence = 1.0 if name == "gp" else float(np.median(ratio))
    return {"method": name, "split": kind, **means, "overconfidence": overconfidence}
