"""Successes in a known number of trials."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.arrays import as_floats
from oracle.distributions import Counts
from oracle.measures import CRPS, ENTROPY, PAIRWISE, VARIANCE, ZERO_ONE
from oracle.models.families.base import Data
from oracle.models.families.declaration import Argument, Declaration, Domain, Parameter, immutable
from oracle.models.families.modes import zero_one_terms
from oracle.models.families.priors import BetaFamily
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array, Values
from oracle.numerics.conjugate import beta_evidence, beta_step, log_rising
from oracle.numerics.series import Terms, Window, bernstein, expectations
from oracle.numerics.special import binomial_peak, deviance, digamma_rise, is_count, patch
from oracle.posterior import closed_form

if TYPE_CHECKING:
    from oracle.symbolic import Pair

_POSITIVE_INTEGER = Domain("a whole number, 1 or more", lambda x: is_count(x) & (x >= 1), (1, 1e6))
_TRIALS = Parameter("trials", "Trials", "Trials in one observation.", _POSITIVE_INTEGER, "trials", 12)
_UNEQUAL = (
    "An array of trials makes one model for each entry, and each sees all the values. For observations with "
    "unequal trials, give the model one number and call update(values, trials=[...]). "
    "For a model an entry, with as many entries as values, give trials the shape (n, 1)."
)


@immutable
class BetaBinomial(BetaFamily):
    """Successes in a known number of trials, with a beta-distributed probability.

    y ~ Binomial(trials, θ), with θ ~ Beta(alpha, beta). If the observations differ in their trials, say so in
    `update`; `trials` here is then that of the next observation.

    >>> oracle.BetaBinomial(trials=10, alpha=1, beta=1).update([3, 18], trials=[10, 20])
    BetaBinomial(trials=10, alpha=22.0, beta=10.0)
    """

    trials: Argument
    alpha: Argument
    beta: Argument

    declaration = Declaration(
        name="beta-binomial",
        title="Beta-binomial",
        discrete=True,
        per_observation=_TRIALS,
        parameters=(
            _TRIALS,
            Parameter("alpha", "α", "The prior counts as this many successes."),
            Parameter("beta", "β", "The prior counts as this many failures."),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        n = sp.Symbol("trials", integer=True, positive=True)
        return cls._pair(lambda y, p: sp.binomial(n, y) * p**y * (1 - p) ** (n - y), sp.Range(n + 1))

    def _require_possible(self, data: Data) -> None:
        if data.sizes is None:
            if np.shape(self.trials) == data.values.shape:
                raise ValueError(_UNEQUAL)
            super()._require_possible(data)
        elif np.any(bad := ~(is_count(data.values) & (data.values <= data.sizes)) & (data.counts > 0)):
            index = np.argmax(bad)
            raise ValueError(
                f"values must be whole numbers from 0 to their trials, but values[{index}] is "
                f"{data.values[index]:.15g} of {data.sizes[index]:.15g}"
            )

    def _failures(self, summary: SufficientStatistics) -> Array:
        return np.maximum(
            (summary.n * self.trials if summary.size is None else summary.size) - summary.sum, 0
        )

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(alpha=self.alpha + summary.sum, beta=self.beta + self._failures(summary))

    def predictive_of(self, size: Array) -> "Polya":
        return Polya(size, self.alpha, self.beta)

    def predictive_sum(self, amount: Array) -> "Polya":
        return self.predictive_of(self.trials * amount)

    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array:
        trials, y = np.expand_dims(self.trials, -1) if data.sizes is None else data.sizes, data.values
        ways = (log_rising(trials - y + 1.0, y) - special.gammaln(y + 1)) @ data.counts
        return ways + beta_evidence(self.alpha, self.beta, summary.sum, self._failures(summary))

    @property
    def predictive(self) -> "Polya":
        return Polya(self.trials, self.alpha, self.beta)

    @closed_form(ENTROPY, "series")
    def _entropies(self) -> tuple[Array, Array, Array]:
        # Successes and failures can swap names, so the mass is put near 0.
        arguments = 1.0 * self.trials, np.minimum(self.alpha, self.beta), np.maximum(self.alpha, self.beta)
        total, between = _mean_of(_information, *arguments)
        # Hypotheses that are nearly all certain leave too little for a subtraction to find.
        within = patch(
            total - between, between > 0.95 * total, lambda *a: _mean_of(_surprise, *a)[1], *arguments
        )
        return total, within, between

    @closed_form(VARIANCE)
    def _variances(self) -> tuple[Array, Array]:
        return _variances(self.trials, self.alpha, self.beta)

    @closed_form(PAIRWISE, "series")
    def _pairwise(self) -> tuple[Array, Array]:
        return self._entropies()[1], self.trials / (self.alpha + self.beta)

    @closed_form(ZERO_ONE, "series")
    def _zero_one(self) -> tuple[Array, Array, Array]:
        def chance(q: Polya, k: Array, y: Array, up: Array) -> Array:
            a, b, turn = q.alpha + y, q.beta + (q.trials - y), k / (q.trials + 1)
            return np.where(up, special.betaincc(a, b, turn), special.betainc(a, b, turn))

        return zero_one_terms(self.predictive, chance)

    def likelihood(self, theta: ArrayLike) -> "Binomial":
        return Binomial(self.trials, as_floats(theta, "theta"))

    def kl_projection(self, mean: Array, variance: Array) -> Array | None:
        return mean / self.trials if np.all((mean >= 0) & (mean <= self.trials)) else None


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

    def support(self) -> tuple[Values, Values]:
        return 0, self.trials

    def log_prob_inside(self, y: Array) -> Array:
        return _information(y, self.trials, self.alpha, self.beta)[0]

    def window(self) -> Window:
        n, a, b = self.trials, self.alpha, self.beta
        right, left = (np.log1p(np.maximum(each - 1, 0) / n) for each in (b, a))
        return bernstein(n * a / (a + b), np.add(*_variances(n, a, b)), right, n, left)

    def _beyond(self, y: Array) -> Array:
        return Polya(self.trials, self.beta, self.alpha)._up_to(self.trials - 1 - y)

    def mean(self) -> Array:
        return self.trials * self.alpha / (self.alpha + self.beta)

    def mode(self) -> Array:
        """q(y + 1) > q(y) just where (n − y)(α − 1) > (y + 1)(β − 1). If α + β ≤ 2, the mode is an end."""
        n, a, b = self.trials, self.alpha, self.beta
        turn = (n * (a - 1) - (b - 1)) / np.where(a + b > 2, a + b - 2, 1)
        return np.where(a + b > 2, np.clip(np.ceil(turn), 0, n), np.where(a > b, n, 0))

    def mean_difference(self) -> Array:
        """2 Σ F(1 − F) over the window, with the probabilities from their ratios."""

        def one(n: float, a: float, b: float, low: float, high: float) -> float:
            y = np.arange(max(np.floor(low), 0), min(np.ceil(high), n))
            logs = np.append(0, np.log((n - y) * (y + a) / ((y + 1) * (n - y - 1 + b))).cumsum())
            q = np.exp(logs - logs.max())
            return 2 * CRPS.entropy(q / q.sum()).item()

        return np.vectorize(one, otypes=[float])(self.trials, self.alpha, self.beta, *self.window()[:2])

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return Binomial(self.trials, generator.beta(self.alpha, self.beta, shape))._draw(generator, shape)


@dataclass(frozen=True, eq=False)
class Binomial(Counts):
    trials: Array
    p: Array

    def support(self) -> tuple[Values, Values]:
        return 0, self.trials

    def log_prob_inside(self, y: Array) -> Array:
        n, p = self.trials, self.p
        excess = (n - y) * p - y * (1 - p)
        return binomial_peak(y, n - y) - deviance(y, n * p, excess) - deviance(n - y, n * (1 - p), -excess)

    def window(self) -> Window:
        mean = self.trials * self.p
        return bernstein(mean, mean * (1 - self.p), last=self.trials)

    def _up_to(self, y: Array) -> Array:
        return special.betaincc(y + 1, self.trials - y, self.p)

    def _beyond(self, y: Array) -> Array:
        return special.betainc(y + 1, self.trials - y, self.p)

    def mean(self) -> Array:
        return self.trials * self.p

    def variance(self) -> Array:
        return self.trials * self.p * (1 - self.p)

    def _over_angles(self, function: Callable[[Array, float], Array]) -> Array:
        """The mean of function(log φ, s) over 0 < t < π, where φ = (1 − 4p(1 − p)s)^n, with s = sin²(t/2), is the
        characteristic function of Y − Y′. The midpoint rule errs only by |Y − Y′| beyond twice its nodes."""
        most, spread = np.max(self.trials), 4 * self.p * (1 - self.p)
        nodes = int(min(most / 2 + 1, 3.5 * np.sqrt(most) + 8))
        squares = np.sin(np.pi * (np.arange(nodes) + 0.5) / nodes / 2) ** 2
        return np.asarray(sum(function(self.trials * np.log1p(-spread * s), s) for s in squares) / nodes)

    def collision(self) -> Array:
        return self._over_angles(lambda log_phi, _: np.exp(log_phi))

    def impurity(self) -> Array:
        return self._over_angles(lambda log_phi, _: -np.expm1(log_phi))

    def mean_difference(self) -> Array:
        return self._over_angles(lambda log_phi, s: -np.expm1(log_phi) / (2 * s))

    def mode(self) -> Array:
        return np.maximum(np.ceil((self.trials + 1) * self.p) - 1, 0)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.binomial(np.asarray(self.trials, dtype=np.int64), self.p, shape)
