"""A distribution over hypotheses: the interface that measures, `compare` and the testbed work with."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar

import numpy as np

from oracle.distributions import Distribution, Kind
from oracle.distributions.base import ACCURACY
from oracle.measures import Average, Measure, Terms, resolve
from oracle.messages import quoted
from oracle.numerics import Array, Values
from oracle.numerics.quadrature import Rule
from oracle.results import Split

Method = TypeVar("Method", bound=Callable[..., Any])
Summand = Callable[[Distribution], Array]
"""Takes hypotheses of batch shape (some, *batch), and gives a value for each."""

POINTS = (40, 56, 80, 128, 200, 320, 512, 1024, 4096, 16_384, 65_536)
_ENTRIES = 256  # in one pass of the generic route
_HYPOTHESES = 16_384  # in one call of a summand


class Unsettled(ValueError):
    """Ever finer rules did not agree."""


def closed_form(measure: str | Measure, method: str = "closed form") -> Callable[[Method], Method]:
    """Marks a method that replaces the generic route for one measure.

    The method returns (within, between), (total, within, between) or `Terms`. `measure` is a `Measure` or its name.

    >>> class Coin(oracle.BetaBernoulli):
    ...     @oracle.closed_form("brier", "my formula")
    ...     def brier(self):
    ...         a, b = self.alpha, self.beta
    ...         between = 2 * a * b / (a + b) ** 2 / (a + b + 1)
    ...         return (a + b) * between, between
    >>> Coin(alpha=3, beta=2).decompose("brier").method
    'my formula'
    """

    def mark(function: Method) -> Method:
        vars(function).setdefault("replaces", {})[resolve(measure)] = function.__name__, method
        return function

    return mark


def whole_number(name: str, given: Any, least: int) -> int:
    if isinstance(given, bool) or not isinstance(given, int | np.integer) or given < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {quoted(given)}")
    return int(given)


def seeded(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise ValueError(f"seed must be a whole number, 0 or more, not {quoted(seed)}") from None


class Posterior(ABC):
    """A distribution over hypotheses p(y|θ), or one for each entry of a batch. Immutable.

    Every model's posterior is one. A subclass of your own supplies `batch_shape`, the abstract methods, and either
    `quadrature` or `average`; every measure, `compare` and the testbed then work with it.

    >>> isinstance(oracle.GammaPoisson(shape=2, rate=1), oracle.Posterior)
    True
    """

    batch_shape: tuple[int, ...]
    closed_forms: ClassVar[dict[Measure, tuple[str, str]]] = {}

    def __init_subclass__(cls) -> None:
        members = (member for base in reversed(cls.__mro__) for member in vars(base).values())
        cls.closed_forms = dict(form for each in members for form in getattr(each, "replaces", {}).items())

    @property
    @abstractmethod
    def predictive(self) -> Distribution:
        """q(y) = E p(y|θ), with SciPy's logpmf or logpdf, cdf and rvs."""

    @abstractmethod
    def likelihood(self, theta: Array) -> Distribution:
        """p(·|θ), for θ laid out as `sample` gives it."""

    @abstractmethod
    def take(self, index: Array) -> "Posterior":
        """The entries at these positions of the flattened batch, in the shape of `index`."""

    @abstractmethod
    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        """Draws of θ in `shape`, which is (size, *batch_shape). A θ of several numbers adds a last axis."""

    def quadrature(self, points: int) -> Rule:
        """Values of θ, laid out as its draws are, and their probabilities. More `points` make it finer."""
        raise NotImplementedError

    def average(self, function: Summand, floor: Values = 0.0) -> Average:
        """E function(p(·|θ)), right to ACCURACY relative to the larger of itself and `floor`."""
        rules = map(self.quadrature, POINTS)
        return Average(settle((self.weighted(function, *rule) for rule in rules), floor), "quadrature")

    def weighted(self, function: Summand, theta: Array, weights: Array) -> Array:
        """Σ weight × function(p(·|θ)) over the first axis, a block at a time."""
        step, total = max(_HYPOTHESES // max(math.prod(self.batch_shape), 1), 1), np.zeros(())
        for start in range(0, len(weights), step):
            shares, values = (
                weights[start : start + step],
                function(self.likelihood(theta[start : start + step])),
            )
            total = total + (np.where(shares > 0, values, 0) * shares).sum(axis=0)
        return total

    def sampled(self, function: Summand, draws: int = 200_000) -> Average:
        """`average` by seeded Monte Carlo, for a θ of too many dimensions to integrate."""
        generator, batches = np.random.default_rng(0), 100
        weights = np.full((draws // batches, *self.batch_shape), batches / draws)
        means = [
            self.weighted(function, self._draw(generator, weights.shape), weights) for _ in range(batches)
        ]
        error = np.std(means, axis=0, ddof=1) / math.sqrt(batches)
        return Average(np.mean(means, axis=0), f"Monte Carlo, {draws:,} draws", error)

    @property
    def kind(self) -> Kind:
        """Whether y is a class, a count or a real number."""
        return self.predictive.kind

    @property
    def title(self) -> str:
        return type(self).__name__

    @property
    def without_class(self) -> str:
        """Why there is no telling where endless data would lead. If that is empty, `nearest` tells."""
        return "This posterior has no hypothesis class of its own"

    def nearest(self, truth: Distribution) -> Distribution | str:
        """The hypothesis that endless data from `truth` lead to, its KL projection, or why there is none."""
        raise NotImplementedError

    def centred(self, origin: Values) -> tuple["Posterior", Values]:
        """The posterior of y less some origin, and that origin: the one given, if y can be shifted, or else 0."""
        return self, 0.0

    def __getitem__(self, key: Any) -> Any:
        """The entries of the batch that NumPy's indexing picks."""
        if not self.batch_shape:
            raise ValueError("this is a single posterior, with no batch to index")
        return self.take(np.arange(math.prod(self.batch_shape)).reshape(self.batch_shape)[key])

    def sample(self, size: int, seed: Any = None) -> Array:
        """`size` draws of θ, along the first axis. `seed` is a whole number or a NumPy generator."""
        generator = seeded(seed)
        with np.errstate(over="ignore", divide="ignore"):
            return self._draw(generator, (whole_number("size", size, 0), *self.batch_shape))

    def decompose(self, measure: str | Measure = "entropy") -> Split:
        """The total G(q), its part within hypotheses, E G(p(·|θ)), and the rest, which lies between them.

        `measure` names G: "entropy" (in nats), "variance", "pairwise", "brier", "zero-one", "spherical" or
        "crps", or is a `Measure` of your own.
        """
        measure = resolve(measure)
        measure.require(self.kind)
        empty = np.empty(self.batch_shape) if 0 in self.batch_shape else None
        try:
            with np.errstate(all="ignore"):
                terms = self.terms(measure) if empty is None else Terms(empty, empty, empty)
            if any(np.isnan(term).any() for term in terms[:3]):
                raise ValueError("an intermediate value is beyond float64")
        except ValueError as error:
            raise ValueError(f"{self.title} cannot be decomposed accurately here: {error}") from None
        return Split(
            total=self._shaped(terms.total),
            within=self._shaped(terms.within),
            between=self._shaped(terms.between),
            measure=measure,
            unit=measure.unit_for(self.kind),
            method=terms.method,
            notes=terms.notes,
            standard_error=None if terms.standard_error is None else self._shaped(terms.standard_error),
        )

    def terms(self, measure: Measure) -> Terms:
        """By a closed form if there is one, else by the generic route."""
        if measure not in self.closed_forms:
            return self.in_blocks(measure.split)
        name, method = self.closed_forms[measure]
        found = getattr(self, name)()
        if isinstance(found, Terms):
            return found
        *total, within, between = found
        return Terms(total[0] if total else within + between, within, between, method)

    def in_blocks(self, route: Callable[[Any], Terms], entries: int = _ENTRIES) -> Terms:
        """`route` on a few entries at a time, each time as a posterior with one batch axis."""
        index = np.arange(math.prod(self.batch_shape))
        blocks = [route(self.take(index[start : start + entries])) for start in range(0, len(index), entries)]

        def joined(parts: Iterable[Array]) -> Array:
            return np.concatenate(list(parts)).reshape(self.batch_shape)

        total, within, between = map(joined, zip(*(block[:3] for block in blocks), strict=True))
        sampled = [block for block in blocks if block.standard_error is not None]
        errors = (0 * b.between if b.standard_error is None else b.standard_error for b in blocks)
        first = (sampled or blocks)[0]
        return Terms(total, within, between, first.method, joined(errors) if sampled else None, first.notes)

    def _shaped(self, term: Array) -> Values:
        if not self.batch_shape:
            return float(term)
        return term if np.shape(term) == self.batch_shape else np.broadcast_to(term, self.batch_shape).copy()


def settle(estimates: Iterable[Array], floor: Values = 0.0) -> Array:
    """The first of ever finer estimates that agrees with the one before, well within ACCURACY."""
    before: Values = np.nan
    for value in estimates:
        with np.errstate(invalid="ignore"):
            close = np.abs(value - before) <= ACCURACY / 20 * np.maximum(np.abs(value), floor)
        if np.all(np.where(np.isinf(value), value == before, close)):
            return value
        before = value
    raise Unsettled(f"the mean over hypotheses does not settle to {ACCURACY:g}")
