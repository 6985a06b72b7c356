"""The experiments, the runner that carries them out, and their stored results.

>>> from bnn_tutorial import experiments
>>> experiments.load("active-learning").run["preset"]
'paper'
"""

from typing import Any

from bnn_tutorial._lazy import submodules
from bnn_tutorial.experiments.catalogue import NAMES

_HOMES = {"Results": "folder", "load": "folder", "reproduce": "runner"}
__all__ = ["NAMES", *_HOMES]


def __getattr__(name: str) -> Any:
    module = submodules(__name__)
    return getattr(module(_HOMES[name]), name) if name in _HOMES else module(name)
