"""Several distributions as the entries of one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from oracle.distributions.base import Distribution, Formula, Kind
from oracle.distributions.categorical import Tabulated
from oracle.distributions.scipy import Frozen
from oracle.numerics import Array


def concatenate(parts: Sequence[Distribution]) -> Distribution:
    """The entries of distributions of one kind, part after part, on one batch axis."""
    first = parts[0]
    if len({_family(part) for part in parts}) == 1:
        if isinstance(first, Tabulated):
            tables = [part.probabilities() for part in parts]
            return type(first)(np.concatenate([table.reshape(-1, table.shape[-1]) for table in tables]))
        if isinstance(first, Frozen):
            return replace(first, parameters=_joined_parameters(parts))
        if isinstance(first, Formula) and type(first).take is Distribution.take:
            return replace(first, **_joined_parameters(parts))  # type: ignore[type-var]
    starts = np.cumsum([0, *(math.prod(part.batch_shape) for part in parts)])
    return Concatenation(tuple(parts), starts, np.arange(starts[-1]))


def _family(part: Distribution) -> object:
    """Equal for distributions that differ only in the values of their parameters."""
    if isinstance(part, Frozen):
        # A histogram, or a family of the user's own, may hold data besides its parameters.
        is_standard = type(part.family) is type(getattr(stats, part.family.name, None))
        return type(part.family) if is_standard else id(part.family), frozenset(part.parameters)
    return type(part), part.support()[1] if isinstance(part, Tabulated) else None


def _joined_parameters(parts: Sequence[Distribution]) -> dict[str, Array]:
    given = [(part._parameters(), part.batch_shape) for part in parts]
    return {
        name: np.concatenate([np.broadcast_to(values[name], shape).ravel() for values, shape in given])
        for name in given[0][0]
    }


@dataclass(frozen=True, eq=False)
class Concatenation(Distribution):
    """Entries of distributions that share no formula. Each call asks them one by one."""

    parts: tuple[Distribution, ...]
    starts: Array
    """Where each part's entries begin among all of them."""
    index: Array

    @property
    def kind(self) -> Kind:
        return self.parts[0].kind

    def _parameters(self) -> dict[str, Array]:
        return {"index": self.index}

    def _each(self, function: Callable[..., Any], *values: ArrayLike) -> Array:
        """function(entries, *their values) for each part, put back in place. It may add a last axis."""
        index, *arrays = np.broadcast_arrays(self.index, *values)
        order = np.argsort(index, axis=None, kind="stable")
        found = []
        for part, start, places in zip(
            self.parts,
            self.starts,
            np.split(order, np.searchsorted(index.flat[order], self.starts[1:-1])),
            strict=False,
        ):
            if len(places):
                answer = function(
                    part.take(index.flat[places] - start), *(each.flat[places] for each in arrays)
                )
                found.append(np.broadcast_to(answer, (len(places), *np.shape(answer)[1:])))
        if found[0].ndim == 2:  # knots, of which the parts have different numbers
            width = max(each.shape[1] for each in found)
            found = [np.pad(each, ((0, 0), (0, width - each.shape[1])), mode="edge") for each in found]
        return np.concatenate(found)[np.argsort(order)].reshape((*index.shape, *found[0].shape[1:]))[()]

    def log_prob(self, y: Any) -> Array:
        return self._each(lambda part, y: part.log_prob(y), y)

    def _cdf(self, y: Array) -> Array:
        return self._each(lambda part, y: part.cdf(y), y)

    def _sf(self, y: Array) -> Array:
        return self._each(lambda part, y: part.sf(y), y)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self._each(lambda part, _: part.rvs(random_state=generator), np.zeros(shape))

    def support(self) -> tuple[Array, Array]:
        return self._each(lambda part: part.support()[0]), self._each(lambda part: part.support()[1])

    def knots(self) -> Array:
        return self._each(lambda part: part.knots())

    def mean(self) -> Array:
        return self._each(lambda part: part.mean())

    def variance(self) -> Array:
        return self._each(lambda part: part.variance())
