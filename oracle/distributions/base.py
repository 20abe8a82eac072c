"""Distributions of y, called as SciPy's frozen ones are, but quick to import and right at any parameters."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
from oracle.numerics import Array, Values
from oracle.numerics.adaptive import integrate
from oracle.numerics.quadrature import Rule, depth, line_rule
from oracle.numerics.series import Window, count_rule, expectations
from oracle.numerics.special import deviance, is_count

Kind = Literal["classes", "counts", "reals"]

ACCURACY = 1e-8
"""A sum or integral over the outcomes is refused if its estimated relative error is larger."""
MOST_COUNTS = 10_000_000
_QUANTILES = np.array([1e-12, 1e-5, 0.03, 0.5, 0.97, 1 - 1e-5, 1 - 1e-12])


class Distribution(ABC):
    """A distribution of the outcome y, or one for each entry of a batch: a posterior's predictive or hypothesis.

    To write one, make a frozen dataclass whose fields are its parameters, which may be arrays. Supply `kind`,
    `log_prob`, `support`, `knots`, `_cdf` and `_draw`. The summaries, from `mean` on, are then sums or integrals,
    right to 1e-8 or refused, which a closed form may override.

    >>> q = oracle.GammaPoisson(shape=[1, 4], rate=1).predictive
    >>> isinstance(q, oracle.Distribution), q.kind, q.batch_shape, q.cdf(0)
    (True, 'counts', (2,), array([0.5   , 0.0625]))
    """

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """What y is: "classes", "counts" or "reals"."""

    @abstractmethod
    def log_prob(self, y: ArrayLike) -> Array:
        """The log probability or log density, whichever applies. y broadcasts against the batch."""

    @abstractmethod
    def _cdf(self, y: Array) -> Array: ...

    @abstractmethod
    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array: ...

    @abstractmethod
    def support(self) -> tuple[Values, Values]:
        """The least and the greatest outcome."""

    @abstractmethod
    def knots(self) -> Array:
        """Finite outcomes, on a last axis after the batch, that bracket the mass and mark each narrow peak."""

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*map(np.shape, self._parameters().values()))

    def take(self, index: Array) -> "Distribution":
        """The entries at these positions of the flattened batch, in the shape of `index`."""
        shape = self.batch_shape
        taken = {key: np.broadcast_to(each, shape).flat[index] for key, each in self._parameters().items()}
        return replace(self, **taken)  # type: ignore[type-var]

    def _parameters(self: Any) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def cdf(self, y: ArrayLike) -> Array:
        """P(Y ≤ y)."""
        with np.errstate(all="ignore"):
            return np.asarray(self._cdf(as_floats(y, "y", gaps=True)))[()]

    def sf(self, y: ArrayLike) -> Array:
        """P(Y > y)."""
        with np.errstate(all="ignore"):
            return np.asarray(self._sf(as_floats(y, "y", gaps=True)))[()]

    def _sf(self, y: Array) -> Array:
        """A heavy tail needs a form that keeps its digits."""
        return 1 - self._cdf(y)

    def ppf(self, probability: ArrayLike) -> Array:
        """The least outcome whose `cdf` reaches `probability`: by bisection, where there is no formula."""
        levels, knots = as_floats(probability, "probability"), self.knots()
        low, high, whole = knots.min(axis=-1), knots.max(axis=-1), self.kind != "reals"
        for _ in range(100):
            middle = (low + high) / 2
            below = self.cdf(middle) < levels
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        first, last = self.support()
        # At 0, SciPy gives the count before the first.
        found = np.select(
            [levels == 0, levels == 1], [first - whole, last], np.floor(high) if whole else high
        )
        return np.where((levels >= 0) & (levels <= 1), found, np.nan)[()]

    def rvs(
        self,
        size: int | tuple[int, ...] | None = None,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> Array:
        """Draws of y: one for each entry of the parameters, or an array of shape `size`."""
        shape = self.batch_shape if size is None else tuple(np.atleast_1d(size))
        seed: Any = random_state
        if isinstance(seed, np.random.RandomState):  # default_rng takes one only from NumPy 2.2
            seed = seed.randint(2**32, size=4, dtype=np.uint32)
        with np.errstate(over="ignore", divide="ignore"):
            return np.asarray(self._draw(np.random.default_rng(seed), shape))[()]

    def probabilities(self, count: int | None = None) -> Array:
        """Of the outcomes 0 to count − 1 on a last axis, by default up to the end of the support."""
        count = int(np.max(self.support()[1])) + 1 if count is None else count
        y = np.arange(count).reshape(-1, *[1] * len(self.batch_shape))
        return np.moveaxis(np.exp(self.log_prob(y)), 0, -1)

    def mean(self) -> Array:
        return over_outcomes(lambda y, p: y * np.exp(p.log_prob(y)), self, what="mean")

    def variance(self) -> Array:
        mean = np.where(np.isfinite(mean := self.mean()), mean, 0)
        return over_outcomes(
            lambda y, p, mean: (y - mean) ** 2 * np.exp(p.log_prob(y)), self, mean, what="variance"
        )

    def entropy(self) -> Array:
        def integrand(log_p: Array) -> Array:
            return np.where(log_p > -np.inf, -log_p * np.exp(log_p), 0)

        return over_log_probs(integrand, self, what="entropy")

    def kl_divergence(self, q: "Distribution") -> Array:
        """KL(self ‖ q), as the sum of p log(p/q) + q − p, no term of which is negative.

        Some of SciPy's log densities underflow to −∞ far out. So for a density only its support shows an infinity.
        """
        least, zeros = -100 if self.kind == "reals" else -np.inf, []

        def excess(log_p: Array, log_q: Array) -> Array:
            p, q, ratio = np.exp(log_p), np.exp(log_q), log_p - log_q
            excess = np.where(np.abs(ratio) < 0.1, deviance(p, q, p * np.expm1(-ratio)), p * ratio + q - p)
            zeros.append((zero := np.isneginf(log_q) & (log_p > least)).any())
            return np.where(zero, np.inf, np.where((p > 0) & (log_q != -np.inf), excess, q))

        found = over_log_probs(excess, self, q, what="KL divergence", floor=1e-6)
        if self.kind != "reals":
            return found
        covered = (q.support()[0] <= self.support()[0]) & (self.support()[1] <= q.support()[1])
        if any(zeros) and np.any(np.isinf(found) & covered):
            raise ValueError(
                "the KL divergence cannot be trusted: a density is 0, or underflows, within its support"
            )
        return np.where(covered, found, np.inf)[()]

    def impurity(self) -> Array:
        """Gini's impurity, Σ p (1 − p)."""
        return over_log_probs(lambda log_p: -np.exp(log_p) * np.expm1(log_p), self, what="impurity")

    def collision(self) -> Array:
        """Σ p², the chance that two draws agree. It keeps its digits where the impurity is all but 1."""
        return over_outcomes(lambda y, p: np.exp(2 * p.log_prob(y)), self, what="collision probability")

    def mean_difference(self) -> Array:
        """Gini's mean difference, E|Y − Y′| = 2 ∫ F (1 − F)."""
        return 2 * over_outcomes(lambda y, p: p.cdf(y) * p.sf(y), self, what="mean difference")

    def mode(self) -> Array:
        """The most probable count, or the least of several."""
        knots = self.knots()
        low, high = (np.floor(end(knots, axis=-1)) for end in (np.min, np.max))
        if (count := int(np.max(high - low)) + 2) > MOST_COUNTS:
            raise ValueError(f"the most probable count would have to be sought among over {MOST_COUNTS:,}")
        best, step = low, max(100_000 // low.size, 1)
        for start in range(0, count, step):
            y = np.concatenate([[best], np.add.outer(np.arange(start, min(start + step, count)), low)])
            best = np.take_along_axis(y, self.log_prob(y).argmax(axis=0)[None], 0)[0]
        return best


def over_outcomes(
    integrand: Callable[..., ArrayLike],
    *arguments: Any,
    what: str,
    floor: Values = 0.0,
    knots: Array | None = None,
) -> Array:
    """Σ or ∫ of integrand(y, *arguments) over y, for each entry of the broadcast batch.

    The arguments are distributions, whose outcomes these are, and arrays. The integrand may return a list.
    `knots` marks features of its own.
    The result is right to ACCURACY, relative to the larger of itself and `floor`, or is refused.
    """
    distributions = [each for each in arguments if isinstance(each, Distribution)]
    shapes = [each.batch_shape if isinstance(each, Distribution) else np.shape(each) for each in arguments]
    shape = np.broadcast_shapes(*shapes)
    if 0 in shape:
        return np.empty(shape)
    places = [np.broadcast_to(np.arange(math.prod(own)).reshape(own), shape).ravel() for own in shapes]

    def on_panels(y: Array, rows: Array) -> ArrayLike:
        entries = (each.take(place[rows, None]) for each, place in zip(arguments, places, strict=True))
        return integrand(y, *entries)

    def flat(values: Array) -> Array:
        return np.broadcast_to(values, (*shape, np.shape(values)[-1])).reshape(math.prod(shape), -1)

    arguments = tuple(each if isinstance(each, Distribution) else np.asarray(each) for each in arguments)
    with np.errstate(all="ignore"):
        supports = np.hstack(
            [flat(np.expand_dims(end, -1)) for each in distributions for end in each.support()]
        )
        ends = supports.min(axis=1), supports.max(axis=1)
        knots = np.hstack(
            [flat(each) for each in (knots, *(d.knots() for d in distributions)) if each is not None]
        )
    inner = (supports > ends[0][:, None]) & (supports < ends[1][:, None])
    whole = distributions[0].kind != "reals"
    knots = np.hstack(
        [knots, np.where(inner, supports + whole * (np.arange(supports.shape[1]) % 2), knots[:, :1])]
    )
    floor = np.asarray(floor, dtype=float) if np.ndim(floor) == 0 else np.broadcast_to(floor, shape).ravel()
    found = integrate(on_panels, knots, ends, whole=whole, floor=floor)
    if not found.settled(ACCURACY, floor).all():
        raise ValueError(
            f"the {what} does not settle to {ACCURACY:g}: a distribution is too rough, too narrow for its "
            "distance from 0, or too heavy in its tail"
        )
    return found.value.reshape((*found.value.shape[:-1], *shape))[()]


def over_log_probs(
    integrand: Callable[..., Array], *distributions: Distribution, what: str, floor: float = 0.0
) -> Array:
    """As `over_outcomes`, for a function of the log probabilities. It makes sure that no mass was missed."""

    def with_masses(y: Array, *entries: Distribution) -> list[Array]:
        logs = [each.log_prob(y) for each in entries]
        return [integrand(*logs), *map(np.exp, logs)]

    found = over_outcomes(with_masses, *distributions, what=what, floor=floor)
    if not found.size:
        return found
    if not np.all((error := np.abs(found[1:] - 1)) <= ACCURACY):
        raise ValueError(f"the {what} cannot be trusted: the total probability is off by {error.max():.1g}")
    return found[0]


class Formula(Distribution):
    """A distribution given by a formula on its support."""

    def log_prob(self, y: ArrayLike) -> Array:
        y = as_floats(y, "y", gaps=True)
        with np.errstate(all="ignore"):
            low, high = self.support()
            possible = (np.isfinite(y) if self.kind == "reals" else is_count(y)) & (y >= low) & (y <= high)
            inside = self.log_prob_inside(np.where(possible, y, 0.0))
        return np.where(possible, inside, np.where(np.isnan(y), np.nan, -np.inf))[()]

    @abstractmethod
    def log_prob_inside(self, y: Array) -> Array:
        """`log_prob` on the support. For counts it is smooth between them."""

    @abstractmethod
    def quadrature(self, points: int) -> Rule:
        """Values of y and their probabilities, for the checks. More `points` make it finer."""


class Counts(Formula):
    @property
    def kind(self) -> Kind:
        return "counts"

    def logpmf(self, y: ArrayLike) -> Array:
        return self.log_prob(y)

    def pmf(self, y: ArrayLike) -> Array:
        return np.exp(self.log_prob(y))

    def support(self) -> tuple[Values, Values]:
        return 0, np.inf

    def window(self) -> Window:
        return Window(0, self.support()[1], last=self.support()[1])

    def knots(self) -> Array:
        window = self.window()
        ends = np.maximum(window.low, 0), np.minimum(window.high, window.last), np.zeros(self.batch_shape)
        low, high, _ = (end[..., None] for end in np.broadcast_arrays(*ends))
        # The first panels are short enough to be summed term by term.
        return np.minimum(low + np.maximum([0, 19, 38, 57, 76], (high - low) * [0, 0, 0.3, 0.6, 1]), high)

    def _cdf(self, y: Array) -> Array:
        return self._tail(self._up_to, y, np.heaviside(y, 1))

    def _sf(self, y: Array) -> Array:
        return self._tail(self._beyond, y, np.heaviside(-y, 0))

    def _tail(self, formula: Callable[[Array], Array], y: Array, outside: Array) -> Array:
        inside = (y >= 0) & (y < self.support()[1])
        return np.where(inside, np.clip(formula(np.where(inside, np.floor(y), 0.0)), 0, 1), outside)

    def _up_to(self, y: Array) -> Array:
        """P(Y ≤ y) at counts before the last: by default from a table for each set of parameters."""
        parameters = np.stack(np.broadcast_arrays(*self._parameters().values()), axis=-1)
        distinct, row = np.unique(parameters.reshape(-1, parameters.shape[-1]), axis=0, return_inverse=True)
        row, y = np.broadcast_arrays(row.reshape(self.batch_shape), y.astype(int))
        count, below = np.max(y, initial=0) + 1, np.empty(y.shape)
        for start in range(0, len(distinct), step := max(200_000 // count, 1)):
            table = type(self)(*distinct[start : start + step].T).probabilities(count).cumsum(axis=-1)
            mine = (row >= start) & (row < start + step)
            below[mine] = table[row[mine] - start, y[mine]]
        return below

    def _beyond(self, y: Array) -> Array:
        return 1 - self._up_to(y)

    def entropy(self) -> Array:
        def log_mass(y: Array, *parameters: Array) -> list[Array]:
            return [np.maximum(type(self)(*parameters).log_prob_inside(y), -1e3)]

        return expectations(log_mass, list(self._parameters().values()), self.window())[0] + 0.0

    def quadrature(self, points: int) -> Rule:
        window = self.window()
        further = np.exp(np.minimum(depth(points) / window.power, 500))
        y, weight = count_rule(window._replace(high=window.high * further * np.ones(self.batch_shape)))
        return y, weight * np.exp(self.log_prob_inside(y))


class Density(Formula):
    @property
    def kind(self) -> Kind:
        return "reals"

    def logpdf(self, y: ArrayLike) -> Array:
        return self.log_prob(y)

    def pdf(self, y: ArrayLike) -> Array:
        return np.exp(self.log_prob(y))

    def ppf(self, probability: ArrayLike) -> Array:
        """The inverse of `cdf`."""
        probability = as_floats(probability, "probability")
        with np.errstate(all="ignore"):
            quantile = self._quantile(probability)
        return np.where((probability >= 0) & (probability <= 1), quantile, np.nan)[()]

    @abstractmethod
    def _quantile(self, probability: Array) -> Array: ...

    def support(self) -> tuple[Values, Values]:
        return -np.inf, np.inf

    def knots(self) -> Array:
        quantiles = self.ppf(_QUANTILES.reshape(-1, *[1] * len(self.batch_shape)))
        return np.moveaxis(quantiles, 0, -1).clip(-1e100, 1e100)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._quantile(generator.random(shape))

    def quadrature(self, points: int) -> Rule:
        lower, median, upper = (self.ppf(np.full(self.batch_shape, p)) for p in (0.25, 0.5, 0.75))
        width = upper - lower

        def log_density(s: Array) -> Array:
            return self.log_prob(median + width * np.sinh(s)) + np.log(width * np.cosh(s))

        s, weight = line_rule(log_density, np.ones(self.batch_shape), points)
        return median + width * np.sinh(s), weight


class Positive(Density):
    """A density on y ≥ 0."""

    def support(self) -> tuple[Values, Values]:
        return 0, np.inf

    def quadrature(self, points: int) -> Rule:
        centre = np.log(self.ppf(0.5))
        s, weight = line_rule(
            lambda s: self.log_prob(np.exp(centre + s)) + centre + s, np.ones(self.batch_shape), points
        )
        return np.exp(centre + s), weight


def as_counts(draws: Array) -> Array:
    """Integers, unless a heavy tail has gone past what they can hold."""
    return draws.astype(np.int64) if np.all(draws < 2**63) else draws
