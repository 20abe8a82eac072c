"""Bayesian linear regression in square-root form: XᵀX is never formed, as it squares the condition number."""

import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import qr, solve_triangular, svdvals
from scipy.special import betaln, gammaln

from oracle.messages import quoted
from oracle.models import arguments
from oracle.models.families import NormalInverseGamma, NormalNormal
from oracle.models.regression.at_inputs import NormalInverseGammaAtInputs, NormalNormalAtInputs
from oracle.models.regression.information import ACCURACY, shared_information
from oracle.models.weights import WeightModel
from oracle.numerics import Array
from oracle.numerics.special import LOG_2PI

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
    norms: Array
    """The length of each column of the data's features, in the units of u and of the noise."""
    rotation: Array
    """The data's rows of Q in the QR factorisation."""


@dataclass(frozen=True, kw_only=True, eq=False)
class LinearRegression(WeightModel):
    """y = basis(x) · w + Gaussian noise. Give one of `noise_variance` and `noise_prior`.

    basis: takes n inputs, shaped as you pass them, and returns (n, p). A row depends on its input alone.
    prior_variance: one number, or one for each weight.
    noise_variance: the known σ². Then w ~ N(0, prior_variance).
    noise_prior: (shape, scale) of σ² ~ InvGamma. Then w ~ N(0, σ² prior_variance).

    With known noise, features Φ and prior covariance S, the weights' posterior covariance is
    V = (ΦᵀΦ/σ² + S⁻¹)⁻¹, and the mutual information at an input with features φ is log(1 + φᵀVφ/σ²) / 2.

    >>> line = oracle.LinearRegression(basis=lambda x: np.vander(x, 2), prior_variance=1, noise_variance=0.1)
    >>> line.update([0, 1, 2], [0.1, 0.9, 2.1]).at([1, 10]).decompose().mutual_information.round(3)
    array([0.14 , 1.825])
    """

    noise_variance: float | None = None
    noise_prior: tuple[float, float] | None = None
    _data: _Data | None = field(default=None, init=False, repr=False)
    _solved: _Posterior | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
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
            rows = np.column_stack([after.features(x[batch]), y[batch]])
            data = after._data or _Data(0, np.median(rows, axis=0), np.empty((0, rows.shape[1] + 1)))
            vars(after).update(_data=data.extended(rows), _solved=None)
        return after

    def at(self, x: ArrayLike) -> NormalNormal | NormalInverseGamma:
        """The model of y at each input."""
        family = NormalNormalAtInputs if self.noise_prior is None else NormalInverseGammaAtInputs
        return family(**self.parameters_at(x)[1]).tied_to(self, x)

    def parameters_at(self, x: ArrayLike) -> tuple[type[NormalNormal | NormalInverseGamma], dict[str, Any]]:
        """The family that `at` gives, and its arguments."""
        points = arguments.inputs("x", x)
        mean, spread = np.empty((2, len(points)))
        squares = 0.0
        for batch in arguments.batches(len(points), _BATCH):
            loadings, posterior = self._loadings(points[batch])
            mean[batch], spread[batch] = loadings @ posterior.projection, (loadings**2).sum(axis=1)
            squares = posterior.squares
            _require_accuracy(loadings, posterior)
        mean, spread = arguments.per_input(mean, x), arguments.per_input(spread, x)
        if self.noise_prior is None:
            return NormalNormal, {"mean": mean, "variance": spread, "noise_variance": self.noise_variance}
        shape, scale = self._noise_posterior(squares)
        with np.errstate(divide="ignore", over="ignore"):  # where the basis vanishes, the mean is known
            return NormalInverseGamma, {"mean": mean, "kappa": 1 / spread, "shape": shape, "scale": scale}

    def epig(self, candidates: ArrayLike, targets: ArrayLike) -> Array:
        """For each candidate input, the mean over targets of I(y; y_target), in nats."""
        noise = self._known_noise("epig")
        points = arguments.inputs("candidates", candidates)
        ends, posterior = self._loadings(arguments.target_inputs(targets))
        _require_accuracy(ends, posterior)
        gain = np.zeros(len(points))
        for batch in arguments.batches(len(points), _BATCH):
            loadings, _ = self._loadings(points[batch])
            _require_accuracy(loadings, posterior)
            variances = (loadings**2).sum(axis=1)
            for end in ends[ends.any(axis=1)]:
                covariance, variance = loadings @ end, end @ end
                # Under a vague prior both products in the determinant dwarf their difference.
                across = loadings - np.outer(covariance / variance, end)
                determinant = variance * (across**2).sum(axis=1)
                gain[batch] += shared_information(covariance, variances, variance, noise, determinant)
        return arguments.per_input(gain / len(ends), candidates)

    def joint_information(self, x: ArrayLike) -> float:
        """I(the outcomes at all these inputs; w) = log det(1 + C/σ²) / 2, with C the function's covariance."""
        noise = self._known_noise("joint_information")
        loadings, posterior = self._loadings(arguments.inputs("x", x))
        _require_accuracy(loadings, posterior)
        return float(np.log1p(svdvals(loadings) ** 2 / noise).sum() / 2)

    def log_evidence(self, x: ArrayLike, y: ArrayLike) -> float:
        """log p(y | x), given any data that the model has already seen."""
        x, y = arguments.observations(x, y)
        if not len(x):
            return 0.0
        before = self._loadings(x[:1])[1]
        loadings, after = self.update(x, y)._loadings(x[:: len(x) // _BATCH + 1])
        _require_accuracy(loadings, after)
        occam = np.log(np.abs(after.root.diagonal() / before.root.diagonal())).sum()
        half, misfit = len(x) / 2, (after.squares - before.squares) / 2
        if self.noise_variance is not None:
            return float(-occam - misfit - half * (LOG_2PI + np.log(self.noise_variance)))
        shape, scale = self._noise_posterior(before.squares)
        of_noise = gammaln(half) - betaln(shape, half) - (shape + half) * np.log1p(misfit / scale)
        return float(of_noise - occam - half * (LOG_2PI + np.log(scale)))

    def draw(self, x: ArrayLike, size: int, generator: np.random.Generator) -> Array:
        values, variances = self._functions(x, size, generator)
        return values if self.noise_prior is None else np.stack(np.broadcast_arrays(values, variances), -1)

    def curves(self, x: ArrayLike, size: int, seed: int) -> Array:
        """Draws of the function for a chart, one a row."""
        return self._functions(x, size, np.random.default_rng(seed))[0]

    def _functions(self, x: ArrayLike, size: int, generator: np.random.Generator) -> tuple[Array, Array]:
        """Draws of the function, and of σ² if that is unknown."""
        loadings, posterior = self._loadings(arguments.inputs("x", x))
        deviations, variances = generator.standard_normal((size, loadings.shape[1])), np.ones(1)
        if self.noise_prior is not None:
            shape, scale = self._noise_posterior(posterior.squares)
            variances = scale / generator.gamma(shape, size=(size, 1))
        return (posterior.projection + deviations * np.sqrt(variances)) @ loadings.T, variances

    def _known_noise(self, what: str) -> float:
        if self.noise_variance is None:
            raise ValueError(f"{what} needs known noise: give noise_variance instead of noise_prior")
        return self.noise_variance

    def _noise_posterior(self, squares: float) -> tuple[float, float]:
        assert self.noise_prior is not None
        count = self._data.size if self._data else 0
        return self.noise_prior[0] + count / 2, self.noise_prior[1] + squares / 2

    def _width(self) -> int | None:
        return len(self._data.origin) - 1 if self._data else None

    def _loadings(self, x: Array) -> tuple[Array, _Posterior]:
        """Rows z such that the function at each input is z · (projection + standard normals)."""
        scaled = self.features(x) * np.sqrt(self.prior_variance)
        posterior = self._solved or self._posterior(scaled.shape[1])
        if self._data is not None:  # the width is then settled
            vars(self)["_solved"] = posterior
        return solve_triangular(posterior.root, scaled[:, posterior.order].T, trans="T").T, posterior

    def _posterior(self, width: int) -> _Posterior:
        rows = np.eye(width, width + 1)
        if self._data is not None:
            scales = np.append(np.broadcast_to(np.sqrt(self.prior_variance), width), 1)
            rows = np.vstack([self._data.rows() * scales / np.sqrt(self.noise_variance or 1), rows])
        norms = np.linalg.norm(rows[:-width, :width], axis=0)
        # Sorted rows and pivoted columns keep the prior's rows from drowning in far larger ones
        # (the row-wise stable form of Householder QR).
        ranked = np.argsort(-np.abs(rows[:, :width]).max(axis=1), kind="stable")
        rows = rows[ranked]
        rotation, root, order = qr(rows[:, :width], pivoting=True)
        rotated = rotation.T @ rows[:, width]
        squares = float(rotated[width:] @ rotated[width:])
        of_data = rotation[ranked < len(rows) - width, :width]
        return _Posterior(root[:width], order, rotated[:width], squares, norms[order], of_data)


def _require_accuracy(loadings: Array, posterior: _Posterior) -> None:
    """Refuse if rounding the features would show in the variance φᵀVφ, by its first-order change."""
    variances = (loadings**2).sum(axis=1)
    solved = solve_triangular(posterior.root, loadings.T, check_finite=False).T
    of_input = np.linalg.norm(solved * (loadings @ posterior.root), axis=1)
    of_data = np.linalg.norm(solved * posterior.norms, axis=1)
    of_data *= np.linalg.norm(loadings @ posterior.rotation.T, axis=1)
    if (2 * np.finfo(float).eps * (of_input + of_data) > ACCURACY * variances).any():
        raise ValueError(
            f"the basis's columns are so nearly dependent that rounding would change the posterior variance by "
            f"more than {ACCURACY:g} of itself; centre and rescale x, or use fewer columns"
        )
