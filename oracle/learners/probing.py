"""The split of a learner by one imagined outcome, and three tests of whether it is Bayesian."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oracle.distributions import Distribution
from oracle.learners.asking import Asker
from oracle.learners.history import Queries
from oracle.learners.rules import OutcomeRule, Untestable, rules
from oracle.measures.base import PairScore
from oracle.numerics import Array
from oracle.outcomes.scores import score
from oracle.results import Split

if TYPE_CHECKING:
    import altair

NEGLIGIBLE = 0.01
"""A test is passed if its value is under this share of between / total."""
TESTS = {
    "drift": "it expects its own forecast to move",
    "asymmetry": "two outcomes are not as probable in one order as in the other",
    "order_effect": "its forecast depends on the order of the history",
}
_SETTLED = 1e-5  # two rules this close, relative to `between`, leave the finer one right to 1e-6
_ROUNDINGS = 8
_LEAST_ROUNDING = 1e-11  # of our own sums


@dataclass(frozen=True, kw_only=True)
class Probe(Split):
    """A learner's terms and tests, one value for each new input. Y is the next outcome and Y′ the one after.

    `total` is G(q), `within` is E k(Y, Y′), and `between` is their difference. The three tests are distances
    between distributions, from 0 to 1, and are 0 for a Bayesian learner.
    """

    drift: Any
    """The total variation between q and the mean of the next forecast."""
    asymmetry: Any
    """Half the sum of |P(a, b) − P(b, a)| over the joint of (Y, Y′)."""
    order_effect: Any
    """The mean total variation between q and the forecast after the history is shuffled."""
    tolerance: Any
    """The most that a test may show: 1% of between / total, or the rounding of the answers if that is more."""
    coherent: Any
    """Whether all three tests are within `tolerance`, and `between` is not negative."""
    integration_error: Any = None
    """Of `between`. None unless the sum over Y did not settle, as when the forecast jumps with Y."""
    calls: int = field(repr=False)
    predictive: Distribution = field(repr=False, compare=False)
    """The learner's forecast q."""

    def plot(self) -> "altair.VConcatChart":
        """An Altair chart of the tests beside their tolerance, above the two terms."""
        from oracle.learners.charts import tests_and_terms

        return tests_and_terms(self.to_frame(), self.definition, list(TESTS))


class _Estimate(NamedTuple):
    """For one input, by one rule."""

    between: float
    drift: float
    asymmetry: float
    missed: float
    """How far the rule is off for G(q), which is known."""


def probe(asker: Asker, measure: PairScore, shuffles: int, seed: int, items: Array | None = None) -> Probe:
    """At all the inputs, or at `items` of the distinct ones."""
    setting = asker.setting
    places = setting.places if items is None else np.arange(len(items))
    items = np.arange(setting.items) if items is None else items
    q = forecast_now(asker).take(items)
    measure.require(q.kind)
    with np.errstate(all="ignore"):
        total = measure.entropy_of(q)
    if not np.isfinite(total).all():
        raise Untestable(f"the forecast's tail is so heavy that its {measure.noun} is infinite")
    singles = [q.take(np.array(place)) for place in range(len(items))]
    sources = [
        rules(one, partial(_importance, measure, one, size)) for one, size in zip(singles, total, strict=True)
    ]
    estimates, edges = _refine(asker, measure, q, total, items, sources, shuffles)

    last = np.array([each[-1] for each in estimates])
    gaps = np.abs(last - [each[max(len(each) - 2, 0)] for each in estimates])
    between, drift, asymmetry, missed = last.T
    order_effect, notes = _order_effect(asker, singles, items, edges, shuffles, seed)
    rounding = np.array([_rounding(asker, *each) for each in zip(singles, edges, strict=True)])
    error = gaps[:, 0] + missed
    share = np.divide(between, total, out=np.zeros(len(total)), where=total > 0)
    tolerance = np.maximum(NEGLIGIBLE * share, np.maximum(rounding, gaps[:, 1:3].max(axis=1)))
    tests = dict(zip(TESTS, (drift, asymmetry, order_effect), strict=True))
    negative = between < -(rounding * np.maximum(total, q.kind == "classes") + error)
    coherent = np.all([each <= tolerance for each in tests.values()], axis=0) & ~negative
    between = np.where(coherent, np.clip(between, 0, total), between)
    unsettled = error > _SETTLED * np.abs(between) + rounding * total
    if unsettled.any():
        # Rules that do not settle may agree by chance, so the last three are compared.
        error = np.where(
            unsettled, [np.ptp([one.between for one in each[-3:]]) for each in estimates] + missed, error
        )
        notes.append(
            "The sum over the imagined outcome did not settle, so `between` has an `integration_error`."
        )
    values = {"total": total, "within": total - between, "between": between, "tolerance": tolerance}
    values |= tests | {"coherent": coherent} | ({"integration_error": error} if unsettled.any() else {})
    shaped: dict[str, Any] = {
        name: each[places] if places.ndim else each.item() for name, each in values.items()
    }
    return Probe(
        **shaped,
        calls=asker.calls,
        predictive=q.take(places),
        measure=measure,
        unit=measure.unit_for(q.kind),
        method=f"one imagined outcome, {calls_in_words(asker.calls)}",
        notes=(
            _verdict(*(each[places].ravel() for each in (coherent, negative, tolerance, *tests.values()))),
            *notes,
        ),
    )


def forecast_now(asker: Asker) -> Distribution:
    """q at each distinct input."""
    y = asker.setting.history.y
    q = asker.recall(1, 0, lambda rows: asker.setting.reordered(np.arange(len(y))[None][rows]))
    if q.kind == "classes" and len(strange := np.setdiff1d(y, np.arange(int(q.support()[1]) + 1))):
        raise ValueError(
            f"the learner's answer is over the classes 0 to {q.support()[1]}, but y holds {strange[0]:g}. Number the "
            "classes from 0, and give a probability for each."
        )
    return q


def calls_in_words(calls: int) -> str:
    return f"{calls:,} {'call' if calls == 1 else 'calls'} to the learner"


def _importance(measure: PairScore, q: Distribution, total: float, outcomes: Array) -> Array:
    if q.kind == "classes" or not total:
        return np.ones(len(outcomes))
    return 1 + measure.pair(outcomes, np.median(q.knots()), q.kind) / total


def _refine(
    asker: Asker,
    measure: PairScore,
    q: Distribution,
    total: Array,
    items: Array,
    sources: list[Iterator[OutcomeRule]],
    shuffles: int,
) -> tuple[list[list[_Estimate]], list[Array]]:
    """Each input's estimates by finer rules until two agree, and its bins. One round asks for all the inputs."""
    estimates: list[list[_Estimate]] = [[] for _ in items]
    current = dict(enumerate(map(next, sources)))
    edges = [rule.edges for rule in current.values()]
    while current:
        sizes = [len(rule.outcomes) for rule in current.values()]
        outcomes = np.concatenate([rule.outcomes for rule in current.values()])[:, None]
        seen_at = np.repeat(items[list(current)], sizes)[:, None]
        # A first rule that is not exact is always followed by one of twice its size.
        ahead = sum(
            2 * len(rule.outcomes)
            for place, rule in current.items()
            if not (rule.is_exact or estimates[place])
        )
        calls = sum(map(asker.calls_for, (len(outcomes), ahead, shuffles)))
        if any(len(each) > 1 for each in estimates) and not asker.allows(calls):
            break  # the work so far is kept, and its error is stated
        asker.plan(calls, "Probing")
        after = asker.recall(len(outcomes), 1, partial(_after_one, asker, seen_at, outcomes))
        finer = {}
        for (place, rule), own in zip(
            current.items(), np.split(np.arange(len(outcomes)), np.cumsum(sizes)), strict=False
        ):
            one, found = q.take(np.array(place)), estimates[place]
            found.append(_estimate(measure, one, total[place], rule, after.take(own)))
            enough = _SETTLED * abs(found[-1].between) + _rounding(asker, one, rule.edges) * total[place]
            if (len(found) < 2 or abs(found[-1].between - found[-2].between) > enough) and (
                following := next(sources[place], None)
            ):
                finer[place] = following
        current = finer
    return estimates, edges


def _after_one(asker: Asker, items: Array, outcomes: Array, rows: Any) -> Queries:
    return asker.setting.imagined(items[rows], outcomes[rows], items[rows])


def _estimate(
    measure: PairScore, q: Distribution, total: float, rule: OutcomeRule, after: Distribution
) -> _Estimate:
    """`after` holds the forecast that follows each of the rule's outcomes."""

    def expected_pair(p: Distribution) -> Array:
        """E k(a, Y′) with Y′ from p, for each outcome a of the rule."""
        entries, entropy = np.arange(len(rule.outcomes)) % p.batch_shape[0], measure.entropy_of(p)
        return (score(measure, p, entries, rule.outcomes, entropy) + entropy) / 2

    with np.errstate(all="ignore"):
        apart = expected_pair(q.take(np.zeros(1, dtype=int)))
        # As a mean of differences, a small `between` keeps its digits.
        between = rule.weights @ (apart - expected_pair(after))
    if not np.isfinite(between):
        raise Untestable(f"after an imagined outcome, the forecast's {measure.noun} is infinite")
    now, bins = _binned(q, rule.edges), np.searchsorted(rule.edges, rule.outcomes)
    moves = np.zeros((len(now), len(now)))  # the joint of (Y, Y′), less that of two independent outcomes
    np.add.at(moves, bins, rule.weights[:, None] * (_binned(after, rule.edges).T - now))
    drift, asymmetry = np.abs(moves.sum(axis=0)).sum() / 2, np.abs(moves - moves.T).sum() / 2
    return _Estimate(between, drift, asymmetry, abs(rule.weights @ apart - total))


def _binned(p: Distribution, edges: Array) -> Array:
    """The probability of each bin, on a first axis."""
    below = p.cdf(edges.reshape(-1, *[1] * len(p.batch_shape)))
    return np.diff(below, axis=0, prepend=0, append=1)


def _rounding(asker: Asker, q: Distribution, edges: Array) -> float:
    """How far rounding may move a probability. A location far from 0 is rounded by more, beside the spread."""
    step = max(asker.epsilon, asker.last_decimal) if q.kind == "classes" else asker.epsilon
    remoteness = 0 if q.kind == "classes" or len(edges) < 2 else np.abs(edges).max() / np.ptp(edges)
    return max(_ROUNDINGS * step * (1 + remoteness), _LEAST_ROUNDING)


def _order_effect(
    asker: Asker, singles: list[Distribution], items: Array, edges: list[Array], shuffles: int, seed: int
) -> tuple[Array, list[str]]:
    setting, history = asker.setting, asker.setting.history
    if not shuffles or all((each == each[:1]).all() for each in (history.y, history.x) if each is not None):
        cause = "The history reads the same in every order" if shuffles else "No shuffle was asked for"
        return np.zeros(len(items)), [f"{cause}, so `order_effect` tests nothing."]
    orders = np.random.default_rng(seed).permuted(np.tile(np.arange(len(history.y)), (shuffles, 1)), axis=1)
    shuffled = asker.recall(shuffles, 0, lambda rows: setting.reordered(orders[rows]))
    effects = [
        np.abs(_binned(shuffled.take(np.arange(shuffles) * setting.items + item), bins).T - _binned(q, bins))
        for q, item, bins in zip(singles, items, edges, strict=True)
    ]
    return np.array([each.sum(axis=1).mean() / 2 for each in effects]), []


def _verdict(coherent: Array, negative: Array, tolerance: Array, *tests: Array) -> str:
    if coherent.all():
        return "The learner passes the three tests of coherence, which a Bayesian one must, and others may."
    faults = []
    for (name, meaning), values in zip(TESTS.items(), tests, strict=True):
        if values[worst := np.argmax(values / tolerance)] > tolerance[worst]:
            faults.append(f"{meaning} ({name} {values[worst]:.2g}, tolerance {tolerance[worst]:.2g})")
    if negative.any():
        faults.append("an outcome makes it expect a different one next (`between` is negative)")
    where = f" at {np.sum(~coherent):,} of {len(coherent):,} inputs" if len(coherent) > 1 else ""
    return (
        f"The learner is not coherent{where}: {'; '.join(faults)}. "
        "No posterior stands behind it, so its terms are not noise and ignorance."
    )
