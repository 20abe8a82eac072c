"""What a formula gives for members of shape (member, item)."""

from collections.abc import Callable
from typing import Any, NamedTuple

from oracle.numerics import Array


class Shares(NamedTuple):
    within: Array
    """G of each member."""
    between: Array
    """Each member's part in `between`, which is their mean: usually its divergence from the mixture."""
    leave_one_out: Array | None = None
    """How far the mixture moves without each member, for the jackknife."""


class Formula(NamedTuple):
    shares: Callable[[Any, Array | None, bool], Shares]
    """From members (member, item), their weights (positive, or None if equal), and whether to leave each out."""
    method: str
    block: int = 2**15
    """Members times items, at a time."""
    knows_bias: bool = True
    """Whether it gives `leave_one_out`, or need not as its divergence is quadratic."""
