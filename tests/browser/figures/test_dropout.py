import pytest
import torch

import bnn_tutorial as bnn


def test_copies_shrink_the_exact_band_but_not_dropouts(mount):
    figure = mount(bnn.widgets.Dropout())
    figure.wait_until_idle()
    first = figure.number("dropout sd"), figure.number("exact sd")
    figure.control("copies").press("End")
    figure.frames()
    figure.wait_until_idle()
    assert figure.state["copies"] == 1000
    assert figure.number("exact sd") < first[1] / 20
    assert figure.number("dropout sd") > first[0] / 2


def test_the_rate_sets_the_band(mount):
    figure = mount(bnn.widgets.Dropout(rate=0.01))
    figure.wait_until_idle()
    low = figure.number("dropout sd")
    figure.set(rate=0.3)
    figure.wait_until_idle()
    assert figure.number("dropout sd") > 2 * low


def test_a_curve_is_the_network_with_one_mask_at_every_input(mount):
    figure = mount(bnn.widgets.Dropout(rate=0.3))
    figure.wait_until_idle()
    before = figure.probe["mask"]
    figure.click("Next mask")
    probe = figure.probe
    assert probe["mask"] != before
    assert figure.number("units dropped") == probe["mask"].count(0)
    w = torch.tensor(probe["weights"])
    w[100:150] *= torch.tensor(probe["mask"])
    f = bnn.Model(hidden=(50,)).network(1)(w, torch.tensor(probe["xs"])[:, None])
    assert probe["f"] == pytest.approx(f[:, 0].tolist(), abs=1e-4)
