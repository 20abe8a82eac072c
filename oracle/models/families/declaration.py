"""What a family declares about itself, and the checks on arguments that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
from oracle.numerics import Array
from oracle.numerics.special import is_count

_Class = TypeVar("_Class")


@dataclass(frozen=True)
class Domain:
    """The values that an argument may take, and those for which float64 results are vouched for."""

    words: str
    holds: Callable[[Array], Array]
    trusted: tuple[float, float] = (-np.inf, np.inf)

    def read(self, name: str, given: ArrayLike) -> Array:
        """`given` as a new float array."""
        values = as_floats(given, name).copy()
        if not np.all(allowed := self.holds(values)):
            raise ValueError(f"{name} must be {self.words}, not {values[~allowed].flat[0]:.15g}")
        return values


class Argument(Protocol):
    """The type of a family's field, for type checkers: it is given as numbers of any kind, and read as an array."""

    def __get__(self, family: object, owner: object = None) -> Array: ...

    def __set__(self, family: object, given: ArrayLike) -> None: ...


@dataclass_transform(kw_only_default=True, eq_default=False, frozen_default=True)
def immutable(family: type[_Class]) -> type[_Class]:
    """A frozen dataclass with keyword arguments. Unlike with `dataclass` itself, mypy then understands `Argument`."""
    return dataclass(frozen=True, kw_only=True, eq=False)(family)


REAL = Domain("a finite number", np.isfinite)
SCALE = Domain("a positive finite number", lambda x: (x > 0) & (x < np.inf))
# Products and ratios of a few such numbers must stay within float64.
SHAPE = Domain(SCALE.words, SCALE.holds, (1e-50, 1e50))
COUNT = Domain("whole numbers, 0 or more", is_count)


@dataclass(frozen=True)
class Parameter:
    """A constructor's argument."""

    name: str
    label: str
    meaning: str
    domain: Domain = SHAPE
    role: Literal["positive", "variance", "location", "trials", "classes"] = "positive"
    """A location only slides y along the line. "classes" has a positive number for each, on the last axis."""
    typical: Any = 1.0
    """A value for examples."""


def location(name: str, label: str, meaning: str) -> Parameter:
    return Parameter(name, label, meaning, REAL, "location", 0.0)


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str
    """The key in links, files and commands."""
    title: str
    parameters: tuple[Parameter, ...]
    discrete: bool
    per_observation: Parameter | None = None
    """A size that may differ between observations, such as an exposure: a keyword of `update`."""

    @property
    def location(self) -> str | None:
        return next((each.name for each in self.parameters if each.role == "location"), None)
