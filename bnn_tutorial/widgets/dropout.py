"""The live figure ``dropout``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure

_POINTS = [[-2, 0.2], [-1.4, -0.8], [-0.8, -1.3], [-0.2, -0.3], [0.3, 0.5], [0.9, 1.3], [1.8, 0.1]]


class Dropout(Figure):
    """The masks of a dropout network, the band that they make, and what copying the data does.

    The network has one hidden layer of 50 ReLU units, and assumes noise of 0.2.

    Attributes
    ----------
    points
        From 1 to 30 rows ``[x, y]``, each number from -3 to 3.
    rate
        The probability of dropping a unit, from 0.01 to 0.6.
    copies
        How many times each point is counted: 1, 3, 10, 30, 100, 300 or 1000.
    mask
        The number of the mask on show.
    playing
        Whether new masks keep being drawn.
    """

    points = traits.array(_POINTS, (None, 2), -3, 3, fewest=1, most=30)
    rate = traits.number(0.1, 0.01, 0.6)
    copies = traits.choice(1, [1, 3, 10, 30, 100, 300, 1000])
    mask = traits.integer(0)
    playing = traits.flag(False)
