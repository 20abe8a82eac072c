"""The falls in the predictive's entropy and in the real error, when more data come from the truth."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from oracle.distributions import Tabulated
from oracle.models.families import Family, SufficientStatistics
from oracle.models.families.beta_binomial import Binomial
from oracle.numerics import Array
from oracle.numerics.convolution import interpolated, sum_probabilities, sum_windows
from oracle.truths.comparison import compare
from oracle.truths.convert import as_distribution
from oracle.truths.prepared import Prepared, prepare
from oracle.truths.reduction.promise import after, mean_over
from oracle.truths.reduction.simulation import FEWEST_RUNS, is_dominated_by_unseen, simulate

MOST = 1_000_000
"""Observations from a truth."""
_MOST_COUNTS, _MOST_SUMS = 2**14, 2**20  # that are listed
_DRAWS = 2_000_000  # for one amount, by default
_INFINITE = "The real error is infinite, so it has no fall."
_TOO_FEW = f"The standard errors are withheld: they need {FEWEST_RUNS} runs or more."
_TOO_HEAVY = (
    "Some standard errors are withheld: the truth's tail is so heavy that values too rare for these runs to draw "
    "would move the mean by more than its error shows. More runs may help."
)


class Falls(NamedTuple):
    """Of the entropy and of the real error, for each amount: (2, amount)."""

    mean: Array
    standard_error: Array
    method: str = "exact"
    notes: tuple[str, ...] = ()


def deliver(
    model: Family, amounts: Array, truth: object, runs: int | None, seed: int
) -> tuple[dict[str, Array], str, tuple[str, ...]]:
    """For amounts in rising order: columns of a `Reduction`, its method and its notes."""
    if amounts[-1] > MOST:
        raise ValueError(f"with a truth, amount may be up to {MOST:,}, not {amounts[-1]:,}")
    q, (more, place) = model.predictive, np.unique(np.maximum(amounts, 1), return_inverse=True)
    prepared = None if isinstance(q, Tabulated) else prepare(truth)
    finite = np.isfinite(compare(model, prepared or truth).divergence)
    if finite.ndim:
        raise ValueError(f"a single truth is needed, not one of shape {finite.shape}")
    if prepared is None:
        assert isinstance(q, Tabulated)
        _require_possible(None if finite else "values that are not among the model's outcomes")
        p = truth.distribution if isinstance(truth, Prepared) else as_distribution(truth)
        falls = _of_classes(q.weights, p.probabilities(len(q.weights)), more[:, None])
    else:
        _require_possible(prepared.impossible_under(model))
        falls = _of_numbers(model, more, prepared, partial(_losses, prepared if finite else None), runs, seed)
    means, errors = (np.where(amounts > 0, each[:, place], 0) for each in falls[:2])
    columns = {"delivered": means[0], "standard_error": errors[0]}
    if not finite:
        return columns, falls.method, (_INFINITE, *falls.notes)
    return (
        columns | {"divergence_fall": means[1], "divergence_standard_error": errors[1]},
        falls.method,
        falls.notes,
    )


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

    def by_sum(amount: Array, sums: Array, weights: Array) -> Array:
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

    counts = (
        np.clip(_DRAWS // amounts[pending], FEWEST_RUNS, 1000)
        if runs is None
        else np.full(pending.sum(), runs)
    )
    sets = simulate(truth, amounts[pending], counts, seed)

    def of_data(data: SufficientStatistics) -> Array:
        return now - losses(model.posterior(data))

    def of_counts(data: SufficientStatistics) -> Array:
        sums, which, repeats = np.unique(data.sum, return_inverse=True, return_counts=True)
        return by_sum(np.asarray(data.n), sums, repeats / len(which))[:, which]

    if model.kind == "counts":
        each = [of_counts(data.summaries) for data in sets]
    else:  # in one call, which is quicker
        columns = np.hstack([np.broadcast_arrays(data.n, data.mean, data.squares) for data, *_ in sets])
        each = np.split(of_data(SufficientStatistics(*columns)), np.cumsum(counts)[:-1], axis=1)
    falls.mean[:, pending] = np.transpose([values.mean(axis=1) for values in each])
    # About the first, so that equal values have no spread at all.
    errors = np.transpose([(values - values[:, :1]).std(axis=1, ddof=1) for values in each]) / np.sqrt(counts)
    too_few, too_heavy = (
        (counts < FEWEST_RUNS) & (errors > 0),
        is_dominated_by_unseen(truth, sets, errors, of_data),
    )
    falls.standard_error[:, pending] = np.where(too_few | too_heavy, np.nan, errors)
    many = f"{counts[0]:,}" if counts[0] == counts[-1] else f"{counts[-1]:,} to {counts[0]:,}"
    return falls._replace(
        method=f"the promise is exact; the delivery is a mean over {many} simulated data sets",
        notes=(_TOO_FEW,) if too_few.any() else (_TOO_HEAVY,) if too_heavy.any() else (),
    )


def _require_possible(impossible: str | None) -> None:
    if impossible:
        raise ValueError(
            f"The truth gives {impossible}. The model cannot have produced those, so no posterior follows."
        )


def _losses(truth: Prepared | None, models: Family) -> Array:
    """Each model's predictive entropy, and its divergence from the truth if that is given."""
    try:
        entropies = models.decompose().total
        found = np.array([entropies, 0 * entropies if truth is None else truth.divergences(models)])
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
    y = np.arange(np.maximum(first - _MOST_COUNTS, truth.support[0]), first + _MOST_COUNTS + 2)
    p = truth.density(y)
    used = np.flatnonzero(p > 1e-30)
    if not (abs(p.sum() - 1) < 1e-11 and np.ptp(used) <= _MOST_COUNTS and used[-1] < len(y) - 1):
        return None
    return y[used[0]], p[used[0] : used[-1] + 1] / p.sum()
