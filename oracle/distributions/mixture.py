"""Weighted mixtures, one for each entry of a batch."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from oracle.distributions.base import Distribution, Kind
from oracle.numerics import Array
from oracle.numerics.scan import LISTED, most_probable

_BLOCK = 2**16  # values in one pass

Part = tuple[Array, Distribution]
"""Weights and components, with the components on a first axis that broadcasts against the outcomes."""


class Mixed(Distribution):
    """Σ weight × component, taken a few components at a time."""

    @abstractmethod
    def _parts(self, shape: tuple[int, ...]) -> Iterator[Part]:
        """For outcomes of this shape."""

    def average(self, function: Callable[[Distribution], Array], shape: tuple[int, ...] = ()) -> Array:
        """Σ weight × function(component), where that is taken at outcomes of this shape."""
        with np.errstate(invalid="ignore", over="ignore"):
            terms = (
                np.where(weights > 0, weights * function(part), 0) for weights, part in self._parts(shape)
            )
            return reduce(np.add, (each.sum(axis=0) for each in terms))

    def log_prob(self, y: Any) -> Array:
        y, sums = np.asarray(y, dtype=float), []
        with np.errstate(all="ignore"):
            for weights, part in self._parts(y.shape):
                logs = part.log_prob(y) + np.log(weights)
                if not weights.all():
                    logs = np.where(weights > 0, logs, -np.inf)
                top = np.clip(logs.max(axis=0), -1e308, 1e308)
                logs -= top
                sums.append(top + np.log(np.exp(logs, out=logs).sum(axis=0)))
                sums = [reduce(np.logaddexp, sums)]
        if np.any(np.isnan(sums[0]) & ~np.isnan(y)):
            raise ValueError("a member has no density, as when its variance is 0")
        return sums[0]

    def logpdf(self, y: Any) -> Array:
        return self.log_prob(y)

    def pdf(self, y: Any) -> Array:
        return np.exp(self.log_prob(y))

    logpmf, pmf = logpdf, pdf

    def _cdf(self, y: Array) -> Array:
        return np.minimum(self.average(lambda part: part.cdf(y), y.shape), 1)

    def _sf(self, y: Array) -> Array:
        return np.minimum(self.average(lambda part: part.sf(y), y.shape), 1)

    def mode(self) -> Array:
        knots = self.knots()
        return (
            super().mode() if np.ptp(knots, axis=-1).max() < LISTED else most_probable(self.log_prob, knots)
        )

    def mean(self) -> Array:
        return self.average(lambda part: part.mean())

    def variance(self) -> Array:
        mean = self.mean()
        spread = self.average(lambda part: part.variance() + (part.mean() - mean) ** 2)
        return np.where(np.isfinite(mean), spread, np.inf)[()]

    def support(self) -> tuple[Array, Array]:
        lows, highs = [], []
        for weights, part in self._parts(()):
            low, high = part.support()
            lows.append(np.where(weights > 0, low, np.inf).min(axis=0))
            highs.append(np.where(weights > 0, high, -np.inf).max(axis=0))
        return reduce(np.minimum, lows), reduce(np.maximum, highs)

    def knots(self) -> Array:
        """The components' knots, each moved to a multiple of a power of two so that like ones coincide."""
        shape, found = self.batch_shape, np.empty((*self.batch_shape, 0))
        for weights, part in self._parts((16, *shape)):
            knots = np.sort(part.knots(), axis=-1)
            gaps = np.diff(knots, axis=-1, prepend=-np.inf, append=np.inf)
            nearest = np.minimum(gaps[..., 1:], gaps[..., :-1])
            step = np.ldexp(0.5, np.frexp(nearest)[1])
            marks = [np.where((nearest > 0) & (nearest < np.inf), np.rint(knots / step) * step, knots)]
            for end in part.support():  # a density may jump there
                if np.isfinite(end).any():
                    marks.append(np.where(np.isfinite(end), end, marks[0][..., 0])[..., None])
            every = np.concatenate(marks, axis=-1)
            every = np.broadcast_to(every, (len(weights), 1, *shape, every.shape[-1]))[:, 0]
            found = _distinct(np.concatenate([found, np.moveaxis(every, 0, -2).reshape(*shape, -1)], axis=-1))
        return found


def _distinct(values: Array) -> Array:
    """The distinct values on the last axis, padded with the greatest."""
    values = np.sort(values, axis=-1)
    repeated = np.diff(values, axis=-1, prepend=-np.inf) == 0
    kept = np.sort(np.where(repeated, values[..., -1:], values), axis=-1)
    return kept[..., : (~repeated).sum(axis=-1).max(initial=1)]


@dataclass(frozen=True, eq=False)
class MemberMixture(Mixed):
    """The mixture over the first axis of one distribution's batch."""

    members: Distribution
    weights: Array | None = None
    """One for each member, summing to 1. None if they are equal."""
    items: Array | None = None
    """Positions in the rest of the members' batch, flattened. None for all of it."""

    @property
    def kind(self) -> Kind:
        return self.members.kind

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.members.batch_shape[1:] if self.items is None else np.shape(self.items)

    def take(self, index: Array) -> "MemberMixture":
        return replace(self, items=index if self.items is None else np.ravel(self.items)[index])

    def _positions(self, members: Array) -> Array:
        items = np.arange(size := math.prod(self.members.batch_shape[1:]))
        return members * size + (items.reshape(self.batch_shape) if self.items is None else self.items)

    def _parts(self, shape: tuple[int, ...]) -> Iterator[Part]:
        shape, count = np.broadcast_shapes(shape, self.batch_shape), self.members.batch_shape[0]
        step = max(_BLOCK // max(math.prod(shape), 1), 8)
        for start in range(0, count, step):
            members = np.arange(start, min(start + step, count)).reshape(-1, *[1] * len(shape))
            weights = np.full(members.shape, 1 / count) if self.weights is None else self.weights[members]
            yield weights, self.members.take(self._positions(members))

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        members = generator.choice(self.members.batch_shape[0], shape, p=self.weights)
        return self.members.take(self._positions(members)).rvs(random_state=generator)


@dataclass(frozen=True, eq=False)
class Blend(Mixed):
    """The mixture of several distributions of one kind."""

    components: tuple[Distribution, ...]
    weights: Array
    """Of shape (components,) or (components, *batch), summing to 1 over the components."""

    @property
    def kind(self) -> Kind:
        kinds = {each.kind for each in self.components}
        return kinds.pop() if len(kinds) == 1 else "counts"  # a class among counts is its number

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(
            np.shape(self.weights)[1:], *(each.batch_shape for each in self.components)
        )

    def take(self, index: Array) -> "Blend":
        def positions(own: tuple[int, ...]) -> Array:
            return np.broadcast_to(np.arange(math.prod(own)).reshape(own), self.batch_shape).flat[index]

        weights = np.reshape(self.weights, (len(self.components), -1))[
            :, positions(np.shape(self.weights)[1:])
        ]
        return Blend(tuple(each.take(positions(each.batch_shape)) for each in self.components), weights)

    def _parts(self, shape: tuple[int, ...]) -> Iterator[Part]:
        padding = (None,) * (1 + len(np.broadcast_shapes(shape, self.batch_shape)) - len(self.batch_shape))
        for weight, component in zip(self.weights, self.components, strict=True):
            yield np.broadcast_to(weight, self.batch_shape)[padding], component

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        level, below, draws = generator.random(shape), 0.0, np.zeros(shape, dtype=int)
        for weight, component in zip(self.weights, self.components, strict=True):
            draws = np.where(level >= below, component.rvs(shape, generator), draws)
            below = below + weight
        return draws
