"""The live figure ``divergences``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class Divergences(Figure):
    """A Gaussian q, a target p with two peaks, and three divergences between them."""

    #: The divergence that is shaded, mapped and minimised.
    divergence = traits.choice("kl_q_p", ["kl_q_p", "kl_p_q", "jensen_shannon"])
    #: The mean of q.
    mean = traits.number(1.2, -5, 5)
    #: The standard deviation of q.
    std = traits.number(0.6, 0.3, 3)
    #: The distance between the target's peaks.
    separation = traits.number(4.0, 0, 6)
    #: Whether q is moving downhill.
    playing = traits.flag(False)
