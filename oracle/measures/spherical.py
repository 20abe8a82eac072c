"""The spherical score: G(p) = 1 − ‖p‖, and D(p, q) = ‖p‖ (1 − cos of the angle between p and q)."""

import numpy as np

from oracle.distributions import Distribution, over_outcomes
from oracle.measures.base import dot
from oracle.measures.brier import CollisionScore, impurity
from oracle.numerics import Array


class Spherical(CollisionScore):
    noun = "spherical score"

    def table_divergence(self, p: Array, q: Array) -> Array:
        """‖p‖ − p·q/‖q‖, from the squared part of p − q at right angles to q, which keeps its digits."""
        gaps, square = p - q, dot(q, q)
        product = dot(gaps, q)
        along, across = (
            (square + product) / np.sqrt(square),
            np.maximum(dot(gaps, gaps) - product**2 / square, 0),
        )
        return across / (np.sqrt(along**2 + across) + along)

    def _entropy_of(self, p: Distribution) -> Array:
        return p.impurity() / (1 + self._complement(p))

    def _complement(self, p: Distribution) -> Array:
        return np.sqrt(p.collision())

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        def apart(y: Array, p: Distribution, q: Distribution, a: Array, b: Array) -> Array:
            return a * (np.exp(p.log_prob(y)) / a - np.exp(q.log_prob(y)) / b) ** 2 / 2

        return over_outcomes(apart, p, q, *map(self._complement, (p, q)), what="spherical score", floor=1e-10)


MEASURE = Spherical(name="spherical", entropy=lambda p: impurity(p) / (1 + np.linalg.norm(p, axis=-1)))
