"""The live figure ``training-landscape``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class TrainingLandscape(Figure):
    """A network in training, and the moving log-likelihood over two of its weights.

    Attributes
    ----------
    weights
        The two weights on show, each from -4 to 4. They follow the training.
    seed
        Chooses the training set, and where the other weights start.
    playing
        Whether it is training.
    """

    weights = traits.array([-0.8, 2.2], (2,), -4, 4)
    seed = traits.integer(3)
    playing = traits.flag(False)
