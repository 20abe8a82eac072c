"""Failures before the first success."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.arrays import as_floats
from oracle.distributions import Counts, as_counts
from oracle.measures import CRPS, ENTROPY, PAIRWISE, VARIANCE, Terms
from oracle.models.families.base import Data
from oracle.models.families.declaration import Argument, Declaration, Parameter, immutable
from oracle.models.families.priors import BetaFamily
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import beta_evidence, beta_step
from oracle.numerics.series import DEPTH, Window, expectations
from oracle.numerics.special import binomial_peak, digamma_rise, digamma_slope, patch
from oracle.posterior import closed_form

if TYPE_CHECKING:
    from oracle.symbolic import Pair


@immutable
class BetaGeometric(BetaFamily):
    """Failures before the first success, with a beta-distributed probability of success.

    p(y | θ) = θ (1 − θ)^y for y = 0, 1, …, with θ ~ Beta(alpha, beta). The predictive is Waring's distribution.

    >>> round(oracle.BetaGeometric(alpha=3, beta=2).decompose("pairwise").between, 4)
    0.5
    """

    alpha: Argument
    beta: Argument

    declaration = Declaration(
        name="beta-geometric",
        title="Beta-geometric",
        discrete=True,
        parameters=(
            Parameter("alpha", "α", "The prior counts as this many successes."),
            Parameter("beta", "β", "The prior counts as this many failures."),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        return cls._pair(lambda y, p: p * (1 - p) ** y, sp.S.Naturals0)

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(alpha=self.alpha + summary.n, beta=self.beta + summary.sum)

    def predictive_sum(self, amount: Array) -> "BetaNegativeBinomial":
        return BetaNegativeBinomial(amount, self.alpha, self.beta)

    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array:
        return beta_evidence(self.alpha, self.beta, summary.n, summary.sum)

    @property
    def predictive(self) -> "Waring":
        return Waring(self.alpha, self.beta)

    @closed_form(ENTROPY, "series")
    def _entropies(self) -> tuple[Array, Array, Array]:
        a, b = self.alpha, self.beta
        # β (ψ(α + β) − ψ(β + 1)) / (α − 1) is a slope of ψ, so α = 1 is no singularity.
        within = digamma_rise(a, b) + b * digamma_slope(b + np.minimum(a, 1), np.abs(a - 1))
        _, between = expectations(_information, (a, b), self.predictive.window())
        return within + between, within, between

    @closed_form(VARIANCE)
    def _variances(self) -> tuple[Array, Array]:
        a, b = np.asarray(self.alpha), self.beta
        within = b * (a - 1 + b) / (a - 1) / (a - 2)
        return np.where(a > 2, within, np.inf), np.where(a > 2, within / (a - 1), np.inf)

    @closed_form(PAIRWISE, "series")
    def _pairwise(self) -> tuple[Array, Array]:
        return self._entropies()[1], 1 / np.maximum(self.alpha - 1, 0)

    @closed_form(CRPS)
    def _crps(self) -> Terms:
        """G(p) = ((1 − θ)/θ + (1 − θ)/(2 − θ)) / 2. The first part may have a heavy tail, and its mean is q's."""

        def route(model: BetaGeometric) -> Terms:
            mean = model.predictive.mean()
            bounded = model.average(lambda p: p.impurity() / 2, 1e-5)
            total = patch(
                mean.copy(), mean < np.inf, lambda *a: CRPS.entropy_of(Waring(*a)), model.alpha, model.beta
            )
            return CRPS.complete(model, total, bounded._replace(value=(mean + bounded.value) / 2))

        return self.in_blocks(route)

    def likelihood(self, theta: ArrayLike) -> "Geometric":
        return Geometric(as_floats(theta, "theta"))

    def kl_projection(self, mean: Array, variance: Array) -> Array | None:
        return 1 / (1 + mean) if np.all((mean >= 0) & (mean < np.inf)) else None


def _information(y: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """log q(y), and KL(posterior after y ‖ prior)."""
    evidence, gain = beta_step(a, b, 1.0, y)
    return evidence - np.log1p(y) - y * np.log1p(1 / np.maximum(y, 1e-300)), gain


@dataclass(frozen=True, eq=False)
class Waring(Counts):
    """The beta-geometric distribution."""

    alpha: Array
    beta: Array

    def log_prob_inside(self, y: Array) -> Array:
        return _information(y, self.alpha, self.beta)[0]

    def window(self) -> Window:
        # P(Y ≥ y) ≤ (1 + y/(α + β))^−α, and from 1e17 (α + β) on the tail is a pure power.
        reach = (self.alpha + self.beta + 1) * np.expm1(np.minimum(DEPTH / self.alpha, 40))
        return Window(0, DEPTH + reach, power=self.alpha)

    def _up_to(self, y: Array) -> Array:
        return -np.expm1(beta_step(self.alpha, self.beta, 0.0, y + 1)[0])

    def _beyond(self, y: Array) -> Array:
        return np.exp(beta_step(self.alpha, self.beta, 0.0, y + 1)[0])

    def mean(self) -> Array:
        return BetaNegativeBinomial(np.ones(()), self.alpha, self.beta).mean()

    def mode(self) -> Array:
        return np.zeros(self.batch_shape)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return Geometric(np.asarray(generator.beta(self.alpha, self.beta, shape)))._draw(generator, shape)


@dataclass(frozen=True, eq=False)
class BetaNegativeBinomial(Counts):
    """The failures before several successes."""

    successes: Array
    alpha: Array
    beta: Array

    def log_prob_inside(self, y: Array) -> Array:
        m = 1.0 * self.successes
        return binomial_peak(m, y) - np.log1p(y / m) + beta_step(self.alpha, self.beta, m, y)[0]

    def window(self) -> Window:
        return Window(0, self.successes * Waring(self.alpha, self.beta).window().high, power=self.alpha)

    def mean(self) -> Array:
        with np.errstate(divide="ignore"):
            return self.successes * self.beta / np.maximum(self.alpha - 1, 0)

    def variance(self) -> Array:
        m, a, b = self.successes, self.alpha, self.beta
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(a > 2, self.mean() * (m + a - 1) * (a + b - 1) / (a - 1) / (a - 2), np.inf)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.negative_binomial(self.successes, generator.beta(self.alpha, self.beta, shape))


@dataclass(frozen=True, eq=False)
class Geometric(Counts):
    p: Array

    def log_prob_inside(self, y: Array) -> Array:
        return np.log(self.p) + special.xlog1py(y, -self.p)

    def window(self) -> Window:
        return Window(0, DEPTH / self.p)

    def _up_to(self, y: Array) -> Array:
        return -np.expm1((y + 1) * np.log1p(-self.p))

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return as_counts(np.floor(generator.exponential(size=shape) / -np.log1p(-self.p)))

    def _beyond(self, y: Array) -> Array:
        return np.exp((y + 1) * np.log1p(-self.p))

    def mean(self) -> Array:
        return (1 - self.p) / self.p

    def variance(self) -> Array:
        return (1 - self.p) / self.p / self.p

    def mode(self) -> Array:
        return np.zeros(self.batch_shape)

    def impurity(self) -> Array:
        return 2 * (1 - self.p) / (2 - self.p)

    def collision(self) -> Array:
        return self.p / (2 - self.p)

    def mean_difference(self) -> Array:
        return self.impurity() / self.p

    def entropy(self) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            entropy = -np.log(self.p) - special.xlog1py(1 - self.p, -self.p) / self.p
        return np.where(self.p > 0, entropy + 0.0, np.inf)[()]
