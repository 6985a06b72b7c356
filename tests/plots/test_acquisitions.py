import numpy as np
import pytest

import bnn_tutorial as bnn
from bnn_tutorial.plots import acquisitions


@pytest.fixture(scope="module")
def tables():
    return bnn.experiments.load("active-learning").tables


def test_the_maps_mark_the_stored_rows(tables):
    *_, mean_field, _, random, _ = acquisitions.picks(tables, 1, seed=2).axes
    rows = tables["picks"].query("method == 'mean_field' and depth == 1 and seed == 2")
    places = tables["map"].set_index("row").loc[rows.sort_values("order").row, ["u", "v"]]
    _, acquired, given = mean_field.collections
    np.testing.assert_allclose(acquired.get_offsets(), places[5:])
    np.testing.assert_allclose(given.get_offsets(), places[:5])
    # The random control is rebuilt from its seed, so it must start from the same five rows.
    np.testing.assert_allclose(random.collections[2].get_offsets(), places[:5])


def test_a_partial_run_draws_what_it_can(tables):
    part = {
        name: table.query("method == 'gp' and depth == 1") if "depth" in table else table
        for name, table in tables.items()
        if name != "uncertainty"
    }
    assert set(acquisitions.figures(part)) == {"learning-curves", "figure-6"}
    with pytest.raises(ValueError, match="depth 3"):
        acquisitions.picks(part, 3)
