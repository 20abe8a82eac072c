"""Whatever a caller gives as a truth, as a Distribution."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.distributions import Categorical, Distribution, Kind
from oracle.messages import quoted
from oracle.models.families.declaration import numbers
from oracle.numerics import Array
from oracle.truths.kinds import Mixture, Named, PointMass, require_unwrapped


def as_distribution(truth: Any) -> Distribution:
    """From a SciPy distribution with any parameters, a Mixture, a PointMass, or probabilities on a last axis."""
    if isinstance(truth, Distribution):
        return truth
    if isinstance(truth, PointMass):
        return Point(truth.value)
    if isinstance(truth, list | tuple) or hasattr(truth, "__array__"):
        return _classes(numbers("truth", truth, "class probabilities"))
    from scipy import stats

    from oracle.distributions.mixture import Blend
    from oracle.distributions.scipy import from_scipy, is_frozen, parameters_of

    if isinstance(truth, Mixture):
        return Blend(tuple(map(as_distribution, truth.components)), np.array(truth.weights))
    if isinstance(truth, Named):
        truth = getattr(stats, truth.name)(**dict(truth.arguments))
    if is_frozen(truth):
        given = {"loc": 0, "scale": 1} | parameters_of(truth)
        require_unwrapped(truth.dist.name, truth.dist.name, *map(np.asarray, (given["loc"], given["scale"])))
    return from_scipy(truth)


def _classes(p: Array) -> Categorical:
    if p.ndim == 0 or not (np.all(p >= 0) and np.all(np.abs(p.sum(axis=-1) - 1) <= 1e-5)):
        raise ValueError(
            f"an array given as the truth must hold probabilities that sum to 1 on its last axis, not {quoted(p)}"
        )
    return Categorical(p)


@dataclass(frozen=True, eq=False)
class Point(Distribution):
    """A count that is certain."""

    value: Array

    @property
    def kind(self) -> Kind:
        return "counts"

    def log_prob(self, y: Any) -> Array:
        return np.where(np.equal(y, self.value), 0.0, -np.inf)

    def _cdf(self, y: Array) -> Array:
        return 1.0 * (y >= self.value)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return np.broadcast_to(self.value, shape)

    def support(self) -> tuple[Array, Array]:
        return self.value, self.value

    def knots(self) -> Array:
        return np.add.outer(self.value, [0, 1])

    def mean(self) -> Array:
        return self.value

    def variance(self) -> Array:
        return np.zeros(self.batch_shape)[()]


class RealPoint(Point):
    """A real number that is certain: the limit of ever narrower densities."""

    @property
    def kind(self) -> Kind:
        return "reals"

    def entropy(self) -> Array:
        return np.full(self.batch_shape, -np.inf)[()]

    def kl_divergence(self, q: Distribution) -> Array:
        return np.full(q.batch_shape, np.inf)[()]
