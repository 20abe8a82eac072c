"""The falls in the predictive's entropy and in the real error, when more data come from the truth."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from oracle import progress
from oracle.distributions import Tabulated
from oracle.models.families import Family, SufficientStatistics
from oracle.models.families.beta_binomial import Binomial
from oracle.numerics import Array
from oracle.numerics.convolution import interpolated, sum_probabilities, sum_windows
from oracle.truths.comparison import compare
from oracle.truths.convert import as_distribution
from oracle.truths.prepared import Prepared, prepare
from oracle.truths.reduction.promise import after, mean_over

MOST = 1_000_000
"""Observations from a truth."""
_MOST_COUNTS, _MOST_SUMS = 2**14, 2**20  # that are listed
_DRAWS = 2_000_000  # for one amount, by default
_MODELS = 2000  # in one pass
_INFINITE = "The real error is infinite, so it has no fall."


class Falls(NamedTuple):
    """Of the entropy and of the real error, for each amount: (2, amount)."""

    mean: Array
    standard_error: Array
    method: str = "exact"


def deliver(
    model: Family, amounts: Array, truth: Any, runs: int | None, seed: int
) -> tuple[dict[str, Array], str, tuple[str, ...]]:
    """For amounts in rising order: columns of a `Reduction`, its method and its notes."""
    if amounts[-1] > MOST:
        raise ValueError(f"with a truth, amount may be up to {MOST:,}, not {amounts[-1]:,}")
    q, more = model.predictive, np.maximum(amounts, 1)
    truth = truth if isinstance(q, Tabulated) else prepare(truth)
    finite = np.isfinite(compare(model, truth).divergence)
    if finite.ndim:
        raise ValueError(f"a single truth is needed, not one of shape {finite.shape}")
    if isinstance(q, Tabulated):
        _require_possible(None if finite else "values that are not among the model's outcomes")
        p = truth.distribution if isinstance(truth, Prepared) else as_distribution(truth)
        falls = _of_classes(q.weights, p.probabilities(len(q.weights)), more[:, None])
    else:
        _require_possible(
            None
            if q.kind == "reals" and truth.discrete and truth.support[0] >= q.support()[0]
            else truth.impossible_under(model)
        )
        falls = _of_numbers(model, more, truth, partial(_losses, truth if finite else None), runs, seed)
    means, errors = (np.where(amounts > 0, each, 0) for each in falls[:2])
    columns = {"delivered": means[0], "standard_error": errors[0]}
    if not finite:
        return columns, falls.method, (_INFINITE,)
    return columns | {"divergence_fall": means[1], "divergence_standard_error": errors[1]}, falls.method, ()


def _of_numbers(
    model: Family,
    amounts: Array,
    truth: Prepared,
    losses: Callable[[Family], Array],
    runs: int | None,
    seed: int,
) -> Falls:
    """Counts reach the posterior through their sum, whose distribution is listed where that is affordable."""
    now, falls = losses(model.take(np.zeros(1, dtype=int))), Falls(*np.zeros((2, 2, len(amounts))))
    pending = np.ones(len(amounts), dtype=bool)

    def by_sum(amount: int, sums: Array, weights: Array) -> Array:
        return interpolated(lambda total: now - losses(after(model, amount, total)), sums, weights)

    if model.kind == "counts" and (listed := _listed(truth)):
        first, p = listed
        lows, highs = sum_windows(p, amounts)
        pending = highs - lows > _MOST_SUMS
        for index in np.flatnonzero(~pending):
            amount, low, high = amounts[index], lows[index], highs[index]
            weights = sum_probabilities(p, amount, low, high)
            falls.mean[:, index] = (
                by_sum(amount, first * amount + np.arange(low, high + 1), weights) @ weights
            )
    if not pending.any():
        return falls

    counts = np.clip(_DRAWS // amounts[pending], 30, 1000) if runs is None else np.full(pending.sum(), runs)
    for index, data in zip(
        np.flatnonzero(pending), _simulate(truth, amounts[pending], counts, seed), strict=True
    ):
        if model.kind == "counts":
            sums, which, repeats = np.unique(data.sum, return_inverse=True, return_counts=True)
            each = by_sum(data.n, sums, repeats / len(which))[:, which]
        else:
            each = now - losses(model.posterior(data))
        falls.mean[:, index] = each.mean(axis=1)
        # About the first, so that equal values have no spread at all.
        falls.standard_error[:, index] = (each - each[:, :1]).std(axis=1, ddof=1) / np.sqrt(each.shape[1])
    many = f"{counts[-1]:,}" + f" to {counts[0]:,}" * int(counts[0] != counts[-1])
    return falls._replace(
        method=f"the promise is exact; the delivery is a mean over {many} simulated data sets"
    )


def _require_possible(impossible: str | None) -> None:
    if impossible:
        raise ValueError(
            f"The truth gives {impossible}. The model cannot have produced those, so no posterior follows."
        )


def _losses(truth: Prepared | None, models: Family) -> Array:
    """Each model's predictive entropy, and its divergence from the truth if that is given."""
    count = models.batch_shape[0]
    divergences = [
        np.zeros(len(some)) if truth is None else truth.divergences(models.take(some))
        for some in np.array_split(np.arange(count), count // _MODELS + 1)
    ]
    try:
        found = np.array([models.decompose().total, np.concatenate(divergences)])
    except ValueError as error:
        raise ValueError(f"Data from this truth take the posterior out of reach. {error}.") from None
    if not np.isfinite(found).all():
        raise ValueError("data from this truth take the real error beyond float64")
    return found


def _of_classes(alpha: Array, p: Array, more: Array) -> Falls:
    """A class at a time: how often one is seen has a binomial distribution."""
    size = alpha.sum()

    def entropy_fall(seen: Array, own: Array, more: Array) -> Array:
        return special.entr(own / size) - special.entr((own + seen) / (size + more))

    def log_gain(seen: Array, own: Array, more: Array) -> Array:
        return np.log1p(seen / own) - np.log1p(more / size)

    entropy, gain = (
        mean_over(Binomial(more, p), each, alpha, more, floor=1e-3) for each in (entropy_fall, log_gain)
    )
    return Falls(np.array([entropy.sum(axis=-1), gain @ p]), np.zeros((2, len(more))))


def _listed(truth: Prepared) -> tuple[float, Array] | None:
    """The least count that matters and the probabilities from there on, unless they are too many."""
    first = np.floor(truth.distribution.knots().min())
    y = np.arange(max(first - _MOST_COUNTS, truth.support[0]), first + _MOST_COUNTS + 2)
    p = truth.density(y)
    used = np.flatnonzero(p > 1e-30)
    if not (abs(p.sum() - 1) < 1e-11 and np.ptp(used) <= _MOST_COUNTS and used[-1] < len(y) - 1):
        return None
    return y[used[0]], p[used[0] : used[-1] + 1] / p.sum()


def _simulate(truth: Prepared, amounts: Array, counts: Array, seed: int) -> list[SufficientStatistics]:
    """For each amount, the summaries of its count of data sets. A larger amount extends the same sets."""
    sums, squares = np.zeros((2, len(amounts), counts[0]))
    for run in range(counts[0]):
        progress.report(run / counts[0], "Simulating data")
        lengths = amounts[counts > run]
        y = truth.sample(lengths[-1], (seed, 1 + run))
        gaps = y - y[0]  # far from 0, squares of y itself would cancel
        linear, square = np.cumsum(gaps)[lengths - 1], np.cumsum(gaps**2)[lengths - 1]
        sums[: len(lengths), run] = linear + lengths * y[0]
        squares[: len(lengths), run] = np.maximum(square - linear**2 / lengths, 0)
    return [
        SufficientStatistics(float(n), total[:count] / n, square[:count], exact_sum=total[:count])
        for n, count, total, square in zip(amounts, counts, sums, squares, strict=True)
    ]
