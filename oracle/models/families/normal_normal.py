"""An unknown mean under Normal noise of known size."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
from oracle.distributions import Normal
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
from oracle.numerics.quadrature import Rule, normal_rule
from oracle.numerics.special import LOG_2PI, log1p_ratio
from oracle.posterior import closed_form

if TYPE_CHECKING:
    from oracle.symbolic import Pair


def _variance(name: str, label: str, help: str, domain: Domain) -> Parameter:
    return Parameter(name, label, help, domain, "variance")


@immutable
class NormalNormal(Family):
    """Normal outcomes of known variance, with a normally distributed mean.

    y ~ N(μ, noise_variance), with μ ~ N(mean, variance). A variance of 0 means that μ is known.

    >>> round(oracle.NormalNormal(mean=0, variance=3, noise_variance=1).decompose().mutual_information, 4)
    0.6931
    """

    mean: Argument
    variance: Argument
    noise_variance: Argument

    declaration = Declaration(
        name="normal-normal",
        title="Normal, known noise",
        discrete=False,
        parameters=(
            location("mean", "Prior mean", "Where the prior expects the mean of y."),
            _variance(
                "variance",
                "Prior variance",
                "How unsure the prior is of the mean of y.",
                Domain("a finite number, 0 or more", lambda x: (x >= 0) & (x < np.inf)),
            ),
            _variance("noise_variance", "Noise variance", "Assumed, and never learned from data.", SCALE),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        from oracle.symbolic import Pair

        y, mu = sp.symbols("y mu")
        m = sp.Symbol("mean", real=True)
        v, noise = sp.symbols("variance noise_variance", positive=True)
        likelihood = sp.exp(-((y - mu) ** 2) / (2 * noise)) / sp.sqrt(2 * sp.pi * noise)
        prior = sp.exp(-((mu - m) ** 2) / (2 * v)) / sp.sqrt(2 * sp.pi * v)
        return Pair(likelihood, prior, (y, sp.S.Reals), {mu: sp.S.Reals})

    def posterior(self, summary: SufficientStatistics) -> Self:
        n = np.asarray(summary.n, dtype=float)
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            odds = np.where(n > 0, n * np.divide(self.variance, self.noise_variance), 0)
            kept, learned = 1 / (1 + odds), 1 / (1 + 1 / odds)
            variance = np.where(odds > 1, learned * self.noise_variance / n, kept * self.variance)
        gap = np.where(n > 0, summary.mean - self.mean, 0)
        mean = np.where(odds > 1, summary.mean - kept * gap, self.mean + learned * gap)
        return self._with(mean=mean, variance=variance)

    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array:
        n, noise = summary.n, self.noise_variance
        misfit = summary.squares / noise + n * (summary.mean - self.mean) ** 2 / (noise + n * self.variance)
        return -(n * (LOG_2PI + np.log(noise)) + log1p_ratio(n * self.variance, noise) + misfit) / 2

    @property
    def predictive(self) -> Normal:
        return Normal(self.mean, np.hypot(np.sqrt(self.variance), np.sqrt(self.noise_variance)))

    @closed_form(ENTROPY)
    def _entropies(self) -> tuple[Array, Array, Array]:
        """I = log(1 + v/σ²) / 2, with v the variance of the mean."""
        within = (1 + LOG_2PI + np.log(self.noise_variance)) / 2
        between = log1p_ratio(self.variance, self.noise_variance) / 2
        return within + between, within, between

    @closed_form(VARIANCE)
    def _variances(self) -> tuple[Array, Array]:
        return self.noise_variance, self.variance

    @closed_form(PAIRWISE)
    def _pairwise(self) -> tuple[Array, Array]:
        return self._entropies()[1], np.divide(self.variance, self.noise_variance)

    @closed_form(CRPS)
    def _crps(self) -> tuple[Array, Array]:
        noise = np.sqrt(self.noise_variance)
        return noise / np.sqrt(np.pi), self.variance / (self.predictive.scale + noise) / np.sqrt(np.pi)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.normal(self.mean, np.sqrt(self.variance), shape)

    def quadrature(self, points: int) -> Rule:
        z, weight = normal_rule(self.batch_shape, points)
        return self.mean + np.sqrt(self.variance) * z, weight

    def likelihood(self, theta: ArrayLike) -> Normal:
        return Normal(*np.broadcast_arrays(as_floats(theta, "theta"), np.sqrt(self.noise_variance)))

    def kl_projection(self, mean: Array, variance: Array) -> Array | None:
        nearest: Array = np.where(self.variance == 0, self.mean, mean)
        return nearest[()] if np.isfinite(nearest).all() else None
