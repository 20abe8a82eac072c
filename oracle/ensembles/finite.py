"""An ensemble's result, with what a finite number of members cannot show."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Kind
from oracle.ensembles.labels import IN_NATS
from oracle.ensembles.layout import MemberArray
from oracle.ensembles.named import per_member
from oracle.measures import BRIER, ENTROPY, SPHERICAL, VARIANCE, ZERO_ONE, Measure
from oracle.numerics import Array
from oracle.results import Split

if TYPE_CHECKING:
    import pandas

FEWEST_FOR_JACKKNIFE = 3  # with one of two left out, nothing is left to disagree
ONE_MEMBER = (
    "There is one member, so the term between members is 0 by construction and says nothing about the model. "
    "Check the member axis in the layout."
)
_LEAST_WEIGHT = 1e-290  # of the largest; below it a member's ratio to the mean could overflow


@dataclass(frozen=True, kw_only=True)
class EnsembleSplit(Split):
    """Each term has one value an item. What was not asked for, or cannot be estimated, is None.

    `standard_error` is the jackknife's estimate of how much `between` would vary over fresh sets of members, or
    twice its bias if that is more. It needs 100 effective members, and is NaN where a 95% interval from it would
    mislead; `notes` gives the cause.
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

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each item. Its `attrs` hold the measure, the method, the unit, and `label_unit` for `log_loss`."""
        frame = super().to_frame()
        if self.log_loss is not None:
            frame.attrs["label_unit"] = "nats"
        return frame

    def _preface(self, frame: "pandas.DataFrame") -> list[str]:
        lines = super()._preface(frame)
        if self.log_loss is not None and not self.definition.in_nats:
            lines.append(f"In nats: {', '.join(name for name in IN_NATS if name in frame)}.")
        return lines


def ceiling(measure: Measure, members: int, weights: Array | None, kind: Kind) -> float:
    """The most that `between` can be: G of the weights, for members that share no outcome.

    There is no such bound under a measure that grows with the distance between outcomes.
    """
    if members == 1 or (measure is ENTROPY and weights is None):
        return math.log(members)
    if measure not in (ENTROPY, BRIER, ZERO_ONE, SPHERICAL) and (measure, kind) != (VARIANCE, "classes"):
        return math.inf
    return float(measure.table_entropy(np.full(members, 1 / members) if weights is None else weights))


def weights_of(weights: ArrayLike | None, source: MemberArray) -> Array | None:
    """Somebody's weights as one for each member, summing to 1; None if they are equal."""
    if weights is None:
        return None
    given = per_member(weights, "weights", source)
    if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise ValueError("weights must be finite and not negative, and one at least must be positive")
    relative = given / given.max()
    relative[relative < _LEAST_WEIGHT] = 0
    return None if (relative == 1).all() else relative / relative.sum()
