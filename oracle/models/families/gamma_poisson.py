"""Counts at an unknown rate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.arrays import as_floats
from oracle.distributions import Counts, as_counts
from oracle.measures import ENTROPY, PAIRWISE, VARIANCE, ZERO_ONE
from oracle.models.families.base import Data
from oracle.models.families.declaration import SCALE, Argument, Declaration, Parameter, immutable
from oracle.models.families.modes import zero_one_terms
from oracle.models.families.priors import GammaFamily
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array, Values
from oracle.numerics.conjugate import gamma_evidence, shape_step
from oracle.numerics.series import Window, bernstein, expectations
from oracle.numerics.special import LOG_2PI, deviance, patch, poisson_peak
from oracle.posterior import closed_form

if TYPE_CHECKING:
    from oracle.symbolic import Pair

# y·rate − shape is rounded, at a cost of 1e-16 of the mean over the standard deviation.
_SHARPEST = 2e5


@immutable
class GammaPoisson(GammaFamily):
    """Poisson counts with a gamma-distributed rate.

    y ~ Poisson(λ), with λ ~ Gamma(shape α, rate β). The predictive is negative binomial. A count taken over an
    `exposure` t has the mean λt; the next observation has exposure 1.

    >>> oracle.GammaPoisson(shape=1, rate=1).update([3, 8], exposure=[0.5, 2])
    GammaPoisson(shape=12.0, rate=3.5)
    """

    shape: Argument
    rate: Argument

    declaration = Declaration(
        name="gamma-poisson",
        title="Gamma-Poisson",
        discrete=True,
        per_observation=Parameter("exposure", "Exposure", "The time or area that a count covers.", SCALE),
        parameters=(
            Parameter("shape", "Shape", "The prior counts as this many events…"),
            Parameter("rate", "Rate", "…in this many observations."),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        return cls._pair(lambda y, t: t**y * sp.exp(-t) / sp.factorial(y), sp.S.Naturals0)

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(shape=self.shape + summary.sum, rate=self.rate + _exposure(summary))

    def predictive_of(self, size: Array) -> "NegativeBinomial":
        return NegativeBinomial(self.shape, self.rate / size)

    def predictive_sum(self, amount: Array) -> "NegativeBinomial":
        return self.predictive_of(amount)

    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array:
        scaled = 0 if data.sizes is None else data.values * np.log(data.sizes)
        constant = (scaled - special.gammaln(data.values + 1)) @ data.counts
        return constant + gamma_evidence(self.shape, self.rate, summary.sum, _exposure(summary))

    @property
    def predictive(self) -> "NegativeBinomial":
        return NegativeBinomial(self.shape, self.rate)

    @closed_form(ENTROPY, "series")
    def _entropies(self) -> tuple[Array, Array, Array]:
        window = self.predictive.window()
        if np.any(window.sharpness > _SHARPEST):
            raise ValueError(f"the mean count is over {_SHARPEST:,.0f} standard deviations from 0")
        total, between = expectations(_information, (self.shape, self.rate), window)
        return total, total - between, between

    @closed_form(VARIANCE)
    def _variances(self) -> tuple[Array, Array]:
        return self.shape / self.rate, self.shape / self.rate**2

    @closed_form(PAIRWISE, "series")
    def _pairwise(self) -> tuple[Array, Array]:
        return self._entropies()[1], 1 / self.rate

    @closed_form(ZERO_ONE, "series")
    def _zero_one(self) -> tuple[Array, Array, Array]:
        def chance(q: NegativeBinomial, k: Array, y: Array, up: Array) -> Array:
            shape, turn = q.shape + y, k * (q.rate + 1)
            return np.where(up, special.gammaincc(shape, turn), special.gammainc(shape, turn))

        return zero_one_terms(self.predictive, chance)

    def likelihood(self, theta: ArrayLike) -> "Poisson":
        return Poisson(as_floats(theta, "theta"))

    def kl_projection(self, mean: Array, variance: Array) -> Array | None:
        return mean if np.all((mean >= 0) & (mean < np.inf)) else None


def _exposure(summary: SufficientStatistics) -> Values:
    return summary.n if summary.size is None else summary.size


def _information(y: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """log q(y), and KL(posterior after y ‖ prior)."""
    mean, shift = (a + y) / (b + 1), y * (b / (b + 1)) - a / (b + 1)
    moved = deviance(a, b * mean, shift)
    rise, narrowed = shape_step(a, y)
    return poisson_peak(y) - deviance(y, mean, -shift) - moved + rise, narrowed + moved


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Counts):
    shape: Array
    rate: Array

    def log_prob_inside(self, y: Array) -> Array:
        return _information(y, self.shape, self.rate)[0]

    def window(self) -> Window:
        mean = self.shape / self.rate
        return bernstein(mean, mean + mean / self.rate, np.log1p(self.rate))

    def _up_to(self, y: Array) -> Array:
        a, b = self.shape, self.rate
        return np.where(
            b < 1, special.betainc(a, y + 1, b / (b + 1)), special.betaincc(y + 1, a, 1 / (b + 1))
        )

    def _beyond(self, y: Array) -> Array:
        a, b = self.shape, self.rate
        return np.where(
            b < 1, special.betaincc(a, y + 1, b / (b + 1)), special.betainc(y + 1, a, 1 / (b + 1))
        )

    def mean(self) -> Array:
        return self.shape / self.rate

    def mode(self) -> Array:
        return np.maximum(np.ceil((self.shape - 1) / self.rate) - 1, 0)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return Poisson(generator.gamma(self.shape, size=shape) / self.rate)._draw(generator, shape)


@dataclass(frozen=True, eq=False)
class Poisson(Counts):
    rate: Array

    def log_prob_inside(self, y: Array) -> Array:
        return poisson_peak(y) - deviance(y, self.rate, self.rate - y)

    def window(self) -> Window:
        return bernstein(self.rate, self.rate)

    def _up_to(self, y: Array) -> Array:
        return special.gammaincc(y + 1, self.rate)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        # NumPy's sampler loses its accuracy at large means, where the skew (under 1e-6) cannot be seen.
        huge = self.rate > 1e12
        draws = np.asarray(generator.poisson(np.where(huge, 0, self.rate), shape), dtype=float)
        return as_counts(patch(draws, huge, lambda m: np.rint(generator.normal(m, np.sqrt(m))), self.rate))

    def _beyond(self, y: Array) -> Array:
        return special.gammainc(y + 1, self.rate)

    def mean(self) -> Array:
        return self.rate

    def variance(self) -> Array:
        return self.rate

    def mode(self) -> Array:
        return np.maximum(np.ceil(self.rate) - 1, 0)

    def impurity(self) -> Array:
        """1 − exp(−2λ) I₀(2λ), with I₀ as a series where the subtraction would cancel."""
        square = np.minimum(self.rate, 1) ** 2
        small = -np.expm1(-2 * self.rate) - np.exp(-2 * self.rate) * square * (
            1 + square / 4 + square**2 / 36
        )
        return np.where(self.rate < 0.01, small, 1 - self.collision())

    def collision(self) -> Array:
        return special.i0e(2 * self.rate)

    def mean_difference(self) -> Array:
        return 2 * self.rate * (special.i0e(2 * self.rate) + special.i1e(2 * self.rate))

    def entropy(self) -> Array:
        # Past 1e5 the next term of the expansion, 19/360λ³, is below float64's rounding.
        large = np.maximum(self.rate, 1e5)
        expansion = (1 + LOG_2PI + np.log(large)) / 2 - (1 + 0.5 / large) / (12 * large)
        return patch(expansion, self.rate <= 1e5, lambda mean: Counts.entropy(Poisson(mean)), self.rate)[()]
