"""The posterior density of a logistic regression's weights, its mode, and the region that holds its mass."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, special

from oracle.numerics import Array

DEPTH = 24.0
"""How far below its peak the log density is followed."""
_ROWS = 512  # so that a product of factors up to 2 cannot overflow
_VALUES = 2**15  # in one pass, to stay in the cache


def log_likelihood(rows: Array, points: Array) -> Array:
    """Σ log σ(row · point) for each point, on the last axis. One logarithm serves many rows."""
    flat = points.reshape(-1, points.shape[-1])
    total = np.zeros(len(flat))
    for first in range(0, len(rows), _ROWS):
        some = rows[first : first + _ROWS]
        for start in range(0, len(flat), step := _VALUES // len(some)):
            margins = some @ flat[start : start + step].T
            wrong = np.minimum(margins, 0).sum(axis=0)
            factors = np.exp(np.maximum(-np.abs(margins), -40, out=margins), out=margins)
            factors += 1
            total[start : start + step] += wrong - np.log(factors.prod(axis=0))
    return total.reshape(points.shape[:-1])


@dataclass(frozen=True, eq=False)
class Frame:
    """Coordinates z, with u = centre + z @ axes."""

    centre: Array
    axes: Array

    def outward(self, z: Array) -> Array:
        return self.centre + z @ self.axes

    def inward(self, u: Array) -> Array:
        return np.linalg.solve(self.axes.T, (u - self.centre).T).T

    @classmethod
    def fitted(cls, points: Array, weights: Array) -> "Frame":
        """The one in which these weighted points have mean 0 and unit covariance."""
        centre = weights @ points
        _, lengths, axes = np.linalg.svd((points - centre) * np.sqrt(weights)[:, None], full_matrices=False)
        return cls(centre, lengths[:, None] * axes)


@dataclass(frozen=True, eq=False)
class WeightDensity:
    """p(u) ∝ exp(−‖u‖²/2) Π σ(row · u), with u the weights in units of their prior deviation. It is log-concave.

    A row is an observation's features in those units, negated for class 0.
    """

    rows: Array

    def __call__(self, u: Array) -> Array:
        """The log density, but for a constant."""
        return log_likelihood(self.rows, u) - np.einsum("...i,...i", u, u) / 2

    @cached_property
    def laplace(self) -> Frame:
        """Laplace's approximation, by Newton's method with step halving."""
        u = np.zeros(self.rows.shape[1])
        for _ in range(500):
            margins = self.rows @ u
            wrong = special.expit(-margins)
            curved = self.rows * np.sqrt(wrong * special.expit(margins))[:, None]
            root = np.linalg.qr(np.vstack([curved, np.eye(len(u))]), mode="r")
            axes = linalg.solve_triangular(root, np.eye(len(u))).T
            slope = axes @ (wrong @ self.rows - u)
            if slope @ slope < 1e-8 and np.abs(self.rows @ (slope @ axes)).max() < 0.1:
                return Frame(u, axes)
            trials = u + np.outer(0.5 ** np.arange(-2, 12), slope @ axes)
            u = trials[self(trials).argmax()]
        raise ValueError(
            "the posterior's mode cannot be found in float64; centre and rescale x, or lower prior_variance"
        )

    @cached_property
    def peak(self) -> float:
        return float(self(self.laplace.centre))

    @cached_property
    def outline(self) -> tuple[Frame, Array]:
        """A frame in which the mass is about round, and points in it where the density has fallen by DEPTH."""
        frame, found = self.laplace, []
        rays = np.array(
            [ray for ray in itertools.product(range(-2, 3), repeat=len(frame.centre)) if 2 in np.abs(ray)]
        )
        rays = rays / np.linalg.norm(rays, axis=1, keepdims=True)
        for _ in range(3):
            inside = np.full((len(rays), 1), -4.0)  # the log of each ray's length, by bisection
            for step in 5 * 0.5 ** np.arange(10):
                inside += (
                    step * (self(frame.outward(np.exp(inside + step) * rays)) > self.peak - DEPTH)[:, None]
                )
            found.append(frame.outward(np.exp(inside + step) * rays))
            frame = Frame.fitted(found[-1], np.full(len(rays), 1 / len(rays)))
        return frame, frame.inward(np.vstack(found))
