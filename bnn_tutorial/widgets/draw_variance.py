"""The live figure of the constructions with two hidden layers."""

import numpy as np

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure

_X = np.linspace(-1, 1, 41)


class DrawVariance(Figure):
    """A mean and a variance to draw, and a network with two hidden layers that has them.

    ``mean`` and ``variance`` are the wanted values at 41 evenly spaced points of [-1, 1]. The other
    traits are the arguments of ``theory.build_mean_field`` and ``theory.build_dropout``.
    """

    mean = traits.array(np.sin(3 * _X).round(3).tolist(), (41,), -3, 3)
    variance = traits.array((0.02 + np.exp(-((_X / 0.35) ** 2))).round(3).tolist(), (41,), 0, 1.5)
    family = traits.choice("mean_field", ("mean_field", "dropout"))
    segments = traits.integer(10, 2, 40)
    copies = traits.choice(4, (1, 2, 4, 8, 16, 32, 64, 128, 256))
    rate = traits.number(0.2, 0.05, 0.5)
