"""Successes in a known number of trials."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from oracle.distributions import Counts, pick
from oracle.models.families.base import Family
from oracle.models.families.declaration import Declaration, Domain, Parameter, positive
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import beta_step
from oracle.numerics.quadrature import Rule, beta_rule
from oracle.numerics.series import Terms, Window, bernstein, expectations
from oracle.numerics.special import binomial_peak, deviance, digamma_rise, is_count, patch
from oracle.scenarios.fields import Number

if TYPE_CHECKING:
    from oracle.symbolic import Pair

_TRIALS = Parameter(
    Number("trials", "Trials", 12, 1, 10_000, span=(1, 100), whole=True, help="Trials in one observation."),
    Domain("a whole number, 1 or more", lambda x: is_count(x) & (x >= 1), (1, 1e6)),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class BetaBinomial(Family):
    """y ~ Binomial(trials, p); p ~ Beta(alpha, beta)."""

    trials: Array
    alpha: Array
    beta: Array

    declaration = Declaration(
        name="beta-binomial",
        title="Beta-binomial",
        discrete=True,
        method="series",
        parameters=(
            _TRIALS,
            positive("alpha", "α", "The prior counts as this many successes."),
            positive("beta", "β", "The prior counts as this many failures."),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        from oracle.symbolic import Pair

        y, p = sp.symbols("y theta")
        a, b = sp.symbols("alpha beta", positive=True)
        n = sp.Symbol("trials", integer=True, positive=True)
        likelihood = sp.binomial(n, y) * p**y * (1 - p) ** (n - y)
        prior = p ** (a - 1) * (1 - p) ** (b - 1) / sp.beta(a, b)
        return Pair(likelihood, prior, (y, sp.Range(n + 1)), {p: sp.Interval(0, 1)})

    def support(self) -> tuple[float, float]:
        return 0, np.min(self.trials).item()

    def posterior(self, summary: SufficientStatistics) -> Self:
        failures = np.maximum(summary.n * self.trials - summary.sum, 0)
        return self._with(alpha=self.alpha + summary.sum, beta=self.beta + failures)

    @property
    def predictive(self) -> "Polya":
        return Polya(self.trials, self.alpha, self.beta)

    def _entropies(self) -> tuple[Array, Array, Array]:
        # Successes and failures can swap names, so the mass is put near 0.
        arguments = 1.0 * self.trials, np.minimum(self.alpha, self.beta), np.maximum(self.alpha, self.beta)
        total, between = _mean_of(_information, *arguments)
        # Hypotheses that are nearly all certain leave too little for a subtraction to find.
        within = patch(
            total - between, between > 0.95 * total, lambda *a: _mean_of(_surprise, *a)[1], *arguments
        )
        return total, within, between

    def _variances(self) -> tuple[Array, Array]:
        return _variances(self.trials, self.alpha, self.beta)

    def _pairwise(self) -> Array:
        return self.trials / (self.alpha + self.beta)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.beta(self.alpha, self.beta, shape)

    def quadrature(self, points: int) -> Rule:
        return beta_rule(self.alpha, self.beta, points)

    def likelihood(self, theta: Array) -> "Binomial":
        return Binomial(self.trials, np.asarray(theta, dtype=float))

    def likelihood_variance(self, theta: Array) -> Array:
        return self.trials * theta * (1 - theta)

    def kl_projection(self, mean: float, variance: float) -> float | None:
        return mean / self.trials if 0 <= mean <= self.trials else None


def _variances(n: Array, a: Array, b: Array) -> tuple[Array, Array]:
    spread = n * a * b / (a + b) ** 2 / (a + b + 1)
    return (a + b) * spread, n * spread


def _mean_of(terms: Terms, n: Array, a: Array, b: Array) -> Array:
    return expectations(terms, (n, a, b), Polya(n, a, b).window())


def _information(y: Array, n: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """log q(y), and KL(posterior after y ‖ prior)."""
    evidence, gain = beta_step(a, b, y, n - y)
    return binomial_peak(y, n - y) + evidence, gain


def _surprise(y: Array, n: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """log q(y), and the mean of −log p(y|θ) over the posterior after y."""
    log_q, gain = _information(y, n, a, b)
    surprise = patch(-log_q - gain, y == 0, lambda n, a, b: n * digamma_rise(b + n, a), n, a, b)
    return log_q, patch(surprise, y == n, lambda n, a, b: n * digamma_rise(a + n, b), n, a, b)


@dataclass(frozen=True, eq=False)
class Polya(Counts):
    """The beta-binomial distribution."""

    trials: Array
    alpha: Array
    beta: Array

    def _last(self) -> Array:
        return self.trials

    def log_prob_inside(self, y: Array) -> Array:
        return _information(y, self.trials, self.alpha, self.beta)[0]

    def window(self) -> Window:
        n, a, b = self.trials, self.alpha, self.beta
        right, left = (np.log1p(np.maximum(each - 1, 0) / n) for each in (b, a))
        return bernstein(n * a / (a + b), sum(_variances(n, a, b)), right, n, left)

    def _up_to(self, y: Array) -> Array:
        columns = Polya(*(np.expand_dims(each, -1) for each in (self.trials, self.alpha, self.beta)))
        return pick(np.cumsum(columns.pmf(np.arange(np.max(y, initial=0) + 1)), axis=-1), y)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return Binomial(self.trials, generator.beta(self.alpha, self.beta, shape))._draw(generator, shape)


@dataclass(frozen=True, eq=False)
class Binomial(Counts):
    trials: Array
    p: Array

    def _last(self) -> Array:
        return self.trials

    def log_prob_inside(self, y: Array) -> Array:
        n, p = self.trials, self.p
        excess = (n - y) * p - y * (1 - p)
        return binomial_peak(y, n - y) - deviance(y, n * p, excess) - deviance(n - y, n * (1 - p), -excess)

    def window(self) -> Window:
        mean = self.trials * self.p
        return bernstein(mean, mean * (1 - self.p), last=self.trials)

    def _up_to(self, y: Array) -> Array:
        return special.betaincc(y + 1, self.trials - y, self.p)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.binomial(np.asarray(self.trials, dtype=np.int64), self.p, shape)
