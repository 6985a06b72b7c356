"""The live figure ``wide-limit``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class WideLimit(Figure):
    """Functions drawn from the prior of a ReLU network, beside draws from its wide limit.

    Attributes
    ----------
    width
        The units in each hidden layer: 1, 2, 3, 5, 10, 20, 50, 100 or 200.
    depth
        The number of hidden layers, from 1 to 4.
    weight_std, bias_std
        The prior scales, from 0.5 to 4 and from 0.1 to 2.
    x
        The input at which the histogram of ``f`` is taken, from -3 to 3.
    seed
        Chooses the draws.
    """

    width = traits.choice(2, [1, 2, 3, 5, 10, 20, 50, 100, 200])
    depth = traits.integer(1, 1, 4)
    weight_std = traits.number(2.0, 0.5, 4)
    bias_std = traits.number(1.0, 0.1, 2)
    x = traits.number(2.0, -3, 3)
    seed = traits.integer(0)
