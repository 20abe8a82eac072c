"""The zero-one loss of guessing the most probable outcome: G(p) = 1 − max p, and D(p, q) = max p − p(q's guess)."""

import numpy as np

from oracle.distributions import Distribution, pick
from oracle.measures.base import ScoringRule
from oracle.numerics import Array


def _error_rate(p: Array) -> Array:
    """Summed from the other outcomes: for a confident p, a subtraction would keep no digit."""
    return np.where(np.arange(p.shape[-1]) == p.argmax(axis=-1, keepdims=True), 0, p).sum(axis=-1)


class ZeroOne(ScoringRule):
    noun = "zero-one loss"

    def table_divergence(self, p: Array, q: Array) -> Array:
        return p.max(axis=-1) - pick(p, q.argmax(axis=-1))

    def _entropy_of(self, p: Distribution) -> Array:
        return 0.0 - np.expm1(p.log_prob(p.mode()))

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        return np.maximum(np.exp(p.log_prob(p.mode())) - np.exp(p.log_prob(q.mode())), 0)


MEASURE = ZeroOne(name="zero-one", entropy=_error_rate)
