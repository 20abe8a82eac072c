"""Expectations over the counts, for many distributions at once, in a few dozen terms each.

A sum over the counts is a trapezoid rule of step 1. Where the summand is smooth, so that Euler–Maclaurin's
corrections vanish, any other fine enough trapezoid rule has the same value. So a bell far from 0 is sampled
at a stride, and any other summand count by count at first and then, after a smooth change, evenly in log y.
"""

from collections.abc import Callable, Sequence

import numpy as np

from oracle.numerics.special import Array

DEPTH = 42.0
"""A window leaves out less than exp(−DEPTH) of the mass."""

_BELL = 7.0  # standard deviations from 0, past which the end of the support is not felt
_ONSET = 4.0  # e-folds before the change to log y, which is below 1e-25 at 0
_MOST_TERMS = 2_000_000
_BLOCK = 12_000  # terms in one pass, so that the temporaries stay in cache
_MASS_ERROR = 5e-11

Terms = Callable[..., Sequence[Array]]
"""(y, *parameters) -> log q(y), then each function of y to be averaged. Smooth in real y ≥ 0."""


def reach(mean: Array, sd: Array, decay: Array) -> Array:
    """Bernstein's bound on where the mass ends, for a tail that falls by exp(−decay) a count."""
    return mean + np.sqrt(2 * DEPTH) * sd + DEPTH * (1 / decay + 1 / 3)


def expectations(
    terms: Terms,
    parameters: Sequence[Array],
    *,
    mean: Array,
    sd: Array,
    high: Array,
    last: Array = np.inf,
    power: Array = np.inf,
) -> Array:
    """The entropy of q, then the mean under q of each further term, stacked on the first axis.

    `mean` and `sd` locate the mass, and `last` is where the support ends. Past `high` there is no mass to
    speak of, unless `power` is finite: then q falls there as y^(−1−power) and each term grows as power·log y.
    """
    arrays = np.broadcast_arrays(mean, sd, high, last, power, *parameters)
    shape = arrays[0].shape
    mean, sd, high, last, power, *columns = (np.reshape(each, (-1, 1)).astype(float) for each in arrays)
    low, stride, fold, count = _plan(mean, sd, high, last)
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


def _plan(mean: Array, sd: Array, high: Array, last: Array) -> tuple[Array, Array, Array, Array]:
    """Each sum's first node, stride, nodes per e-fold of y (0 for an even stride) and number of nodes."""
    sharpness = np.divide(mean, sd, out=np.zeros_like(mean), where=sd > 0)
    bell = sharpness > _BELL
    low = np.where(bell, np.floor(np.maximum(mean - np.sqrt(2 * DEPTH) * sd, 0)), 0)
    stride = np.where(bell, np.maximum(np.floor(sd / 2), 1), 1)
    even = np.floor((np.minimum(np.ceil(high), last) - low) / stride) + 1
    fold = np.maximum(5.0, 2.2 * sharpness)
    stretched = np.ceil(fold * (_ONSET + np.log1p(high / fold))) + 1
    stretch = ~bell & (stretched < even) & (3 * high < last)
    count = np.where(stretch, stretched, even)
    if not np.all(count <= _MOST_TERMS):
        raise ValueError(f"the series needs more than {_MOST_TERMS:,} terms")
    return low, stride, np.where(stretch, fold, 0), count.astype(int)


def _blocks(count: Array) -> list[Array]:
    """Indices of the sums, in groups of like length."""
    order = np.argsort(-count)
    blocks, start = [], 0
    while start < len(order):
        size = max(_BLOCK // count[order[start]], 1)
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
