"""The live figure ``weights-classification``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class WeightsClassification(Figure):
    """Two weights of a classifier, over maps of training and test log-likelihood.

    Attributes
    ----------
    weights
        The two free weights, each from -3 to 3.
    points
        The size of the training set, from 2 to 200.
    seed
        Chooses the training set.
    """

    weights = traits.array([-1.5, -2.0], (2,), -3, 3)
    points = traits.integer(12, 2, 200)
    seed = traits.integer(0)
