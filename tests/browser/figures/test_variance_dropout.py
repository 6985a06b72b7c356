import pytest

import bnn_tutorial as bnn

pytestmark = pytest.mark.browser

FIRST_UNIT, FIRST_OUTPUT_WEIGHT = 3, 7


def test_the_variance_follows_the_weights_and_stays_under_the_chord(mount):
    figure = mount(bnn.widgets.VarianceDropout())
    for handle, x, y in [(FIRST_UNIT, -3, 1), (FIRST_OUTPUT_WEIGHT, 1, -2)]:
        before = figure.probe["atZero"]
        figure.drag_to(handle, x, y)
        assert figure.probe["atZero"] > before and figure.probe["excess"] == 0


@pytest.mark.parametrize("drop_inputs", [False, True])
def test_the_optimiser_answers_a_bump_at_zero_with_a_flat_line(mount, drop_inputs):
    figure = mount(bnn.widgets.VarianceDropout(drop_inputs=drop_inputs))
    figure.click("Match the target")
    figure.wait_until_idle()
    assert figure.probe["heights"] == pytest.approx([figure.probe["atZero"]] * 2, rel=0.05)
    assert figure.probe["atZero"] <= max(figure.probe["heights"]) + 1e-12


def test_only_dropped_inputs_let_it_cross_a_chord(mount):
    figure = mount(bnn.widgets.VarianceDropout())
    figure.click("Cross a chord")
    assert figure.number("rise above the chord") > 0.3
    figure.control("drop_inputs").uncheck()
    figure.frames()
    assert figure.number("rise above the chord") == 0
