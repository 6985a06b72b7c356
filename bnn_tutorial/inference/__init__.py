"""One method a file, each with the same ``fit``."""

from bnn_tutorial._lazy import submodules

__getattr__ = submodules(__name__)
