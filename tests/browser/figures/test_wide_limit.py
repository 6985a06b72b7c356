import numpy as np
import pytest

import bnn_tutorial as bnn


def test_the_variance_is_right_at_any_width_and_the_tails_only_when_wide(mount):
    figure = mount(bnn.widgets.WideLimit(width=2, weight_std=2, x=2))
    prior_variance = 1 + 4 * (1 + 4 * 2**2) / 2
    for width in (2, 200):
        figure.set(width=width)
        figure.wait_until_idle()
        assert figure.number("GP sd") == pytest.approx(prior_variance**0.5, abs=0.01)
        assert figure.number("network sd") == pytest.approx(prior_variance**0.5, rel=0.04)
        excess = 15 / width * (1 - 1 / prior_variance) ** 2
        assert figure.probe["kurtosis"] - 3 == pytest.approx(excess, rel=0.2)


def test_depth_thickens_the_tails_and_the_marker_moves_the_histogram(mount):
    figure = mount(bnn.widgets.WideLimit(width=20))
    figure.wait_until_idle()
    shallow = figure.probe["kurtosis"]
    figure.set(depth=4)
    figure.wait_until_idle()
    assert figure.probe["kurtosis"] > shallow + 1
    far = figure.number("GP sd")
    figure.click_at(0.0, 0.0)
    assert abs(figure.state["x"]) < 0.1 and figure.number("GP sd") < far / 2


def test_a_network_with_one_unit_has_one_kink(mount):
    figure = mount(bnn.widgets.WideLimit(width=1))
    figure.wait_until_idle()
    bends = (np.abs(np.diff(figure.probe["curves"], n=2)) > 1e-9).sum(1)
    assert bends.max() == 2  # a kink lies between two grid points
