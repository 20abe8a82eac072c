"""Splits in float32, by NumPy. Each route gives `within`, `between`, and which items have both to a relative 1e-4.

The other items are left to float64, and so is any with a bad row, which is refused there.
"""

from collections.abc import Callable

import numpy as np

from oracle.distributions import pick
from oracle.ensembles import terms
from oracle.ensembles.layout import select
from oracle.ensembles.predictions import SLACK, SURELY_WITHIN, Predictions
from oracle.measures import BRIER, ENTROPY, PAIRWISE, SPHERICAL, VARIANCE, ZERO_ONE, Measure
from oracle.numerics import Array

_EPSILON = 2.0**-24
_TINY = np.finfo(np.float32).tiny
AIM = 5e-5  # relative
LEAST = 1e-30  # a smaller term may rest on numbers that underflow

Split = Callable[[Predictions, slice], tuple[Array, Array, Array]]


def suits(predictions: Predictions) -> bool:
    """Whether the input has no more digits than float32, and its sums are short enough to keep them."""
    dtype = predictions.array.dtype
    short = predictions.members <= 256 and predictions.classes <= 2048
    return dtype.kind == "f" and dtype.itemsize <= 4 and short and not predictions.binary


def route(predictions: Predictions, measure: Measure) -> Split | None:
    """The route for this measure, if it has one."""
    routes: dict[Measure, Split] = {ENTROPY: _entropy, PAIRWISE: _pairwise}
    if not predictions.logits:
        routes |= {BRIER: _brier, VARIANCE: _brier, SPHERICAL: _spherical, ZERO_ONE: _zero_one}
    return routes.get(measure)


def _entropy(predictions: Predictions, items: slice) -> tuple[Array, Array, Array]:
    """By the cheapest of three formulas that suits each item, as each estimates its own error."""
    values = predictions.block(items, np.float32)
    found = np.zeros((3, values.shape[1]))
    total, between, error = found
    error[:] = np.inf
    if not predictions.logits:
        apart, spread = _first_look(values)
        for formula, chosen in ((_by_series, apart <= 4e-4 * spread), (_by_difference, apart > 0.3)):
            if chosen.any():
                found[:, chosen] = formula(select(values, chosen))
    if (left := ~(error <= AIM * between)).any():
        rows = predictions.normalised(values, items, left)
        found[:, left] = _by_logarithms(rows, predictions.logits)
    within = total - between
    return within, between, (error <= AIM * between) & (within >= total / 8)


def _first_look(values: Array) -> tuple[Array, Array]:
    """χ² between two members, and its size if they differed by 100%. A wrong guess costs only time."""
    one, other = values[0], values[-1]
    gap = one - other
    return np.einsum("nk,nk->n", gap, gap / (one + _TINY)), np.einsum("nk,nk->n", one, 1 - one)


def _by_difference(values: Array) -> tuple[Array, Array, Array]:
    """Total less expected entropy, in the fewest passes: members that disagree have digits to spare."""
    members, _, classes = values.shape
    sums = terms.over_classes(values)
    logs = values + _TINY
    np.log(logs, out=logs)
    within = (np.log(sums) - terms.over_classes(values, logs) / sums).mean(axis=0, dtype=float)
    mean = np.einsum("mnk,mn->nk", values, 1 / (members * sums))
    total = -terms.over_classes(mean, np.log(mean + _TINY))
    error = _cancellation(total, members + min(classes, 32))  # the longest run in `over_classes`
    # Expected entropy has the same error, and may be the smaller part.
    valid = (np.abs(sums - 1) < SLACK).all(axis=0) & (error <= AIM * within)
    return total, total - within, np.where(valid, error, np.nan)


def _by_series(values: Array) -> tuple[Array, Array, Array]:
    """(1 + x) log(1 + x) − x = x²/2 − x³/6 + x⁴/12 − …, at x = (value − mean) / mean.

    Differences of close floats are exact, so they are taken first and the rows' sums allowed for afterwards.
    """
    members = len(values)
    gaps = values - values[0]
    shift = np.einsum("mnk->nk", gaps) / members
    gaps -= shift
    mean = values[0] + shift
    mass = terms.over_classes(mean)
    surplus = np.einsum("mnk->mn", gaps)
    gaps /= np.maximum(mean, _TINY)
    squares = np.square(gaps)
    third, fourth = np.einsum("mnk,mnk->nk", squares, gaps), np.einsum("mnk,mnk->nk", squares, squares)
    series = np.einsum("mnk->nk", squares) / 2 - third / 6 + fourth / 12
    unnormalised = np.einsum("nk,nk->n", series, mean) / members
    between = (unnormalised - np.square(surplus).mean(axis=0) / (2 * mass)) / mass

    # For x ≥ −1 the remainder is at most x⁴ min(|x|, 1) / 4.
    remainder = np.einsum("nk,nk,nk->n", fourth, np.sqrt(np.sqrt(np.minimum(fourth, 1))), mean) / (
        4 * members
    )
    largest = np.abs(surplus).max(axis=0)
    error = remainder + (2 * largest + 64 * _EPSILON) * unnormalised
    valid = np.abs(mass - 1) + largest < SLACK
    return terms.entropy(mean / mass[:, None]), between, np.where(valid, error, np.nan)


def _by_logarithms(rows: Array, logits: bool) -> tuple[Array, Array, Array]:
    members, _, classes = rows.shape
    mean = np.einsum("mnk->nk", rows) / members
    between = terms.over_classes(np.einsum("mnk->nk", terms.excess(rows, mean)), mean) / members
    total = terms.entropy(mean)
    return total, between, rounding(total, between, members + classes, logits)


def _pairwise(predictions: Predictions, items: slice) -> tuple[Array, Array, Array]:
    rows = predictions.normalised(predictions.block(items, np.float32), items)
    members, _, classes = rows.shape
    mean = np.einsum("mnk->nk", rows) / members
    # A 0 or a subnormal number may be one that has underflowed, and its logarithm counts here.
    is_normal = rows.min() > _TINY or rows.min(axis=(0, 2)) > _TINY
    logs = rows / mean
    np.log(logs, out=logs)
    information = terms.over_classes(rows, logs)
    rows -= mean
    information -= terms.over_classes(rows)  # 0, but for the rounding that the first sum shares
    between, total = terms.over_classes(rows, logs).mean(axis=0, dtype=float), terms.entropy(mean)
    within = total - information.mean(axis=0, dtype=float)
    error = 2 * rounding(total, between, members + classes, predictions.logits)
    # Each ratio's rounding costs the information ε, however small that is.
    is_precise = (error <= AIM * between) & (error + 2 * _EPSILON <= AIM * within)
    return within, between, is_normal & is_precise & (within >= total / 8)


def _centred(predictions: Predictions, items: slice) -> tuple[Array, Array, Array, Array]:
    """The members' gaps from their mean, the sum that normalises them, that mean, and `is_resolved`'s surplus.

    Normalising would round away a small difference, so that is taken first. The surplus of a bad row is NaN.
    """
    values = predictions.block(items, np.float32)
    gaps, mass = values - values[0], terms.over_classes(values[0])
    surplus = terms.over_classes(gaps)
    sums = mass + surplus
    gaps -= values * (surplus / sums)[..., None]
    gaps -= np.einsum("mnk->nk", gaps) / len(gaps)
    squares = np.where(np.abs(sums - 1) <= SURELY_WITHIN, np.square(surplus, dtype=float), np.nan)
    return gaps, mass, np.einsum("mnk,mn->nk", values, 1 / (len(values) * sums)), squares.mean(axis=0)


def _by_subtraction(total: Array, between: Array, sure: Array) -> tuple[Array, Array, Array]:
    return total - between, between, sure & (total - between >= total / 8)


def _brier(predictions: Predictions, items: slice) -> tuple[Array, Array, Array]:
    gaps, mass, mean, surplus_squares = _centred(predictions, items)
    between = terms.over_classes(gaps, gaps).mean(axis=0, dtype=float) / mass**2
    return _by_subtraction(terms.gini(mean), between, is_resolved(between, surplus_squares))


def _spherical(predictions: Predictions, items: slice) -> tuple[Array, Array, Array]:
    """As the measure's own divergence, but the part along the mean is taken out before the squares are summed."""
    gaps, mass, mean, surplus_squares = _centred(predictions, items)
    square = terms.over_classes(mean, mean)
    projection, norm = terms.over_classes(gaps, mean) / square, np.sqrt(square)
    gaps -= projection[..., None] * mean
    along, across = (1 + projection / mass) * norm, terms.over_classes(gaps, gaps) / mass**2
    between = (across / (np.sqrt(along**2 + across) + along)).mean(axis=0, dtype=float)
    return _by_subtraction(terms.gini(mean) / (1 + norm), between, is_resolved(between, surplus_squares))


def _largest(values: Array) -> Array:
    """Along the last axis. On rows that follow memory, `reduceat` takes half the time of `max`."""
    if values.strides[-1] != values.itemsize:
        return values.max(axis=-1)
    starts = np.arange(0, values.shape[-2] * values.shape[-1], values.shape[-1])
    return np.maximum.reduceat(values.reshape(*values.shape[:-2], -1), starts, axis=-1)


def _zero_one(predictions: Predictions, items: slice) -> tuple[Array, Array, Array]:
    values = predictions.block(items, np.float32)
    sums = terms.over_classes(values)
    mean = np.einsum("mnk,mn->nk", values, 1 / (len(values) * sums))
    guess = mean.argmax(axis=1)
    shares = (_largest(values) - pick(values, guess)) / sums
    top = pick(mean, guess)
    np.put_along_axis(mean, guess[:, None], 0, axis=1)
    is_clear = _largest(mean) < top * (1 - 2 * (len(values) + 32) * _EPSILON)
    return _by_subtraction(
        terms.over_classes(mean),
        shares.mean(axis=0, dtype=float),
        is_clear & (np.abs(sums - 1) <= SURELY_WITHIN).all(axis=0),
    )


def _cancellation(total: Array, additions: float) -> Array:
    """The error of the total less the expected entropy, after running sums of this length in all.

    It grows with the length, not with its root, since equal values all round the same way.
    """
    return _EPSILON * (4 + additions / 2) * (1 + total)


def rounding(total: Array, between: Array, terms_summed: int, logits: bool) -> Array:
    """The error of `between`, once the rows have been normalised in float32."""
    # Each ratio to the mean is off by a few ε, more after a softmax. That costs ε times the members' mean L1
    # distance from their mean, which Pinsker's inequality bounds, as does the entropy of a confident item.
    distance = np.minimum(np.sqrt(2 * np.abs(between)), 2 * total)
    second_order = (_EPSILON * (4 + np.sqrt(terms_summed) / 2)) ** 2
    return _EPSILON * (12 if logits else 4) * distance + second_order


def is_resolved(squared_gaps: Array, surplus_squares: Array) -> Array:
    """Whether a mean of squared gaps stands clear of underflow, and of the rounding in allowing for the rows' sums.

    That rounding is a few ε times the surplus: the amount by which a row's sum exceeds another's.
    """
    return squared_gaps > (4 * _EPSILON / AIM) ** 2 * surplus_squares + LEAST
