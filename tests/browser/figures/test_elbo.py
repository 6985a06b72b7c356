import math

import pytest

import bnn_tutorial as bnn


def maximise(figure):
    figure.click("Maximise")
    figure.wait_until_idle()
    return figure.probe["gap"]


def test_the_elbo_and_the_gap_always_add_up(mount):
    figure = mount(bnn.widgets.Elbo())
    evidence, seen = figure.probe["logEvidence"], []
    for handle, x, y in [(0, 0.6, 0.35), (1, 0.7, 0.35), (2, 0.6, 0.45)]:
        figure.drag_to(handle, x, y)
        assert figure.number("ELBO") + figure.number("gap") == pytest.approx(evidence, abs=0.011)
        seen.append((figure.number("fit"), figure.number("KL to the prior")))
    # The last two drags shrink q, which improves the fit and costs complexity.
    for first, second, third in zip(*seen, strict=True):
        assert first < second < third


def test_only_a_correlated_q_closes_the_gap(mount):
    figure = mount(bnn.widgets.Elbo())
    mean_field = maximise(figure)
    assert figure.state["correlation"] == 0

    figure.control("correlated").check()
    assert maximise(figure) < 1e-3
    rho = figure.state["correlation"]
    assert mean_field == pytest.approx(-math.log(1 - rho**2) / 2, abs=0.01)

    figure.control("correlated").uncheck()
    figure.frames()
    assert figure.state["correlation"] == 0


def test_a_gaussian_misses_one_of_the_units_two_peaks(mount):
    figure = mount(bnn.widgets.Elbo(model="unit", correlation=-0.3))
    assert figure.state["correlated"]
    assert math.log(2) < maximise(figure) < 1.2
