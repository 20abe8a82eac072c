"""The members' entropy shares when they are Poisson: each is summed only where it has mass."""

from typing import Any

import numpy as np
from scipy import special

from oracle.distributions.scipy import from_family
from oracle.ensembles.mixtures import general
from oracle.ensembles.mixtures.shares import Formula, Shares
from oracle.measures import ENTROPY, Measure
from oracle.numerics import Array

_DEPTH = 30  # a member has less than exp(−30) beyond either end of the list
_MOST_LISTED, _MOST_STRIDES = 400, 1000  # counts for each member
_VALUES = 2**16  # in one pass


def _reach(rate: Array) -> tuple[Array, Array]:
    """The least and the greatest count that matter, by Bernstein's bounds."""
    high = rate + _DEPTH / 3 + np.sqrt(2 * _DEPTH * rate + _DEPTH**2 / 9)
    return np.maximum(np.floor(rate - np.sqrt(2 * _DEPTH * rate)), 0), np.ceil(high)


def _entropy(members: Any, weights: Array | None, leave_one_out: bool) -> Shares:
    rate = np.broadcast_to(members.parameters["mu"], members.batch_shape).T
    least, most = rate.min(axis=1), rate.max(axis=1)
    low, (below, high) = _reach(least)[0], _reach(most)
    stride = np.maximum(np.floor(np.sqrt(least) / 6), 1)
    strides = (high - below) // stride + 2
    if (
        leave_one_out
        or strides.max() > _MOST_STRIDES
        or most.max() > 1e15
        or np.ptp(members.parameters["loc"])
    ):
        return general.entropy(members, weights, leave_one_out)
    weights = np.full(rate.shape[1], 1 / rate.shape[1]) if weights is None else weights
    if np.max(high - low) <= _MOST_LISTED:
        within, surprise = _listed(rate, weights, low, high - low)
    else:
        each = [_strided(members.family, weights, *item) for item in zip(rate, stride, strides, strict=True)]
        within, surprise = np.swapaxes(each, 0, 1)
    return Shares(within.T, (np.maximum(surprise - within, 0) * (most > least)[:, None]).T)


def _strided(family: Any, weights: Array, rate: Array, stride: float, length: float) -> tuple[Array, Array]:
    """For one item, from every few counts around each member: six to a standard deviation give such sums to 1e-9."""
    steps = (_reach(rate)[0] // stride)[:, None] + np.arange(length)
    log_p = from_family(family, {"mu": rate[:, None]}).log_prob(steps * stride)
    p = np.exp(log_p)
    p /= p.sum(axis=1, keepdims=True)
    # Gaps that no member reaches are closed up.
    order = np.argsort(steps[:, 0])
    starts = np.empty(len(rate))
    starts[order] = np.cumsum(np.minimum(np.diff(steps[order, 0], prepend=steps[order[0], 0]), length))
    places = (starts[:, None] + np.arange(length)).astype(int)
    mixture = np.bincount(places.ravel(), (weights[:, None] * p).ravel()) / stride
    log_mixture = np.log(np.maximum(mixture, 1e-300))[places]
    return 0.0 - (p * np.maximum(log_p, -1e3)).sum(axis=1), 0.0 - (p * log_mixture).sum(axis=1)


def _listed(rate: Array, weights: Array, low: Array, lengths: Array) -> tuple[Array, Array]:
    """−Σ p log p and −Σ p log q. log p = y log λ − λ − log y! is a product of matrices, and so are those sums."""
    items, count = rate.shape
    natural = np.stack([np.log(np.maximum(rate, 1e-300)), -rate, np.ones(rate.shape)], axis=1)
    sums, step = np.zeros((items, 4, count)), max(_VALUES // (count * int(lengths.max())), 1)
    for start in range(0, items, step):
        some, rows = slice(start, start + step), max(_VALUES // count, 8)
        for first in range(0, length := int(lengths[some].max()) + 1, rows):
            y = low[some, None] + np.arange(first, min(first + rows, length))
            statistics = np.stack([y, np.ones(y.shape), -special.gammaln(y + 1)], axis=1)
            p = statistics.swapaxes(1, 2) @ natural[some]
            np.exp(p, out=p)
            log_mixture = np.log(np.maximum(p @ weights, 1e-300))
            sums[some] += np.concatenate([statistics, log_mixture[:, None]], axis=1) @ p
    return 0.0 - (sums[:, :3] * natural).sum(axis=1) / sums[:, 1], -sums[:, 3] / sums[:, 1]


FORMULAS: dict[Measure, Formula] = {ENTROPY: Formula(_entropy, "sums of the mixture over the counts")}
