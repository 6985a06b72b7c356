"""Does the single draw in the fits that pick a point change Table 1?

python -m benchmarks.acquisition

Repeats mean-field's active learning at depth 2 with a mirrored pair of draws, which reaches the
plain recipe's objective (see ``agreement``), and compares it with the same seeds of the stored run.
"""

import bnn_tutorial as bnn
from benchmarks.timing import record
from bnn_tutorial.experiments.published import TABLE_1

CHANGES = {"methods": ("mean_field",), "depths": (2,), "seeds": 10, "samples": 2, "map_stride": 100}
CELL = "method == 'mean_field' and depth == 2 and acquisition == 'active' and points == 55"


def main() -> None:
    """Run or resume, and write ``results/acquisition.json``."""
    name = "active-learning"
    paired = bnn.experiments.reproduce(name, preset="paper", out="runs/pair", changes=CHANGES)
    two, one = (
        run.table.query(CELL).set_index("seed").rmse for run in (paired, bnn.experiments.load(name))
    )
    errors = {"one_draw": one[two.index], "two_draws": two, "difference": two - one[two.index]}
    summary = {key: {"mean": rmse.mean(), "sem": rmse.sem()} for key, rmse in errors.items()}
    authors = TABLE_1.loc["mean_field", "active", 2].to_dict()
    record("acquisition", {"changes": CHANGES, **summary, "authors": authors})


if __name__ == "__main__":
    main()
