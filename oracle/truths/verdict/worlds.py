"""How far the truth strays from a model's terms when the model is right.

Items share the model's parameters, so even an exact posterior's terms match the truth only on average over worlds.
Here worlds are drawn from the model itself, each a whole member or one joint draw for all items.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from oracle.distributions import Distribution
from oracle.measures import CRPS, Measure
from oracle.numerics import Array
from oracle.outcomes import Tally
from oracle.outcomes.scores import score
from oracle.outcomes.tally import PAIR_SUMS
from oracle.truths.verdict.evidence import Sample

WORLDS = 199
_TAIL = 0.01  # on each side of each of the two terms, so that 4% of right models are accused at most
_MOST_ITEMS = 2500
_FEWEST_ITEMS = 100  # to which costly items are thinned
_MOST_OUTCOMES = 10_000  # in one world
_MOST_VALUES = 100_000  # probabilities or densities in one world
_BLOCK = 2**18  # values


class Range(NamedTuple):
    """Of the measured term less the claimed one. A right model passes either end in 1% of worlds at most."""

    low: float
    high: float


def growth(members: float) -> float:
    """The real error that so many independent draws from a right posterior expect, over their `between`."""
    return (members + 1) / (members - 1) if 1.5 <= members < math.inf else 1.0


def usual_gaps(sample: Sample, is_unbiased: bool, generator: np.random.Generator) -> tuple[Range, Range]:
    """For the noise and the real error: of their unbiased estimates, or where bounds stand in, of their true values."""
    measure, kind, classes, count = (
        sample.measure,
        sample.posterior.kind,
        sample.matched.classes,
        len(sample.entries),
    )
    most = sample.affordable(min(_MOST_VALUES // max(classes, 1), _MOST_ITEMS))
    is_exact = not is_unbiased and (kind == "classes" or not (measure.in_nats or measure in PAIR_SUMS))
    some = generator.permutation(count)[: _FEWEST_ITEMS if is_exact and not classes else most]
    posterior = sample.posterior.take(sample.entries[some])
    if sample.posterior.batch_shape:
        theta = posterior.sample(WORLDS, generator)
    else:  # one θ serves all the items
        theta = np.repeat(
            sample.posterior.take(np.zeros(1, int)).sample(WORLDS, generator), len(some), axis=1
        )
    step = max(_BLOCK // (len(some) * max(classes, 1)), 1)
    worlds = (posterior.likelihood(theta[start : start + step]) for start in range(0, WORLDS, step))
    q, factor = posterior.predictive, growth(sample.members)
    if is_exact:
        noise, error = np.concatenate([_exact(measure, p, q, sample.members) for p in worlds], axis=1)
    elif measure.in_nats:
        noise, error = np.concatenate([_by_log_loss(p, q, sample.members, generator) for p in worlds], axis=1)
        error = error[:, : _affordable(sample.members)]
    else:
        sizes = sample.sizes[some].clip(2, _MOST_OUTCOMES // len(some))
        outcomes = np.concatenate([_outcomes(p, sizes, generator) for p in worlds])
        noise, error = _by_pairs(measure, q, sample.within[some] + sample.between[some], outcomes)
    ranges = (
        _range(noise, sample.within[some], sample.members),
        _range(
            error, sample.between[some[: error.shape[1]]], sample.members, 1 if measure.in_nats else factor
        ),
    )
    # A single model has one world, so only the outcomes vary, and all the items vary less than some of them.
    share = math.sqrt(len(some) / count) if sample.members == 1 else 1.0
    noise_range, error_range = (Range(share * each.low, share * each.high) for each in ranges)
    return noise_range, error_range


def _without_member(q: Array, member: Array, members: float) -> Array:
    """The others' mean probability. The truth is no member, so a member that plays it is held out of the mean."""
    return np.maximum(members * q - member, 1e-16 * q) / (members - 1) if 1.5 <= members < math.inf else q


def _exact(measure: Measure, p: Distribution, q: Distribution, members: float) -> Array:
    """The noise and the real error, (2, world, item)."""
    if q.kind != "classes":
        return np.array([measure.entropy_of(p), measure.divergence(p, q)])
    rows, mean = p.probabilities(), q.probabilities()
    if not measure.in_nats:
        return np.array(
            [measure.table_entropy(rows), measure.table_divergence(*np.broadcast_arrays(rows, mean))]
        )
    noise = special.entr(rows).sum(axis=-1)
    return np.array([noise, -special.xlogy(rows, _without_member(mean, rows, members)).sum(axis=-1) - noise])


def _affordable(members: float) -> int:
    """How many items' mixtures are evaluated in each world."""
    return _MOST_ITEMS if math.isinf(members) else max(int(_MOST_VALUES / members), _FEWEST_ITEMS)


def _by_log_loss(p: Distribution, q: Distribution, members: float, generator: np.random.Generator) -> Array:
    """Unbiased estimates of what `_exact` gives, from one outcome. The error is 0 past the affordable items."""
    y = p.rvs(random_state=generator)
    own, error = p.log_prob(y), np.zeros(y.shape)
    some = np.arange(y.shape[1])[: _affordable(members)]
    log_q = q.take(some).log_prob(y[:, some])
    error[:, some] = (
        own[:, some] - log_q - np.log(_without_member(np.ones(1), np.exp(own[:, some] - log_q), members))
    )
    return np.array([-own, error])


def _outcomes(p: Distribution, sizes: Array, generator: np.random.Generator) -> Array:
    """(world, item, repeat), with NaN past each item's size."""
    drawn = np.moveaxis(p.rvs((sizes.max(), *p.batch_shape), generator), 0, -1)
    return np.where(np.arange(sizes.max()) < sizes[:, None], drawn, np.nan)


def _by_pairs(measure: Measure, q: Distribution, total: Array, outcomes: Array) -> tuple[Array, Array]:
    """The estimates that real outcomes get, (world, item)."""
    worlds, items, repeats = outcomes.shape
    tally = Tally.of_rows(outcomes.reshape(-1, repeats))
    noise = tally.pair_mean(measure, q.kind).reshape(worlds, items)
    item = tally.item % items
    if measure is CRPS and q.kind != "classes":
        return noise, np.nanmean(_distance_to_others(outcomes), axis=-1) - total - noise
    if q.kind == "reals":
        scores = score(measure, q, item, tally.value)
    else:  # most worlds repeat an item's few likely outcomes
        values, codes = np.unique(tally.value, return_inverse=True)
        distinct, places = np.unique(codes * items + item, return_inverse=True)
        scores = score(measure, q, distinct % items, values[distinct // items], total)[places]
    return noise, tally.mean(scores).reshape(worlds, items) - noise


def _distance_to_others(outcomes: Array) -> Array:
    """E|Y − y| under q for each outcome y, with the other worlds' outcomes as a sample of q."""
    order = np.argsort(outcomes, axis=0)
    ordered = np.take_along_axis(outcomes, order, 0)
    ordered -= ordered[len(ordered) // 2].copy()
    rank, up_to = np.arange(1, len(ordered) + 1)[:, None, None], np.cumsum(ordered, axis=0)
    distances = np.empty(outcomes.shape)
    np.put_along_axis(distances, order, (2 * rank - len(ordered)) * ordered + up_to[-1] - 2 * up_to, 0)
    return distances / (len(ordered) - 1)


def _range(values: Array, claimed: Array, members: float, factor: float | None = None) -> Range:
    """From each world's value for each item. `factor` is given for the real error, which few members raise by it."""
    gaps = np.sort((values - claimed).mean(axis=1))
    if not np.isfinite(gaps).all():
        return Range(-math.inf, math.inf)
    beyond = round(_TAIL * (len(gaps) + 1))
    low, high = gaps[beyond - 1], gaps[-beyond]
    if not 1.5 <= members < math.inf:
        return Range(low, high)
    # The truth is one more draw, which may lie beyond every member. What the items share of a world's gap is known
    # from the members alone, so it gets Student's prediction interval.
    apart = (values - claimed).var(axis=1).mean() / len(claimed)
    shared = math.sqrt(max(gaps.var() - apart, 0))
    student = special.stdtrit(members - 1, 1 - _TAIL) * math.sqrt(growth(members))
    spread = special.ndtri(1 - _TAIL) * math.sqrt(apart)
    if factor is None:
        reach = math.hypot(student * shared, spread * math.sqrt(growth(members)))
        return Range(min(low, -reach), max(high, reach))
    # The real error is a sum of squares, whose cube root is nearly Normal (Wilson and Hilferty 1931). Two members
    # are equally far from their mean, and show nothing of its spread: the widest, of a single square, is taken.
    level = max(values.mean(), claimed.mean())
    variation = min(shared / level, math.sqrt(members - 1)) if level > 0 and members >= 2.5 else math.sqrt(2)
    least, most = (max(1 + side * student * variation / 3, 0) ** 3 * level for side in (-1, 1))
    return Range(
        min(low, factor * (least - spread) - claimed.mean()),
        max(high, factor * (most + spread) - claimed.mean()),
    )
