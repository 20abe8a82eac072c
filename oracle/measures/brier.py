"""The Brier score: G(p) = 1 − Σ p², which is Gini's impurity, and D(p, q) = Σ (p − q)²."""

import numpy as np

from oracle.distributions import Distribution, Kind, over_log_probs
from oracle.measures.base import Hypotheses, PairScore, ScoringRule, Terms, dot
from oracle.numerics import Array
from oracle.numerics.conjugate import others


def impurity(p: Array) -> Array:
    p = np.moveaxis(p, -1, 0)
    return (p * others(p)).sum(axis=0)


class CollisionScore(ScoringRule):
    """A scoring rule whose G is 1 less a function of Σ p², the chance that two outcomes are equal."""

    def _complement(self, p: Distribution) -> Array:
        """1 − G(p)."""
        raise NotImplementedError

    def split(self, posterior: Hypotheses) -> Terms:
        """Over many counts G is all but 1, and only its complement has digits to subtract."""
        if posterior.predictive.kind == "classes" or np.any(
            (left := self._complement(posterior.predictive)) > 0.99
        ):
            return super().split(posterior)
        found = self.complete(posterior, -left, posterior.average(lambda p: -self._complement(p), left))
        return found._replace(total=1 + found.total, within=1 + found.within)


class Brier(CollisionScore, PairScore):
    noun = "Brier score"

    def pair(self, first: Array, second: Array, kind: Kind) -> Array:
        return np.not_equal(first, second).astype(float)

    def table_divergence(self, p: Array, q: Array) -> Array:
        gaps = p - q
        return dot(gaps, gaps)

    def _entropy_of(self, p: Distribution) -> Array:
        return p.impurity()

    def _complement(self, p: Distribution) -> Array:
        return p.collision()

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        return over_log_probs(
            lambda a, b: (np.exp(a) - np.exp(b)) ** 2, p, q, what="Brier score", floor=1e-10
        )


MEASURE = Brier(name="brier", entropy=impurity)
