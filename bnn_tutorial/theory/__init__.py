"""What mean-field and dropout can and cannot express, and divergences between toy densities.

``bounds``, ``terms``
    The conditions of the theorems for one hidden layer, and the variance that they constrain.
``families``, ``search``
    Gradient descent over a family, to break a bound or to match given moments.
``constructions``, ``hinges``
    Networks with two hidden layers that have any mean and variance, built with no training.
``divergences``
    KL and Jensen-Shannon divergences between mixtures on a line.
"""

from bnn_tutorial.theory import divergences
from bnn_tutorial.theory.bounds import (
    box_corners,
    covered_interval,
    in_hull,
    is_centred,
    mean_gap_bound,
)
from bnn_tutorial.theory.constructions import (
    DropoutConstruction,
    MeanFieldConstruction,
    build_dropout,
    build_mean_field,
)
from bnn_tutorial.theory.families import (
    Family,
    Member,
    correlated_family,
    dropout_family,
    mean_field_family,
)
from bnn_tutorial.theory.hinges import Hinges, interpolate, tabulated
from bnn_tutorial.theory.search import Search, match_moments, search_counterexample
from bnn_tutorial.theory.target import two_cluster_gp, two_cluster_target
from bnn_tutorial.theory.terms import dropout_terms, mean_field_terms

__all__ = [
    "DropoutConstruction",
    "Family",
    "Hinges",
    "MeanFieldConstruction",
    "Member",
    "Search",
    "box_corners",
    "build_dropout",
    "build_mean_field",
    "correlated_family",
    "covered_interval",
    "divergences",
    "dropout_family",
    "dropout_terms",
    "in_hull",
    "interpolate",
    "is_centred",
    "match_moments",
    "mean_field_family",
    "mean_field_terms",
    "mean_gap_bound",
    "search_counterexample",
    "tabulated",
    "two_cluster_gp",
    "two_cluster_target",
]
