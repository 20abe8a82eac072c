"""Numerical routes against symbolic results. `forms` stays light: the rest is imported at first use."""

from importlib import import_module
from typing import Any

_HOMES = {"Check": "result", "check_model": "families", "run_all": "suite"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
