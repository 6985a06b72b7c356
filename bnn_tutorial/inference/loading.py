"""Reading a saved posterior back."""

from importlib import import_module
from os import PathLike

from bnn_tutorial.core import storage
from bnn_tutorial.core.device import Device, resolve
from bnn_tutorial.core.posterior import Posterior

# A file names its kind, and only these can be built from one.
_KINDS = {
    "WeightSamples": "core.samples",
    "MeanField": "inference.mean_field",
    "Dropout": "inference.dropout",
    "GaussianProcess": "inference.gp",
    "FullRank": "inference.full_rank",
    "Laplace": "inference.laplace",
}


def load(path: str | PathLike[str], *, device: Device = "cpu") -> Posterior:
    """Return the posterior that ``posterior.save(path)`` wrote. No code in the file is run."""
    kind, values = storage.read(path, resolve(device))
    if kind not in _KINDS:
        raise ValueError(
            f"path {str(path)!r} holds a {kind}, which this release does not know. "
            "Upgrade bnn-tutorial."
        )
    return getattr(import_module(f"bnn_tutorial.{_KINDS[kind]}"), kind)(**values)
