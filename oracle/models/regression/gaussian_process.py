"""Gaussian process regression with known noise, by a Cholesky factor that grows with the data."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dtrsm
from scipy.linalg.lapack import dpotrf

from oracle.distributions import Normal
from oracle.messages import Refusal, quoted
from oracle.models import arguments
from oracle.models.families import NormalNormal
from oracle.models.inputs import InputModel, Seed
from oracle.models.regression import rounding
from oracle.models.regression.at_inputs import NormalNormalAtInputs
from oracle.models.regression.information import ACCURACY, shared_information
from oracle.numerics import Array
from oracle.numerics.special import LOG_2PI

MOST_ROWS = 5000
_ROUNDING = 1e-8  # how far below 0 an eigenvalue of the kernel's correlation matrix is put down to rounding
_LEAST_NOISE = 1e-12  # as a share of the kernel's variance; the posterior variance errs by 1e-16 of that
_NUGGET = 1e-11  # as a share of the kernel's variance: what `sample` adds, so that a singular covariance has a factor
_BATCH = 2048
_STRIP = 128
_INDEFINITE = "kernel is not positive semi-definite at these inputs, so it is not a covariance"


class _Data(NamedTuple):
    x: Array
    variances: Array
    """The diagonal of K."""
    noise: Array
    root: Array
    """L with L Lᵀ = K + diag(noise)."""
    whitened: Array
    """L⁻¹ y."""
    witness: Array
    """The factor of K alone, to within rounding. It enters no result: that it exists shows that K is a
    covariance, which `root` does not, as the noise can hide a negative eigenvalue."""


def _forward(root: Array, right: Array) -> Array:
    return dtrsm(1.0, root, right, lower=True) if right.size else right


def _backward(root: Array, right: Array) -> Array:
    return dtrsm(1.0, root, right, lower=True, trans_a=True) if right.size else right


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


def _require_resolution(variances: Array, noise: Array) -> None:
    if (hidden := variances * _LEAST_NOISE > noise).any():
        raise ValueError(
            f"noise_variance must be at least {_LEAST_NOISE:g} times the kernel's variance "
            f"({variances[hidden].max():.3g}), or rounding hides the posterior; rescale x, or use LinearRegression"
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class GaussianProcess(InputModel):
    """y = f(x) + Gaussian noise, with f ~ GP(0, kernel). It holds at most 5,000 observations.

    kernel: takes (n, d) and (m, d) arrays and returns the (n, m) covariances, as scikit-learn's do.
    noise_variance: the known σ², or a function that takes (n, d) inputs and returns σ² at each.
    tolerance: the relative error in the variance of f that rounding may cause. Past it, the call refuses.

    With K the kernel at the data, Σ their noise variances and k the kernel between them and x, f(x) has
    variance v = kernel(x, x) − kᵀ(K + Σ)⁻¹k, and the mutual information at x is log(1 + v/σ²(x)) / 2.

    >>> gp = oracle.GaussianProcess(kernel=lambda a, b: np.exp(-((a - b.T) ** 2) / 2), noise_variance=0.1)
    >>> gp.update([0, 1], [0.5, 1.0]).at([0.5, 4]).decompose().mutual_information.round(3)
    array([0.314, 1.199])
    """

    kernel: Callable[[Array, Array], ArrayLike]
    noise_variance: float | Callable[[Array], ArrayLike]
    tolerance: float = ACCURACY
    _data: _Data | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.kernel):
            raise ValueError(f"kernel must be a function of two arrays of inputs, not {quoted(self.kernel)}")
        arguments.positive("tolerance", self.tolerance)
        if not callable(self.noise_variance):
            if arguments.finite("noise_variance", self.noise_variance).ndim:
                raise ValueError(
                    "noise_variance must be one number or a function of x; give a variance for each "
                    "observation to update(x, y, noise_variance=)"
                )
            vars(self)["noise_variance"] = arguments.positive("noise_variance", self.noise_variance)

    def update(self, x: ArrayLike, y: ArrayLike, noise_variance: ArrayLike | None = None) -> Self:
        """The posterior after seeing y at the inputs x. `noise_variance` is that of these observations alone."""
        x, y = arguments.observations(x, y)
        if not len(x):
            return self
        x = self._points("x", x)
        old = self._data or _Data(x[:0], y[:0], y[:0], np.empty((0, 0)), y[:0], np.empty((0, 0)))
        if (rows := len(old.x) + len(x)) > MOST_ROWS:
            raise ValueError(
                f"a GaussianProcess takes at most {MOST_ROWS:,} observations in all, not {rows:,}; "
                "LinearRegression takes millions"
            )
        given = self.noise_at(x) if noise_variance is None else noise_variance
        noise = arguments.variances("noise_variance", given, len(x))
        cross, corner = self._kernel(old.x, x), self._upper(x)
        variances = corner.diagonal()
        _require_symmetry(cross[:_STRIP], self._kernel(x, old.x[:_STRIP]), variances)
        witness = _extended(old.witness, cross, corner, _slack(variances))
        _require_resolution(variances, noise)
        root = _extended(old.root, cross, corner, noise)
        new = slice(len(old.x), None)
        whitened = _forward(root[new, new], (y - root[new, : len(old.x)] @ old.whitened)[:, None])
        after = copy.copy(self)
        vars(after)["_data"] = _Data(
            np.vstack([old.x, x]), np.append(old.variances, variances), np.append(old.noise, noise), root,
            np.append(old.whitened, whitened), witness,
        )  # fmt: skip
        return after

    def log_evidence(self, x: ArrayLike, y: ArrayLike, noise_variance: ArrayLike | None = None) -> float:
        """log p(y | x), given any data that the model has already seen."""
        data = self.update(x, y, noise_variance)._data
        if data is None:
            return 0.0
        new = slice(len(self._data.x) if self._data else 0, None)
        return -float(((data.whitened[new] ** 2 + LOG_2PI) / 2 + np.log(data.root.diagonal()[new])).sum())

    def noise_at(self, x: ArrayLike) -> Array:
        """σ² at each input."""
        points = self._points("x", x)
        if callable(self.noise_variance) and len(points):
            return arguments.variances("noise_variance(x)", self.noise_variance(points), len(points))
        return np.full(len(points), self.noise_variance if len(points) else 1.0)

    def at(self, x: ArrayLike) -> NormalNormal:
        """The model of y at each input."""
        return NormalNormalAtInputs(**self.parameters_at(x)[1]).tied_to(self, x)

    def parameters_at(self, x: ArrayLike) -> tuple[type[NormalNormal], dict[str, Any]]:
        """The family that `at` gives, and its arguments."""
        points = self._points("x", x)
        mean, variance = np.empty((2, len(points)))
        for batch in arguments.batches(len(points), _BATCH):
            explained = self._explained(points[batch])
            mean[batch], variance[batch] = self._mean(explained), self._variance(points[batch], explained)
        mean, variance, noise = (arguments.per_input(each, x) for each in (mean, variance, self.noise_at(x)))
        noise = noise if callable(self.noise_variance) else self.noise_variance
        return NormalNormal, {"mean": mean, "variance": variance, "noise_variance": noise}

    def explained_variance(self, x: ArrayLike) -> Array:
        """What the data take off the prior variance of f. Far from them it keeps digits that `at` rounds away."""
        return arguments.per_input((self._explained(self._points("x", x)) ** 2).sum(axis=0), x)

    def epig(self, candidates: ArrayLike, targets: ArrayLike) -> Array:
        """For each candidate input, the mean over targets of I(y; y_target), in nats."""
        points = self._points("candidates", candidates)
        ends = self._points("targets", arguments.target_inputs(targets))
        if len(points) and points.shape[1] != ends.shape[1]:
            raise ValueError(f"candidates have {points.shape[1]} coordinates, and targets {ends.shape[1]}")
        # Each output is taken in units of its own noise.
        of_ends, end_noise = self._explained(ends), self.noise_at(ends)
        at_ends = self._variance(ends, of_ends) / end_noise
        gain = np.empty(len(points))
        for batch in arguments.batches(len(points), _BATCH):
            explained, noise = self._explained(points[batch]), self.noise_at(points[batch])
            variances = (self._variance(points[batch], explained) / noise)[:, None]
            covariance = self._kernel(points[batch], ends) - explained.T @ of_ends
            covariance /= np.outer(np.sqrt(noise), np.sqrt(end_noise))
            if (covariance**2 > (variances + 1) * (at_ends + 1) * 1.001).any():
                raise ValueError(_INDEFINITE)
            gain[batch] = shared_information(covariance, variances, at_ends, 1).mean(axis=1)
        return arguments.per_input(gain, candidates)

    def joint_information(self, x: ArrayLike) -> float:
        """I(the outcomes at all these inputs; f) = log det(1 + C/σ²) / 2, with C the covariance of f there."""
        points = self._points("x", x)
        explained, prior, covariance = self._joint(points)
        noise = self.noise_at(points)
        _root(covariance, _slack(prior))
        ratios = np.linalg.eigvalsh(covariance / np.outer(np.sqrt(noise), np.sqrt(noise)), UPLO="U")
        _require_resolution(prior, noise)
        information = np.log1p(ratios).sum() / 2
        errors = self._error(prior, explained) / noise
        self._require_accuracy(errors.max(initial=0) * (0.5 / (1 + ratios)).sum(), information)
        return float(information)

    def draw(self, x: ArrayLike, size: int, generator: np.random.Generator) -> Array:
        """By a Cholesky factor in the order given, so each draw depends on the earlier inputs alone."""
        points = self._points("x", x)
        _, first, copies = np.unique(points, axis=0, return_index=True, return_inverse=True)
        distinct = np.sort(first)
        explained, prior, covariance = self._joint(points[distinct])
        root = _root(covariance, _NUGGET * prior + np.finfo(float).tiny)
        if self._data:  # the nugget may rival a posterior's variance, so that is put right
            root *= np.sqrt(np.maximum(covariance.diagonal(), 0) / (root**2).sum(axis=1))[:, None]
        draws = self._mean(explained) + (root @ generator.standard_normal((len(distinct), size))).T
        return draws[:, np.searchsorted(distinct, first)[copies.ravel()]]

    def hypotheses(self, x: ArrayLike, size: int, seed: Seed = None) -> Normal:
        deviations = arguments.per_input(np.sqrt(self.noise_at(x)), x)
        return Normal(*np.broadcast_arrays(self.sample(x, size, seed), deviations))

    def curves(self, x: ArrayLike, size: int, seed: int) -> Array:
        """Draws of f for a chart, one a row: by the symmetric root, they move little when the data do."""
        explained, _, covariance = self._joint(self._points("x", x))
        values, vectors = np.linalg.eigh(covariance, UPLO="U")
        root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        return self._mean(explained) + np.random.default_rng(seed).standard_normal((size, len(root))) @ root

    def _joint(self, x: Array) -> tuple[Array, Array, Array]:
        """`_explained`, the prior variances, and the upper triangle of the posterior covariance."""
        if len(x) > 2 * MOST_ROWS:
            raise ValueError(
                f"a GaussianProcess takes at most {2 * MOST_ROWS:,} inputs jointly, not {len(x):,}"
            )
        explained, prior = self._explained(x), self._upper(x)
        return explained, prior.diagonal(), prior - explained.T @ explained

    def _points(self, name: str, x: ArrayLike) -> Array:
        points = arguments.inputs(name, x)
        points = points[:, None] if points.ndim == 1 else points
        if self._data and len(points) and points.shape[1] != self._data.x.shape[1]:
            raise ValueError(
                f"{name} must have shape (n, {self._data.x.shape[1]}) like the data, not {points.shape}"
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
        """The posterior variance, within the tolerance: from float64 where that is enough, else more finely."""
        prior, data = self._prior_variance(x), self._data
        variance = prior - np.einsum("ij,ij->j", explained, explained)
        if (variance < -_slack(prior)).any():
            raise ValueError(_INDEFINITE)
        if data is None:
            return variance
        # Σ |weight| · (prior deviation) is at most this, which usually spares a second solve.
        reach = np.sqrt(np.abs(variance) * (data.variances / data.noise).sum())
        doubtful = np.flatnonzero(rounding.error(prior, reach, len(data.x)) > self.tolerance * variance)
        errors = self._error(prior[doubtful], explained[:, doubtful])
        if len(doubtful := doubtful[errors > self.tolerance * variance[doubtful]]):
            weights = _backward(data.root, explained[:, doubtful])
            variance[doubtful], errors = rounding.refined(
                self.kernel, data.x, data.noise, x[doubtful], weights
            )
            self._require_accuracy(errors, variance[doubtful])
        return variance

    def _error(self, prior: Array, explained: Array) -> Array:
        """What float64's rounding may do to each posterior variance."""
        data = self._data
        reach = np.sqrt(data.variances) @ np.abs(_backward(data.root, explained)) if data else 0
        return rounding.error(prior, reach, len(explained))

    def _require_accuracy(self, errors: Array, values: Array) -> None:
        if not np.all(errors <= self.tolerance * values):
            raise Refusal(
                "the posterior variance is so far below the kernel's that rounding could change it by more than "
                f"{self.tolerance:g} of itself; raise noise_variance, centre and rescale x, or use LinearRegression",
                tolerance=...,
            )
