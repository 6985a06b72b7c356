import pytest

import bnn_tutorial as bnn

pytestmark = pytest.mark.browser


def test_the_network_follows_a_handle_and_a_freehand_stroke(mount):
    figure = mount(bnn.widgets.DrawVariance(segments=40))
    figure.drag_to(4, 0, 2.0)
    assert figure.state["mean"][20] == pytest.approx(2.0, abs=0.05)
    mouse = figure.page.mouse
    mouse.move(*figure.position(-0.9, 1.2, panel=1))
    mouse.down()
    mouse.move(*figure.position(-0.5, 0.8, panel=1), steps=2)
    mouse.up()
    figure.frames()
    assert figure.state["variance"][2:11:4] == pytest.approx([1.2, 1.0, 0.8], abs=0.03)
    assert figure.probe["errors"]["mean"] < 1e-9 and figure.probe["errors"]["variance"] < 0.25


def test_more_segments_and_more_copies_shrink_the_error(mount):
    figure = mount(bnn.widgets.DrawVariance())
    coarse = figure.probe["errors"]["variance"]
    figure.set(segments=40)
    assert figure.probe["errors"]["variance"] < coarse / 10 and figure.probe["hidden"] == [40, 2]
    figure.control("family").select_option("dropout")
    figure.frames()
    few = figure.probe["errors"]["variance"]
    figure.control("copies").press("End")
    figure.frames()
    assert figure.probe["errors"]["variance"] < few / 10 and figure.probe["hidden"][0] > 10_000
