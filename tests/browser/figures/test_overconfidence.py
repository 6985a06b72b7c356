import pytest

import bnn_tutorial as bnn


def test_it_shows_the_stored_fit_that_is_chosen(mount):
    stored = bnn.experiments.load("depth")
    worst = stored.table.groupby(["prior", "depth", "method"]).overconfidence.max()
    figure = mount(bnn.widgets.Overconfidence.of(stored.tables))

    def shown():
        return pytest.approx(figure.number("greatest overconfidence"), abs=0.051)

    assert worst["wide", 2, "mean_field"] == shown()
    figure.drag_to(0, 7, 1)
    figure.control("method").select_option(label="dropout")
    figure.control("prior").select_option(label="√2")
    figure.frames()
    assert worst["root2", 7, "dropout"] == shown()
    figure.press(0, "ArrowLeft")
    assert figure.state["depth"] == 6
    figure.set(method="hmc")
    assert figure.readout("greatest overconfidence") == "not run"
