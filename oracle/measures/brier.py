"""The Brier score: G(p) = 1 − Σ p², which is Gini's impurity, and D(p, q) = Σ (p − q)²."""

import numpy as np

from oracle.distributions import Distribution, over_log_probs
from oracle.measures.base import ScoringRule
from oracle.numerics import Array
from oracle.numerics.conjugate import others


def impurity(p: Array) -> Array:
    p = np.moveaxis(p, -1, 0)
    return (p * others(p)).sum(axis=0)


class Brier(ScoringRule):
    noun = "Brier score"

    def table_divergence(self, p: Array, q: Array) -> Array:
        return np.square(p - q).sum(axis=-1)

    def _entropy_of(self, p: Distribution) -> Array:
        return p.impurity()

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        return over_log_probs(
            lambda a, b: (np.exp(a) - np.exp(b)) ** 2, p, q, what="Brier score", floor=1e-10
        )


MEASURE = Brier(name="brier", entropy=impurity)
