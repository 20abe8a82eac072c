"""Bayesian linear regression in square-root form: XᵀX is never formed, as it squares the condition number."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import qr, solve_triangular

from oracle.messages import quoted
from oracle.models.families import NormalInverseGamma, NormalNormal
from oracle.models.regression import arguments
from oracle.models.regression.information import shared_information
from oracle.numerics import Array

_BATCH = 4096  # rows at a time, so that memory does not grow with the data


class _Data(NamedTuple):
    """All that the rows [basis(x), y] say: R of the QR factorisation of [1, rows − origin].

    Raw inputs such as years make the rows nearly equal. Their differences from a typical row are exact, and
    factorising those keeps rounding from piling up over many updates.
    """

    size: int
    origin: Array
    root: Array

    def extended(self, rows: Array) -> "_Data":
        shifted = np.column_stack([np.ones(len(rows)), rows - self.origin])
        root = qr(np.vstack([self.root, shifted]), mode="raw", check_finite=False)[1]
        return _Data(self.size + len(rows), self.origin, root)

    def rows(self) -> Array:
        """A few rows with the same inner products between columns as all of them."""
        return self.root[:, 1:] + self.root[:, :1] * self.origin


class _Posterior(NamedTuple):
    """The distribution of u, the weights in units of their prior standard deviation, taken in `order`.

    root · u − projection has independent standard normal entries (times σ, if the noise is unknown).
    """

    root: Array
    order: NDArray[np.intp]
    projection: Array
    squares: float
    """The least penalised sum of squared residuals."""


@dataclass(frozen=True, kw_only=True, eq=False)
class LinearRegression:
    """y = basis(x) · w + Gaussian noise. Give one of `noise_variance` and `noise_prior`.

    basis: takes n inputs, shaped as you pass them, and returns (n, p). A row depends on its input alone.
    prior_variance: one number, or one for each weight.
    noise_variance: the known σ². Then w ~ N(0, prior_variance).
    noise_prior: (shape, scale) of σ² ~ InvGamma. Then w ~ N(0, σ² prior_variance).
    """

    basis: Callable[[Array], ArrayLike]
    prior_variance: Any
    noise_variance: float | None = None
    noise_prior: tuple[float, float] | None = None
    _data: _Data | None = field(default=None, init=False, repr=False)
    _solved: _Posterior | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.basis):
            raise ValueError(f"basis must be a function from inputs to (n, p), not {quoted(self.basis)}")
        variance = arguments.finite("prior_variance", self.prior_variance).copy()
        if variance.ndim > 1 or (variance < 0).any():
            raise ValueError("prior_variance must be a number that is at least 0, or one for each weight")
        variance.setflags(write=False)
        vars(self)["prior_variance"] = variance if variance.ndim else float(variance)
        if (self.noise_variance is None) == (self.noise_prior is None):
            raise ValueError("give either noise_variance (known noise) or noise_prior (unknown noise)")
        if self.noise_prior is None:
            vars(self)["noise_variance"] = arguments.positive("noise_variance", self.noise_variance)
        else:
            prior = arguments.finite("noise_prior", self.noise_prior)
            if prior.shape != (2,) or (prior <= 0).any():
                raise ValueError(f"noise_prior must be (shape, scale), both above 0, not {quoted(prior)}")
            vars(self)["noise_prior"] = tuple(prior.tolist())

    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        """The posterior after seeing y at the inputs x."""
        x, y = arguments.observations(x, y)
        after = copy.copy(self)
        for batch in arguments.batches(len(x), _BATCH):
            rows = np.column_stack([after._features(x[batch]), y[batch]])
            data = after._data or _Data(0, np.median(rows, axis=0), np.empty((0, rows.shape[1] + 1)))
            vars(after).update(_data=data.extended(rows), _solved=None)
        return after

    def at(self, x: ArrayLike) -> NormalNormal | NormalInverseGamma:
        """The model of y at each input."""
        family, parameters = self._at(x)
        return family(**parameters)

    def _at(self, x: ArrayLike) -> tuple[type[NormalNormal] | type[NormalInverseGamma], dict[str, Any]]:
        points = arguments.inputs("x", x)
        mean, spread = np.empty((2, len(points)))
        squares = 0.0
        for batch in arguments.batches(len(points), _BATCH):
            loadings, posterior = self._loadings(points[batch])
            mean[batch], spread[batch] = loadings @ posterior.projection, (loadings**2).sum(axis=1)
            squares = posterior.squares
        mean, spread = arguments.per_input(mean, x), arguments.per_input(spread, x)
        if self.noise_prior is None:
            return NormalNormal, {"mean": mean, "variance": spread, "noise_variance": self.noise_variance}
        shape, scale = self._noise_posterior(squares)
        with np.errstate(divide="ignore", over="ignore"):  # where the basis vanishes, the mean is known
            return NormalInverseGamma, {"mean": mean, "kappa": 1 / spread, "shape": shape, "scale": scale}

    def epig(self, candidates: ArrayLike, targets: ArrayLike) -> Array:
        """For each candidate input, the mean over targets of I(y; y_target), in nats."""
        if self.noise_variance is None:
            raise ValueError("epig needs known noise: give noise_variance instead of noise_prior")
        points = arguments.inputs("candidates", candidates)
        ends, _ = self._loadings(arguments.target_inputs(targets))
        gain = np.zeros(len(points))
        for batch in arguments.batches(len(points), _BATCH):
            loadings, _ = self._loadings(points[batch])
            variances = (loadings**2).sum(axis=1)
            for end in ends[ends.any(axis=1)]:
                covariance, variance = loadings @ end, end @ end
                # Under a vague prior both products in the determinant dwarf their difference.
                across = loadings - np.outer(covariance / variance, end)
                determinant = variance * (across**2).sum(axis=1)
                gain[batch] += shared_information(
                    covariance, variances, variance, self.noise_variance, determinant
                )
        return arguments.per_input(gain / len(ends), candidates)

    def _draws(self, x: ArrayLike, count: int, seed: int) -> Array:
        """`count` functions from the current distribution, one a row."""
        loadings, posterior = self._loadings(arguments.inputs("x", x))
        generator = np.random.default_rng(seed)
        deviations = generator.standard_normal((count, loadings.shape[1]))
        if self.noise_prior is not None:
            shape, scale = self._noise_posterior(posterior.squares)
            deviations *= np.sqrt(scale / generator.gamma(shape, size=(count, 1)))
        return (posterior.projection + deviations) @ loadings.T

    def _noise_posterior(self, squares: float) -> tuple[float, float]:
        assert self.noise_prior is not None
        count = self._data.size if self._data else 0
        return self.noise_prior[0] + count / 2, self.noise_prior[1] + squares / 2

    def _features(self, x: Array) -> Array:
        features = arguments.finite("basis(x)", self.basis(x))
        if features.ndim != 2 or len(features) != len(x) or not features.shape[1]:
            raise ValueError(f"basis must return shape ({len(x)}, p) for these inputs, not {features.shape}")
        width = features.shape[1]
        if self._data is not None and len(self._data.origin) != width + 1:
            raise ValueError(
                f"basis returned {width} columns, and {len(self._data.origin) - 1} for earlier inputs"
            )
        if np.shape(self.prior_variance) not in ((), (width,)):
            raise ValueError(
                f"prior_variance has {len(self.prior_variance)} entries for {width} basis columns"
            )
        return features

    def _loadings(self, x: Array) -> tuple[Array, _Posterior]:
        """Rows z such that the function at each input is z · (projection + standard normals)."""
        scaled = self._features(x) * np.sqrt(self.prior_variance)
        posterior = self._solved or self._posterior(scaled.shape[1])
        if self._data is not None:  # the width is then settled
            vars(self)["_solved"] = posterior
        return solve_triangular(posterior.root, scaled[:, posterior.order].T, trans="T").T, posterior

    def _posterior(self, width: int) -> _Posterior:
        rows = np.eye(width, width + 1)
        if self._data is not None:
            scales = np.append(np.broadcast_to(np.sqrt(self.prior_variance), width), 1)
            rows = np.vstack([self._data.rows() * scales / np.sqrt(self.noise_variance or 1), rows])
        # Sorted rows and pivoted columns keep the prior's rows from drowning in far larger ones
        # (the row-wise stable form of Householder QR).
        rows = rows[np.argsort(-np.abs(rows[:, :width]).max(axis=1), kind="stable")]
        rotation, root, order = qr(rows[:, :width], pivoting=True)
        rotated = rotation.T @ rows[:, width]
        return _Posterior(root[:width], order, rotated[:width], float(rotated[width:] @ rotated[width:]))
