"""The live figure ``elbo``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class Elbo(Figure):
    """A Gaussian q over a posterior, with the ELBO and the gap that add up to the log evidence."""

    #: ``"line"`` is ``w1 x + w2``, and ``"unit"`` is ``w2 tanh(w1 x)``.
    model = traits.choice("line", ["line", "unit"])
    #: The means of the two weights under q.
    mean = traits.array([0.8, 0.7], (2,), -3, 3)
    #: Their standard deviations.
    std = traits.array([0.3, 0.3], (2,), 0.02, 1.5)
    #: Their correlation. Any value but zero switches ``correlated`` on.
    correlation = traits.number(0.0, -0.98, 0.98)
    #: Whether q may tilt. If not, it is mean-field.
    correlated = traits.flag(False)
    #: Whether q is climbing the ELBO.
    playing = traits.flag(False)
