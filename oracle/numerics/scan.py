"""Where a distribution's mass lies, when its log density is all that is known."""

from collections.abc import Callable

import numpy as np

from oracle.numerics import Array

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
