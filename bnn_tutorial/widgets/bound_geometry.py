"""The live figure of where the mean-field bound applies."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class BoundGeometry(Figure):
    """A segment in the plane, and the part of it on which the mean-field bound must hold.

    The rows of ``ends`` are its two ends. ``probe`` is a fraction of the way from the first.
    """

    ends = traits.array([[-1.0, -1.0], [1.8, 1.8]], (2, 2), -2, 2)
    probe = traits.number(0.35, 0.05, 0.95)
