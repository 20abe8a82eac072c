"""Averages over inputs that fall evenly on some intervals, by Gauss's rule on panels."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from oracle.numerics import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_LAST_COEFFICIENTS = np.linalg.inv(np.polynomial.legendre.legvander(_NODES, 15))[-2:].T
# For what the interpolating polynomial misses. The rule has twice its degree, and so errs far less.
_TOLERANCE = 1e-7
_MOST_HALVINGS = 30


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
    """The mean of each row of function(x). Panels are halved where a row is not yet a polynomial."""
    length, total, allowed = np.diff(pieces).sum(), np.zeros(1), None
    for halvings in range(_MOST_HALVINGS + 1):
        values = np.reshape(function(rule(pieces)[0]), (-1, len(pieces), len(_NODES)))
        values = values * np.diff(pieces) / (2 * length)
        if allowed is None:
            allowed = _TOLERANCE * (np.abs(values) @ _WEIGHTS).sum(axis=1)[:, None, None]
        with np.errstate(invalid="ignore"):  # an infinite row has an infinite mean, and is never rough
            rough = (np.abs(values @ _LAST_COEFFICIENTS) > allowed).any(axis=(0, 2))
        rough &= halvings < _MOST_HALVINGS
        total = total + (values[:, ~rough] @ _WEIGHTS).sum(axis=1)
        if not rough.any():
            break
        start, end = pieces[rough].T
        pieces = np.column_stack([start, (start + end) / 2, (start + end) / 2, end]).reshape(-1, 2)
    return total
