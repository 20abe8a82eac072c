"""The conjugate families. Any module here that declares one adds it to `FAMILIES`."""

import pkgutil
from importlib import import_module
from typing import Any

from oracle.models.base import FAMILIES, Model
from oracle.models.summary import Summary

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

_CLASSES = {family.__name__: family for family in FAMILIES.values()}
__all__ = ["FAMILIES", "Model", "Summary"]


def __getattr__(name: str) -> Any:
    if name not in _CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _CLASSES[name]
