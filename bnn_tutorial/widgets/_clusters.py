"""The state behind ``js/figures/parts/clusters.js``."""

from bnn_tutorial.widgets import _traits as traits
from bnn_tutorial.widgets._figure import Figure


class _Clusters(Figure):
    """Two clusters of data to drag, with the prior and the noise that every method is given."""

    centres = traits.array([[-1.2, -0.8], [1.2, 0.8]], (2, 2), -2, 2)
    weight_std = traits.number(4.0, 1, 6)
    noise_std = traits.number(0.1, 0.05, 0.4)
