import base64

import ipywidgets
import matplotlib.pyplot as plt
import pytest

import bnn_tutorial as bnn


def draw(slope, style="-"):
    if slope == 0:
        raise ValueError("too flat")
    plt.subplots(figsize=(1, 1))[1].plot([0, slope], style)


def test_a_change_redraws_and_the_page_gets_the_picture():
    before = plt.get_fignums()
    box = bnn.widgets.rerun(draw, slope=(0, 4), style=ipywidgets.Dropdown(options=["-", "o"]))
    first = base64.b64decode(box._repr_mimebundle_()["image/png"])
    assert first.startswith(b"\x89PNG")
    box.controls["style"].value = "o"
    assert box.picture.value != first
    box.controls["style"].value = "-"
    assert box.picture.value == first
    assert plt.get_fignums() == before


def test_an_error_in_a_rerun_is_shown_and_then_cleared():
    box = bnn.widgets.rerun(draw, slope=[1, 0])
    box.controls["slope"].value = 0
    assert box.status.value == "ValueError: too flat"
    box.controls["slope"].value = 1
    assert box.status.value == ""


def test_misuse_is_explained():
    with pytest.raises(ValueError, match="draw must make one matplotlib figure"):
        bnn.widgets.rerun(lambda: None)
    with pytest.raises(ValueError, match="slope must be a widget"):
        bnn.widgets.rerun(draw, slope=None)
