"""The bias and standard error of `between`, as an estimate of its value for infinitely many members.

A standard error is given only where ±1.96 of it holds that value at least 90% of the time. The limits below come
from `benchmarks/coverage.py`.
"""

from enum import IntEnum

import numpy as np

from oracle.ensembles import terms
from oracle.ensembles.finite import FEWEST_FOR_JACKKNIFE
from oracle.ensembles.layout import MemberArray
from oracle.measures import ENTROPY, Measure
from oracle.numerics import Array, chains

FEWEST_FOR_ERROR = 100  # effective members
_FEWEST_CARRYING = 10  # members that the error's own estimate effectively rests on
_AMPLE_CARRYING = 40  # with fewer, the error is widened in proportion
_MOST_BIAS = 0.1  # of `between`


class Withheld(IntEnum):
    """Why an item has no standard error."""

    NO = 0
    AUTOCORRELATED = 1
    ORDERED = 2
    OUTLIERS = 3
    BIASED = 4


_GROUPED = (
    "the members lie on several axes, and those of one group may be alike, so its bias is unknown too. Put "
    "independent members on one axis, and a sampler's on 'chain draw'"
)
_CAUSES = {
    Withheld.AUTOCORRELATED: f"the draws are worth fewer than {FEWEST_FOR_ERROR} independent ones",
    Withheld.ORDERED: "neighbouring members are alike, as a sampler's are on an axis not named 'draw'",
    Withheld.OUTLIERS: "too few members carry the disagreement, and rarer ones may carry more",
    Withheld.BIASED: "the members are too few for how far apart they lie",
}


def effective_members(count: int, weights: Array | None) -> float:
    """Kish's effective sample size."""
    return count if weights is None else float(1 / (weights @ weights))


class Errors:
    """The `columns` of errors for one split, filled a block at a time, and the `notes` on those withheld.

    bias: whether that is asked for. The standard error comes unasked, where there are enough members.
    is_large: whether the split's speed matters more than an error that nobody asked for.
    """

    def __init__(
        self,
        source: MemberArray,
        weights: Array | None,
        measure: Measure,
        items: int,
        bias: bool,
        is_large: bool,
    ) -> None:
        self._source, self._weights, self._measure = source, weights, measure
        is_grouped = not source.chain_length and sum(length > 1 for length in source.member_shape) > 1
        self._cause = _GROUPED if is_grouped else _too_few(source.members, weights)
        if not (self._cause or bias or source.chain_length) and is_large:
            self._cause = "it would slow the split of so large an array, and comes with the jackknife's bias"
        self.needs_leave_one_out = bias and not is_grouped
        self.needs_shares = self.needs_leave_one_out or not self._cause
        # What was asked for keeps its column, so that the keys of a table do not depend on its values.
        wanted = {"bias": bias, "standard_error": bias or bool(source.chain_length) or not self._cause}
        self.columns = {name: np.full(items, np.nan) for name, is_wanted in wanted.items() if is_wanted}
        self._withheld = np.zeros(0 if self._cause else items, np.int8)

    @staticmethod
    def are_possible(count: int, weights: Array | None) -> bool:
        """Whether enough is left of the ensemble without any one member."""
        if weights is None:
            return count >= FEWEST_FOR_JACKKNIFE
        return bool(np.count_nonzero(weights) >= FEWEST_FOR_JACKKNIFE and weights.max() < 1 - 1e-6)

    def add(self, place: slice, shares: Array, leave_one_out: Array | None, traces: list[Array]) -> None:
        if not self.needs_shares:
            return
        bias, error, withheld = _estimate(
            self._source,
            self._measure,
            shares,
            leave_one_out,
            self._weights,
            traces if self.needs_leave_one_out else [],
        )
        if self.needs_leave_one_out:
            self.columns["bias"][place] = bias
        if not self._cause:
            self.columns["standard_error"][place], self._withheld[place] = error, withheld

    @property
    def notes(self) -> list[str]:
        causes, items = [("", self._cause)] if self._cause else [], self._withheld.size
        for code, cause in _CAUSES.items():
            if count := np.count_nonzero(self._withheld == code):
                causes.append((f" at {count:,} of {items:,} items" if items > 1 else "", cause))
        return [f"The term between members has no standard error{where}: {cause}." for where, cause in causes]


def _too_few(count: int, weights: Array | None) -> str:
    if (effective := effective_members(count, weights)) >= FEWEST_FOR_ERROR:
        return ""
    these = f"there are {count:,}" if weights is None else f"these weights leave {effective:.3g} in effect"
    return f"a reliable one needs {FEWEST_FOR_ERROR} members, and {these}"


@np.errstate(all="ignore")
def _estimate(
    source: MemberArray,
    measure: Measure,
    shares: Array,
    leave_one_out: Array | None,
    weights: Array | None,
    traces: list[Array],
) -> tuple[Array, Array, Array]:
    """The bias, standard error and `Withheld` code of `between`, the mean of `shares` (member, item).

    Leaving a member out changes it by (between − share) × odds − leave_one_out, where odds is the member's weight
    over the others', and the last is the divergence by which the mean moves. For a variance or covariance that is
    share × odds², which also stands in, to first order, where `leave_one_out` is None, or NaN for unknown.

    Along a "draw" axis both grow with the autocorrelation. The bias comes from the variance of the mean
    prediction, and so follows that of the `traces`, if there are any.
    """
    count, odds = len(shares), terms.odds(len(shares), weights)[:, None]
    between = terms.average(shares, weights).astype(float)
    unknown = leave_one_out is not None and np.isnan(leave_one_out).any(axis=0)
    if leave_one_out is None or np.all(unknown):
        # Relative to `between`, so that no fourth power leaves float64.
        changes = odds - shares * (odds + odds**2) / between
        mean_shift = between * np.mean(odds**2) if weights is None else (odds**2 * shares).mean(axis=0)
    else:
        changes, mean_shift = (
            odds - (shares * odds + leave_one_out) / between,
            leave_one_out.mean(axis=0).clip(0),
        )
    changes[:, ~(np.isfinite(between) & (between > 0))] = 0
    centre = changes.mean(axis=0)
    # With equal weights the first part of the changes sums to 0, and would only add rounding.
    bias = (count - 1) * (0.0 - mean_shift if weights is None else centre * between)

    changes -= centre
    squares = np.square(changes)
    spread = squares.sum(axis=0)
    error = between * np.sqrt(spread * (count - 1) / count)
    carrying = spread**2 / np.einsum("mn,mn->n", squares, squares)
    if source.chain_length:
        time = _autocorrelation_time(source, changes)
        centred = ((trace - terms.average(trace, weights)) * odds for trace in traces)
        bias = bias * np.max([_autocorrelation_time(source, each) for each in centred] or [time], axis=0)
        # The time is estimated too, and falls short in just those runs whose `between` does.
        error = error * np.sqrt(time) * (1 + 25 * (time - 1) / count)
        carrying = carrying / np.sqrt(time)
        dependent = effective_members(count, weights) / time < FEWEST_FOR_ERROR
    else:
        lag_one = np.einsum("mn,mn->n", changes[1:], changes[:-1]) / spread
        dependent = lag_one > 4 / np.sqrt(count) + 0.05

    # A sample that narrowly escapes being withheld often lacks the rare members, so its value and error are both low.
    error = error * np.fmax(_AMPLE_CARRYING / carrying, 1)
    # The interval is centred on `between`, so it must leave room for the bias too.
    margin = 2 * np.abs(bias)
    if leave_one_out is None and measure is ENTROPY:
        # The mean moves by a χ² divergence, which is at least expm1 of the KL, and more where rare outcomes differ.
        margin = margin * 2 * np.expm1(between) / between
    withheld = np.select(
        [
            np.isinf(between),
            dependent,
            margin > 2 * _MOST_BIAS * between,
            ~((carrying >= _FEWEST_CARRYING) | (margin > error)),
        ],
        [
            Withheld.NO,
            Withheld.AUTOCORRELATED if source.chain_length else Withheld.ORDERED,
            Withheld.BIASED,
            Withheld.OUTLIERS,
        ],
    )
    error = np.maximum(error, margin)
    return (
        np.select([np.isinf(between), unknown | (withheld == Withheld.ORDERED)], [-np.inf, np.nan], bias),
        np.select([np.isinf(between), withheld != Withheld.NO], [np.inf, np.nan], error),
        withheld,
    )


def _autocorrelation_time(source: MemberArray, values: Array) -> Array:
    """At least 1: an estimate of anticorrelation is too noisy to narrow an interval by."""
    return np.maximum(source.members / chains.effective_sample_size(source.by_chain(values), "mean"), 1)
