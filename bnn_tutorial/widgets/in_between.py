"""The live figure ``in-between``."""

from bnn_tutorial.widgets._clusters import _Clusters


class InBetween(_Clusters):
    """Two clusters of data to drag, and the uncertainty of a GP, mean-field VI and MC dropout.

    The networks have one hidden layer of 50 ReLU units, and the dropout rate is 0.05.

    Attributes
    ----------
    centres
        The ``[x, y]`` of each of the two clusters, from -2 to 2.
    weight_std
        The prior scale of the weights, from 1 to 6.
    noise_std
        The noise in the data, which every model is told, from 0.05 to 0.4.
    """
