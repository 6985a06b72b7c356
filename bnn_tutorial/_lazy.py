"""Attribute lookup that imports a package's modules on first use."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import Any


def submodules(package: str) -> Callable[[str], Any]:
    """Return a module-level ``__getattr__`` under which ``package.name`` imports that module."""

    def lookup(name: str) -> Any:
        if name in {
            module.name for module in pkgutil.iter_modules(import_module(package).__path__)
        }:
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return lookup
