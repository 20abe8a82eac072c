"""The terms of a finite ensemble, and an audit of other people's estimators."""

from oracle.ensembles.categorical import decompose_ensemble
from oracle.ensembles.gaussian import decompose_gaussian_ensemble

__all__ = ["decompose_ensemble", "decompose_gaussian_ensemble"]
