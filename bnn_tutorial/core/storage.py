"""The file that holds a posterior: safetensors, with a JSON description in its header.

Neither can hold code, so loading a stranger's file runs none. ``docs/formats.md`` has the layout.
"""

import hashlib
import json
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from bnn_tutorial.core.files import write_atomically
from bnn_tutorial.core.likelihoods import Bernoulli, Categorical, Gaussian
from bnn_tutorial.core.model import Model

FORMAT_VERSION = 1
_KEY = "bnn-tutorial"
_RECORDS = {kind.__name__: kind for kind in (Model, Gaussian, Bernoulli, Categorical)}


def write(path: str | PathLike[str], kind: str, record: Any) -> None:
    """Write the fields of the dataclass ``record`` under the name ``kind``."""
    tensors: dict[str, Tensor] = {}
    values = {f.name: _encode(getattr(record, f.name), f.name, tensors) for f in fields(record)}
    header = {"format_version": FORMAT_VERSION, "kind": kind, "fields": values}
    header["sha256"] = _digest(values, tensors)
    try:
        write_atomically(Path(path), safetensors.torch.save(tensors, {_KEY: json.dumps(header)}))
    except OSError as error:
        raise ValueError(
            f"path {str(path)!r} cannot be written ({error.strerror}). Name a file in a folder "
            "that exists and that you may write to."
        ) from None


def read(path: str | PathLike[str], device: torch.device) -> tuple[str, dict[str, Any]]:
    """Return the kind and the fields that :func:`write` stored."""
    if not Path(path).is_file():
        raise ValueError(f"path {str(path)!r} is not a file. Give one that posterior.save wrote.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            header, names = json.loads(file.metadata()[_KEY]), file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
        version = header["format_version"]
        if version <= FORMAT_VERSION:
            if header["sha256"] != _digest(header["fields"], tensors):
                raise ValueError("wrong checksum")
            tensors = {name: tensor.to(device) for name, tensor in tensors.items()}
            return header["kind"], {k: _decode(v, tensors) for k, v in header["fields"].items()}
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise ValueError(
            f"path {str(path)!r} is not a saved posterior, or is damaged. Copy or save it again."
        ) from None
    raise ValueError(
        f"path {str(path)!r} has format version {version}, and this release reads up to "
        f"{FORMAT_VERSION}. Upgrade bnn-tutorial."
    )


def _digest(values: dict[str, Any], tensors: dict[str, Tensor]) -> str:
    digest = hashlib.sha256(json.dumps(values, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def _encode(value: Any, name: str, tensors: dict[str, Tensor]) -> Any:
    if isinstance(value, Tensor):
        tensors[name] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
        return {"tensor": name}
    if type(value) in _RECORDS.values():
        values = {f.name: getattr(value, f.name) for f in fields(value)}
        return {"record": type(value).__name__, **_encode(values, name, tensors)}
    if isinstance(value, dict):
        return {"dict": {k: _encode(v, f"{name}.{k}", tensors) for k, v in value.items()}}
    if isinstance(value, tuple | list):
        return [_encode(v, f"{name}.{i}", tensors) for i, v in enumerate(value)]
    if isinstance(value, np.ndarray):
        return _encode(torch.tensor(value), name, tensors)
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, tensors: dict[str, Tensor]) -> Any:
    if isinstance(value, list):
        return tuple(_decode(v, tensors) for v in value)
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return tensors[value["tensor"]]
    values = {k: _decode(v, tensors) for k, v in value["dict"].items()}
    return _RECORDS[value["record"]](**values) if "record" in value else values
