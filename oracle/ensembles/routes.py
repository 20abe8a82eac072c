"""The ways to split a block of class predictions under a measure, and the choice among them."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from oracle.ensembles import float32, terms
from oracle.ensembles.layout import select, short_of_addresses
from oracle.ensembles.predictions import FEW_CLASSES, Predictions
from oracle.measures import BRIER, ENTROPY, PAIRWISE, VARIANCE, Measure
from oracle.measures.base import ScoringRule
from oracle.numerics import Array

COMPILED_FROM = 2**24
"""Values. NumPy is done with fewer before Numba has loaded, and the app takes fewer."""
_LEAST_SINGLE = 1e-30  # nats; a smaller entropy may rest on probabilities that underflow in float32


class Block(NamedTuple):
    """The terms of some items. The last two are there if the route was asked for them."""

    within: Array
    shares: Array
    """(member, item). Their mean is `between`, and without drifts it may be the only row."""
    drifts: Array | None = None
    """For `finite.errors`."""
    mean: Array | None = None
    """The predictive, (item, class)."""


class Route(NamedTuple):
    split: Callable[[slice], Block]
    values: int
    """How many to give it at a time."""
    method: str


class _Rows(NamedTuple):
    rows: Array
    mean: Array
    weights: Array | None = None
    logarithms: Any = None
    """A function that gives the rows' logarithms, which are finite even where a logit's probability underflows."""


@cache
def kernel() -> ModuleType | None:
    """None unless Numba is installed and loads, which it does not with a NumPy newer than itself."""
    try:
        return import_module("oracle.ensembles.kernel")
    except (ImportError, OSError):
        return None


def choose(
    predictions: Predictions, weights: Array | None, measure: Measure, *, drifts: bool, mean: bool
) -> Route:
    """The quickest route that keeps the accuracy. It depends on the whole array, never on a block or on past calls."""
    formula = _FORMULAS.get(measure, _by_definition)
    plain = weights is None and not drifts and not mean
    single = formula is _by_entropy and plain and float32.suits(predictions)

    def double(items: slice) -> Block:
        values = predictions.block(items)
        rows = _without_idle(predictions.normalised(values, items), weights)
        centre = terms.mean_row(rows, weights)
        given = _Rows(rows, centre, weights, lambda: _without_idle(predictions.logarithms(values), weights))
        return formula(given, measure, drifts)._replace(mean=centre)

    def mended(items: slice, within: Array, between: Array, sure: Array) -> Block:
        if not sure.all():
            rows = predictions.precise_rows(items, ~sure)
            precise = _by_entropy(_Rows(rows, terms.mean_row(rows)), measure, False)
            within[~sure], between[~sure] = precise.within, precise.shares.mean(axis=0)
        return Block(within, between[None])

    method = "sums over the members in " + ("float32, or float64 where needed" if single else "float64")
    large = predictions.members * predictions.items * predictions.width >= COMPILED_FROM
    if formula is _by_entropy and large and not short_of_addresses() and (module := kernel()):
        dtype = np.float32 if single else np.float64
        module.compiled(dtype)  # here, or every thread would compile it

        def compiled(items: slice) -> Block:
            values = predictions.unchecked(items, dtype)
            found = module.split(values, predictions.logits, weights, drifts=drifts, mean=mean)
            if found is None:  # NumPy refuses what is wrong, and mends what is only rounded
                return double(items)
            if not (single and predictions.logits):
                return Block(*found)
            within, between = found[0], found[1][0]
            error = float32.rounding(
                within + between, between, predictions.members + predictions.classes, True
            )
            return mended(items, within, between, (error <= float32.AIM * between) & (within > _LEAST_SINGLE))

        def apart(items: slice) -> Block:
            values = predictions.unchecked(items, dtype)
            within, between, sure = module.by_difference(values)
            if not sure.all():
                if not (rest := module.split(select(values, ~sure), False, None, drifts=False, mean=False)):
                    return double(items)
                within[~sure], between[~sure] = rest[0], rest[1][0]
            return Block(within, between[None])

        split = apart if single and _mostly_apart(predictions, module) else compiled
        return Route(split, 2**20 if single else 2**18, method + ", compiled by Numba")
    if single:
        return Route(lambda items: mended(items, *float32.split(predictions, items)), 2**19, method)
    return Route(double, 2**16, method)


def _mostly_apart(predictions: Predictions, module: ModuleType) -> bool:
    """Whether the kernel's `by_difference` is worth a try, by the first items. A wrong guess costs only time."""
    if predictions.logits or predictions.classes <= FEW_CLASSES or not predictions.items:
        return False
    *_, sure = module.by_difference(predictions.first_items().astype(np.float32))
    return sure.mean() > 0.8


def _without_idle(rows: Array, weights: Array | None) -> Array:
    """A member of no weight becomes a copy of the heaviest, since it could be infinitely far from the mean."""
    if weights is not None:
        rows[weights == 0] = rows[np.argmax(weights)]
    return rows


def _by_definition(given: _Rows, measure: Measure, drifts: bool) -> Block:
    rows, mean, weights, _ = given
    entropies, others = (
        measure.table_entropy(rows),
        terms.others_mean(rows, mean, weights) if drifts else None,
    )
    within = terms.average(entropies, weights)
    if isinstance(measure, ScoringRule):
        moved = None if others is None else measure.table_divergence(others, mean)
        return Block(within, measure.table_divergence(rows, mean), moved)
    # G alone is known. Its differences are the divergences plus a linear term, which averages to 0.
    total = measure.table_entropy(mean)
    measure.nonnegative(total - within, total)
    return Block(within, total - entropies, None if others is None else total - measure.table_entropy(others))


def _by_entropy(given: _Rows, measure: Measure, drifts: bool) -> Block:
    rows, mean, weights, _ = given
    shares, total = terms.divergences(rows, mean), terms.entropy(mean)
    # The subtraction saves a logarithm of every value, and is replaced where it loses three digits.
    within = total - terms.average(shares, weights)
    if (cancelled := within < total / 1024).any():
        within[cancelled] = terms.average(terms.entropy(rows[:, cancelled]), weights)
    return Block(within, shares, terms.drifts(rows, mean, weights) if drifts else None)


def _by_squares(given: _Rows, measure: Measure, drifts: bool) -> Block:
    gaps = given.rows - given.mean
    return Block(terms.average(terms.gini(given.rows), given.weights), np.einsum("mnk,mnk->mn", gaps, gaps))


def _by_pairs(given: _Rows, measure: Measure, drifts: bool) -> Block:
    rows, _, weights, logarithms = given
    return Block(terms.average(terms.entropy(rows), weights), terms.covariances(rows, logarithms(), weights))


# These replace the definition, as a posterior's closed forms do.
_FORMULAS: dict[Measure, Callable[[_Rows, Measure, bool], Block]] = {
    ENTROPY: _by_entropy,
    VARIANCE: _by_squares,
    BRIER: _by_squares,
    PAIRWISE: _by_pairs,
}
