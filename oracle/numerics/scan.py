"""Where a distribution's mass and its peak lie, when its log density is all that is known."""

from collections.abc import Callable

import numpy as np

from oracle.numerics import Array

LISTED = 2000
"""Fewer counts than this are as quickly listed as searched."""
_ZOOMS, _CELLS, _PARTS = 8, 8, 8  # so many times, the heaviest cells are cut into parts


def scan(log_prob: Callable[[Array], Array], low: Array, high: Array, levels: Array, *, whole: bool) -> Array:
    """Rough quantiles at `levels`, on a new first axis, for each entry of the supports' ends."""
    column = (-1, *[1] * np.ndim(low))
    ladder = np.append(0, np.geomspace(1 if whole else 1e-12, 1e12, 500)).reshape(column)
    start, end = (np.where(np.isfinite(each), each, 0) for each in (low, high))
    more = np.clip(np.concatenate([start + ladder, end - ladder]), low, high)
    grid = logs = more[:0]
    for _ in range(_ZOOMS):
        more = np.rint(more) if whole else more
        heights = np.nan_to_num(log_prob(more), nan=-1e300, posinf=-1e300, neginf=-1e300)
        grid, logs = np.concatenate([grid, more]), np.concatenate([logs, heights])
        order = np.argsort(grid, axis=0)
        grid, logs = np.take_along_axis(grid, order, 0), np.take_along_axis(logs, order, 0)
        gaps, peaks = np.diff(grid, axis=0), np.maximum(logs[1:], logs[:-1])
        heaviest = np.argsort(-peaks - np.log(np.maximum(gaps - whole, 0)), axis=0)[:_CELLS]
        left, width = np.take_along_axis(grid, heaviest, 0), np.take_along_axis(gaps, heaviest, 0)
        more = np.concatenate([left + width * part / _PARTS for part in range(1, _PARTS)])
    below = np.cumsum(gaps * np.exp(peaks - peaks.max(axis=0)), axis=0)
    return np.take_along_axis(
        grid, np.array([(below < level * below[-1]).sum(axis=0) for level in levels]), 0
    )


def most_probable(log_prob: Callable[[Array], Array], knots: Array) -> Array:
    """The count at the highest peak, where counts are too many to list. The knots, on a last axis, mark the peaks."""
    knots = np.moveaxis(np.sort(knots, axis=-1), -1, 0)
    shares = np.linspace(0, 1, 33).reshape(-1, *[1] * knots.ndim)
    # The highest point between each two knots, ever more closely.
    low, high = np.floor(knots[:-1]), np.ceil(knots[1:])
    while True:
        grid = np.rint(low + (high - low) * shares)
        logs = log_prob(grid)
        at = logs.argmax(axis=0)[None]
        best, step = np.take_along_axis(grid, at, 0)[0], (high - low) / 32
        if np.all(step <= np.maximum(1, 1e-15 * np.abs(best))):
            return np.take_along_axis(best, logs.max(axis=0).argmax(axis=0)[None], 0)[0]
        low, high = np.maximum(best - np.ceil(step), low), np.minimum(best + np.ceil(step), high)
