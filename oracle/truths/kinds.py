"""The truths that SciPy cannot freeze, and those of its own that are no one process."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.messages import quoted


@dataclass(frozen=True)
class PointMass:
    """A process with no noise at all: p*(y) = 1 if y is `value`, and 0 otherwise.

    >>> oracle.compare(oracle.BetaBernoulli(alpha=1, beta=1), oracle.PointMass(1)).true_entropy
    0.0
    """

    value: float

    def __post_init__(self) -> None:
        try:
            value = float(self.value)
        except (TypeError, ValueError, OverflowError):
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"value must be one finite number, not {quoted(self.value)}")
        object.__setattr__(self, "value", value)


@dataclass(frozen=True, init=False)
class Mixture:
    """A mixture of true processes: p*(y) = Σ weights[k] · components[k](y). Weights are equal if left out.

    A component is a scipy.stats distribution, a `PointMass` or another `Mixture`.

    >>> zero_inflated = oracle.Mixture([oracle.PointMass(0), stats.poisson(5)], weights=[0.3, 0.7])
    >>> round(oracle.compare(oracle.GammaPoisson(shape=7, rate=2), zero_inflated).true_entropy, 4)
    2.1296
    """

    components: tuple[Any, ...]
    weights: tuple[float, ...]

    def __init__(self, components: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        if not isinstance(components, Sequence | np.ndarray) or not (count := len(components)):
            raise ValueError(f"components must be a list of one or more truths, not {quoted(components)}")
        try:
            shares = np.full(count, 1 / count) if weights is None else np.asarray(weights, dtype=float)
        except (TypeError, ValueError):
            shares = np.empty(0)
        if shares.shape != (count,):
            raise ValueError(f"weights must be {count} numbers, one a component, not {quoted(weights)}")
        if not ((shares >= 0).all() and abs(shares.sum() - 1) <= 1e-9):
            raise ValueError(f"weights must be at least 0 and add up to 1, not {quoted(shares.tolist())}")
        object.__setattr__(self, "components", tuple(components))
        object.__setattr__(self, "weights", tuple((shares / shares.sum()).tolist()))


@dataclass(frozen=True, init=False)
class Named:
    """A scipy.stats distribution by name. Unlike a frozen one it is hashable, and needs no slow import."""

    name: str
    arguments: tuple[tuple[str, float], ...]

    def __init__(self, name: str, /, **arguments: float) -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "arguments", tuple(arguments.items()))


_TURNS = {"vonmises": -math.pi, "vonmises_line": -math.pi, "wrapcauchy": 0.0}


def require_unwrapped(family: str, name: str, location: Any, scale: Any) -> None:
    """SciPy wraps the draws of its angles into one turn of the circle, after shifting and scaling them."""
    if family in _TURNS:
        low, high = _TURNS[family], _TURNS[family] + 2 * math.pi
        if np.any((location + scale * low < low) | (location + scale * high > high)):
            raise ValueError(
                f"The truth {name} is two processes in SciPy: its density is moved by loc and scale, while its "
                f"draws are wrapped back into {low:.4g} to {high:.4g}. Leave out loc and scale, and move the "
                "data instead."
            )
