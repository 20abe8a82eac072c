"""Observations as a distribution, so that any measure can estimate its value for the truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution, Kind
from oracle.numerics import Array


@dataclass(frozen=True, eq=False)
class Sample(Distribution):
    """Distinct values in rising order, with their counts.

    Means over pairs leave out the pair of an observation with itself, which makes them unbiased.
    """

    values: Array
    counts: Array
    labels: bool
    """Whether the values name classes, whose variance is summed over their indicators."""

    @property
    def kind(self) -> Kind:
        return "counts"

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return ()

    @property
    def _shares(self) -> Array:
        return self.counts / self.counts.sum()

    def _over_pairs(self, mean: Array) -> Array:
        return mean / (1 - 1 / self.counts.sum())

    def log_prob(self, y: ArrayLike) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(np.equal.outer(y, self.values) @ self._shares)

    def _cdf(self, y: Array) -> Array:
        return np.greater_equal.outer(y, self.values) @ self._shares

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.choice(self.values, shape, p=self._shares)

    def support(self) -> tuple[Array, Array]:
        return self.values[0], self.values[-1]

    def knots(self) -> Array:
        return self.values

    def mode(self) -> Array:
        return self.values[self.counts.argmax()]

    def impurity(self) -> Array:
        return self._over_pairs(self._shares @ (1 - self._shares))

    def collision(self) -> Array:
        return self._shares @ (self.counts - 1) / (self.counts.sum() - 1)

    def variance(self) -> Array:
        squares = (self.values - self._shares @ self.values) ** 2
        return self.impurity() if self.labels else self._over_pairs(self._shares @ squares)

    def mean_difference(self) -> Array:
        below = np.cumsum(self._shares)[:-1]
        return self._over_pairs(2 * (below * (1 - below)) @ np.diff(self.values))
