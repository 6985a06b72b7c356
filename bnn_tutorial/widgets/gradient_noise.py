"""The live figure ``gradient-noise``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class GradientNoise(Figure):
    """Draws that slide with a Gaussian's mean and scale, and the noise of two gradients."""

    #: The function g whose average is differentiated.
    shape = traits.choice("bowl", ["bowl", "ripples", "step"])
    #: A constant that is added to g.
    offset = traits.number(0.0, 0, 5)
    #: The mean of q.
    mean = traits.number(1.0, -2, 2)
    #: The standard deviation of q.
    std = traits.number(0.5, 0.1, 1.5)
    #: What the gradient is with respect to.
    parameter = traits.choice("mean", ["mean", "std"])
    #: The number of draws that each estimate averages.
    draws = traits.choice(8, [1, 2, 4, 8, 16, 32])
    #: Chooses the noise.
    seed = traits.integer(0)
