"""The experiments, the runner that carries them out, and their stored results."""

from bnn_tutorial._lazy import submodules

__getattr__ = submodules(__name__)
