"""Distributions whose probabilities are listed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
from oracle.distributions.base import Counts, Kind
from oracle.numerics import Array
from oracle.numerics.conjugate import others

UNDERFLOW = 1e-280
"""A smaller probability may have lost digits."""


def pick(table: Array, index: Array) -> Array:
    """table[..., index], with `index` broadcast against the other axes."""
    shape = np.broadcast_shapes(table.shape[:-1], np.shape(index))
    index = np.broadcast_to(index, shape).astype(int)[..., None]
    return np.take_along_axis(np.broadcast_to(table, (*shape, table.shape[-1])), index, -1)[..., 0]


@dataclass(frozen=True, eq=False)
class Tabulated(Counts):
    """The counts 0 to K − 1."""

    weights: Array
    """Proportional to their probabilities, on the last axis."""

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.weights.shape[:-1]

    def take(self, index: Array) -> Self:
        return type(self)(self.weights.reshape(-1, self.weights.shape[-1])[index])

    def support(self) -> tuple[int, int]:
        return 0, self.weights.shape[-1] - 1

    def knots(self) -> Array:
        """So close that every term is summed: the probabilities need not be smooth."""
        knots = np.append(np.arange(0, self.support()[1], 19), self.support()[1])
        return np.broadcast_to(knots, (*self.batch_shape, len(knots)))

    def probabilities(self, count: int | None = None) -> Array:
        if count not in (None, self.weights.shape[-1]):
            return super().probabilities(count)
        return self.weights / self.weights.sum(axis=-1, keepdims=True)

    def _log_probabilities(self) -> Array:
        weights = np.moveaxis(self.weights, -1, 0)
        with np.errstate(divide="ignore", over="ignore"):
            logs = -np.log1p(others(weights) / weights)
            if (overflowed := np.isinf(logs) & (weights > 0)).any():
                logs = np.where(overflowed, np.log(weights) - np.log(weights.sum(axis=0)), logs)
        return np.moveaxis(logs, 0, -1)

    def log_prob_inside(self, y: Array) -> Array:
        # A subclass may know the logarithm of a weight that has underflowed.
        if np.shape(y) != self.batch_shape or (own := pick(self.weights, y)).min(initial=1) < UNDERFLOW:
            return pick(self._log_probabilities(), y)
        # One outcome for each entry needs one logarithm, not one for each class.
        rest = np.einsum("...k,...k", self.weights, np.arange(self.weights.shape[-1]) != y[..., None])
        return -np.log1p(rest / own)

    def _cumulative(self) -> Array:
        cumulative = np.cumsum(self.weights, axis=-1)
        return cumulative / cumulative[..., -1:]

    def _up_to(self, y: Array) -> Array:
        return pick(self._cumulative(), y)

    def _beyond(self, y: Array) -> Array:
        return Tabulated(self.weights[..., ::-1])._up_to(self.support()[1] - 1 - y)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return (generator.random((*shape, 1)) >= self._cumulative()).sum(axis=-1)

    def entropy(self) -> Array:
        log_p = self._log_probabilities()
        return 0.0 - (np.exp(log_p) * np.where(np.isinf(log_p), 0, log_p)).sum(axis=-1)

    def ppf(self, probability: ArrayLike) -> Array:
        """The least outcome whose `cdf` reaches `probability`."""
        found = (np.expand_dims(probability, -1) > self._cumulative()).sum(axis=-1)
        inside = np.where(np.equal(probability, 0), -1, found)  # as in SciPy
        return np.where(np.greater_equal(probability, 0) & np.less_equal(probability, 1), inside, np.nan)[()]

    def mode(self) -> Array:
        return self.weights.argmax(axis=-1)


class Categorical(Tabulated):
    """A distribution over the classes 0 to K − 1, or one for each entry of a batch.

    `weights` has the classes on its last axis, and is scaled to sum to 1 there.

    >>> coins = oracle.Categorical([[1, 1], [1, 3]])
    >>> coins.pmf(1), coins.entropy().round(4)
    (array([0.5 , 0.75]), array([0.6931, 0.5623]))
    """

    def __init__(self, weights: ArrayLike) -> None:
        table = as_floats(weights, "weights")
        if not table.ndim or table.min(initial=0) < 0:
            raise ValueError(
                "weights must hold a number for each class on its last axis, none of them negative"
            )
        super().__init__(table)

    @property
    def kind(self) -> Kind:
        return "classes"
