"""The plain parts that a truth is a mixture of."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution, Kind
from oracle.numerics import Array, Values


@dataclass(frozen=True, eq=False)
class Component(Distribution):
    """y = location + scale · z. Sums and integrals are taken in z, where a narrow truth far from 0 loses no digits."""

    name: str
    standard: Distribution
    """The distribution of z."""
    low: Values
    high: Values
    """The least and the greatest z that occur, which is not always what SciPy declares."""
    location: Values = 0.0
    scale: Values = 1.0
    jumps: tuple[float, ...] = ()
    """Where the density of z is known to jump."""
    most_panels: int = 4000

    @property
    def kind(self) -> Kind:
        return self.standard.kind

    def _parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("low", "high", "location", "scale")}

    @cached_property
    def batch_shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.standard.batch_shape, *map(np.shape, self._parameters().values()))

    def take(self, index: Array) -> "Component":
        def taken(values: ArrayLike) -> Array:
            return np.broadcast_to(values, self.batch_shape).flat[index]

        shape, standard = self.standard.batch_shape, self.standard
        if shape:
            standard = standard.take(taken(np.arange(math.prod(shape)).reshape(shape)))
        low, high, location, scale = map(taken, self._parameters().values())
        return Component(self.name, standard, low, high, location, scale, self.jumps, self.most_panels)

    def log_prob_of_z(self, z: Array) -> Array:
        """A pole itself has no mass."""
        try:
            logs = self.standard.log_prob(z)
        except (ArithmeticError, RuntimeError, TypeError) as error:
            raise ValueError(f"SciPy cannot evaluate the truth {self.name}: {error}") from None
        return np.where((logs < np.inf) & (z >= self.low) & (z <= self.high), logs, -np.inf)

    def log_prob(self, y: ArrayLike) -> Array:
        return self.log_prob_of_z((np.asarray(y) - self.location) / self.scale) - np.log(self.scale)

    def _cdf(self, y: Array) -> Array:
        z = (y - self.location) / self.scale
        return np.where(z < self.low, 0, np.where(z >= self.high, 1, self.standard.cdf(z)))

    def _sf(self, y: Array) -> Array:
        has_tail = np.isinf(self.high).any()
        return self.standard.sf((y - self.location) / self.scale) if has_tail else 1 - self._cdf(y)

    def ppf(self, probability: ArrayLike) -> Array:
        return self.location + self.scale * self.standard.ppf(probability)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.location + self.scale * self.standard.rvs(shape, generator)

    def support(self) -> tuple[Values, Values]:
        return self.location + self.scale * self.low, self.location + self.scale * self.high

    @cached_property
    def knots_of_z(self) -> Array:
        """In rising order. However heavy a tail, they leave room in float64 to follow it further."""
        knots = np.sort(self.standard.knots(), axis=-1)
        reach = 1e30 * np.maximum(np.abs(knots[..., [knots.shape[-1] // 2]]), 1)
        knots = np.broadcast_to(knots.clip(-reach, reach), (*self.batch_shape, knots.shape[-1]))
        return knots.clip(np.expand_dims(self.low, -1), np.expand_dims(self.high, -1))

    @property
    def centre_of_z(self) -> Array:
        """A point amid the mass."""
        return self.knots_of_z[..., self.knots_of_z.shape[-1] // 2]

    def knots(self) -> Array:
        knots = np.concatenate([self.knots_of_z, np.tile(self.jumps, (*self.batch_shape, 1))], axis=-1)
        return np.expand_dims(self.location, -1) + np.expand_dims(self.scale, -1) * knots


@dataclass(frozen=True, eq=False)
class Table(Distribution):
    """Single values, in rising order, and their probabilities. It has no batch."""

    values: Array
    weights: Array

    @classmethod
    def of(cls, values: ArrayLike, weights: ArrayLike) -> "Table":
        """From values in any order, which may repeat or have no weight."""
        distinct, place = np.unique(values, return_inverse=True)
        sums = np.bincount(place, weights)
        return cls(distinct[sums > 0].astype(float), sums[sums > 0] / sums.sum())

    @property
    def kind(self) -> Kind:
        return "counts"

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return ()

    def take(self, index: Array) -> "Table":
        return self

    def log_prob(self, y: ArrayLike) -> Array:
        place = np.minimum(np.searchsorted(self.values, y), len(self.values) - 1)
        return np.where(self.values[place] == y, np.log(self.weights[place]), -np.inf)

    def _cdf(self, y: Array) -> Array:
        below = np.append(0, np.cumsum(self.weights))
        return below[np.searchsorted(self.values, y, side="right")] / below[-1]

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.choice(self.values, shape, p=self.weights)

    def support(self) -> tuple[Values, Values]:
        return self.values[0], self.values[-1]

    def knots(self) -> Array:
        return np.union1d(self.values, self.values + 1)

    def mean(self) -> Array:
        return self.weights @ self.values

    def variance(self) -> Array:
        return self.weights @ (self.values - self.mean()) ** 2


class RealPoint(Table):
    """One real number that is certain: the limit of ever narrower densities."""

    @property
    def kind(self) -> Kind:
        return "reals"

    def entropy(self) -> Array:
        return np.array(-np.inf)[()]

    def kl_divergence(self, q: Distribution) -> Array:
        return np.full(q.batch_shape, np.inf)[()]
