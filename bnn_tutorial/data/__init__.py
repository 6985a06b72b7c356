"""Toy data sets, the UCI files, users' tables, and ways to split them."""

from bnn_tutorial._lazy import submodules

__getattr__ = submodules(__name__)
