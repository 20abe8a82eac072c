"""Waiting times at an unknown rate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
from oracle.distributions import Positive
from oracle.measures import CRPS, ENTROPY, PAIRWISE, VARIANCE
from oracle.models.families.base import Data
from oracle.models.families.declaration import SCALE, Argument, Declaration, Parameter, immutable
from oracle.models.families.priors import GammaFamily
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import gamma_evidence
from oracle.numerics.special import digamma_gap, log1p_ratio, log_ratio
from oracle.posterior import closed_form

if TYPE_CHECKING:
    from oracle.symbolic import Pair


@immutable
class GammaExponential(GammaFamily):
    """Exponential waiting times with a gamma-distributed rate.

    p(y | λ) = λ exp(−λy) for y ≥ 0, with λ ~ Gamma(shape α, rate β). The predictive is Lomax.

    >>> round(oracle.GammaExponential(shape=3, rate=2).decompose().mutual_information, 4)
    0.1575
    """

    shape: Argument
    rate: Argument

    declaration = Declaration(
        name="gamma-exponential",
        title="Gamma-exponential",
        discrete=False,
        parameters=(
            Parameter("shape", "Shape", "The prior counts as this many waits…"),
            Parameter("rate", "Rate", "…that add up to this.", SCALE),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        return cls._pair(lambda y, t: t * sp.exp(-t * y), sp.Interval(0, sp.oo))

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(shape=self.shape + summary.n, rate=self.rate + summary.sum)

    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array:
        return gamma_evidence(self.shape, self.rate, summary.n, summary.sum)

    @property
    def predictive(self) -> "Lomax":
        return Lomax(self.shape, self.rate)

    @closed_form(ENTROPY)
    def _entropies(self) -> tuple[Array, Array, Array]:
        """I = ψ(shape + 1) − log shape, whatever the rate."""
        total, between = 1 + 1 / self.shape + log_ratio(self.rate, self.shape), digamma_gap(self.shape)
        return total, total - between, between

    @closed_form(VARIANCE)
    def _variances(self) -> tuple[Array, Array]:
        a, b = np.asarray(self.shape), self.rate
        within = b / (a - 1) * (b / (a - 2))
        return np.where(a > 2, within, np.inf), np.where(a > 2, within / (a - 1), np.inf)

    @closed_form(PAIRWISE)
    def _pairwise(self) -> tuple[Array, Array]:
        return self._entropies()[1], 1 / np.maximum(self.shape - 1, 0)

    @closed_form(CRPS)
    def _crps(self) -> tuple[Array, Array]:
        within = self.predictive.mean() / 2
        return within, within / np.maximum(2 * self.shape - 1, 1)

    def likelihood(self, theta: ArrayLike) -> "Exponential":
        return Exponential(as_floats(theta, "theta"))

    def kl_projection(self, mean: Array, variance: Array) -> Array | None:
        return 1 / mean if np.all((mean > 0) & (mean < np.inf)) else None


@dataclass(frozen=True, eq=False)
class Lomax(Positive):
    shape: Array
    scale: Array

    def log_prob_inside(self, y: Array) -> Array:
        return log_ratio(self.shape, self.scale) - (self.shape + 1) * log1p_ratio(y, self.scale)

    def _cdf(self, y: Array) -> Array:
        return -np.expm1(-self.shape * log1p_ratio(np.maximum(y, 0), self.scale))

    def _sf(self, y: Array) -> Array:
        return np.exp(-self.shape * log1p_ratio(np.maximum(y, 0), self.scale))

    def mean(self) -> Array:
        with np.errstate(divide="ignore"):
            return self.scale / np.maximum(self.shape - 1, 0)

    def _quantile(self, probability: Array) -> Array:
        return self.scale * np.expm1(-np.log1p(-probability) / self.shape)


@dataclass(frozen=True, eq=False)
class Exponential(Positive):
    rate: Array

    def log_prob_inside(self, y: Array) -> Array:
        return np.log(self.rate) - self.rate * y

    def _cdf(self, y: Array) -> Array:
        return -np.expm1(-self.rate * np.maximum(y, 0))

    def _quantile(self, probability: Array) -> Array:
        return -np.log1p(-probability) / self.rate

    def _sf(self, y: Array) -> Array:
        return np.exp(-self.rate * np.maximum(y, 0))

    def mean(self) -> Array:
        return 1 / self.rate

    def variance(self) -> Array:
        return 1 / self.rate / self.rate

    def entropy(self) -> Array:
        with np.errstate(divide="ignore"):
            return 1 - np.log(self.rate)
