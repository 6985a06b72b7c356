import pytest

import bnn_tutorial as bnn

pytestmark = pytest.mark.browser

FIRST_END, FIRST_BIAS = 0, 7


def test_dragging_a_weight_moves_its_mean_its_scale_and_the_bound(mount):
    figure = mount(bnn.widgets.VarianceMeanField())
    before = figure.probe["bound"]
    figure.drag_to(FIRST_BIAS, 2.0, 0.8)
    assert figure.state["means"][1][0] == pytest.approx(2.0, abs=0.1)
    assert figure.state["stds"][1][0] == pytest.approx(0.8, abs=0.02)
    assert figure.probe["bound"] > max(before + 0.5, figure.probe["highest"])
    figure.drag_to(FIRST_END, -0.5, 0)
    assert figure.probe["stretch"] == pytest.approx([-0.5, 0.5], abs=0.02)


def test_the_optimiser_hits_the_bound_and_stays_below_the_target(mount):
    figure = mount(bnn.widgets.VarianceMeanField())
    before = figure.number("distance from target")
    figure.click("Match the target")
    figure.wait_until_idle()
    bound, highest = figure.probe["bound"], figure.probe["highest"]
    assert 0.95 * bound < highest <= bound < figure.state["peak"][1]
    assert 0.2 < figure.number("distance from target") < before
    bnn.widgets.VarianceMeanField(**figure.state)  # Python accepts what the optimiser wrote
