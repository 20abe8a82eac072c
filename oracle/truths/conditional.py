"""True processes with an input."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.distributions import Categorical, Distribution
from oracle.numerics import Array


@dataclass(frozen=True)
class ConditionalTruth:
    """p*(y | x), from a function that takes n inputs and gives the true distribution at each."""

    distribution: Callable[[Array], Any]
    """Gives a Distribution or a SciPy one with an entry for each input, or class probabilities (n, K)."""

    def __call__(self, x: Array) -> Distribution:
        found = self.distribution(x)
        return Categorical(np.asarray(found, dtype=float)) if isinstance(found, np.ndarray | list) else found

    def sample(self, x: Array, seed: Any) -> Array:
        """One outcome at each input. `seed` may be a Generator."""
        return self(x).rvs(random_state=np.random.default_rng(seed))
