"""The experiments behind the pages. Each is imported only when asked for."""

from importlib import import_module

from oracle.experiments.base import Experiment
from oracle.fields import quoted

# The names are stored in scenario files, so they never change. Each module holds an `EXPERIMENT`.
_MODULES = {
    "start": "start",
    "explorer": "explorer",
    "regression": "regression",
    "classification": "classification",
    "likelihood": "likelihood",
    "prior": "prior",
    "out-of-distribution": "detection",
    "active-learning": "active_learning",
    "networks": "networks",
}
NAMES = tuple(_MODULES)


def find(name: str) -> Experiment:
    if name not in _MODULES:
        raise ValueError(f"There is no experiment {quoted(name)}. There are: {', '.join(NAMES)}.")
    return import_module(f"{__name__}.{_MODULES[name]}").EXPERIMENT
