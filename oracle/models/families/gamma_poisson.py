"""Counts at an unknown rate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from oracle.distributions import Counts, as_counts
from oracle.models.families.base import Family
from oracle.models.families.declaration import Declaration, positive
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import shape_step
from oracle.numerics.quadrature import Rule, gamma_rule
from oracle.numerics.series import Window, bernstein, expectations
from oracle.numerics.special import LOG_2PI, deviance, patch, poisson_peak

if TYPE_CHECKING:
    from oracle.symbolic import Pair

# y·rate − shape is rounded, at a cost of 1e-16 of the mean over the standard deviation.
_SHARPEST = 2e5


@dataclass(frozen=True, kw_only=True, eq=False)
class GammaPoisson(Family):
    """y ~ Poisson(λ); λ ~ Gamma(shape, rate)."""

    shape: Array
    rate: Array

    declaration = Declaration(
        name="gamma-poisson",
        title="Gamma-Poisson",
        discrete=True,
        method="series",
        parameters=(
            positive("shape", "Shape", "The prior counts as this many events…"),
            positive("rate", "Rate", "…in this many observations."),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        from oracle.symbolic import Pair

        y, t = sp.symbols("y lambda")
        a, b = sp.symbols("shape rate", positive=True)
        likelihood = t**y * sp.exp(-t) / sp.factorial(y)
        prior = b**a * t ** (a - 1) * sp.exp(-b * t) / sp.gamma(a)
        return Pair(likelihood, prior, (y, sp.S.Naturals0), {t: sp.Interval(0, sp.oo)})

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(shape=self.shape + summary.sum, rate=self.rate + summary.n)

    @property
    def predictive(self) -> "NegativeBinomial":
        return NegativeBinomial(self.shape, self.rate)

    def _entropies(self) -> tuple[Array, Array, Array]:
        window = self.predictive.window()
        if np.any(window.sharpness > _SHARPEST):
            raise ValueError(f"the mean count is over {_SHARPEST:,.0f} standard deviations from 0")
        total, between = expectations(_information, (self.shape, self.rate), window)
        return total, total - between, between

    def _variances(self) -> tuple[Array, Array]:
        return self.shape / self.rate, self.shape / self.rate**2

    def _pairwise(self) -> Array:
        return 1 / self.rate

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.gamma(self.shape, size=shape) / self.rate

    def quadrature(self, points: int) -> Rule:
        standard, weight = gamma_rule(np.broadcast_to(self.shape, self.batch_shape), points)
        return standard / self.rate, weight

    def likelihood(self, theta: Array) -> "Poisson":
        return Poisson(np.asarray(theta, dtype=float))

    def likelihood_variance(self, theta: Array) -> Array:
        return theta

    def kl_projection(self, mean: float, variance: float) -> float | None:
        return mean if 0 <= mean < np.inf else None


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

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return Poisson(generator.gamma(self.shape, size=shape) / self.rate)._draw(generator, shape)


@dataclass(frozen=True, eq=False)
class Poisson(Counts):
    mean: Array

    def log_prob_inside(self, y: Array) -> Array:
        return poisson_peak(y) - deviance(y, self.mean, self.mean - y)

    def window(self) -> Window:
        return bernstein(self.mean, self.mean)

    def _up_to(self, y: Array) -> Array:
        return special.gammaincc(y + 1, self.mean)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        # NumPy's sampler loses its accuracy at large means, where the skew (under 1e-6) cannot be seen.
        huge = self.mean > 1e12
        draws = np.asarray(generator.poisson(np.where(huge, 0, self.mean), shape), dtype=float)
        return as_counts(patch(draws, huge, lambda m: np.rint(generator.normal(m, np.sqrt(m))), self.mean))

    def entropy(self) -> Array:
        # Past 1e5 the next term of the expansion, 19/360λ³, is below float64's rounding.
        large = np.maximum(self.mean, 1e5)
        expansion = (1 + LOG_2PI + np.log(large)) / 2 - (1 + 0.5 / large) / (12 * large)
        return patch(expansion, self.mean <= 1e5, lambda mean: Counts.entropy(Poisson(mean)), self.mean)[()]
