"""Averages over inputs that fall evenly on some intervals, panel by panel."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from oracle.numerics import Array
from oracle.numerics.adaptive import integrate

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_TOLERANCE = (
    4e-7  # for what the interpolating polynomial misses; the rule has twice its degree, and errs far less
)


def panels(intervals: Sequence[tuple[float, float]], breaks: ArrayLike, widest: float) -> Array:
    """Rows of (start, end) that cover `intervals`, with none across a break."""
    parts, breaks = [], np.ravel(breaks)
    for low, high in intervals:
        even = np.linspace(low, high, int(np.ceil((high - low) / widest)) + 1)
        edges = np.union1d(even, breaks[(low < breaks) & (breaks < high)])
        parts.append(np.column_stack([edges[:-1], edges[1:]]))
    return np.concatenate(parts)


def rule(pieces: Array) -> tuple[Array, Array]:
    """Nodes, and weights that add up to 1."""
    half = np.diff(pieces) / 2
    return (pieces[:, :1] + half * (1 + _NODES)).ravel(), (half * _WEIGHTS).ravel() / (2 * half.sum())


def average(function: Callable[[Array], ArrayLike], pieces: Array) -> Array:
    """The mean of each row of function(x)."""

    def integrand(x: Array, _: Array) -> Array:
        inside = ((pieces[:, 0] < x[:, [1]]) & (x[:, [1]] < pieces[:, 1])).any(
            axis=1
        )  # not between two intervals
        found = np.reshape(function(x[inside].ravel()), (-1, inside.sum(), x.shape[1]))
        values = np.zeros((len(found), *x.shape))
        values[:, inside] = found
        return values

    return integrate(integrand, [np.unique(pieces)], tolerance=_TOLERANCE).value[:, 0] / np.diff(pieces).sum()
