"""The live figure ``posterior-grid``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class PosteriorGrid(Figure):
    """The prior, the likelihood and the exact posterior of two weights, beside their functions."""

    #: ``"line"`` is ``w1 x + w2``, and ``"unit"`` is ``w2 tanh(w1 x)``.
    model = traits.choice("line", ["line", "unit"])
    #: The data, as rows ``[x, y]``.
    points = traits.array([[0.4, 0.3], [1.0, 1.2], [1.7, 1.3]], (None, 2), -3, 3, most=20)
    #: The standard deviation of the observation noise.
    noise_std = traits.number(0.5, 0.15, 1.5)
    #: The prior standard deviation of each weight.
    prior_std = traits.number(1.0, 0.2, 1.5)
    #: Whether the band is of the function or of an observation.
    band = traits.choice("f", ["f", "y"])
    #: The weights under the ring, whose function is dashed.
    weights = traits.array([-0.8, 1.0], (2,), -3, 3)
    #: Chooses the posterior draws.
    seed = traits.integer(0)
