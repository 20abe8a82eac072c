"""Observations as a distribution, so that any measure can estimate its value for the truth."""

from dataclasses import dataclass

import numpy as np

from oracle.numerics import Array
from oracle.truths.components import Table


@dataclass(frozen=True, eq=False)
class Sample(Table):
    """Distinct values in rising order, with their shares of `size` observations.

    Means over pairs leave out the pair of an observation with itself, which makes them unbiased.
    """

    size: float
    labels: bool
    """Whether the values name classes, whose variance is summed over their indicators."""

    def _over_pairs(self, mean: Array) -> Array:
        return mean / (1 - 1 / self.size)

    def mode(self) -> Array:
        return self.values[self.weights.argmax()]

    def impurity(self) -> Array:
        return self._over_pairs(self.weights @ (1 - self.weights))

    def collision(self) -> Array:
        return self._over_pairs(self.weights @ (self.weights - 1 / self.size))

    def variance(self) -> Array:
        return self.impurity() if self.labels else self._over_pairs(super().variance())

    def mean_difference(self) -> Array:
        below = np.cumsum(self.weights)[:-1]
        return self._over_pairs(2 * (below * (1 - below)) @ np.diff(self.values))
