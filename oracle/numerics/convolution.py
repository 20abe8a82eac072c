"""The sum of many independent counts, and a smooth function of it."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev
from scipy import fft, special

from oracle.numerics import Array

_DEPTH = 40  # the window leaves out less than exp(−40) on each side
_NODES = chebyshev.chebpts2(20)
_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_TOLERANCE = 1e-11


def sum_windows(p: Array, amounts: Array) -> tuple[Array, Array]:
    """The least and greatest sums that matter, by Chernoff's bound, of counts with probabilities p[0], p[1], …"""
    y, t = np.flatnonzero(p), np.geomspace(1e-9, 40, 40)[:, None]
    down, up = (
        ((amounts * special.logsumexp(sign * t * y + np.log(p[y]), axis=1)[:, None] + _DEPTH) / t).min(axis=0)
        for sign in (-1, 1)
    )
    return np.maximum(-down, amounts * y[0]).astype(int), np.minimum(up + 1, amounts * y[-1]).astype(int)


def sum_probabilities(p: Array, amount: int, low: int, high: int) -> Array:
    """Of each sum from `low` to `high`. The transform gives the sum modulo its length, which the window settles."""
    size = fft.next_fast_len(max(high - low + 1, len(p)), real=True)
    wrapped = np.roll(fft.irfft(fft.rfft(p, size) ** amount, size), -low)[: high - low + 1]
    return wrapped / wrapped.sum()


def interpolated(function: Callable[[Array], Array], counts: Array, weights: Array) -> Array:
    """A costly, smooth function at many counts in rising order, well enough for its mean under these weights.

    It gives several values, on a first axis. They are interpolated in log(1 + count) at Chebyshev's points, on pieces
    that are halved until the last coefficients are negligible.
    """
    x, pieces, done = np.log1p(counts), [np.arange(len(counts))], {}
    while pieces:
        points = [
            counts[k] if len(k) <= len(_NODES) else np.expm1(x[k[0]] + (_NODES + 1) / 2 * np.ptp(x[k]))
            for k in pieces
        ]
        found = function(np.concatenate(points).clip(counts[0], counts[-1]))
        rough = []
        for k, values in zip(
            pieces, np.split(found, np.cumsum(list(map(len, points)))[:-1], axis=1), strict=True
        ):
            if len(k) > len(_NODES):
                series = _COEFFICIENTS @ values.T
                if np.abs(series[-2:]).max() * np.abs(weights[k]).sum() > _TOLERANCE * max(
                    np.abs(values).max(), 1
                ):
                    rough += np.array_split(k, 2)
                    continue
                values = chebyshev.chebval(2 * (x[k] - x[k[0]]) / np.ptp(x[k]) - 1, series)
            done[k[0]] = values
        pieces = rough
    return np.hstack([done[start] for start in sorted(done)])
