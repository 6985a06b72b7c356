"""The live figure ``weights-regression``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class WeightsRegression(Figure):
    """Two weights of a regression network, over maps of training and test log-likelihood.

    Attributes
    ----------
    weights
        The two free weights, each from 0 to 4.
    points
        The size of the training set, from 2 to 200.
    seed
        Chooses the training set.
    """

    weights = traits.array([3.2, 0.5], (2,), 0, 4)
    points = traits.integer(6, 2, 200)
    seed = traits.integer(2)
