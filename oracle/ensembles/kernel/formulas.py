"""Each built-in measure's entropy G and divergence D, for one item's classes.

G takes a row's values and the `scale` that normalises them. No G subtracts from 1, which would lose a confident
row's digits. D takes a member's `Row`, and the `Centre` that holds the members' mean.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from oracle.ensembles.kernel.elementary import Lanes, excess, inlined, log, logarithm
from oracle.ensembles.kernel.simd import by_precision, if_less, like, sqrt, wide
from oracle.measures import BRIER, CRPS, ENTROPY, PAIRWISE, SPHERICAL, VARIANCE, ZERO_ONE, Measure

RUN = 32
"""The terms that a sum adds in the working precision, before it goes on in float64."""
_TINY_32, _TINY_64 = 2.0**-126, 2.0**-1022


class Centre(NamedTuple):
    """Tables with a vector for each class."""

    classes: int
    reference: Lanes
    """The heaviest member's values, as given."""
    shift: Lanes
    """The mean less the reference, before either is normalised."""
    mean: Lanes
    extra: Lanes
    """Whatever the measure's `accumulate` or `prepare` puts there."""
    spare: Lanes
    """For one step of a formula to pass to the next. Short loops overlap better than one long one."""


class Row(NamedTuple):
    values: Lanes
    """A table of the member's values, as given."""
    scale: Lanes
    surplus: Lanes
    """The share of their sum by which it exceeds the reference's."""
    stride: float
    """How far to go from the mean toward this member: 1 is all the way."""
    gap_scale: Lanes
    """The stride over the reference's sum."""


@inlined
def gap(row: Row, centre: Centre, k: int) -> Lanes:
    """The member less the mean. Normalising would round away a small difference, so that is taken first."""
    value = row.values[k]
    return ((value - centre.reference[k]) - (value * row.surplus + centre.shift[k])) * row.gap_scale


@inlined
def _dot(first: Lanes, second: Lanes, classes: int) -> Lanes:
    total = wide(0.0)
    for start in range(0, classes, RUN):
        part = like(0.0, first)
        for k in range(start, min(start + RUN, classes)):
            part += first[k] * second[k]
        total += part
    return total


@inlined
def _shannon(values: Lanes, scale: Lanes, classes: int) -> Lanes:
    """A probability above ¾ is taken as 1 less the others."""
    others = total = wide(0.0)
    for k in range(classes):
        p = values[k] * scale
        p = if_less(0.75, p, 0.0, p)
        others += p
        total -= p * log(p)
    others = if_less(others, 0.5, others, 0.0)
    return total + (others - excess(0.0 - others))


@inlined
def _invert_mean(centre: Centre) -> None:
    tiny = by_precision(centre.mean, _TINY_32, _TINY_64)
    for k in range(centre.classes):
        centre.extra[k] = 1.0 / if_less(centre.mean[k], tiny, tiny, centre.mean[k])


@inlined
def _kullback_leibler(row: Row, centre: Centre) -> Lanes:
    parts = centre.spare
    for k in range(centre.classes):
        d = gap(row, centre, k) * centre.extra[k]
        parts[k] = if_less(d, -1.0, -1.0, d)
    for k in range(centre.classes):
        parts[k] = excess(parts[k])
    return _dot(centre.mean, parts, centre.classes)


@inlined
def _log_ratio(row: Row, centre: Centre, k: int) -> Lanes:
    """Of the member to the reference. It is 0 if both are 0, and NaN if one alone is, or is subnormal."""
    value, reference = row.values[k], centre.reference[k]
    inverse, tiny = 1.0 / reference, by_precision(value, _TINY_32, _TINY_64)
    d = ((value - reference) - value * row.surplus) * inverse
    ratio = (value - value * row.surplus) * inverse
    g, rest = logarithm(if_less(d, -0.25, 0.0, 1.0), if_less(d, -0.25, ratio, d))
    unfit = if_less(0.0, value + reference, math.nan, 0.0)
    return if_less(if_less(value, reference, value, reference), 4 * tiny, unfit, g + rest)


@inlined
def _add_log_ratios(row: Row, centre: Centre, weight: float) -> None:
    for k in range(centre.classes if weight else 0):
        centre.extra[k] = centre.extra[k] + weight * _log_ratio(row, centre, k)


@inlined
def _log_covariance(row: Row, centre: Centre) -> Lanes:
    """As `terms.covariances`. Their mean is the same whatever `extra` holds, since the gaps average to 0."""
    total = wide(0.0)
    for k in range(centre.classes):
        total += gap(row, centre, k) * (_log_ratio(row, centre, k) - centre.extra[k])
    return total


@inlined
def _gini(values: Lanes, scale: Lanes, classes: int) -> Lanes:
    """The chance that two outcomes differ."""
    below = total = wide(0.0)
    for k in range(classes):
        total += values[k] * below
        below += values[k]
    return 2.0 * total * scale * scale


@inlined
def _squared_distance(row: Row, centre: Centre) -> Lanes:
    for k in range(centre.classes):
        centre.spare[k] = gap(row, centre, k)
    return _dot(centre.spare, centre.spare, centre.classes)


@inlined
def _one_less_norm(values: Lanes, scale: Lanes, classes: int) -> Lanes:
    impurity = _gini(values, scale, classes)
    return impurity / (1.0 + sqrt(1.0 - impurity))


@inlined
def _square_mean(centre: Centre) -> None:
    centre.extra[0] = _dot(centre.mean, centre.mean, centre.classes)


@inlined
def _spherical_divergence(row: Row, centre: Centre) -> Lanes:
    """‖p‖ − p·q/‖q‖, from the parts of p along q and at right angles to it."""
    gaps, square = centre.spare, centre.extra[0]
    for k in range(centre.classes):
        gaps[k] = gap(row, centre, k)
    projection = like(_dot(centre.mean, gaps, centre.classes) / square, gaps)
    for k in range(centre.classes):
        gaps[k] = gaps[k] - projection * centre.mean[k]
    along, across = (1.0 + projection) * sqrt(square), _dot(gaps, gaps, centre.classes)
    return across / (sqrt(along * along + across) + along)


@inlined
def _error_rate(values: Lanes, scale: Lanes, classes: int) -> Lanes:
    top = others = wide(0.0)
    for k in range(classes):
        others += if_less(values[k], top, values[k], top)
        top = if_less(top, values[k], values[k], top)
    return others * scale


@inlined
def _mark_guess(centre: Centre) -> None:
    """1 at the mean's first largest class, and 0 elsewhere. In float32 the mean could round to a false tie."""
    top, guess = wide(-1.0), wide(0.0)
    for k in range(centre.classes):
        q = wide(centre.reference[k]) + centre.shift[k]
        top, guess = if_less(top, q, q, top), if_less(top, q, k, guess)
    number = like(guess, centre.extra)
    for k in range(centre.classes):
        centre.extra[k] = if_less((number - k) * (number - k), 0.5, 1.0, 0.0)


@inlined
def _regret(row: Row, centre: Centre) -> Lanes:
    """At a stride of 1 it subtracts two of the member's own values, which is exact."""
    top = guessed = like(0.0, row.values)
    of_mean = (1.0 - row.stride) / row.scale
    for k in range(centre.classes):
        p = row.values[k] * row.stride + centre.mean[k] * of_mean
        top, guessed = if_less(top, p, p, top), guessed + p * centre.extra[k]
    return wide(top - guessed) * row.scale


@inlined
def _half_mean_difference(values: Lanes, scale: Lanes, classes: int) -> Lanes:
    """Σ pᵢ pⱼ (j − i) over i < j."""
    below = distance = total = wide(0.0)
    for k in range(classes):
        total += values[k] * distance
        below += values[k]
        distance += below
    return total * scale * scale


@inlined
def _cramer_distance(row: Row, centre: Centre) -> Lanes:
    below = total = wide(0.0)
    for k in range(centre.classes - 1):
        below += gap(row, centre, k)
        total += below * below
    return total


@inlined
def _nothing(*_: object) -> None:
    pass


class Formulas(NamedTuple):
    entropy: Callable[[Lanes, Lanes, int], Lanes]
    divergence: Callable[[Row, Centre], Lanes]
    prepare: Callable[[Centre], None] = _nothing
    """Called once the mean is known."""
    accumulate: Callable[[Row, Centre, float], None] = _nothing
    """Called before that for each member and its weight, if the members' shares are needed. `extra` starts at 0."""
    adds_up: bool = True
    """Whether `within` is G of the mean less `between`."""


FORMULAS: dict[Measure, Formulas] = {
    ENTROPY: Formulas(_shannon, _kullback_leibler, _invert_mean),
    PAIRWISE: Formulas(_shannon, _log_covariance, accumulate=_add_log_ratios, adds_up=False),
    BRIER: Formulas(_gini, _squared_distance),
    VARIANCE: Formulas(_gini, _squared_distance),
    SPHERICAL: Formulas(_one_less_norm, _spherical_divergence, _square_mean),
    ZERO_ONE: Formulas(_error_rate, _regret, _mark_guess),
    CRPS: Formulas(_half_mean_difference, _cramer_distance),
}
