"""The outcomes to imagine under a forecast. Each costs a call, so they are few, and each can really occur."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import linalg, special

from oracle.distributions import Distribution
from oracle.numerics import Array

_BINS = 8
_MOST_CLASSES = 4096  # the joint of two outcomes has the square of this many entries
_MOST_LISTED = 500  # up to this many counts, every one is imagined
_NEGLIGIBLE = 1e-13
_LARGEST_COUNT, _LARGEST_REAL = 2**52, 1e120

Importance = Callable[[Array], Array]
"""How much an outcome's probability matters, from 1 up: under the variance, a far one matters more."""


class Untestable(ValueError):
    """The learner's answers are sound, but no mean over an imagined outcome can be taken."""


class OutcomeRule(NamedTuple):
    """Weights for a mean over the outcomes, and bins that no panel of the rule crosses."""

    outcomes: Array
    weights: Array
    edges: Array
    """The upper end of every bin but the last."""
    is_exact: bool = False


def rules(q: Distribution, importance: Importance) -> Iterator[OutcomeRule]:
    """Ever finer rules for one distribution. An exact one is the last."""
    if q.kind == "reals":
        found = _for_reals(q)
    elif q.kind == "counts":
        found = _for_counts(q, importance)
    elif (classes := int(q.support()[1]) + 1) <= _MOST_CLASSES:
        found = iter([_listed(q, np.arange(classes))])
    else:
        raise Untestable(f"a learner can be tested on up to {_MOST_CLASSES:,} classes, not {classes:,}")
    for rule in found:
        least = 0 if q.kind == "classes" else _NEGLIGIBLE
        kept = np.abs(rule.weights) * importance(rule.outcomes) > least
        yield rule._replace(outcomes=rule.outcomes[kept], weights=rule.weights[kept])


def _listed(q: Distribution, outcomes: Array) -> OutcomeRule:
    return OutcomeRule(outcomes, np.exp(q.log_prob(outcomes)), outcomes[:-1], is_exact=True)


def _for_reals(q: Distribution) -> Iterator[OutcomeRule]:
    """In u = F(y): Gauss's rule on each inner bin, and the tanh-sinh rule, which suits any tail, on the outer two."""
    levels = np.arange(1, _BINS) / _BINS
    edges = _quantiles(q, levels, 1 - levels)
    if q.support()[0] == q.support()[1] or edges[0] == edges[-1]:
        raise Untestable("the learner's forecast has no spread, so there is no outcome to imagine")
    for level in range(4):
        step = 0.5 ** (level + 1)
        t = np.arange(-6, 3 + step, step)
        share, rest = special.expit(np.pi * np.sinh(t)), special.expit(-np.pi * np.sinh(t))
        tail, tail_weights = share / _BINS, step * np.pi * np.cosh(t) * share * rest
        nodes, weights = legendre.leggauss(3 * 2**level)
        inner = np.add.outer(levels[:-1], (nodes + 1) / 2 / _BINS).ravel()
        outcomes = _quantiles(q, np.r_[tail, inner, 1 - tail], np.r_[1 - tail, 1 - inner, tail])
        tail_weights /= tail_weights.sum()
        yield OutcomeRule(
            outcomes, np.r_[tail_weights, np.tile(weights / 2, _BINS - 2), tail_weights] / _BINS, edges
        )


def _quantiles(q: Distribution, below: Array, above: Array) -> Array:
    """The least y with F(y) ≥ `below`. `above` is 1 − below, and keeps its digits in the upper tail.

    By bisection on the floats in their order, since a mixture has no `ppf` and others lose it in the tails.
    """

    def reflected(bits: Array) -> Array:
        """Maps a float's bits to its rank, and back."""
        return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)

    ends = np.clip(np.array(q.support(), dtype=float), -_LARGEST_REAL, _LARGEST_REAL)
    low, high = (np.full(below.shape, end) for end in reflected(ends.view(np.int64)))
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        y = reflected(middle).view(float)
        reached = np.where(below <= 0.5, q.cdf(y) >= below, q.sf(y) <= above)
        low, high = np.where(reached, low, np.minimum(middle + 1, high)), np.where(reached, middle, high)
    return reflected(high).view(float)


def _for_counts(q: Distribution, importance: Importance) -> Iterator[OutcomeRule]:
    panels, masses = _panels(q, importance)
    if abs(masses.sum() - 1) > 1e-6:
        raise Untestable("the learner's forecast is too rough, or too heavy in its tail, to be summed")
    if sum(stop - start for start, stop in panels) <= _MOST_LISTED:
        yield _listed(q, np.concatenate([np.arange(*panel) for panel in panels]))
        return
    bins = np.floor((np.cumsum(masses) - masses / 2) * _BINS)
    edges = np.array([stop - 1 for _, stop in panels[:-1]])[np.diff(bins) > 0]
    for points in (6, 9, 14, 20):
        outcomes, weights = map(
            np.concatenate, zip(*(_sum_rule(*each, points) for each in panels), strict=True)
        )
        yield OutcomeRule(outcomes, weights * np.exp(q.log_prob(outcomes)), edges)


def _panels(q: Distribution, importance: Importance) -> tuple[list[tuple[int, int]], Array]:
    """Ranges of counts on which q is smooth and matters, and their probabilities. Finding them costs no call."""
    powers = 2.0 ** np.arange(53)
    low, high = np.clip(np.array(q.support(), dtype=float), -_LARGEST_COUNT, _LARGEST_COUNT)
    marks = np.unique(np.clip(np.r_[low, high + 1, np.floor(q.knots()), powers, -powers], low, high + 1))
    waiting, found = list(pairwise(marks.astype(np.int64).tolist())), {}
    while waiting:
        start, stop = waiting.pop()
        sums = []
        for points in (6, 9):
            outcomes, weights = _sum_rule(start, stop, points)
            shares = weights * np.exp(q.log_prob(outcomes))
            sums.append(shares @ importance(outcomes))
        if stop - start > 6 and (abs(sums[0] - sums[1]) > 1e-10 or shares.sum() > 1 / _BINS):
            waiting += [(start, (start + stop) // 2), ((start + stop) // 2, stop)]
        elif sums[1] > _NEGLIGIBLE:
            found[start, stop] = shares.sum()
    panels = sorted(found)
    return panels, np.array([found[each] for each in panels])


def _sum_rule(start: int, stop: int, points: int) -> tuple[Array, Array]:
    """Whole numbers, and weights that sum any polynomial of degree under `points` from start to stop − 1."""
    size = float(stop - start)
    if size <= points:
        return np.arange(start, stop), np.ones(stop - start)
    # Gauss's rule for a sum, from the recurrence of the discrete Chebyshev polynomials. Its nodes are then rounded.
    k = np.arange(1, points)
    nodes, vectors = linalg.eigh_tridiagonal(
        np.zeros(points), k * np.sqrt((1 - (k / size) ** 2) / (4 * k**2 - 1))
    )
    offsets = np.unique(np.rint((nodes * size + size - 1) / 2))
    moments = legendre.legvander(nodes, len(offsets) - 1).T @ vectors[0] ** 2
    weights = np.linalg.solve(
        legendre.legvander((2 * offsets + 1 - size) / size, len(offsets) - 1).T, moments
    )
    return start + offsets.astype(np.int64), weights * size
