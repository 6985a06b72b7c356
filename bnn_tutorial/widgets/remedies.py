"""The live figure ``remedies``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._clusters import _Clusters


class Remedies(_Clusters):
    """Two clusters to drag, and the uncertainty of Laplace, a Bayesian last layer and an ensemble.

    The networks have one hidden layer of 50 ReLU units, and the ensemble has ten members.

    Attributes
    ----------
    centres
        The ``[x, y]`` of each of the two clusters, from -2 to 2.
    weight_std
        The prior scale of the weights, from 1 to 6.
    noise_std
        The noise in the data, which every model is told, from 0.05 to 0.4.
    diagonal
        Whether the first panel's Laplace approximation drops its correlations.
    anchored
        Whether each member of the ensemble is pulled towards its own draw from the prior.
    """

    diagonal = traits.flag(False)
    anchored = traits.flag(True)
