"""The terms of a block of normalised rows, (member, item, class), each as a sum of non-negative parts."""

from collections.abc import Callable

import numpy as np

from oracle.measures import BRIER, ENTROPY, PAIRWISE, VARIANCE, Measure
from oracle.numerics import Array


def over_classes(values: Array, factors: Array | None = None) -> Array:
    """Σ values × factors along the last axis.

    Equal values all round the same way, so a running sum's error grows with its length. NumPy's `sum` adds in
    pairs, which stops that, but is slow on short rows.
    """
    if values.shape[-1] > 128:
        return (values if factors is None else values * factors).sum(axis=-1)
    return np.einsum("...k->...", values) if factors is None else np.einsum("...k,...k->...", values, factors)


def excess(rows: Array, mean: Array) -> Array:
    """u log u − (u − 1) at u = rows / mean. Weighted by the mean, it sums to KL(row ‖ mean).

    It is flat at u = 1, so rounding costs ε·|u − 1| where a difference of entropies costs ε.
    """
    tiny = np.finfo(rows.dtype).tiny
    ratio = rows / np.maximum(mean, tiny)
    ratio += tiny
    parts = np.log(ratio)
    parts *= ratio
    ratio -= 1
    parts -= ratio
    return parts


def _without_top(rows: Array) -> tuple[Array, Array]:
    """The rows with any probability above ¾ set to 0, and 1 less that probability (0 if there is none).

    The second is summed from the other classes: for a confident row, a subtraction would keep no digit.
    """
    top = rows > 0.75
    others = np.where(top, 0, rows)
    rest = over_classes(others)
    return others, np.where(rest < 0.5, rest, 0)


def entropy(rows: Array) -> Array:
    others, rest = _without_top(rows)
    logs = np.log(others + np.finfo(rows.dtype).smallest_subnormal)
    return 0.0 - over_classes(others, logs) - (1 - rest) * np.log1p(-rest)


def gini(rows: Array) -> Array:
    """Σ p (1 − p): the variance of the one-hot outcome, summed over classes."""
    found = np.asarray(1 - over_classes(rows, rows))
    if (confident := found < 0.5).any():
        others, rest = _without_top(rows[confident])
        found[confident] = over_classes(others, 1 - others) + (1 - rest) * rest
    return found


def surprisal(rows: Array) -> Array:
    """−log p, with its digits kept near p = 1."""
    with np.errstate(divide="ignore"):
        return np.where(rows > 0.75, -np.log1p(-_without_top(rows)[1])[..., None], -np.log(rows))


def average(values: Array, weights: Array | None = None) -> Array:
    """Over the members. `weights` sum to 1, and None means that they are equal."""
    if weights is None:
        return values.mean(axis=0)
    return np.einsum("m,m...->...", weights[weights > 0], values[weights > 0])  # 0 × ∞ is 0 here


def weights_or_equal(members: int, weights: Array | None) -> Array:
    return np.full(members, 1 / members) if weights is None else weights


def mean_row(rows: Array, weights: Array | None = None) -> Array:
    """The members' mean, taken about the heaviest so that identical members give it back exactly."""
    centre = rows[0 if weights is None else np.argmax(weights)]
    return centre + average(rows - centre, weights)


def odds(members: int, weights: Array | None = None) -> Array:
    """Each member's weight over the others'."""
    return np.full(members, 1 / (members - 1)) if weights is None else weights / (1 - weights)


def others_mean(rows: Array, mean: Array, weights: Array | None = None) -> Array:
    """For each member, the mean of the other members."""
    return np.maximum(mean - (rows - mean) * odds(len(rows), weights)[:, None, None], 0)


def divergences(rows: Array, mean: Array) -> Array:
    """KL(member ‖ mean), (member, item)."""
    return np.maximum(np.einsum("...nk,nk->...n", excess(rows, mean), mean), 0)


def formulas(measure: Measure) -> tuple[Callable[[Array], Array], Callable[[Array, Array], Array]]:
    """A measure's G and D. Those of this module are quicker than its own, as they take the rows to be normalised."""
    if measure in (ENTROPY, PAIRWISE):
        return entropy, divergences
    return gini if measure in (BRIER, VARIANCE) else measure.table_entropy, measure.table_divergence


def leave_one_out(rows: Array, mean: Array, weights: Array | None = None) -> Array:
    """KL(mean of the other members ‖ mean), (member, item)."""
    return divergences(others_mean(rows, mean, weights), mean)


def covariances(rows: Array, logs: Array, weights: Array | None = None) -> Array:
    """Σ (p − mean p)(log p − mean log p), (member, item). Its mean is the mean KL over all ordered pairs."""
    impossible: Array = np.isneginf(logs)
    disputed = np.any(impossible != impossible[0], axis=(0, 2))
    logs = np.where(impossible, 0, logs)
    parts = np.einsum("mnk,mnk->mn", rows - mean_row(rows, weights), logs - mean_row(logs, weights))
    return np.where(disputed, np.inf, parts)
