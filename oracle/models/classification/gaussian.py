"""Gaussian logits, as a Laplace approximation or a Gaussian-process classifier gives them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.distributions import Categorical
from oracle.measures import Average
from oracle.models import arguments
from oracle.models.classification.logits import BENDS, REPLICATES, Function, Logits, integrated, replicated
from oracle.models.classification.tilting import POINTS, TiltedSample, principal_axes
from oracle.numerics import Array, Values, unravel

MOST_CLASSES = 1000
_DEVIATIONS = np.array([-38.0, -9, -3, 3, 9, 38])  # beyond the last, the density underflows
_ROUNDING = 1e-5  # as a share of the largest variance; float32 covariances are common


@dataclass(frozen=True, init=False, eq=False)
class GaussianLogits(Logits):
    """Class probabilities softmax(f), with Gaussian logits f. Give one of `variance` and `covariance`.

    variance: for two classes. P(y = 1 | f) = 1 / (1 + exp(−f)), with f ~ N(mean, variance). The two broadcast.
    covariance: for K classes, with f ~ N(mean, covariance), of shapes (..., K) and (..., K, K).

    Two classes are split by quadrature, to 1e-8; more, by quasi-Monte Carlo, with a standard error.

    >>> round(oracle.GaussianLogits(mean=1, variance=4).decompose().expected_entropy, 10)
    0.4327759835
    """

    mean: Array
    variance: Any
    covariance: Any
    """An array, or None if `variance` was given."""

    def __init__(
        self, *, mean: ArrayLike, variance: ArrayLike | None = None, covariance: ArrayLike | None = None
    ) -> None:
        vars(self).update(mean=mean, variance=variance, covariance=covariance)
        self._check()

    def _check(self) -> None:
        """Leaves the arguments as read-only arrays."""
        if (self.variance is None) == (self.covariance is None):
            raise ValueError(
                "give either variance (one logit, for two classes) or covariance (a logit for each class)"
            )
        name = "variance" if self.covariance is None else "covariance"
        mean, spread = (arguments.finite(each, getattr(self, each)).copy() for each in ("mean", name))
        if self.covariance is None:
            shapes = mean.shape, spread.shape
            if (spread < 0).any():
                raise ValueError(f"variance must be 0 or more, not {spread.min():g}")
        else:
            shapes = mean.shape[:-1], spread.shape[:-2]
            if not (
                mean.ndim and 2 <= mean.shape[-1] <= MOST_CLASSES and spread.shape[-2:] == mean.shape[-1:] * 2
            ):
                raise ValueError(
                    f"mean and covariance must have shapes (..., K) and (..., K, K), for 2 to {MOST_CLASSES:,} "
                    f"classes, not {mean.shape} and {spread.shape}"
                )
            _require_covariance(spread)
        try:
            vars(self)["batch_shape"] = np.broadcast_shapes(*shapes)
        except ValueError:
            raise ValueError(
                f"mean and {name} must broadcast together, but have shapes {mean.shape} and {spread.shape}"
            ) from None
        mean.flags.writeable = spread.flags.writeable = False
        vars(self).update({"mean": mean[()], name: spread[()]})

    @property
    def classes(self) -> int:
        return 2 if self.covariance is None else self.mean.shape[-1]

    def take(self, index: Array) -> Self:
        batch = self.batch_shape or (1,)
        places = unravel(index, batch)
        axes = {"mean": 0, "variance": 0} if self.covariance is None else {"mean": 1, "covariance": 2}
        return replace(self, **{
            name: np.broadcast_to(getattr(self, name), batch + (self.classes,) * count)[places]
            for name, count in axes.items()
        })  # fmt: skip

    def likelihood(self, theta: Array) -> Categorical:
        return (
            super().likelihood(theta)
            if self.covariance is None
            else Categorical(special.softmax(theta, axis=-1))
        )

    def log_probabilities(self, theta: Array) -> Array:
        return (
            super().log_probabilities(theta)
            if self.covariance is None
            else special.log_softmax(theta, axis=-1)
        )

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        if self.covariance is None:
            return generator.normal(self.mean, np.sqrt(self.variance), shape)
        return (
            self.mean
            + (principal_axes(self.covariance) @ generator.standard_normal((*shape, self.classes, 1)))[..., 0]
        )

    def expect(self, function: Function, floor: Values = 0.0) -> Average:
        if self.covariance is None:
            return _over_a_normal(function, self.mean, np.sqrt(self.variance), floor)
        if self.classes == 2:
            contrast = np.array([-1.0, 1.0])
            deviation = np.sqrt(np.maximum(self.covariance @ contrast @ contrast, 0))
            return _over_a_normal(
                lambda f: function(np.stack([0 * f, f], -1)), self.mean @ contrast, deviation, floor
            )
        method = f"quasi-Monte Carlo, {REPLICATES * POINTS:,} points"
        return replicated(function, self._sample.replicates(), method)

    @cached_property
    def _sample(self) -> TiltedSample:
        return TiltedSample(self.mean, self.covariance)


def _require_covariance(matrices: Array) -> None:
    slack = _ROUNDING * np.abs(matrices).max(axis=(-2, -1))
    if (np.abs(matrices - matrices.mT).max(axis=(-2, -1)) > slack).any():
        raise ValueError("covariance must be symmetric")
    if (np.linalg.eigvalsh(matrices)[..., 0] < -slack).any():
        raise ValueError("covariance must be positive semi-definite")


def _over_a_normal(function: Function, mean: Array, deviation: Array, floor: Values) -> Average:
    """In t, with logit = origin + deviation · t. The origin is 0 if that is in reach, so the bend keeps its digits."""
    with np.errstate(all="ignore"):
        near = np.abs(mean) < _DEVIATIONS[-1] * deviation
        origin, centre = np.where(near, 0, mean), np.where(near, mean / deviation, 0)
        spread = centre[:, None] + _DEVIATIONS
        bends = np.clip(
            np.nan_to_num((BENDS - origin[:, None]) / deviation[:, None]), spread[:, :1], spread[:, -1:]
        )

    def locate(t: Array, rows: Array) -> tuple[Array, Array]:
        return origin[rows] + deviation[rows] * t, np.exp(-((t - centre[rows]) ** 2) / 2)

    return integrated(function, locate, np.hstack([spread, bends]), 1e-10, floor)
