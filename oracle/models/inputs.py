"""What all models with an input x share."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution
from oracle.numerics import Array
from oracle.posterior import seeded, whole_number


class InputModel(ABC):
    """A distribution over functions θ(x), prior or posterior, with a likelihood p(y | θ(x)). Immutable."""

    @property
    def classes(self) -> int | None:
        """The number of classes, or None if y is real."""
        return None

    @abstractmethod
    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        """The posterior after seeing y at the inputs x."""

    @abstractmethod
    def at(self, x: ArrayLike) -> Any:
        """The posterior of θ(x) at each input by itself."""

    def sample(self, x: ArrayLike, size: int, seed: Any = None) -> Array:
        """`size` joint draws of θ(x), with shape (size, inputs), and a last axis if θ is several numbers.

        `seed` is a whole number or a NumPy generator. Inputs added at the end of x leave the draws at the
        others as they were.
        """
        draws = self.draw(x, whole_number("size", size, 0), seeded(seed))
        return draws if np.ndim(x) else draws[:, 0]

    def hypotheses(self, x: ArrayLike, size: int, seed: Any = None) -> Distribution:
        """p(y | θ(x)) for each of the draws that `sample` gives: a distribution of shape (size, inputs)."""
        return self.at(x).likelihood(self.sample(x, size, seed))

    @abstractmethod
    def draw(self, x: ArrayLike, size: int, generator: np.random.Generator) -> Array:
        """`sample`, once its other arguments are checked. A single number x is one input."""
