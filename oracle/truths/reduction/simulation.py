"""The mean fall over simulated data sets, and whether its standard error can be trusted."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oracle import progress
from oracle.models.families import SufficientStatistics
from oracle.numerics import Array
from oracle.truths.prepared import Prepared

FEWEST_RUNS = 100
"""With fewer, the skew of the fall in real error, a square, takes a 95% interval down to 90% and below."""
_MOST_UNSEEN = 0.4  # standard errors; found by simulation, so that the errors that are kept cover
_LADDER = np.array([1, 1.1, 1.3, 1.7, 2.5, 4, 8, 32, 2**8, 2**12, 2**16, 2**20, 2**24])


class DataSets(NamedTuple):
    """Simulated data sets of one size."""

    summaries: SufficientStatistics
    least: float
    greatest: float
    """The most extreme observations in any of them."""


def simulate(truth: Prepared, amounts: Array, counts: Array, seed: int) -> list[DataSets]:
    """For each amount, its count of data sets. A larger amount extends the same sets."""
    sums, squares, least, greatest = np.zeros((4, len(amounts), counts[0]))
    for run in range(counts[0]):
        progress.report(run / counts[0], "Simulating data")
        lengths = amounts[counts > run]
        y, used = truth.sample(lengths[-1], (seed, 1 + run)), slice(len(lengths))
        gaps, starts = y - y[0], np.append(0, lengths[:-1])  # far from 0, squares of y itself would cancel
        linear, square = np.cumsum(gaps)[lengths - 1], np.cumsum(gaps**2)[lengths - 1]
        sums[used, run] = linear + lengths * y[0]
        squares[used, run] = np.maximum(square - linear**2 / lengths, 0)
        for extremes, pick in ((least, np.minimum), (greatest, np.maximum)):
            extremes[used, run] = pick.accumulate(pick.reduceat(y, starts))
    return [
        DataSets(
            SufficientStatistics(
                np.asarray(n, dtype=float), sums[k, :count] / n, squares[k, :count], exact_sum=sums[k, :count]
            ),
            least[k, :count].min(),
            greatest[k, :count].max(),
        )
        for k, (n, count) in enumerate(zip(amounts, counts, strict=True))
    ]


def is_dominated_by_unseen(
    truth: Prepared, sets: list[DataSets], errors: Array, falls: Callable[[SufficientStatistics], Array]
) -> Array:
    """Whether values beyond any that were drawn would move each mean, (fall, amount), by much of its standard error.

    One observation of a typical data set is moved out along the truth's tails, where about one run's share of the
    probability lies. The sample's own spread cannot show this: the runs that miss a heavy tail look the most precise.
    """
    n, runs, mean, squares, *edges = np.transpose([
        (data.n, np.size(data.mean), np.median(data.mean), np.median(data.squares), *extremes)
        for data, *extremes in sets
    ])  # fmt: skip
    reach = np.maximum(np.abs(np.subtract(edges, mean)), float(truth.discrete)) * [[-1], [1]]
    middles = np.append(1, np.sqrt(_LADDER[1:] * _LADDER[:-1]))
    cuts, y = (
        edges + np.multiply.outer(steps - 1, reach) for steps in (_LADDER, middles)
    )  # (rung, side, amount)
    p = truth.distribution
    beyond = np.stack([p.cdf(cuts[:, 0] - truth.discrete), p.sf(cuts[:, 1])], axis=1)
    chances = -np.diff(beyond, axis=0) * n / np.maximum(beyond[0] * n * runs, 1)
    used = np.concatenate(
        [np.ones((1, *reach.shape), dtype=bool), chances * middles[1:, None, None] ** 2 > 1e-9]
    )
    n, mean, squares, y = (
        each[used] for each in np.broadcast_arrays(n, mean, squares, y.clip(*truth.support))
    )
    moved = np.zeros((2, *used.shape))
    try:
        gap = y - mean
        moved[:, used] = falls(SufficientStatistics(n, mean + gap / n, (squares + gap**2) * (n - 1) / n))
    except ValueError:  # such values take the posterior out of reach
        return np.ones(errors.shape, dtype=bool)
    unseen = (np.abs(moved[:, 1:] - moved[:, :1]) * chances * used[1:]).sum(axis=(1, 2))
    return unseen > _MOST_UNSEEN * errors + 1e-12
