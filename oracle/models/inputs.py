"""The interface of a model with an input x."""

from abc import abstractmethod
from typing import Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution
from oracle.models import arguments
from oracle.numerics import Array
from oracle.posterior import Posterior, seeded, whole_number

Seed = int | np.random.Generator | None


@runtime_checkable
class InputModel(Protocol):
    """A distribution over functions θ(x), prior or posterior, with a likelihood p(y | θ(x)). Immutable.

    `ModelAverage` and the testbed take any such model. To write one, subclass this and supply `update` and `at`,
    and `classes` if y is a class. `sample` and `hypotheses` then follow.

    >>> class Constant(oracle.InputModel):
    ...     def __init__(self, level):
    ...         self.level = level  # a posterior of the one mean that all inputs share
    ...     def update(self, x, y):
    ...         return Constant(self.level.update(y))
    ...     def at(self, x):
    ...         means = self.level.sample(1000, seed=0)[:, None] + np.zeros(len(x))
    ...         return oracle.Draws(stats.norm(means, 1), "draw item")
    >>> flat = Constant(oracle.NormalNormal(mean=0, variance=1, noise_variance=1))
    >>> flat.update([0, 1], [0.3, 0.5]).hypotheses([2, 3, 4], size=10, seed=0).batch_shape
    (10, 3)
    """

    @property
    def classes(self) -> int | None:
        """The number of classes, or None if y is not a class."""
        return None

    @abstractmethod
    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        """The posterior after seeing y at the inputs x."""

    @abstractmethod
    def at(self, x: ArrayLike) -> Posterior:
        """The posterior of θ(x), with an entry for each input. A row of its `sample` is one function at them all."""

    def sample(self, x: ArrayLike, size: int, seed: Seed = None) -> Array:
        """`size` joint draws of θ(x), with shape (size, inputs), and a last axis if θ is several numbers.

        With one seed, inputs added at the end of x leave the draws at the others as they were.
        """
        draws = self.draw(x, whole_number("size", size, 0), seeded(seed))
        return draws if arguments.is_several(x) else draws[:, 0]

    def hypotheses(self, x: ArrayLike, size: int, seed: Seed = None) -> Distribution:
        """p(y | θ(x)) for each of the draws that `sample` gives: a distribution of shape (size, inputs)."""
        return self.at(x).likelihood(self.sample(x, size, seed))

    def draw(self, x: ArrayLike, size: int, generator: np.random.Generator) -> Array:
        """`sample`, once its other arguments are checked. A single number x is one input."""
        return self.at(arguments.inputs("x", x)).sample(size, generator)
