"""The spherical score: G(p) = 1 − ‖p‖, and D(p, q) = ‖p‖ (1 − cos of the angle between p and q)."""

import numpy as np

from oracle.distributions import Distribution, over_outcomes
from oracle.measures.base import ScoringRule
from oracle.measures.brier import impurity
from oracle.numerics import Array


def _from_impurity(impurity: Array) -> Array:
    return impurity / (1 + np.sqrt(np.maximum(1 - impurity, 0)))


class Spherical(ScoringRule):
    noun = "spherical score"

    def table_divergence(self, p: Array, q: Array) -> Array:
        a, b = (np.linalg.norm(each, axis=-1, keepdims=True) for each in (p, q))
        return (a * np.square(p / a - q / b)).sum(axis=-1) / 2

    def _entropy_of(self, p: Distribution) -> Array:
        return _from_impurity(p.impurity())

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        def apart(y: Array, p: Distribution, q: Distribution, a: Array, b: Array) -> Array:
            return a * (np.exp(p.log_prob(y)) / a - np.exp(q.log_prob(y)) / b) ** 2 / 2

        squares = (
            over_outcomes(lambda y, d: np.exp(2 * d.log_prob(y)), each, what="norm") for each in (p, q)
        )
        return over_outcomes(apart, p, q, *map(np.sqrt, squares), what="spherical score", floor=1e-10)


MEASURE = Spherical(name="spherical", entropy=lambda p: _from_impurity(impurity(p)))
