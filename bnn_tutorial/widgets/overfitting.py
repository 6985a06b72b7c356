"""The live figure ``overfitting``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class Overfitting(Figure):
    """Learning curves and the fit, for a choice of depth, weight decay, dropout and stopping time.

    Attributes
    ----------
    depth
        Hidden layers of 20 tanh units, from 1 to 4.
    weight_decay
        The penalty is this times half the sum of the squared weights and biases. From 0 to 10.
    dropout
        The probability of dropping a hidden unit in training, from 0 to 0.5.
    stop
        The step whose network is shown, from 1 to 3,000.
    seed
        Chooses the training set and the start.
    """

    depth = traits.integer(2, 1, 4)
    weight_decay = traits.number(0.0, 0, 10)
    dropout = traits.number(0.0, 0, 0.5)
    stop = traits.integer(3000, 1, 3000)
    seed = traits.integer(0)
