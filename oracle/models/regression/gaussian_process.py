"""Gaussian process regression with known noise, by a Cholesky factor that grows with the data."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dtrsm
from scipy.linalg.lapack import dpotrf

from oracle.messages import quoted
from oracle.models.families import NormalNormal
from oracle.models.regression import arguments
from oracle.models.regression.information import shared_information
from oracle.numerics import Array

MOST_ROWS = 5000
_ROUNDING = 1e-8  # how far below 0 an eigenvalue of the kernel's correlation matrix is put down to rounding
_LEAST_NOISE = 1e-12  # as a share of the kernel's variance; the posterior variance errs by 1e-16 of that
_BATCH = 2048
_STRIP = 128
_INDEFINITE = "kernel is not positive semi-definite at these inputs, so it is not a covariance"


class _Data(NamedTuple):
    x: Array
    root: Array
    """L with L Lᵀ = K + σ² I."""
    whitened: Array
    """L⁻¹ y."""
    witness: Array
    """The factor of K alone, to within rounding. It enters no result: that it exists shows that K is a
    covariance, which `root` does not, as the noise can hide a negative eigenvalue."""


def _forward(root: Array, right: Array) -> Array:
    return dtrsm(1.0, root, right, lower=True) if right.size else right


def _root(upper: Array, diagonal: Array | float) -> Array:
    """The Cholesky factor of a symmetric matrix, given by its upper triangle, plus a diagonal."""
    matrix = upper.copy()
    matrix.flat[:: len(matrix) + 1] += diagonal
    # The transpose is in LAPACK's order, which saves a copy.
    root, failed = dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise ValueError(_INDEFINITE)
    return root


def _extended(root: Array, cross: Array, corner: Array, diagonal: Array | float) -> Array:
    """The Cholesky factor of [[root rootᵀ, cross], [crossᵀ, corner + diagonal]]."""
    if not len(root):
        return _root(corner, diagonal)
    above = _forward(root, cross)
    rest = _root(corner - above.T @ above, diagonal)
    return np.block([[root.T, above], [np.zeros(above.T.shape), rest.T]]).T


def _slack(variances: Array) -> Array:
    return _ROUNDING * np.abs(variances) + np.finfo(float).tiny


def _require_symmetry(block: Array, mirrored: Array, variances: Array) -> None:
    if np.abs(block - mirrored.T).max(initial=0) > _slack(variances).max():
        raise ValueError("kernel is not symmetric, so it is not a positive semi-definite covariance")


@dataclass(frozen=True, kw_only=True, eq=False)
class GaussianProcess:
    """y = f(x) + Gaussian noise, with f ~ GP(0, kernel). It holds at most 5,000 observations.

    kernel: takes (n, d) and (m, d) arrays and returns the (n, m) covariances, as scikit-learn's do.
    noise_variance: the known σ². Nothing else is added to the kernel.
    """

    kernel: Callable[[Array, Array], ArrayLike]
    noise_variance: float
    _data: _Data | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.kernel):
            raise ValueError(f"kernel must be a function of two arrays of inputs, not {quoted(self.kernel)}")
        vars(self)["noise_variance"] = arguments.positive("noise_variance", self.noise_variance)

    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        """The posterior after seeing y at the inputs x."""
        x, y = arguments.observations(x, y)
        if not len(x):
            return self
        x = self._points("x", x)
        old = self._data or _Data(x[:0], np.empty((0, 0)), y[:0], np.empty((0, 0)))
        if (rows := len(old.x) + len(x)) > MOST_ROWS:
            raise ValueError(
                f"a GaussianProcess takes at most {MOST_ROWS:,} observations in all, not {rows:,}; "
                "LinearRegression takes millions"
            )
        cross, corner = self._kernel(old.x, x), self._upper(x)
        variances = corner.diagonal()
        _require_symmetry(cross[:_STRIP], self._kernel(x, old.x[:_STRIP]), variances)
        witness = _extended(old.witness, cross, corner, _slack(variances))
        self._require_resolution(variances)
        root = _extended(old.root, cross, corner, self.noise_variance)
        new = slice(len(old.x), None)
        whitened = _forward(root[new, new], (y - root[new, : len(old.x)] @ old.whitened)[:, None])
        after = copy.copy(self)
        vars(after)["_data"] = _Data(np.vstack([old.x, x]), root, np.append(old.whitened, whitened), witness)
        return after

    def at(self, x: ArrayLike) -> NormalNormal:
        """The model of y at each input."""
        return NormalNormal(**self._at(x)[1])

    def _at(self, x: ArrayLike) -> tuple[type[NormalNormal], dict[str, Any]]:
        points = self._points("x", x)
        mean, variance = np.empty((2, len(points)))
        for batch in arguments.batches(len(points), _BATCH):
            explained = self._explained(points[batch])
            mean[batch], variance[batch] = self._mean(explained), self._variance(points[batch], explained)
        mean, variance = arguments.per_input(mean, x), arguments.per_input(variance, x)
        return NormalNormal, {"mean": mean, "variance": variance, "noise_variance": self.noise_variance}

    def epig(self, candidates: ArrayLike, targets: ArrayLike) -> Array:
        """For each candidate input, the mean over targets of I(y; y_target), in nats."""
        points = self._points("candidates", candidates)
        ends = self._points("targets", arguments.target_inputs(targets))
        if len(points) and points.shape[1] != ends.shape[1]:
            raise ValueError(f"candidates have {points.shape[1]} coordinates, and targets {ends.shape[1]}")
        of_ends = self._explained(ends)
        at_ends = self._variance(ends, of_ends)
        gain = np.empty(len(points))
        for batch in arguments.batches(len(points), _BATCH):
            explained = self._explained(points[batch])
            variances = self._variance(points[batch], explained)[:, None]
            covariance = self._kernel(points[batch], ends) - explained.T @ of_ends
            if (
                covariance**2 > (variances + self.noise_variance) * (at_ends + self.noise_variance) * 1.001
            ).any():
                raise ValueError(_INDEFINITE)
            gain[batch] = shared_information(covariance, variances, at_ends, self.noise_variance).mean(axis=1)
        return arguments.per_input(gain, candidates)

    def _draws(self, x: ArrayLike, count: int, seed: int) -> Array:
        """`count` functions from the current distribution, one a row."""
        points = self._points("x", x)
        explained = self._explained(points)
        values, vectors = np.linalg.eigh(self._kernel(points, points) - explained.T @ explained)
        # The symmetric root is unique, so a draw moves smoothly as the data change.
        root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        return (
            self._mean(explained) + np.random.default_rng(seed).standard_normal((count, len(points))) @ root
        )

    def _points(self, name: str, x: ArrayLike) -> Array:
        points = arguments.inputs(name, x)
        points = points[:, None] if points.ndim == 1 else points
        if self._data and len(points) and points.shape[1] != self._data.x.shape[1]:
            raise ValueError(
                f"{name} must have shape (n, {self._data.x.shape[1]}) like the data, not {np.shape(x)}"
            )
        return points

    def _kernel(self, first: Array, second: Array) -> Array:
        shape = (len(first), len(second))
        if 0 in shape:
            return np.empty(shape)
        matrix = arguments.finite("kernel(A, B)", self.kernel(first, second))
        if matrix.shape != shape:
            raise ValueError(f"kernel must return shape {shape} for these inputs, not {matrix.shape}")
        return matrix

    def _upper(self, x: Array) -> Array:
        """The upper triangle of k(x, x), which is all that a factorisation reads."""
        matrix = np.zeros((len(x), len(x)))
        for rows in arguments.batches(len(x), _STRIP):
            matrix[rows, rows.start :] = self._kernel(x[rows], x[rows.start :])
            _require_symmetry(matrix[rows, rows], matrix[rows, rows], matrix[rows, rows].diagonal())
        # scikit-learn's WhiteKernel is 0 when given two arrays, and would be dropped without a word.
        if hasattr(self.kernel, "diag"):
            excess = self.kernel.diag(x) - matrix.diagonal()
            if (excess > 1e-13 * np.abs(matrix.diagonal())).any():
                raise ValueError(
                    "kernel holds a white-noise term: leave it out, and add it to noise_variance"
                )
        return matrix

    def _prior_variance(self, x: Array) -> Array:
        if self._data and hasattr(self.kernel, "diag"):  # a short cut, once `update` has vetted the kernel
            return self.kernel.diag(x)
        variances = np.empty(len(x))
        for rows in arguments.batches(len(x), _STRIP):
            block = self._upper(x[rows])
            variances[rows] = block.diagonal()
            _root(block, _slack(variances[rows]))
        return variances

    def _explained(self, x: Array) -> Array:
        """L⁻¹ k(data, x). Products of its columns are what the data take off the prior covariance."""
        if self._data is None:
            return np.empty((0, len(x)))
        return _forward(self._data.root, self._kernel(self._data.x, x))

    def _mean(self, explained: Array) -> Array:
        return self._data.whitened @ explained if self._data else np.zeros(explained.shape[1])

    def _variance(self, x: Array, explained: Array) -> Array:
        prior = self._prior_variance(x)
        variance = prior - np.einsum("ij,ij->j", explained, explained)
        if (variance < -_slack(prior)).any():
            raise ValueError(_INDEFINITE)
        variance = np.maximum(variance, 0)
        self._require_resolution(prior[variance < _LEAST_NOISE * prior])
        return variance

    def _require_resolution(self, variances: Array) -> None:
        if (largest := variances.max(initial=0)) * _LEAST_NOISE > self.noise_variance:
            raise ValueError(
                f"noise_variance must be at least {_LEAST_NOISE:g} times the kernel's variance "
                f"({largest:.3g}), or rounding hides the posterior; rescale x, or use LinearRegression"
            )
