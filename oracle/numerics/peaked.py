"""Quadrature in log space for densities with one peak, on any interval or range of counts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from oracle.numerics import logspace
from oracle.numerics.logspace import LogSpace

_MOST_TERMS = 2_000
_HEAD = 60  # counts summed one by one, before the rest of an endless sum becomes an integral
_REACH = 1e12  # of u; beyond it, rounding swamps a log density

LogDensity = Callable[[LogSpace], Any]


class Resolution(NamedTuple):
    nodes: int  # on each side of the peak
    depth: float  # how far the log density falls before the tail is cut


def masses(density: LogDensity, support: sp.Set, resolution: Resolution) -> tuple[LogSpace, Any]:
    """Points along the last axis, and log(density × weight) at each. Other axes are `density`'s own."""
    if isinstance(support, sp.Interval):
        return _over_interval(density, float(support.inf), float(support.sup), resolution, _REACH)
    low, size = float(support.inf), float(support.sup - support.inf + 1)
    if size <= _MOST_TERMS:
        counts = logspace.plain(low + np.arange(size))
        return counts, _cleaned(density(counts))
    if size < np.inf:
        raise ValueError(f"it sums at most {_MOST_TERMS:,} counts")
    # A smooth summand's sum is its integral (Poisson's formula), so the one fades smoothly into the other.
    nodes, weights = special.roots_legendre(_HEAD)
    summed, faded = np.arange(_HEAD), _HEAD * (nodes + 1) / 2
    shares = special.log_ndtr(np.concatenate([_HEAD / 2 - summed, faded - _HEAD / 2]) / 3.5)
    shares[_HEAD:] += np.log(weights * _HEAD / 2)
    head = logspace.plain(low + np.concatenate([summed, faded]))
    tail, of_tail = _over_interval(density, low + _HEAD, np.inf, resolution, np.log(1e13))

    def joined(first: Any, second: Any) -> Any:
        return np.concatenate([np.broadcast_to(first, (*second.shape[:-1], 2 * _HEAD)), second], axis=-1)

    return LogSpace(*map(joined, head, tail)), joined(_cleaned(density(head)) + shares, of_tail)


def _cleaned(log_density: Any) -> Any:
    return np.where(log_density < np.inf, log_density, -np.inf)


def _over_interval(
    density: LogDensity, low: float, high: float, resolution: Resolution, reach: float
) -> tuple[LogSpace, Any]:
    def height(u: Any) -> Any:
        point, log_slope = _stretch(u, low, high)
        return _cleaned(np.where(np.abs(u) <= reach, density(point) + log_slope, -np.inf))

    u, log_weight = _around_peak(height, resolution)
    return _stretch(u, low, high)[0], height(u) + log_weight


def _stretch(u: Any, low: float, high: float) -> tuple[LogSpace, Any]:
    """The point of the interval that u on the whole line stands for, and the log of its derivative."""
    if np.isinf(low) and np.isinf(high):
        return logspace.plain(u), 0
    if np.isinf(low):
        return logspace.add(logspace.plain(high), logspace.from_log(u, -1)), u
    if np.isinf(high):
        return logspace.add(logspace.plain(low), logspace.from_log(u)), u
    offset = np.log(high - low) + special.log_expit(u)
    return logspace.add(logspace.plain(low), logspace.from_log(offset)), offset + special.log_expit(-u)


def _around_peak(height: Callable[[Any], Any], resolution: Resolution) -> tuple[Any, Any]:
    """Nodes and log weights that crowd towards the peak from both sides, so that it may be a kink."""
    grid = np.sinh(np.linspace(-28, 28, 57))
    for _ in range(24):
        heights = height(grid)
        best = np.clip(heights.argmax(axis=-1, keepdims=True), 1, heights.shape[-1] - 2) + np.arange(-1, 2)
        bracket = np.take_along_axis(np.broadcast_to(grid, heights.shape), best, -1)
        levels = np.take_along_axis(heights, best, -1)
        peak, top = bracket[..., 1:2], levels[..., 1:2]
        if not np.any(top - levels > 1e-6 + 1e-13 * np.abs(top)):
            break
        grid = bracket[..., :1] + (bracket[..., 2:] - bracket[..., :1]) * np.linspace(0, 1, 9)

    nodes, log_weights = [], []
    distances = np.arange(-34.0, 29)  # their logarithms
    for side in (-1, 1):
        fall = top - height(peak + side * np.exp(distances))
        width = distances[np.maximum((fall > 1).argmax(axis=-1, keepdims=True) - 1, 0)]
        end = np.where(fall < resolution.depth, distances, width).max(axis=-1, keepdims=True) + 1.5
        # distance = exp(width + s − exp(−s)): the double-exponential rule of Takahasi and Mori.
        step = (end - width + 3.5) / resolution.nodes
        s = step * np.arange(resolution.nodes + 1) - 3.5
        nodes.append(peak + side * np.exp(width + s - np.exp(-s)))
        log_weights.append(width + s - np.exp(-s) + np.log(step * (1 + np.exp(-s))))
    return np.concatenate(nodes, axis=-1), np.concatenate(log_weights, axis=-1)
