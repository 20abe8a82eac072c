"""The members' entropy shares when they are Poisson with modest rates: one exponential for each probability."""

from typing import Any

import numpy as np
from scipy import special

from oracle.ensembles.draws import general
from oracle.ensembles.draws.splitting import Route, Shares
from oracle.measures import ENTROPY, Measure
from oracle.numerics import Array

_DEPTH = 30  # a member has less than exp(−30) beyond either end of the list
_MOST_COUNTS = 1000  # past it, panels that skip counts are quicker
_VALUES = 2**16  # in one pass


def _entropy(members: Any, weights: Array | None, drifts: bool) -> Shares:
    """log p = y log λ − λ − log y! is a product of matrices, and so are the sums of p times a function of y."""
    rate = np.broadcast_to(members.parameters["mu"], members.batch_shape).T
    (items, count), least, most = rate.shape, rate.min(axis=1), rate.max(axis=1)
    # Bernstein's bounds.
    low = np.maximum(np.floor(least - np.sqrt(2 * _DEPTH * least)), 0)
    lengths = most + _DEPTH / 3 + np.sqrt(2 * _DEPTH * most + _DEPTH**2 / 9) + 1 - low
    if drifts or lengths.max() > _MOST_COUNTS or np.ptp(members.parameters["loc"]):
        return general.entropy(members, weights, drifts)
    weights = np.full(count, 1 / count) if weights is None else weights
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
    within = 0.0 - (sums[:, :3] * natural).sum(axis=1) / sums[:, 1]
    between = np.maximum(-sums[:, 3] / sums[:, 1] - within, 0) * (most > least)[:, None]
    return Shares(within.T, between.T)


ROUTES: dict[Measure, Route] = {ENTROPY: Route(_entropy, "sums of the mixture over the counts")}
