"""Matplotlib pictures. Each is handed its data, and none loads a result itself."""

from bnn_tutorial._lazy import submodules
from bnn_tutorial.core.colours import COLOURS, LABELS
from bnn_tutorial.plots.predictions import band, compare, points, predictive
from bnn_tutorial.plots.style import use_style

__all__ = ["COLOURS", "LABELS", "band", "compare", "points", "predictive", "use_style"]
__getattr__ = submodules(__name__)
