"""What a family declares about itself, and the checks on arguments that follow from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.messages import quoted
from oracle.numerics import Array
from oracle.numerics.special import is_count
from oracle.scenarios.fields import Number, Numbers


@dataclass(frozen=True)
class Domain:
    """The values that an argument may take, and those for which float64 results are vouched for."""

    words: str
    holds: Callable[[Array], Array]
    trusted: tuple[float, float] = (-np.inf, np.inf)

    def read(self, name: str, given: Any) -> Array:
        """`given` as a new float array."""
        values = numbers(name, given, self.words)
        if not np.all(allowed := self.holds(values)):
            raise ValueError(f"{name} must be {self.words}, not {values[~allowed].flat[0]:.15g}")
        return values


def numbers(name: str, given: Any, words: str = "numbers") -> Array:
    try:
        values = np.asarray(given)
        if given is not None and values.dtype.kind in "biufO" and not np.ma.is_masked(given):
            return values.astype(float)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"{name} must be {words}, not {quoted(given)}")


REAL = Domain("a finite number", np.isfinite)
SCALE = Domain("a positive finite number", lambda x: (x > 0) & (x < np.inf))
# Products and ratios of a few such numbers must stay within float64.
SHAPE = Domain(SCALE.words, SCALE.holds, (1e-50, 1e50))
COUNT = Domain("whole numbers, 0 or more", is_count)


@dataclass(frozen=True)
class Parameter:
    """A constructor's argument: the control that sets it in the app, and all that the library allows."""

    field: Number | Numbers
    domain: Domain
    shift: bool = False
    """Whether it only slides y along the line, and so changes no term."""


def positive(name: str, label: str, help: str, domain: Domain = SHAPE, default: float = 1.0) -> Parameter:
    return Parameter(Number(name, label, default, 1e-4, 1e15, span=(0.01, 1000), log=True, help=help), domain)


def location(name: str, label: str, help: str) -> Parameter:
    return Parameter(Number(name, label, 0.0, -1e9, 1e9, span=(-10, 10), help=help), REAL, shift=True)


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str
    """The key in links, files and commands."""
    title: str
    parameters: tuple[Parameter, ...]
    discrete: bool
    method: str = "closed form"
    """How `decompose` gets the entropies."""

    @property
    def fields(self) -> tuple[Number | Numbers, ...]:
        return tuple(parameter.field for parameter in self.parameters)
