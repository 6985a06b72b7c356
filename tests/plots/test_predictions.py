import matplotlib.pyplot as plt
import pytest
import torch

import bnn_tutorial as bnn
from bnn_tutorial.core.samples import WeightSamples

MODEL = bnn.Model((), likelihood=bnn.Gaussian(4.0))
THREE_EITHER_SIDE = WeightSamples(
    model=MODEL, inputs=1, weights=torch.tensor([[0, -3.0], [0, 3.0]])
)


@pytest.fixture(autouse=True)
def _close():
    yield
    plt.close("all")


@pytest.mark.parametrize(("of", "reach"), [("f", 6), ("y", 10)])
def test_a_band_is_two_standard_deviations_and_says_of_what(of, reach):
    ax = bnn.plots.predictive(THREE_EITHER_SIDE, [0.0, 1.0], of=of)
    assert abs(ax.collections[0].get_paths()[0].vertices[:, 1]) == pytest.approx(reach)
    assert ax.get_legend().get_texts()[0].get_text().endswith(f"of {of}")


def test_a_method_keeps_its_colour():
    figure = bnn.plots.compare(dict.fromkeys(["gp", "dropout"], THREE_EITHER_SIDE), [0.0, 1.0])
    assert [ax.lines[0].get_color() for ax in figure.axes] == ["#0072B2", "#CC79A7"]
