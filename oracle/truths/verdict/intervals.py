"""A 95% interval for a mean over items whose values may be skewed, or rarely large."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from oracle.numerics import Array

FEWEST = 20
_HEAVY = 0.5  # a Pareto shape from which the variance is infinite


class Interval(NamedTuple):
    """Where there are only bounds, `estimate` and `standard_error` are NaN. A limit that cannot be had is infinite."""

    estimate: float
    standard_error: float
    low: float
    high: float


def mean_interval(
    values: Array, below: float = 0.0, above: float = 0.0, is_bounded: bool = False
) -> Interval:
    """Student's interval, with each side widened as if two more items lay as far out on it as any might.

    Without that, a sample that happens to hold none of the rare large values would give a narrow interval in the
    wrong place. `below` and `above` say how far from the mean an item may lie, though none was seen to.
    Unless the values are bounded, the upper side is widened further with the weight of their tail, and there are no
    limits from under FEWEST of them.
    """
    count, mean = len(values), float(values.mean())
    if math.isinf(mean):
        return Interval(mean, math.nan, mean, mean)
    error = float(values.std(ddof=1)) / math.sqrt(count) if count > 1 else math.nan
    if math.isnan(error) or (count < FEWEST and not is_bounded):
        return Interval(mean, error, -math.inf, math.inf)
    quantile = float(special.stdtrit(count - 1, 0.975))
    # The shape is taken about one standard error above its estimate, as a small sample may hide a heavy tail.
    further = 1 if is_bounded else 1 + 12 * (tail_shape(values) + 1 / math.sqrt(_tail_size(values))) ** 2
    down, up = (
        quantile * math.hypot(error, math.sqrt(2) * reach / count)
        for reach in (max(below, mean - values.min()), max(above, further * (values.max() - mean)))
    )
    return Interval(mean, error, mean - down, mean + up)


def has_heavy_tail(values: Array) -> bool:
    """Whether the largest values show a tail with no finite variance, so that no upper limit holds."""
    return tail_shape(values) - 0.5 / math.sqrt(max(_tail_size(values), 1)) > _HEAVY


def _tail_size(values: Array) -> int:
    return int(min(len(values) / 5, 3 * math.sqrt(len(values))))


def tail_shape(values: Array) -> float:
    """The shape of a generalised Pareto distribution for the largest values, from 0 for a light tail to 1.

    It is estimated by probability-weighted moments (Hosking and Wallis 1987).
    """
    size = _tail_size(values)
    tail = np.sort(np.partition(values, -size - 1)[-size - 1 :])
    if (
        size < 5 or not np.isfinite(tail).all() or len(np.unique(tail)) <= size / 2
    ):  # ties, as among small counts
        return 0.0
    excess = tail[1:] - tail[0]
    weighted = np.mean(excess * (1 - (np.arange(size) + 0.65) / size))
    return float(np.clip(2 - excess.mean() / (excess.mean() - 2 * weighted), 0, 1))
