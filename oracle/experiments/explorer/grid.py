"""Where along y to draw distributions."""

from collections.abc import Sequence

import numpy as np

from oracle.models.families import Family
from oracle.numerics import Array


def bulk(model: Family) -> list[tuple[float, float]]:
    """The predictive's main range, if it can be drawn. Quartiles keep a heavy tail from taking the chart."""
    draws = np.sort(model.predictive.rvs(1000, 0)).astype(float)
    least, lower, upper, most = draws[[2, 250, 750, 997]]
    if not max(abs(lower), abs(upper)) < 1e15:
        return []
    reach = 2 * (upper - lower) + model.declaration.discrete
    return [(max(least, lower - reach), min(most, upper + reach))]


def outcomes(ranges: Sequence[tuple[float, float]], discrete: bool) -> dict[str, Array]:
    """Values of y that cover all the ranges and resolve each one. Counts get the edges of their bars."""
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    narrow = [(start, end) for start, end in ranges if end - start < (high - low) / 2]
    if not discrete:
        margin = (high - low) / 20 or 1.0
        spans = [(low - margin, high + margin, 140), *((start, end, 50) for start, end in narrow)]
        return {"y": np.unique(np.concatenate([np.linspace(*span) for span in spans]))}
    spans = [(max(low - 1, 0), high + 1, 100), *((start, end, 50) for start, end in narrow)]
    y = np.unique(np.concatenate([np.linspace(*span).round() for span in spans]))
    gaps = np.diff(y, prepend=y[0] - 1, append=y[-1] + 1)
    return {"y": y, "left": y - 0.42 * gaps[:-1], "right": y + 0.42 * gaps[1:]}


def density(model: Family, y: Array) -> Array:
    """The predictive's probability or density, with y along the last axis."""
    with np.errstate(over="ignore"):
        return np.exp(model.predictive.log_prob(y.reshape(-1, *[1] * len(model.batch_shape)))).T
