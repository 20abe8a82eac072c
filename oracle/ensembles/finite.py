"""An ensemble's result, with what a finite number of members cannot show."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.arrays import as_floats
from oracle.distributions import Kind
from oracle.ensembles import terms
from oracle.ensembles.layout import MemberArray
from oracle.measures import BRIER, ENTROPY, SPHERICAL, VARIANCE, ZERO_ONE, Measure
from oracle.numerics import Array, chains
from oracle.results import Split

FEWEST_FOR_JACKKNIFE = 3  # with one of two left out, nothing is left to disagree
ONE_MEMBER = (
    "There is one member, so the term between members is 0 by construction and says nothing about the model. "
    "Check the member axis in the layout."
)
DEPENDENT = (
    "The jackknife assumes independent members, and understates the error if those of one group are alike. "
    "It allows for a sampler's autocorrelation along an axis named 'draw', of four or more."
)
_LEAST_WEIGHT = 1e-290  # of the largest; below it a member's ratio to the mean could overflow


@dataclass(frozen=True, kw_only=True)
class EnsembleSplit(Split):
    """Each term has one value an item. What was not asked for, or cannot be estimated, is None.

    `standard_error` is the jackknife's estimate of how much `between` would vary over fresh sets of members.
    """

    members: int
    ceiling: float
    """The most that `between` can be with this many members: log M for mutual information."""
    bias: Any = None
    """Jackknife estimate of `between` less its value for infinitely many members."""
    score: Any = None
    """The measure's own score of the mean prediction at the item's labels, such as the CRPS."""
    log_loss: Any = None
    """−log of the mean prediction at the item's label, averaged over its votes."""
    vote_entropy: Any = None
    """The entropy of the shares of the item's votes."""
    vote_bias: Any = None
    """Miller and Madow's first-order estimate of `vote_entropy` less the voters' true entropy."""


def ceiling(measure: Measure, members: int, weights: Array | None, kind: Kind = "classes") -> float:
    """The most that `between` can be: G of the weights, for members that share no outcome.

    There is no such bound under a measure that grows with the distance between outcomes.
    """
    if members == 1 or (measure is ENTROPY and weights is None):
        return math.log(members)
    if measure not in (ENTROPY, BRIER, ZERO_ONE, SPHERICAL) and (measure, kind) != (VARIANCE, "classes"):
        return math.inf
    return float(measure.table_entropy(np.full(members, 1 / members) if weights is None else weights))


def weights_of(weights: Any, source: MemberArray) -> Array | None:
    """Somebody's weights as one for each member, summing to 1; None if they are equal."""
    if weights is None:
        return None
    given = as_floats(weights, "weights")
    if given.shape not in (source.member_shape, (source.members,)):
        raise ValueError(f"weights must have the members' shape {source.member_shape}, not {given.shape}")
    if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise ValueError("weights must be finite and not negative, and one at least must be positive")
    relative = given.ravel() / given.max()
    relative[relative < _LEAST_WEIGHT] = 0
    return None if (relative == 1).all() else relative / relative.sum()


def allows_jackknife(members: int, weights: Array | None = None) -> bool:
    """Whether enough is left of the ensemble without any one member."""
    if weights is None:
        return members >= FEWEST_FOR_JACKKNIFE
    return bool(np.count_nonzero(weights) >= FEWEST_FOR_JACKKNIFE and weights.max() < 1 - 1e-6)


def draws_in_chain(source: MemberArray) -> int:
    """The length of the "draw" axis, or 0 if there is none long enough to show an autocorrelation."""
    draws = dict(zip(source.member_names, source.member_shape, strict=True)).get("draw", 0)
    return draws if draws >= chains.FEWEST_DRAWS else 0


def errors(
    source: MemberArray, shares: Array, drifts: Array | None, weights: Array | None, traces: list[Array]
) -> dict[str, Array]:
    """The jackknife's `bias` and `standard_error` of `between`, the mean of `shares` (member, item).

    Leaving a member out changes it by (between − share) × odds − drift, where odds is the member's weight over
    the others', and the drift is the divergence by which the mean moves. For a variance or covariance that is
    share × odds², and `drifts` may be None.

    Along a "draw" axis both grow with the autocorrelation, and there is an `r_hat` for `error_notes`. `trace`
    is a value of each member that is linear in its prediction, (member, item): two chains on either side of
    the mean may have equal shares.
    """
    members, odds = len(shares), terms.odds(len(shares), weights)[:, None]
    finite = np.isfinite(shares).all(axis=0)
    shares = np.where(finite, shares, 0)
    with np.errstate(over="ignore"):
        known = drifts is None or not np.isnan(drifts[:, finite]).any()
        drifts = np.where(finite, drifts, 0) if drifts is not None and known else shares * odds**2
        changes = (terms.average(shares, weights) - shares) * odds - drifts
        # With equal weights the first part of the changes sums to 0, and would only add rounding.
        bias = (members - 1) * (
            changes.mean(axis=0) if weights is not None else 0.0 - drifts.mean(axis=0).clip(0)
        )
        error = math.sqrt(members - 1) * changes.std(axis=0)
    found = {}
    if draws_in_chain(source):
        series = [changes] + [(trace - terms.average(trace, weights)) * odds for trace in traces]
        series = [source.by_chain(each) for each in series]
        times = [members / chains.effective_sample_size(each) for each in series]
        # The bias comes from the variance of the mean prediction, and so follows the trace.
        bias, error = bias * times[:2][-1], error * np.sqrt(times[0])
        found["r_hat"] = np.max([chains.split_r_hat(each) for each in series], axis=0)
    return found | {
        "bias": np.where(finite, bias if known else np.nan, -np.inf),
        "standard_error": np.where(finite, error, np.inf),
    }


def error_notes(source: MemberArray, r_hat: Array | None = None) -> tuple[str, ...]:
    """What to say beside the `errors` of all the items."""
    if draws := draws_in_chain(source):
        return chains.disagreement(r_hat, draws)
    return (DEPENDENT,) if source.member_names != ("member",) else ()
