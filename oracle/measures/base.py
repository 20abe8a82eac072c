"""What a measure is, and the route by which any measure splits any posterior."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from oracle.distributions import Distribution, Kind
from oracle.distributions.base import ACCURACY
from oracle.messages import quoted
from oracle.numerics import Array, Values

DIMENSIONLESS = "dimensionless"
_MOST_COLUMNS = 100_000
_LUMPED = 1e-12  # the probability beyond a table of counts, which joins its last entry
_CANCELLED = 1e-5  # below this share of the total, a difference of entropies has too few digits left


class Terms(NamedTuple):
    total: Array
    within: Array
    between: Array
    method: str = "closed form"
    standard_error: Array | None = None
    notes: tuple[str, ...] = ()


class Average(NamedTuple):
    """A mean over the hypotheses, for each entry of the batch."""

    value: Array
    method: str
    standard_error: Array | None = None


class Hypotheses(Protocol):
    """What a measure needs of a posterior."""

    @property
    def predictive(self) -> Distribution: ...

    def take(self, index: Array) -> "Hypotheses": ...

    def average(self, function: Callable[[Distribution], Array], floor: Values = 0.0) -> Average: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Measure:
    """A measure of uncertainty: a generalised entropy G, which is the expected score of an honest forecast.

    With q the predictive, total = G(q), within = E G(p(·|θ)), and between = total − within. `entropy` is G. It
    takes probabilities on the last axis of an array, and must be concave. For counts, entry k is the probability
    of k, and the last entry takes in the tail, of under 1e-12.

    >>> cubic = oracle.Measure(name="cubic", entropy=lambda p: 1 - (p**3).sum(axis=-1))
    >>> round(oracle.BetaBernoulli(alpha=1, beta=1).decompose(cubic).between, 9)
    0.25
    """

    name: str
    entropy: Callable[[Array], Array]

    kinds: ClassVar[tuple[Kind, ...]] = ("classes", "counts")
    unit: ClassVar[str] = DIMENSIONLESS
    keys: ClassVar[tuple[str, str, str]] = ("total", "within", "between")
    """The three terms' names in code."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ValueError(f"name must be some text, not {quoted(self.name)}")
        if not callable(self.entropy):
            raise ValueError(f"entropy must be a function of probabilities, not {quoted(self.entropy)}")

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A built-in measure keeps its identity in a copy or another process, as closed forms are keyed by it."""
        return (resolve, (self.name,)) if MEASURES.get(self.name) is self else super().__reduce_ex__(protocol)

    @property
    def noun(self) -> str:
        """What G is called within a sentence."""
        return f"{self.name} entropy"

    @property
    def key(self) -> str:
        """The name as part of a column's name."""
        return self.name.replace("-", "_")

    @property
    def title(self) -> str:
        return self.noun[0].upper() + self.noun[1:]

    @property
    def labels(self) -> tuple[str, str, str]:
        """The three terms' names in words."""
        return "Total", f"{self.title} within hypotheses", f"{self.title} between hypotheses"

    @property
    def in_nats(self) -> bool:
        return self.unit == "nats"

    def unit_for(self, kind: Kind) -> str:
        """Classes have no unit for a measure to inherit."""
        return DIMENSIONLESS if kind == "classes" and not self.in_nats else self.unit

    def require(self, kind: Kind) -> None:
        if kind not in self.kinds:
            outcomes = "real numbers, with a density" if kind == "reals" else kind
            raise ValueError(
                f"the measure {quoted(self.name)} is for {' and '.join(self.kinds)}, and these outcomes are {outcomes}"
            )

    def table_entropy(self, p: Array) -> Array:
        """G of probabilities on the last axis."""
        with np.errstate(all="ignore"):
            values = np.asarray(self.entropy(p), dtype=float)
        if values.shape != p.shape[:-1]:
            raise ValueError(
                f"the entropy of {quoted(self.name)} must reduce the last axis alone, as .sum(axis=-1) does, "
                f"but it took shape {p.shape} to {values.shape}"
            )
        if not np.isfinite(values).all():
            raise ValueError(
                f"the entropy of {quoted(self.name)} must be finite, where a probability is 0 too"
            )
        return values

    def table_divergence(self, p: Array, q: Array) -> Array:
        """D(p, q) = G(q) + ∇G(q)·(p − q) − G(p), with the slope by Richardson's extrapolation."""
        start, end = self.table_entropy(q), self.table_entropy(p)
        steps = 0.5 ** np.arange(24)
        slopes = np.array([(self.table_entropy(q + step * (p - q)) - start) / step for step in steps])
        for order in range(1, 6):
            slopes = slopes[1:] + np.diff(slopes, axis=0) / (2**order - 1)
        size = np.maximum(np.abs(start), np.abs(end))
        errors = np.abs(np.diff(slopes, axis=0)) + np.multiply.outer(2e-15 / steps[6:], size)
        slope = np.take_along_axis(slopes[1:], errors.argmin(axis=0)[None], 0)[0]
        if np.any(errors.min(axis=0) > ACCURACY * np.maximum(size, np.abs(slope)) + 1e-13):
            raise ValueError(
                f"the entropy of {quoted(self.name)} is too steep at the predictive to give a score"
            )
        return self.nonnegative(start + slope - end, size)

    def additive_part(self, classes: int) -> Callable[[Array], Array] | None:
        """If G(p) is Σ φₖ(pₖ) and a constant, as on a thousand trial rows: φ, for each entry of p."""

        def part(p: Array) -> Array:
            return np.stack([self.table_entropy(p * alone) for alone in np.eye(classes)], axis=-1)

        rows = np.random.default_rng(0).dirichlet(np.full(classes, 0.5), 1000)
        try:
            whole = self.table_entropy(rows)
            additive = np.ptp(part(rows).sum(axis=-1) - whole) <= 1e-14 * classes * (1 + np.abs(whole).max())
        except ValueError:  # it need not be defined off the simplex
            return None
        return part if additive else None

    def nonnegative(self, gap: Array, size: Array) -> Array:
        """A Jensen gap, which only rounding may take below 0."""
        if np.any(gap < -10 * ACCURACY * np.abs(size) - 1e-13):
            raise ValueError(f"the entropy of {quoted(self.name)} must be concave, and it is not")
        return np.maximum(gap, 0)

    def entropy_of(self, p: Distribution) -> Array:
        """G(p), for each entry."""
        self.require(p.kind)
        return self.table_entropy(p.probabilities()) if p.kind == "classes" else self._entropy_of(p)

    def divergence(self, p: Distribution, q: Distribution) -> Array:
        """D(p, q) ≥ 0, for each entry: what the forecast q costs beyond G(p) when outcomes follow p."""
        self.require(q.kind)
        if (p.kind == "reals") != (q.kind == "reals"):
            raise ValueError("a count and a density cannot be compared")
        if p.kind == q.kind == "classes":
            count = _columns(p, q)
            return self.table_divergence(p.probabilities(count), q.probabilities(count))
        return self._divergence(p, q)

    def _entropy_of(self, p: Distribution) -> Array:
        return self.table_entropy(_table(p, _columns(p)))

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        count = _columns(p, q)
        return self.table_divergence(_table(p, count), _table(q, count))

    def split(self, posterior: Hypotheses) -> Terms:
        """The generic route, for a posterior with one batch axis."""
        count = _columns(q := posterior.predictive)
        total = self.table_entropy(_table(q, count))
        within = posterior.average(lambda p: self.table_entropy(_table(p, count)), np.abs(total) + 1e-5)
        noise = 0 if within.standard_error is None else within.standard_error / ACCURACY
        between = self.nonnegative(total - within.value, np.abs(total) + noise)
        return Terms(total, total - between, between, within.method, within.standard_error)


class ScoringRule(Measure):
    """A measure whose divergence has a formula. It supplies `table_divergence`, `_entropy_of` and `_divergence`."""

    def split(self, posterior: Hypotheses) -> Terms:
        total = self.entropy_of(posterior.predictive)
        floor = np.abs(total) + 1e-5 * (self.in_nats or posterior.predictive.kind != "reals")
        return self.complete(posterior, total, posterior.average(self.entropy_of, floor))

    def complete(self, posterior: Hypotheses, total: Array, within: Average) -> Terms:
        """`between` as a difference, or as the mean divergence where the difference would cancel."""
        with np.errstate(invalid="ignore"):
            between = np.where(np.isinf(total), np.inf, total - within.value)
        error = within.standard_error
        close = np.flatnonzero(
            (between < _CANCELLED * np.maximum(np.abs(total), self.in_nats)) | (error is not None)
        )
        if len(close):
            part = posterior.take(close)
            direct = part.average(
                lambda p: self.divergence(p, part.predictive), _CANCELLED * np.abs(total[close])
            )
            between[close], error = direct.value, direct.standard_error
        value = within.value if error is None else total - between
        return Terms(total, value, between, within.method, error)


class PairScore(ScoringRule):
    """A scoring rule whose G(p) is E k(Y, Y′), for two independent outcomes of p.

    Two outcomes at one input then estimate G without bias, whether they are observed or imagined by a model.
    """

    def pair(self, first: Array, second: Array, kind: Kind) -> Array:
        """k(y, y′), for each pair of outcomes. Classes are numbered from 0."""
        raise NotImplementedError


def dot(first: Array, second: Array) -> Array:
    """Σ first × second along the last axis, with no array of the products."""
    return np.einsum("...k,...k->...", first, second)


MEASURES: dict[str, Measure] = {}
"""The built-in measures by name, in the order of the menus. The package fills it."""


def resolve(measure: str | Measure) -> Measure:
    """The measure that a caller names. "log", after its scoring rule, is "entropy"."""
    if isinstance(measure, Measure):
        return measure
    if not isinstance(measure, str) or measure not in (*MEASURES, "log"):
        names = ", ".join(map(repr, MEASURES))
        raise ValueError(f"measure must be one of {names} or a Measure, not {quoted(measure)}")
    return MEASURES["entropy" if measure == "log" else measure]


def _columns(*distributions: Distribution) -> int:
    """How many outcomes, from 0, hold all but a negligible tail of each distribution."""
    if min(np.min(each.support()[0]) for each in distributions) < 0:
        raise ValueError("a measure of your own needs counts that are 0 or more")
    last, count = max(np.max(each.support()[1]) for each in distributions), 16
    if last < 1000 or (distributions[0].kind == "classes" and last < np.inf):
        return int(last) + 1
    while count <= last and any(np.any(each.sf(count - 1) > _LUMPED) for each in distributions):
        if count == _MOST_COLUMNS:
            raise ValueError(
                f"a measure of your own takes up to {_MOST_COLUMNS:,} counts, and these run further"
            )
        count = min(int(1.5 * count), _MOST_COLUMNS)
    return int(min(count, last + 1))


def _table(p: Distribution, count: int) -> Array:
    table = p.probabilities(count)
    if np.max(p.support()[1]) >= count:
        table[..., -1] += p.sf(count - 1)
    return table
