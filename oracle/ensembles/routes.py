"""The ways to split a block of class predictions under a measure, and the choice among them."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from oracle.ensembles import float32, terms
from oracle.ensembles.layout import has_address_limit, select
from oracle.ensembles.predictions import SURELY_WITHIN, Predictions
from oracle.measures import BRIER, CRPS, ENTROPY, PAIRWISE, VARIANCE, ZERO_ONE, Measure
from oracle.measures.base import ScoringRule
from oracle.numerics import Array

COMPILED_FROM = 2**24
"""Values. NumPy is done with fewer before Numba has loaded, and the app takes fewer."""
_NUMPY_BLOCK = 2**19  # values
_QUADRATIC = (BRIER, VARIANCE, CRPS, PAIRWISE)  # leaving a member out follows from its share
_METHODS = {
    False: "sums over the members in float64",
    True: "sums over the members in float32, or float64 where needed",
}


class Block(NamedTuple):
    """The terms of some items. The last two are there if the route was asked for them."""

    within: Array
    shares: Array
    """(member, item). Their weighted mean is `between`. Unless they were asked for, that is all: it may be the only row."""
    leave_one_out: Array | None = None
    """D(the other members' mean, the mean), for the jackknife. It is None if it follows from the shares."""
    mean: Array | None = None
    """The predictive, (item, class)."""


class Route(NamedTuple):
    split: Callable[[slice], Block]
    values: int
    """How many to give it at a time."""
    method: str


@cache
def _has_numba() -> bool:
    """Whether Numba is installed, is switched on and loads, which it does not with a NumPy newer than itself."""
    try:
        import numba
    except (ImportError, OSError):
        return False
    return not numba.config.DISABLE_JIT  # type: ignore[attr-defined]


def choose(
    predictions: Predictions,
    weights: Array | None,
    measure: Measure,
    *,
    leave_one_out: bool,
    mean: bool,
    shares: bool = False,
) -> Route:
    """The quickest route that keeps the accuracy. It depends on the whole array, never on a block or on past calls."""
    single = weights is None and not leave_one_out and not mean and float32.suits(predictions)
    shares, leave_one_out = shares or leave_one_out, leave_one_out and measure not in _QUADRATIC
    if _is_worth_compiling(predictions, measure):
        single = single and (measure is ENTROPY or not predictions.logits)
        return _compiled(predictions, weights, measure, single, leave_one_out, mean, shares)
    precise = partial(_in_float64, predictions, weights, measure, leave_one_out)
    if not (single and not shares and (quick := float32.route(predictions, measure))):
        return Route(precise, 2**17, _METHODS[False])

    def split(items: slice) -> Block:
        with np.errstate(all="ignore"):
            within, between, sure = quick(predictions, items)
        return _redone(Block(within, between[None]), ~sure, items, predictions, precise)

    return Route(split, _NUMPY_BLOCK, _METHODS[True])


def _is_worth_compiling(predictions: Predictions, measure: Measure) -> bool:
    size = predictions.members * predictions.items * predictions.width
    if size < COMPILED_FROM or has_address_limit() or not _has_numba():
        return False
    from oracle.ensembles.kernel.formulas import FORMULAS

    return measure in FORMULAS


def _input_type(predictions: Predictions) -> str:
    """What the kernel is to be given."""
    dtype = predictions.array.dtype
    return "f4" if dtype.kind == "f" and dtype.itemsize <= 4 and not predictions.binary else "f8"


def mean_rows(predictions: Predictions, weights: Array | None) -> Callable[[slice], Array]:
    """The quickest way to the predictive alone, (item, class), in float64."""
    shares, given = terms.weights_or_equal(predictions.members, weights), _input_type(predictions)

    def by_numpy(items: slice) -> Array:
        values = predictions.block(items)
        values = np.exp(values) if predictions.logits else values
        sums = terms.over_classes(values)
        if not predictions.logits and (np.abs(sums - 1) > SURELY_WITHIN).any():
            predictions.rows(items)  # which refuses a sum that is too far off
        return np.einsum("mnk,mn->nk", values, shares[:, None] / sums)

    if not _is_worth_compiling(predictions, BRIER):
        return by_numpy
    from oracle.ensembles.kernel.skeleton import Kernel

    kernel = Kernel(BRIER, given, predictions.logits, shares, np.empty((0, len(shares))), True)
    kernel.compiled(False)

    def by_kernel(items: slice) -> Array:
        found, mean = kernel.split(predictions.unchecked(items, given), False)
        return by_numpy(items) if np.isnan(found[0]).any() else mean

    return by_kernel


def _compiled(
    predictions: Predictions,
    weights: Array | None,
    measure: Measure,
    single: bool,
    leave_one_out: bool,
    mean: bool,
    shares: bool,
) -> Route:
    from oracle.ensembles.kernel.skeleton import WIDTH, Kernel

    members, given = predictions.members, _input_type(predictions)
    # Leaving a member out moves the mean away from it, by the odds of its weight.
    strides = np.array(
        [np.ones(members), -terms.odds(members, weights)] if leave_one_out else [np.ones(members)]
    )
    kernel = Kernel(
        measure, given, predictions.logits, terms.weights_or_equal(members, weights), strides, mean, shares
    )
    kernel.compiled(single)  # here, or every thread would wait for it
    precise = partial(_in_float64, predictions, weights, measure, leave_one_out)

    def split(items: slice) -> Block:
        values = predictions.unchecked(items, given)
        found, predictive = kernel.split(values, single)
        within, parts = found[0], found[2 : 2 + members]
        if single:
            unsure = ~_is_sure(predictions, measure, within, parts.mean(axis=0), found[1])
            if unsure.any():
                found[:, unsure] = kernel.split(select(values, unsure), False)[0]
        if measure is PAIRWISE and predictions.logits and values.min() == -np.inf:
            # The kernel cannot tell a class that is ruled out from one whose probability underflows.
            within[np.isneginf(values).any(axis=(0, 2))] = np.nan
        block = Block(
            within, parts, found[2 + members :] if leave_one_out else None, predictive if mean else None
        )
        return _redone(block, np.isnan(within), items, predictions, precise)

    # Where the values are copied, or have few classes, a block's temporaries are as large as it is.
    is_light = (
        predictions.array.dtype == given and not predictions.logits and predictions.classes > 32 and not mean
    )
    values = max(2**21 if is_light else 2**19, WIDTH * members * predictions.width)
    return Route(split, values, f"{_METHODS[single]}, compiled by Numba")


def _is_sure(
    predictions: Predictions, measure: Measure, within: Array, between: Array, surplus_squares: Array
) -> Array:
    """Which of the kernel's results in float32 are right to a relative 1e-4."""
    if predictions.logits:
        error = float32.rounding(within + between, between, predictions.members + predictions.classes, True)
        return (error <= float32.AIM * between) & (within > float32.LEAST)
    if measure is ZERO_ONE:
        return (between == 0) | float32.is_resolved(between**2, surplus_squares)
    longest = predictions.classes if measure is CRPS else 1  # an error in the gaps runs on through their sums
    return float32.is_resolved(between, longest * surplus_squares) | (within + between == 0)


def _redone(
    block: Block,
    chosen: Array,
    items: slice,
    predictions: Predictions,
    precise: Callable[[slice, Array], Block],
) -> Block:
    """With the chosen items split again by `_in_float64`, which refuses what is wrong and allows what is only rounded."""
    numbers, step = np.flatnonzero(chosen), predictions.step(_NUMPY_BLOCK)
    for part in np.unique(numbers // step):
        some = numbers[numbers // step == part]
        first, stop = some[0], some[-1] + 1
        new = precise(slice(items.start + first, items.start + stop), chosen[first:stop])
        block.within[some] = new.within
        block.shares[:, some] = new.shares if len(block.shares) > 1 else new.shares.mean(axis=0)
        if block.leave_one_out is not None:
            block.leave_one_out[:, some] = new.leave_one_out
        if block.mean is not None:
            block.mean[some] = new.mean
    return block


def _in_float64(
    predictions: Predictions,
    weights: Array | None,
    measure: Measure,
    leave_one_out: bool,
    items: slice,
    chosen: Array | None = None,
) -> Block:
    values = predictions.block(items) if chosen is None else select(predictions.block(items), chosen)
    rows = _without_idle(predictions.normalised(values, items), weights)
    mean = terms.mean_row(rows, weights)
    if measure is PAIRWISE:
        shares = terms.covariances(rows, _without_idle(predictions.logarithms(values), weights), weights)
        return Block(terms.average(terms.entropy(rows), weights), shares, None, mean)
    formula = _by_divergence if isinstance(measure, ScoringRule) else _by_entropy_alone
    return formula(rows, mean, weights, measure, leave_one_out)


def _without_idle(rows: Array, weights: Array | None) -> Array:
    """A member of no weight becomes a copy of the heaviest, since it could be infinitely far from the mean."""
    if weights is not None:
        rows[weights == 0] = rows[np.argmax(weights)]
    return rows


def _by_divergence(
    rows: Array, mean: Array, weights: Array | None, measure: Measure, leave_one_out: bool
) -> Block:
    entropy, divergence = terms.formulas(measure)
    shares, total = divergence(rows, mean), entropy(mean)
    # The subtraction saves G of every member, and is replaced where it loses three digits.
    within = total - terms.average(shares, weights)
    if (cancelled := within < total / 1024).any():
        within[cancelled] = terms.average(entropy(rows[:, cancelled]), weights)
    return Block(
        within,
        shares,
        divergence(terms.others_mean(rows, mean, weights), mean) if leave_one_out else None,
        mean,
    )


def _by_entropy_alone(
    rows: Array, mean: Array, weights: Array | None, measure: Measure, leave_one_out: bool
) -> Block:
    """The differences of G are the divergences plus a linear term, which averages to 0."""
    entropies, total = measure.table_entropy(rows), measure.table_entropy(mean)
    within = terms.average(entropies, weights)
    measure.nonnegative(total - within, total)
    moved = total - measure.table_entropy(terms.others_mean(rows, mean, weights)) if leave_one_out else None
    return Block(within, total - entropies, moved, mean)
