"""The truths that SciPy cannot freeze."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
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
            value = as_floats(self.value, "value").reshape(()).item()
        except ValueError:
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

    def __init__(self, components: Sequence[object], weights: ArrayLike | None = None) -> None:
        if not isinstance(components, Sequence | np.ndarray) or not (count := len(components)):
            raise ValueError(f"components must be a list of one or more truths, not {quoted(components)}")
        try:
            shares = np.full(count, 1 / count) if weights is None else as_floats(weights, "weights")
        except ValueError:
            shares = np.empty(0)
        if shares.shape != (count,):
            raise ValueError(f"weights must be {count} numbers, one a component, not {quoted(weights)}")
        if not ((shares >= 0).all() and abs(shares.sum() - 1) <= 1e-6):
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
