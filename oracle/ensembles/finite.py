"""An ensemble's result, with what a finite number of members cannot show."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.ensembles import terms
from oracle.ensembles.layout import Arranged, as_array
from oracle.numerics import Array
from oracle.results import Split

FEWEST_FOR_JACKKNIFE = 3  # with one of two left out, nothing is left to disagree
ONE_MEMBER = (
    "There is one member, so the term between members is 0 by construction and says nothing about the model. "
    "Check the member axis in the layout."
)
DEPENDENT = (
    "The jackknife assumes independent members, and understates the error if those of one group are alike. "
    "For a sampler's output, name the member axes 'chain' and 'draw' in the layout."
)
_LEAST_WEIGHT = 1e-290  # of the largest; below it a member's ratio to the mean could overflow


@dataclass(frozen=True, kw_only=True)
class EnsembleSplit(Split):
    """Each term has one value an item. What was not asked for, or cannot be estimated, is None."""

    members: int
    ceiling: float
    """The most that `between` can be with this many members: log M for mutual information."""
    bias: Any = None
    """Jackknife estimate of `between` less its value for infinitely many members."""
    standard_error: Any = None
    """Jackknife estimate of how much `between` would vary over fresh sets of members."""
    log_loss: Any = None
    """−log of the mean prediction at the item's label, averaged over its votes."""
    vote_entropy: Any = None
    """The entropy of the shares of the item's votes."""
    vote_bias: Any = None
    """Miller and Madow's first-order estimate of `vote_entropy` less the voters' true entropy."""
    notes: tuple[str, ...] = ()
    """The warnings that came with this result."""


def ceiling(measure: str, members: int, *, bounded: bool = True) -> float:
    if measure == "entropy" or members == 1:
        return math.log(members)
    return 1 - 1 / members if measure == "variance" and bounded else math.inf


def weights_of(weights: Any, arranged: Arranged) -> Array | None:
    """Somebody's weights as one for each member, summing to 1; None if they are equal."""
    if weights is None:
        return None
    given = as_array(weights, "weights").astype(float)
    if given.shape not in (arranged.member_shape, (arranged.members,)):
        raise ValueError(f"weights must have the members' shape {arranged.member_shape}, not {given.shape}")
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


def dependence_notes(arranged: Arranged) -> tuple[str, ...]:
    """What to say beside a jackknife's error, where the layout suggests that members come in groups."""
    names = arranged.member_names
    return (DEPENDENT,) if "draw" not in names and (len(names) > 1 or "chain" in names) else ()


def changes(shares: Array, drifts: Array | None = None, weights: Array | None = None) -> Array:
    """How `between`, the mean of `shares` (member, item), changes when each member is left out.

    That is (between − share) × odds − drift, where odds is the member's weight over the others' and the
    drift is the divergence by which the mean moves. For a variance or covariance, it is share × odds².
    """
    odds = terms.odds(len(shares), weights)[:, None]
    drifts = shares * odds**2 if drifts is None else drifts
    return (terms.average(shares, weights) - shares) * odds - drifts


def jackknife(
    shares: Array, drifts: Array | None = None, weights: Array | None = None
) -> tuple[Array, Array]:
    """Bias and standard error of `between` from its `changes`, with no refitting. Members must be independent."""
    others = len(shares) - 1
    finite = np.isfinite(shares).all(axis=0)
    with np.errstate(over="ignore"):
        moved = changes(np.where(finite, shares, 0), drifts, weights)
        bias, error = others * moved.mean(axis=0), math.sqrt(others) * moved.std(axis=0)
    if weights is None:
        bias = np.minimum(bias, 0)  # but for rounding, it is so already
    return np.where(finite, bias + 0.0, -np.inf), np.where(finite, error, np.inf)
