"""Distributions of y, called as SciPy's frozen ones are, but quick to import and right at any parameters.

Those that one family alone uses are in its file.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from oracle.numerics import Array
from oracle.numerics.conjugate import others
from oracle.numerics.quadrature import Rule, depth, line_rule
from oracle.numerics.series import Window, count_rule, expectations
from oracle.numerics.special import LOG_2PI, is_count


class Distribution(ABC):
    """Parameters may be arrays, and broadcast against y."""

    def cdf(self, y: Any) -> Array:
        """P(Y ≤ y)."""
        with np.errstate(all="ignore"):
            return np.asarray(self._cdf(np.asarray(y, dtype=float)))[()]

    def rvs(self, size: Any = None, random_state: Any = None) -> Array:
        """Draws of y: one for each entry of the parameters, or an array of shape `size`."""
        shape = self.batch_shape if size is None else tuple(np.atleast_1d(size))
        with np.errstate(over="ignore", divide="ignore"):
            return np.asarray(self._draw(np.random.default_rng(random_state), shape))[()]

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*map(np.shape, vars(self).values()))

    def log_prob(self, y: Any) -> Array:
        """The log probability or log density, whichever applies."""
        y = np.asarray(y, dtype=float)
        with np.errstate(all="ignore"):
            possible = self._possible(y)
            inside = self.log_prob_inside(np.where(possible, y, 0.0))
        return np.where(possible, inside, np.where(np.isnan(y), np.nan, -np.inf))[()]

    def entropy(self) -> Array:
        """Needed of hypotheses only: a predictive's entropy comes from `decompose`."""
        raise NotImplementedError

    @abstractmethod
    def quadrature(self, points: int) -> Rule:
        """Values of y and their probabilities, for taking means. More `points` make it finer."""

    @abstractmethod
    def _possible(self, y: Array) -> Array: ...

    @abstractmethod
    def log_prob_inside(self, y: Array) -> Array:
        """`log_prob` on the support. For counts it is smooth between them."""

    @abstractmethod
    def _cdf(self, y: Array) -> Array: ...

    @abstractmethod
    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array: ...


class Counts(Distribution):
    def logpmf(self, y: Any) -> Array:
        return self.log_prob(y)

    def pmf(self, y: Any) -> Array:
        return np.exp(self.log_prob(y))

    def _last(self) -> Array:
        return np.inf

    def _possible(self, y: Array) -> Array:
        return is_count(y) & (y <= self._last())

    def _cdf(self, y: Array) -> Array:
        inside = (y >= 0) & (y < self._last())
        below = np.clip(self._up_to(np.where(inside, np.floor(y), 0.0)), 0, 1)
        return np.where(inside, below, np.heaviside(y, 1))

    def entropy(self) -> Array:
        def log_mass(y: Array, *parameters: Array) -> list[Array]:
            return [np.maximum(type(self)(*parameters).log_prob_inside(y), -1e3)]

        return expectations(log_mass, list(vars(self).values()), self.window())[0] + 0.0

    def quadrature(self, points: int) -> Rule:
        window = self.window()
        further = np.exp(np.minimum(depth(points) / window.power, 500))
        y, weight = count_rule(window._replace(high=window.high * further * np.ones(self.batch_shape)))
        return y, weight * np.exp(self.log_prob_inside(y))

    def window(self) -> Window:
        return Window(0, self._last(), last=self._last())

    @abstractmethod
    def _up_to(self, y: Array) -> Array:
        """P(Y ≤ y) at counts before the last."""


class Density(Distribution):
    def logpdf(self, y: Any) -> Array:
        return self.log_prob(y)

    def pdf(self, y: Any) -> Array:
        return np.exp(self.log_prob(y))

    def ppf(self, probability: Any) -> Array:
        """The inverse of `cdf`."""
        probability = np.asarray(probability, dtype=float)
        with np.errstate(all="ignore"):
            quantile = self._quantile(probability)
        return np.where((probability >= 0) & (probability <= 1), quantile, np.nan)[()]

    def _possible(self, y: Array) -> Array:
        return np.isfinite(y)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._quantile(generator.random(shape))

    def quadrature(self, points: int) -> Rule:
        lower, median, upper = (self.ppf(np.full(self.batch_shape, p)) for p in (0.25, 0.5, 0.75))
        width = upper - lower

        def log_density(s: Array) -> Array:
            return self.log_prob(median + width * np.sinh(s)) + np.log(width * np.cosh(s))

        s, weight = line_rule(log_density, np.ones(self.batch_shape), points)
        return median + width * np.sinh(s), weight

    @abstractmethod
    def _quantile(self, probability: Array) -> Array: ...


class Positive(Density):
    """A density on y ≥ 0."""

    def _possible(self, y: Array) -> Array:
        return (y >= 0) & (y < np.inf)

    def quadrature(self, points: int) -> Rule:
        centre = np.log(self.ppf(0.5))
        s, weight = line_rule(
            lambda s: self.log_prob(np.exp(centre + s)) + centre + s, np.ones(self.batch_shape), points
        )
        return np.exp(centre + s), weight


def pick(table: Array, index: Array) -> Array:
    """table[..., index], with `index` broadcast against the other axes."""
    shape = np.broadcast_shapes(table.shape[:-1], np.shape(index))
    index = np.broadcast_to(index, shape).astype(int)[..., None]
    return np.take_along_axis(np.broadcast_to(table, (*shape, table.shape[-1])), index, -1)[..., 0]


def as_counts(draws: Array) -> Array:
    """Integers, unless a heavy tail has gone past what they can hold."""
    return draws.astype(np.int64) if np.all(draws < 2**63) else draws


@dataclass(frozen=True, eq=False)
class Categorical(Counts):
    weights: Array
    """Proportional to the probabilities of the classes, on the last axis."""

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.weights.shape[:-1]

    def _last(self) -> int:
        return self.weights.shape[-1] - 1

    def _log_probabilities(self) -> Array:
        weights = np.moveaxis(self.weights, -1, 0)
        with np.errstate(divide="ignore", over="ignore"):
            return np.moveaxis(-np.log1p(others(weights) / weights), 0, -1)

    def log_prob_inside(self, y: Array) -> Array:
        return pick(self._log_probabilities(), y)

    def _cumulative(self) -> Array:
        cumulative = np.cumsum(self.weights, axis=-1)
        return cumulative / cumulative[..., -1:]

    def _up_to(self, y: Array) -> Array:
        return pick(self._cumulative(), y)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return (generator.random((*shape, 1)) >= self._cumulative()).sum(axis=-1)

    def entropy(self) -> Array:
        log_p = self._log_probabilities()
        return 0.0 - (np.exp(log_p) * np.where(np.isinf(log_p), 0, log_p)).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class Normal(Density):
    location: Array
    scale: Array

    def log_prob_inside(self, y: Array) -> Array:
        return -(((y - self.location) / self.scale) ** 2 + LOG_2PI) / 2 - np.log(self.scale)

    def _cdf(self, y: Array) -> Array:
        return special.ndtr((y - self.location) / self.scale)

    def _quantile(self, probability: Array) -> Array:
        return self.location + self.scale * special.ndtri(probability)

    def entropy(self) -> Array:
        return (1 + LOG_2PI) / 2 + np.log(self.scale)
