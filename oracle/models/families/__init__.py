"""The conjugate families. Any module here that declares one adds it to `FAMILIES`."""

import pkgutil
from importlib import import_module

from oracle.models.families.base import FAMILIES, Family
from oracle.models.families.beta_bernoulli import BetaBernoulli
from oracle.models.families.beta_binomial import BetaBinomial
from oracle.models.families.beta_geometric import BetaGeometric
from oracle.models.families.dirichlet_categorical import DirichletCategorical
from oracle.models.families.gamma_exponential import GammaExponential
from oracle.models.families.gamma_poisson import GammaPoisson
from oracle.models.families.normal_inverse_gamma import NormalInverseGamma
from oracle.models.families.normal_normal import NormalNormal
from oracle.models.families.statistics import SufficientStatistics

__all__ = [
    "FAMILIES",
    "BetaBernoulli",
    "BetaBinomial",
    "BetaGeometric",
    "DirichletCategorical",
    "Family",
    "GammaExponential",
    "GammaPoisson",
    "NormalInverseGamma",
    "NormalNormal",
    "SufficientStatistics",
]  # fmt: skip

for _module in pkgutil.iter_modules(__path__, f"{__name__}."):
    import_module(_module.name)
