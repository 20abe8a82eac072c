"""The measures of uncertainty. Any module here that declares `MEASURE` adds it to `MEASURES`."""

import pkgutil
from importlib import import_module

from oracle.measures.base import MEASURES, Average, Measure, Terms, resolve
from oracle.measures.brier import MEASURE as BRIER
from oracle.measures.crps import MEASURE as CRPS
from oracle.measures.entropy import MEASURE as ENTROPY
from oracle.measures.pairwise import MEASURE as PAIRWISE
from oracle.measures.spherical import MEASURE as SPHERICAL
from oracle.measures.variance import MEASURE as VARIANCE
from oracle.measures.zero_one import MEASURE as ZERO_ONE

__all__ = [
    "BRIER", "CRPS", "ENTROPY", "MEASURES", "PAIRWISE", "SPHERICAL", "VARIANCE", "ZERO_ONE", "Average", "Measure",
    "Terms", "resolve",
]  # fmt: skip

MEASURES.update({each.name: each for each in (ENTROPY, VARIANCE, PAIRWISE)})
for _module in pkgutil.iter_modules(__path__, f"{__name__}."):
    if _measure := getattr(import_module(_module.name), "MEASURE", None):
        MEASURES[_measure.name] = _measure
