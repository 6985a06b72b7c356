"""The live figure ``importance``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class Importance(Figure):
    """Draws from the prior, weighted by their likelihood, as the data grow."""

    #: A line, or a network with eight tanh units.
    model = traits.choice("line", ["line", "network"])
    #: The number of data points.
    points = traits.integer(2, 0, 30)
    #: The number of draws from the prior.
    draws = traits.choice(300, [30, 100, 300, 1000, 3000])
    #: Chooses the draws.
    seed = traits.integer(0)
