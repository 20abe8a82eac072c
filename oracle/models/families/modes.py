"""The zero-one split for a likelihood on the counts that has one peak, which moves up with θ."""

from collections.abc import Callable
from typing import Any

import numpy as np

from oracle.distributions import Distribution, over_outcomes
from oracle.measures import ZERO_ONE
from oracle.numerics import Array

Chance = Callable[[Any, Array, Array, Array], Array]
"""(q, k, y, up) -> after seeing y, the probability that p(k|θ) is above p(k − 1|θ), or below it if not `up`."""


def zero_one_terms(q: Distribution, chance: Chance) -> tuple[Array, Array, Array]:
    """max p − p(q's mode) is the sum of the rises of p on the way out from that mode, and each has a closed mean."""

    def rise(k: Array, q: Distribution, mode: Array) -> Array:
        up = k > mode
        gained, lost = (np.exp(q.log_prob(y)) * chance(q, k, y, up) for y in (k, k - 1))
        return np.where(k > 0, np.maximum(np.where(up, gained - lost, lost - gained), 0), 0)

    total, mode = ZERO_ONE.entropy_of(q), q.mode()
    between = over_outcomes(
        rise, q, mode, what="chance of each mode", floor=total / 10, knots=mode[..., None] + [-18, 1, 20]
    )
    return total, np.maximum(total - between, 0), between
