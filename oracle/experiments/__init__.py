"""The experiments behind the pages. Each is imported only when asked for."""

from importlib import import_module

from oracle.experiments.base import Experiment
from oracle.messages import quoted
from oracle.scenarios.scenario import Scenario, settle, unpack

# The names are stored in scenario files, so they never change. Each module holds an `EXPERIMENT`.
_MODULES = {
    "start": "start",
    "explorer": "explorer",
    "regression": "regression",
    "classification": "classification",
    "likelihood": "likelihood",
    "prior": "prior",
    "reducible": "reducible",
    "out-of-distribution": "detection",
    "active-learning": "active_learning",
    "networks": "networks",
    "testbed": "testbed",
    "ensemble": "ensemble",
    "derivations": "derivations",
}
NAMES = tuple(_MODULES)


def find(name: str) -> Experiment:
    if name not in _MODULES:
        raise ValueError(f"There is no experiment {quoted(name)}. There are: {', '.join(NAMES)}.")
    return import_module(f"{__name__}.{_MODULES[name]}").EXPERIMENT


def load(file: bytes, *, strict: bool = False) -> tuple[Scenario, list[str]]:
    """The scenario in a file, and a sentence for each value that had to fall back."""
    name, settings, version = unpack(file)
    return settle(name, find(name).fields, settings, complete=True, strict=strict, version=version)
