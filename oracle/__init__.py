"""Exact expected entropy and mutual information for conjugate models, and what they are not."""

from importlib import import_module
from typing import Any

# Each name is imported at first use, so that `import oracle` is quick and SymPy waits for a derivation.
_HOMES = {
    "BetaBernoulli": "models.families",
    "BetaBinomial": "models.families",
    "BetaGeometric": "models.families",
    "DirichletCategorical": "models.families",
    "GammaExponential": "models.families",
    "GammaPoisson": "models.families",
    "NormalInverseGamma": "models.families",
    "NormalNormal": "models.families",
    "LinearRegression": "models.regression",
    "GaussianProcess": "models.regression",
    "LogisticRegression": "models.classification",
    "GaussianLogits": "models.classification",
    "ModelAverage": "models.average",
    "Measure": "measures",
    "compare": "truths",
    "reduction": "truths.reduction",
    "Mixture": "truths",
    "PointMass": "truths",
    "derive": "symbolic",
    "Ensemble": "ensembles",
    "Draws": "ensembles.draws",
    "audit": "ensembles",
    "decompose_ensemble": "ensembles",
    "decompose_gaussian_ensemble": "ensembles",
    "evaluate": "testbed",
    "Task": "testbed",
    "tasks": "testbed",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'oracle' has no attribute {name!r}")
    return getattr(import_module(f"oracle.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
