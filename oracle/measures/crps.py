"""The continuous ranked probability score: G(p) = E|Y − Y′| / 2 = ∫ F (1 − F), and D(p, q) = ∫ (F_p − F_q)².

For counts, and for classes in their order, the integrals are sums.
"""

import numpy as np

from oracle.distributions import Distribution, Kind, over_outcomes
from oracle.measures.base import PairScore, dot
from oracle.numerics import Array


def _ranked(p: Array) -> Array:
    below, above = np.cumsum(p[..., :-1], axis=-1), np.cumsum(p[..., :0:-1], axis=-1)[..., ::-1]
    return dot(below, above)


def _squared_gap(y: Array, p: Distribution, q: Distribution) -> Array:
    return (p.sf(y) - q.sf(y)) ** 2


class Crps(PairScore):
    noun = "CRPS"
    unit = "units of y"
    kinds = ("classes", "counts", "reals")

    def pair(self, first: Array, second: Array, kind: Kind) -> Array:
        return np.abs(np.subtract(first, second, dtype=float)) / 2

    def table_divergence(self, p: Array, q: Array) -> Array:
        gaps = np.cumsum(p - q, axis=-1)[..., :-1]
        return dot(gaps, gaps)

    def _entropy_of(self, p: Distribution) -> Array:
        return p.mean_difference() / 2

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        knots = q.knots()
        gaps = np.diff(np.sort(knots, axis=-1), axis=-1)
        width = np.min(np.where(gaps > 0, gaps, np.inf), axis=-1)
        return over_outcomes(_squared_gap, p, q, what="CRPS", floor=1e-8 * np.where(width < np.inf, width, 1))


MEASURE = Crps(name="crps", entropy=_ranked)
