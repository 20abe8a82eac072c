"""An unknown mean under Normal noise of unknown size."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.arrays import as_floats
from oracle.distributions import Density, Normal
from oracle.measures import CRPS, ENTROPY, PAIRWISE, VARIANCE
from oracle.models.families.base import Data, Family
from oracle.models.families.declaration import (
    SCALE,
    Argument,
    Declaration,
    Domain,
    Parameter,
    immutable,
    location,
)
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import gamma_evidence, half_step, shape_step
from oracle.numerics.quadrature import Rule, gamma_rule, normal_rule
from oracle.numerics.special import LOG_2PI, digamma_gap, digamma_gap_drop, log1p_ratio, log_ratio
from oracle.posterior import closed_form

if TYPE_CHECKING:
    from oracle.symbolic import Pair


@immutable
class NormalInverseGamma(Family):
    """Normal outcomes of unknown mean and variance.

    y ~ N(μ, σ²), with σ² ~ InvGamma(shape, scale) and μ ~ N(mean, σ²/kappa). If kappa is ∞, μ is known. The
    predictive is Student's t. Deep evidential regression outputs one of these for each item.

    >>> oracle.NormalInverseGamma(mean=0, kappa=[1, 4], shape=3, scale=2).decompose("variance").between
    array([1.  , 0.25])
    """

    mean: Argument
    kappa: Argument
    shape: Argument
    scale: Argument

    declaration = Declaration(
        name="normal-inverse-gamma",
        title="Normal, unknown noise",
        discrete=False,
        parameters=(
            location("mean", "Prior mean", "Where the prior expects the mean of y."),
            Parameter(
                "kappa",
                "κ",
                "The prior on the mean counts as this many observations.",
                Domain("a positive number or infinity", lambda x: x > 0, (1e-300, np.inf)),
            ),
            Parameter("shape", "Shape", "The prior on the noise counts as twice this many observations…"),
            Parameter("scale", "Scale", "…whose squared deviations add up to twice this.", SCALE),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        from oracle.symbolic import Pair

        y, mu, v = sp.symbols("y mu sigma2")
        m = sp.Symbol("mean", real=True)
        k, a, b = sp.symbols("kappa shape scale", positive=True)
        likelihood = sp.exp(-((y - mu) ** 2) / (2 * v)) / sp.sqrt(2 * sp.pi * v)
        of_mean = sp.sqrt(k / (2 * sp.pi * v)) * sp.exp(-k * (mu - m) ** 2 / (2 * v))
        of_noise = b**a * v ** (-a - 1) * sp.exp(-b / v) / sp.gamma(a)
        return Pair(
            likelihood, of_mean * of_noise, (y, sp.S.Reals), {mu: sp.S.Reals, v: sp.Interval(0, sp.oo)}
        )

    def posterior(self, summary: SufficientStatistics) -> Self:
        n = np.asarray(summary.n, dtype=float)
        kept, learned = 1 / (1 + n / self.kappa), n / (self.kappa + n)
        gap = np.where(n > 0, summary.mean - self.mean, 0)
        return self._with(
            mean=np.where(learned > 0.5, summary.mean - kept * gap, self.mean + learned * gap),
            kappa=self.kappa + n,
            shape=self.shape + n / 2,
            scale=self.scale + (summary.squares + n * kept * gap**2) / 2,
        )

    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array:
        n, shrunk = summary.n, summary.n / self.kappa
        squares = summary.squares + n * (summary.mean - self.mean) ** 2 / (1 + shrunk)
        return (
            gamma_evidence(self.shape, self.scale, n / 2, squares / 2) - (n * LOG_2PI + np.log1p(shrunk)) / 2
        )

    @property
    def predictive(self) -> "Student":
        width = np.sqrt(self.scale) / np.sqrt(self.shape) * np.sqrt(1 + 1 / self.kappa)
        return Student(2 * self.shape, self.mean, width)

    @closed_form(ENTROPY)
    def _entropies(self) -> tuple[Array, Array, Array]:
        """I is log(1 + 1/κ)/2 about the mean, and the mean KL between two Gammas about the precision."""
        a = self.shape
        within = (1 + LOG_2PI + log_ratio(self.scale, a) + 1 / a - digamma_gap(a)) / 2
        of_noise = shape_step(a, 0.5)[1] + 0.5 / (a + 0.5) - a * digamma_gap_drop(a, 0.5)
        between = np.log1p(1 / self.kappa) / 2 + of_noise
        return within + between, within, between

    @closed_form(VARIANCE)
    def _variances(self) -> tuple[Array, Array]:
        within = self.scale / np.maximum(self.shape - 1, 0)
        return within, np.where(np.isinf(self.kappa), 0, within / self.kappa)

    @closed_form(PAIRWISE)
    def _pairwise(self) -> tuple[Array, Array]:
        a = np.asarray(self.shape)
        return self._entropies()[1], np.where(a > 1, (0.5 + (a - 0.5) / self.kappa) / (a - 1), np.inf)

    @closed_form(CRPS)
    def _crps(self) -> tuple[Array, Array]:
        """Within is E σ / √π. The total has E √((σ² + σ′²)/2) for E σ, widened by the doubt about μ."""
        x = np.where(self.shape > 0.5, self.shape - 0.5, 1)
        within = np.where(
            self.shape > 0.5, np.sqrt(self.scale / np.pi) / np.sqrt(x) * np.exp(-half_step(x)), np.inf
        )
        return within, within * np.expm1(half_step(2 * x) - half_step(x) + np.log1p(1 / self.kappa) / 2)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._theta(generator.gamma(self.shape, size=shape), generator.standard_normal(shape))

    def quadrature(self, points: int) -> Rule:
        standard, of_noise = gamma_rule(np.broadcast_to(self.shape, self.batch_shape), points // 2)
        z, of_mean = normal_rule(self.batch_shape, points // 2)
        theta = self._theta(standard, z[:, None])
        return theta.reshape(-1, *self.batch_shape, 2), (of_noise * of_mean[:, None]).reshape(
            -1, *self.batch_shape
        )

    def _theta(self, standard_gamma: Array, standard_normal: Array) -> Array:
        variance = self.scale / standard_gamma
        spread = np.sqrt(np.where(np.isinf(self.kappa), 0, variance) / self.kappa)
        return np.stack(np.broadcast_arrays(self.mean + spread * standard_normal, variance), axis=-1)

    def likelihood(self, theta: ArrayLike) -> Normal:
        theta = as_floats(theta, "theta")
        return Normal(theta[..., 0], np.sqrt(theta[..., 1]))

    def kl_projection(self, mean: Array, variance: Array) -> Array | None:
        nearest = np.where(np.isinf(self.kappa), self.mean, mean)
        theta = np.stack(np.broadcast_arrays(nearest, variance + (mean - nearest) ** 2), axis=-1)
        return theta if np.isfinite(theta).all() and np.all(theta[..., 1] > 0) else None


@dataclass(frozen=True, eq=False)
class Student(Density):
    df: Array
    location: Array
    scale: Array

    def log_prob_inside(self, y: Array) -> Array:
        a, distance = self.df / 2, np.abs(y - self.location)
        width = self.scale * np.sqrt(self.df)
        fall = np.where(
            distance < 1e100 * width, np.log1p((distance / width) ** 2), 2 * log1p_ratio(distance, width)
        )
        return half_step(a) - LOG_2PI / 2 - np.log(self.scale) - (a + 0.5) * fall

    def _cdf(self, y: Array) -> Array:
        return special.stdtr(self.df, (y - self.location) / self.scale)

    def _sf(self, y: Array) -> Array:
        return special.stdtr(self.df, (self.location - y) / self.scale)

    def mean(self) -> Array:
        return np.where(self.df > 1, self.location, np.nan) + np.zeros(self.batch_shape)

    def _quantile(self, probability: Array) -> Array:
        standard = np.where(probability == 0, -np.inf, special.stdtrit(self.df, probability))
        return self.location + self.scale * standard

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.location + self.scale * generator.standard_t(self.df, shape)
