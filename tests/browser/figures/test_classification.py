import pytest

import bnn_tutorial as bnn


def value(figure, name, x1, x2):
    """Read a map at the lattice point nearest to an input, once the sampling has finished."""
    figure.wait_until_idle()
    probe = figure.probe
    ticks = probe["ticks"]
    i, j = (min(range(len(ticks)), key=lambda k: abs(ticks[k] - x)) for x in (x1, x2))
    return probe[name][j * len(ticks) + i]


def test_the_average_doubts_where_there_are_no_data_until_a_point_is_added(mount):
    figure = mount(bnn.widgets.Classification())
    assert value(figure, "point", 1.4, 2.6) > 0.95 > 0.85 > value(figure, "average", 1.4, 2.6)
    assert figure.number("area where MAP is 95% sure") > figure.number("…and the average is") + 15

    before = value(figure, "entropy", 0.4, 2.6)
    figure.click_at(0.4, 2.6, panel=2)
    assert figure.state["points"][-1] == pytest.approx([0.4, 2.6, 1], abs=0.05)
    assert before > 0.5 and value(figure, "entropy", 0.4, 2.6) < before / 3


def test_mixed_labels_are_aleatoric(mount):
    figure = mount(bnn.widgets.Classification(points=[[0, 0, n % 2] for n in range(8)]))
    assert value(figure, "average", 0, 0) == pytest.approx(0.5, abs=0.1)
    assert value(figure, "entropy", 0, 0) < 0.2
    figure.control("entropy").select_option("aleatoric")
    figure.frames()
    assert value(figure, "entropy", 0, 0) > 0.8
