"""The spherical score: G(p) = 1 − ‖p‖, and D(p, q) = ‖p‖ (1 − cos of the angle between p and q)."""

import numpy as np

from oracle.distributions import Distribution, over_outcomes
from oracle.measures.brier import CollisionScore, impurity
from oracle.numerics import Array


class Spherical(CollisionScore):
    noun = "spherical score"

    def table_divergence(self, p: Array, q: Array) -> Array:
        a, b = (np.linalg.norm(each, axis=-1, keepdims=True) for each in (p, q))
        return (a * np.square(p / a - q / b)).sum(axis=-1) / 2

    def _entropy_of(self, p: Distribution) -> Array:
        return p.impurity() / (1 + self._complement(p))

    def _complement(self, p: Distribution) -> Array:
        return np.sqrt(p.collision())

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        def apart(y: Array, p: Distribution, q: Distribution, a: Array, b: Array) -> Array:
            return a * (np.exp(p.log_prob(y)) / a - np.exp(q.log_prob(y)) / b) ** 2 / 2

        return over_outcomes(apart, p, q, *map(self._complement, (p, q)), what="spherical score", floor=1e-10)


MEASURE = Spherical(name="spherical", entropy=lambda p: impurity(p) / (1 + np.linalg.norm(p, axis=-1)))
