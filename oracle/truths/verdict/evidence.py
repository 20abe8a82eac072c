"""What each item's outcomes show, and the intervals for means over items."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from oracle.distributions import Distribution, Kind
from oracle.measures import BRIER, VARIANCE, Measure
from oracle.numerics import Array
from oracle.outcomes import Tally
from oracle.outcomes.scores import class_score
from oracle.outcomes.tally import PAIR_SUMS
from oracle.truths.verdict import bounds
from oracle.truths.verdict.intervals import FEWEST, Interval, has_heavy_tail, mean_interval
from oracle.truths.verdict.passes import Items

_MOST_DEALT = 10_000_000
_FEWEST_FITTED = 5
_FITTED = 2000  # items in each half, on which a forecast is fitted
_FITTED_VALUES = 100_000  # or fewer, if they would hold more probabilities than this


@dataclass(frozen=True, kw_only=True)
class Sample(Items):
    """The items that a verdict is about, and what the posterior claims of them."""

    measure: Measure
    sizes: Array
    """Each item's number of outcomes."""
    within: Array
    between: Array


@dataclass(frozen=True)
class Evidence:
    """For each item, values whose means are the cross-entropy, and at most and at least the true noise."""

    measure: Measure
    kind: Kind
    cross_entropy: Array
    lower: Array
    upper: Array
    """The same array as `lower` where that is unbiased."""
    rare_noise: float = 0.0
    """How far one item's noise may lie from the mean, though none was seen to."""
    rare_score: float = 0.0
    """Likewise for its score."""
    most_noise: float = math.inf
    """That any truth can have."""
    parts: int = 1
    """How many consecutive values belong to one item, whose outcomes were dealt into so many groups."""

    @property
    def is_unbiased(self) -> bool:
        return self.lower is self.upper

    @cached_property
    def has_heavy_tail(self) -> bool:
        return self.kind != "classes" and any(map(has_heavy_tail, (self.cross_entropy, self.upper)))

    def subset(self, some: Array) -> "Evidence":
        some = np.add.outer(some * self.parts, np.arange(self.parts)).ravel()
        lower = self.lower[some]
        upper = lower if self.is_unbiased else self.upper[some]
        return replace(self, cross_entropy=self.cross_entropy[some], lower=lower, upper=upper)

    def intervals(self) -> dict[str, Interval]:
        """For the means of `true_entropy`, `divergence` and `cross_entropy`."""
        noise, rare = self.rare_noise, self.rare_score
        interval = partial(mean_interval, is_bounded=self.kind == "classes")
        cross_entropy = interval(self.cross_entropy, 0, rare)
        least = -math.inf if self.kind == "reals" and self.measure.in_nats else 0.0
        if self.is_unbiased:
            true_entropy = interval(self.lower, noise, noise)
            divergence = interval(self.cross_entropy - self.lower, noise, rare)
        else:
            unit = min(noise, 1.0)
            low = interval(self.lower, unit, 0).low
            high = min(interval(self.upper, 0, noise).high, cross_entropy.high, self.most_noise)
            true_entropy = Interval(math.nan, math.nan, min(low, high), high)
            low = interval(self.cross_entropy - self.upper, unit, 0).low
            high = max(interval(self.cross_entropy - self.lower, 0, rare).high, low, 0.0)
            divergence = Interval(math.nan, math.nan, max(low, 0.0), high)
            if cross_entropy.estimate == math.inf:  # an outcome that q rules out
                divergence = divergence._replace(low=math.inf, high=math.inf)
        found = {
            "true_entropy": true_entropy._replace(low=max(true_entropy.low, least)),
            "divergence": divergence,
            "cross_entropy": cross_entropy._replace(low=max(cross_entropy.low, least)),
        }
        if self.has_heavy_tail:
            return {
                name: each._replace(standard_error=math.nan, high=math.inf) for name, each in found.items()
            }
        return found


def gather(
    sample: Sample, cross_entropy: Array, unbiased: Array | None, generator: np.random.Generator
) -> Evidence:
    """From each item's mean score, and the unbiased estimate of its noise if there is one."""
    measure, kind, parts = sample.measure, sample.posterior.kind, min(FEWEST, int(sample.sizes.min()) // 2)
    if len(sample) >= FEWEST or parts < 2 or sample.sizes.sum() > _MOST_DEALT:
        parts = 1
    else:  # too few items to show the error by their spread, which groups of their outcomes do
        sample = _dealt(sample, parts, generator)
        q, tally = sample.read(np.arange(len(sample)))
        cross_entropy = _centred(tally.mean(bounds.as_predicted(measure, q, tally)), cross_entropy)
        unbiased = None if unbiased is None else _centred(tally.pair_mean(measure, kind), unbiased)
    lower, upper = _bounds(sample) if unbiased is None else (unbiased, unbiased)
    most = _most_noise(measure, sample.matched.classes)
    return Evidence(measure, kind, cross_entropy, lower, upper, *_rare_values(sample), most, parts)


def _dealt(sample: Sample, parts: int, generator: np.random.Generator) -> Sample:
    """Each item's outcomes, shuffled and dealt into so many items of their own."""
    tally = sample.matched.tally(sample.chosen)
    item, value = (np.repeat(each, tally.count.astype(int)) for each in (tally.item, tally.value))
    shuffled = value[np.lexsort((generator.random(len(item)), item))]
    dealt = Tally.of_list(tally.items * parts, item * parts + np.arange(len(item)) % parts, shuffled)
    matched = replace(sample.matched, shape=(dealt.items,), tally=dealt.take)
    return replace(
        sample, entries=np.repeat(sample.entries, parts), matched=matched, chosen=np.arange(dealt.items)
    )


def _centred(groups: Array, whole: Array) -> Array:
    """The groups' values, moved so that each item's mean is its estimate from all its outcomes."""
    groups = groups.reshape(len(whole), -1)
    return (np.nan_to_num(groups - groups.mean(axis=1, keepdims=True), posinf=0) + whole[:, None]).ravel()


def _most_noise(measure: Measure, classes: int) -> float:
    """That of equally probable classes, with room for the rounding of a model that claims just that."""
    if not classes or not (measure.in_nats or measure in (BRIER, VARIANCE)):
        return math.inf
    return (math.log(classes) if measure.in_nats else 1 - 1 / classes) * (1 + 1e-6)


def _rare_values(sample: Sample) -> tuple[float, float]:
    """How large one item's noise and score would be with an outcome that is rare, and may not have been seen."""
    measure, classes = sample.measure, sample.matched.classes
    if not classes:
        return (1.0, 1.0) if sample.posterior.kind == "counts" else (0.0, 0.0)
    rows = sample.posterior.take(
        sample.entries[:: max(len(sample.entries) // 200, 1)]
    ).predictive.probabilities()
    if measure.in_nats:
        noise, worst = math.log(len(sample) * classes), -np.log(np.maximum(rows.min(axis=1), 1e-30))
    else:
        noise = 2 * float(measure.table_entropy(np.bincount([0, classes - 1]) / 2))
        far = (rows.argmin(axis=1), np.zeros(len(rows)), np.full(len(rows), classes - 1))
        worst = np.max([class_score(measure, rows, y) for y in far], axis=0)
    return noise, max(float(worst.mean()), noise)


def _bounds(sample: Sample) -> tuple[Array, Array]:
    """Alternate items form two halves, and each is scored by the forecast that was fitted on the other."""
    measure, matched = sample.measure, sample.matched
    most = sample.affordable(min(_FITTED, _FITTED_VALUES // max(matched.classes, matched.width, 1)))
    forecasts = [
        bounds.fit(measure, *sample.read(others[:: math.ceil(len(others) / most)]))
        if len(others) >= _FEWEST_FITTED
        else partial(bounds.as_predicted, measure)
        for others in (np.arange(1, len(sample), 2), np.arange(0, len(sample), 2))
    ]
    lower, upper = np.empty((2, len(sample)))

    def work(some: Array, q: Distribution, tally: Tally) -> None:
        lower[some] = _lower_bound(measure, q.kind, tally, matched.classes)
        for half, forecast in enumerate(forecasts):
            if len(own := np.flatnonzero(some % 2 == half)):
                outcomes = tally.take(own)
                upper[some[own]] = outcomes.mean(forecast(q.take(own), outcomes))

    sample.each_block(work)
    return lower, upper


def _lower_bound(measure: Measure, kind: Kind, tally: Tally, classes: int) -> Array | float:
    if measure.in_nats:
        return -math.inf if kind == "reals" else tally.entropy_lower_bound()
    if kind != "classes" or measure in PAIR_SUMS:
        return 0.0
    # G is concave, so on average the shares of the outcomes have less of it than the truth.
    shares = np.zeros((tally.items, classes))
    shares[tally.item, tally.value.astype(int)] = tally.count / tally.size[tally.item]
    return measure.table_entropy(shares)
