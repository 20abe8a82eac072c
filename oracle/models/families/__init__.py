"""The conjugate families. Any module here that declares one adds it to `FAMILIES`."""

import pkgutil
from importlib import import_module
from typing import Any

from oracle.models.families.base import FAMILIES, Family
from oracle.models.families.statistics import SufficientStatistics

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

_CLASSES = {family.__name__: family for family in FAMILIES.values()}
__all__ = ["FAMILIES", "Family", "SufficientStatistics"]


def __getattr__(name: str) -> Any:
    if name not in _CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _CLASSES[name]
