"""Expectations over the counts, for many distributions at once, in a few dozen terms each.

A sum over the counts is a trapezoid rule of step 1. Where the summand is smooth, so that Euler–Maclaurin's
corrections vanish, any other fine enough trapezoid rule has the same value. So a bell far from 0 is sampled
at a stride, and any other summand count by count at first and then, after a smooth change, evenly in log y.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from oracle.numerics import Array, Values
from oracle.numerics.special import BLOCK

DEPTH = 42.0
"""A window leaves out less than exp(−DEPTH) of the mass."""

_BELL = 7.0  # standard deviations from 0, past which the end of the support does not matter
_ONSET = 4.0  # e-folds before the change to log y, which is below 1e-25 at 0
_MOST_TERMS = 2_000_000
_MASS_ERROR = 5e-11

Terms = Callable[..., Sequence[Array]]
"""(y, *parameters) -> log q(y), then each function of y to be averaged. Smooth in real y ≥ 0."""


class Window(NamedTuple):
    """Where the mass of a distribution on the counts lies."""

    low: Values
    high: Values
    sd: Values = np.inf
    sharpness: Values = 0.0
    """The distance from the mean to the nearer end of the support, in standard deviations."""
    last: Values = np.inf
    """Where the support ends."""
    power: Values = np.inf
    """If finite, q goes on past `high` as y^(−1−power), and each term grows there as power·log y."""


def bernstein(
    mean: Array, variance: Values, decay: Values = np.inf, last: Values = np.inf, left_decay: Values = np.inf
) -> Window:
    """The window by Bernstein's bound, for tails that fall by at least exp(−decay) a count.

    Only the tail that points away from the nearer end of the support is heavier than a Normal's.
    """
    sd, leans_left = np.sqrt(variance), mean > last / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        sharpness = np.where(sd > 0, np.minimum(mean, last - mean) / sd, 0)
        skew = DEPTH * (np.divide(1, np.where(leans_left, left_decay, decay)) + 1 / 3)
    low = mean - np.sqrt(2 * DEPTH) * sd - np.where(leans_left, skew, 0)
    high = mean + np.sqrt(2 * DEPTH) * sd + np.where(leans_left, 0, skew)
    return Window(low, high, sd, sharpness, last)


def count_rule(window: Window) -> tuple[Array, Array]:
    """Nodes and weights that stand for the counts up to `window.high`, along a new first axis."""
    shape, columns = _columns(*window)
    y, weight = _nodes(*_plan(Window(*columns)))
    return y.T.reshape(-1, *shape), weight.T.reshape(-1, *shape)


def expectations(terms: Terms, parameters: Sequence[Array], window: Window) -> Array:
    """The entropy of q, then the mean under q of each further term, stacked on the first axis."""
    shape, columns = _columns(*window, *parameters)
    window, columns = Window(*columns[: len(window)]), columns[len(window) :]
    low, stride, fold, count = _plan(window)
    power = np.asarray(window.power)
    blocks = _blocks(count[:, 0])
    sums = []
    for rows in blocks:
        y, weight = _nodes(low[rows], stride[rows], fold[rows], count[rows])
        log_q, *values = terms(y, *(column[rows] for column in columns))
        mass = weight * np.exp(log_q)
        block = np.stack([mass.sum(axis=1), *((mass * each).sum(axis=1) for each in (-log_q, *values))])
        if np.isfinite(power[rows]).any():
            # The nodes past the last are a geometric series in the mass and an arithmetic one in the terms.
            rate, step = power[rows, 0], 1 / fold[rows, 0]
            end = np.arange(len(rows)), count[rows, 0] - 1
            beyond, further = mass[end] / np.expm1(rate * step), step / -np.expm1(-rate * step)
            grown = (each[end] + rate * further for each in values)
            block += beyond * np.stack([np.ones(len(rows)), (1 + rate) * further - log_q[end], *grown])
        sums.append(block)
    mass, *means = np.concatenate(sums, axis=1)[:, np.argsort(np.concatenate(blocks))]
    if not np.all(np.abs(mass - 1) < _MASS_ERROR):
        raise ValueError("float64 cannot resolve the probabilities of counts this large")
    return np.reshape(means, (len(means), *shape))


def _columns(*arrays: Values) -> tuple[tuple[int, ...], list[Array]]:
    alike = np.broadcast_arrays(*arrays)
    return alike[0].shape, [np.reshape(each, (-1, 1)).astype(float) for each in alike]


def _plan(window: Window) -> tuple[Array, Array, Array, Array]:
    """Each sum's first node, stride, nodes per e-fold of y (0 for an even stride) and number of nodes."""
    low, high, sd, sharpness, last, power = window
    low, bell = np.floor(np.maximum(low, 0)), sharpness > _BELL
    stride = np.where(bell, np.maximum(np.floor(sd / 2), 1), 1)
    even = np.floor((np.minimum(np.ceil(high), last) - low) / stride) + 1
    fold = np.maximum(5.0, 2.2 * sharpness)
    stretched = np.ceil(fold * (_ONSET + np.log1p(high / fold))) + 1
    stretch = np.isfinite(power) | (~bell & (stretched < even) & (3 * high < last))
    count = np.where(stretch, stretched, even)
    if not np.all(count <= _MOST_TERMS):
        raise ValueError(f"the series needs more than {_MOST_TERMS:,} terms")
    return low, stride, np.where(stretch, fold, 0), count.astype(int)


def _blocks(count: Array) -> list[Array]:
    """Indices of the sums, in groups of like length."""
    order = np.argsort(-count)
    blocks, start = [], 0
    while start < len(order):
        size = max(BLOCK // count[order[start]], 1)
        blocks.append(order[start : start + size])
        start += size
    return blocks


def _nodes(low: Array, stride: Array, fold: Array, count: Array) -> tuple[Array, Array]:
    """y = low + stride·k + fold·exp(u − exp(−u)) with u = k/fold − onset, and dy/dk. Padding weighs 0."""
    index = np.arange(count.max())
    k = np.minimum(index, count - 1)
    y, weight = low + stride * k, stride
    if fold.any():
        u = np.where(fold > 0, k / np.maximum(fold, 1), 0) - _ONSET
        damping = np.exp(-u)
        growth = np.where(u > 0.1 - _ONSET, np.exp(u - damping), 0)
        y, weight = y + fold * growth, weight + growth * (1 + damping)
    return y, weight * (index < count)
