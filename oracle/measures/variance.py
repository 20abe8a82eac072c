"""The variance, from squared error: D(p, q) is the squared difference of the means.

Classes have no distance, so there it is summed over their indicators, and equals the Brier score.
"""

import numpy as np

from oracle.distributions import Distribution, Kind
from oracle.measures.base import PairScore
from oracle.measures.brier import MEASURE as BRIER
from oracle.numerics import Array


class Variance(PairScore):
    noun = "variance"
    unit = "squared units of y"
    kinds = ("classes", "counts", "reals")

    def pair(self, first: Array, second: Array, kind: Kind) -> Array:
        if kind == "classes":
            return BRIER.pair(first, second, kind)
        return np.square(np.subtract(first, second, dtype=float)) / 2

    def table_divergence(self, p: Array, q: Array) -> Array:
        return BRIER.table_divergence(p, q)

    def _entropy_of(self, p: Distribution) -> Array:
        return p.variance()

    def _divergence(self, p: Distribution, q: Distribution) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            squares = np.square(p.mean() - q.mean())
        return np.where(np.isnan(squares), np.inf, squares)  # no mean, so no forecast has a finite error


MEASURE = Variance(name="variance", entropy=BRIER.entropy)
