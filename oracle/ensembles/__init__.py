"""The terms of a finite ensemble, and an audit of other people's estimators."""

# No module here may be called `audit`: importing it would replace the function.
from oracle.ensembles.auditing import audit
from oracle.ensembles.categorical import Ensemble, decompose_ensemble
from oracle.ensembles.draws import decompose_gaussian_ensemble

__all__ = ["Ensemble", "audit", "decompose_ensemble", "decompose_gaussian_ensemble"]
