"""The results of Foong, Burt, Li and Turner (2020), to be shown beside ours."""

import pandas as pd

# Test RMSE and its standard error over 20 seeds, at depths 1 to 4, as the paper prints them.
_TABLE_1 = {
    ("gp", "active"): [(0.04, 0.00), (0.04, 0.00), (0.04, 0.00), (0.05, 0.00)],
    ("gp", "random"): [(0.12, 0.01), (0.13, 0.01), (0.15, 0.01), (0.16, 0.01)],
    ("mean_field", "active"): [(0.94, 0.11), (0.46, 0.04), (0.35, 0.03), (0.31, 0.02)],
    ("mean_field", "random"): [(0.15, 0.01), (0.23, 0.01), (0.28, 0.01), (0.32, 0.01)],
    ("dropout", "active"): [(0.69, 0.04), (0.36, 0.02), (0.38, 0.02), (0.45, 0.02)],
    ("dropout", "random"): [(0.22, 0.01), (0.35, 0.01), (0.43, 0.01), (0.47, 0.02)],
}

#: The authors' Table 1, as ``mean`` and ``sem`` by ``method``, ``acquisition``, ``depth``.
TABLE_1 = pd.DataFrame(
    [(*key, depth, *cell) for key, row in _TABLE_1.items() for depth, cell in enumerate(row, 1)],
    columns=["method", "acquisition", "depth", "mean", "sem"],
).set_index(["method", "acquisition", "depth"])
