"""An ensemble's result, with what a finite number of members cannot show."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.numerics import Array
from oracle.results import Split

FEWEST_FOR_JACKKNIFE = 3  # with one of two left out, nothing is left to disagree
ONE_MEMBER = (
    "There is one member, so the term between members is 0 by construction and says nothing about the model. "
    "Check the member axis in the layout."
)


@dataclass(frozen=True, kw_only=True)
class EnsembleSplit(Split):
    """Each term has one value an item. What was not asked for, or cannot be estimated, is None."""

    members: int
    ceiling: float
    """The most that `between` can be with this many members: log M for mutual information."""
    bias: Any = None
    """Jackknife estimate of `between` less its value for infinitely many members. Never positive."""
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


def jackknife(shares: Array, drifts: Array | None = None) -> tuple[Array, Array]:
    """Bias and standard error of `between`, the mean of `shares` (member, item), with no refitting.

    Leaving out member m changes it by (between − share_m) / (M − 1) − drift_m, where the drift is how far
    the mean moves. For a variance or covariance, that is share_m / (M − 1)².
    """
    others = len(shares) - 1
    finite = np.isfinite(shares).all(axis=0)
    shares = np.where(finite, shares, 0)
    drifts = shares / others**2 if drifts is None else drifts
    bias = 0.0 - others * np.maximum(drifts.mean(axis=0), 0)
    with np.errstate(over="ignore"):
        error = math.sqrt(others) * (shares / others + drifts).std(axis=0)
    return np.where(finite, bias, -np.inf), np.where(finite, error, np.inf)
