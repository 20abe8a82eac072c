"""The posterior of y = μ + σz for any noise z, by quadrature over μ, log σ and y, with a stated error.

Absolute loss and Student's t have no conjugate prior. Normal noise has, and so checks the routine.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from oracle.models.families import NormalNormal
from oracle.numerics import Array
from oracle.numerics.adaptive import integrate
from oracle.numerics.sinh import SinhAxis

MOST_VALUES = 1000
_TARGET = 1e-5
"""The grids are refined until the error, in nats, is below this."""
_WORST = 1e-3
_IRREGULAR = (
    f"The posterior is too irregular for quadrature to reach {_WORST:g} nats. "
    "More data, more degrees of freedom or a prior nearer the data would smooth it."
)
_LEVELS = 5
_CHUNK = 2**16


@dataclass(frozen=True)
class Noise:
    """An even density, exp(−loss(z)) up to its constant."""

    loss: Callable[[Array], Array]
    absolute: bool = False
    """Whether the loss is |z|, which puts a kink in the posterior at every observation."""

    @cached_property
    def constants(self) -> tuple[float, float]:
        """The log of the normalising constant, and the entropy."""
        found = integrate(lambda z, _: np.exp(-self.loss(z)) * [z**0, self.loss(z)], [[0, 1, 8]], (0, np.inf))
        half, loss = found.value[:, 0]
        return math.log(2 * half), math.log(2 * half) + loss / half


NORMAL = Noise(lambda z: z * z / 2)
LAPLACE = Noise(np.abs, absolute=True)


def student(df: float) -> Noise:
    return Noise(lambda z: (df + 1) / 2 * np.log1p(z * z / df))


@dataclass(frozen=True, eq=False)
class Posterior:
    """Weighted hypotheses (μ, σ), and the terms in nats."""

    noise: Noise
    locations: Array
    scales: Array
    weights: Array
    expected_entropy: float
    mutual_information: float
    error: float
    """For each term: from the change since the coarser grids, and from the mass that the grids miss."""

    @property
    def total(self) -> float:
        return self.expected_entropy + self.mutual_information

    def density(self, y: Array) -> Array:
        """The predictive, where it is not negligible: far out, hypotheses beyond the grid take over."""
        seen = self.weights > 1e-9
        return _averages(self.noise, self.locations[seen], self.scales[seen], self.weights[seen], y)[0]


def posterior(noise: Noise, prior: Any, values: Any) -> Posterior:
    """After `values`, from a NormalNormal prior (σ is fixed) or a NormalInverseGamma one (σ is learned)."""
    values = np.asarray(values, dtype=float)
    if not (values.ndim == 1 and 1 <= len(values) <= MOST_VALUES and np.isfinite(values).all()):
        raise ValueError(f"values must be a list of 1 to {MOST_VALUES:,} finite numbers")
    problem = _Problem(noise, prior, values)
    with np.errstate(all="ignore"):
        axes = problem.axes()
        found = [problem.solve(*axes, level=0)]
        for level in range(1, _LEVELS):
            finer, coarser = problem.solve(*axes, level=level), found[-1]
            change = abs(finer.expected_entropy - coarser.expected_entropy)
            change += abs(finer.mutual_information - coarser.mutual_information)
            # Twice over, and with a share of the last error, since two grids can agree by chance.
            found.append(replace(finer, error=finer.error + 2 * change + coarser.error / 10 + 1e-12))
            if found[-1].error < _TARGET:
                break
    if not found[-1].error < _WORST:
        raise ValueError(_IRREGULAR)
    return found[-1]


class _Problem:
    def __init__(self, noise: Noise, prior: Any, values: Array) -> None:
        self.noise, self.prior = noise, prior
        self.origin = float(np.median(values))  # Data far from 0 keep their digits.
        self.values, self.counts = np.unique(values - self.origin, return_counts=True)
        self.mean = prior.mean - self.origin
        self.fixed = isinstance(prior, NormalNormal)
        self.kappa = prior.noise_variance / prior.variance if self.fixed else prior.kappa

    def log_density(self, mu: Array, s: Array) -> Array:
        """The log posterior but for a constant, with μ down the rows and s = log σ along them."""
        precision = np.exp(-s)
        residuals = self.values - mu[:, None]
        if self.noise.absolute:
            loss = np.outer(np.abs(residuals) @ self.counts, precision)
        else:
            loss = np.column_stack([self.noise.loss(residuals * one) @ self.counts for one in precision])
        log_p = -loss - self.counts.sum() * s - self.kappa / 2 * np.outer(mu - self.mean, precision) ** 2
        if not self.fixed:
            log_p -= (2 * self.prior.shape + 1) * s + self.prior.scale * precision**2
        return log_p

    def mode(self) -> tuple[float, float]:
        """Near enough to centre a grid, by iteratively reweighted least squares."""
        prior, mu = self.prior, 0.0
        variance = prior.noise_variance if self.fixed else prior.scale + np.median(self.values**2)
        for _ in range(100):
            z = np.maximum(np.abs(self.values - mu) / np.sqrt(variance), 1e-3)
            weights = self.counts * (self.noise.loss(z * 1.001) - self.noise.loss(z)) / (0.0010005 * z * z)
            mu = (self.kappa * self.mean + weights @ self.values) / (self.kappa + weights.sum())
            if not self.fixed:
                squares = self.kappa * (mu - self.mean) ** 2 + weights @ (self.values - mu) ** 2
                variance = (2 * prior.scale + squares) / (self.counts.sum() + 2 * prior.shape + 1)
        return mu, float(np.log(variance)) / 2

    def axes(self) -> tuple[SinhAxis, SinhAxis]:
        mu, s = self.mode()
        if not abs(self.log_density(np.array([mu]), np.array([s])).item()) < _WORST * 1e15:
            raise ValueError("The data lie too many σ from the prior, or from one another, for float64.")
        steps = 2.0 ** np.arange(-14, 6, 0.5)
        steps = np.r_[-steps[::-1], steps]

        def around(x: Array, log_p: Array) -> SinhAxis:
            near = x[log_p.ravel() >= log_p.max() - 2]
            return SinhAxis((near[0] + near[-1]) / 2, (near[-1] - near[0]) / 2)

        line = mu + math.exp(s) * steps
        location = around(line, self.log_density(line, np.array([s])))
        scale = (
            SinhAxis(s, 0) if self.fixed else around(s + steps, self.log_density(np.array([mu]), s + steps))
        )

        # A rough grid over a vast range shows where the mass ends.
        across, along = np.arange(-20, 20.1, 0.5), np.zeros(1) if self.fixed else np.arange(-4, 4.1, 0.5)
        log_p = self.log_density(location.at(across)[0], scale.at(along)[0]) + np.abs(across)[:, None]
        massive = log_p > np.nanmax(log_p) - 28
        rows, columns = across[massive.any(axis=1)], along[massive.any(axis=0)]
        self.require_one_peak(location.at(across)[0], location.centre, scale.at(along)[0])
        margin = 0 if self.fixed else 0.5
        return (
            replace(location, first=rows[0] - 0.5, last=rows[-1] + 0.5),
            replace(scale, first=columns[0] - margin, last=columns[-1] + margin),
        )

    def require_one_peak(self, grid: Array, centre: float, s: Array) -> None:
        """Heavy tails can give each cluster of data a narrow peak, which a grid around another steps over."""
        clusters = np.quantile(self.values, np.linspace(0, 1, 33), weights=self.counts, method="inverted_cdf")
        mu = np.union1d(grid[::2], [*clusters, self.mean])
        profile = self.log_density(mu, s).max(axis=1)
        high = np.flatnonzero(profile > profile[np.searchsorted(mu, centre)] - 20)
        if np.any(np.diff(high) > 1):
            raise ValueError(_IRREGULAR)

    def solve(self, location: SinhAxis, scale: SinhAxis, level: int) -> Posterior:
        """The terms on one set of grids. The error is only that of missed mass and rounding."""
        fineness = 1.4**-level
        kinks = self.values if self.noise.absolute else np.empty(0)
        mu, mu_weights = location.panels(0.5 * fineness, 3 + level, kinks)
        s, s_weights = scale.trapezoid(0.3 * fineness)
        log_p = self.log_density(mu, s)
        weights = np.exp(log_p - log_p.max()) * np.outer(mu_weights, s_weights)
        weights /= weights.sum()
        missed = weights[[0, -1]].sum() + (0 if self.fixed else weights[:, [0, -1]].sum())
        rounding = 1e-15 * abs(log_p.max())
        rows, columns = np.nonzero(weights > 1e-13)
        mu, s, weights = mu[rows], s[columns], weights[rows, columns]

        y, dy = SinhAxis(location.centre, min(location.width, math.exp(scale.centre))).whole_line(
            0.04 * fineness
        )
        q, p_log_p = _averages(self.noise, mu, np.exp(s), weights, y)
        # I = ∫ E[p log(p/q)] dy has no negative term, so the error of the sum over y is relative to I.
        information = float((p_log_p + special.entr(q)) @ dy)
        return Posterior(
            self.noise, self.origin + mu, np.exp(s), weights,
            expected_entropy=self.noise.constants[1] + float(weights @ s),
            mutual_information=information,
            error=float(100 * (missed + abs(weights.sum() - 1)) + abs(q @ dy - 1) * information + rounding),
        )  # fmt: skip


def _averages(noise: Noise, locations: Array, scales: Array, weights: Array, y: Array) -> Array:
    """E p(y|θ) and E p(y|θ) log p(y|θ), a few hypotheses at a time to bound the memory."""
    log_scales = np.log(scales) + noise.constants[0]
    sums = np.zeros((2, len(y)))
    for part in np.array_split(np.arange(len(weights)), len(weights) * len(y) // _CHUNK + 1):
        log_p = -log_scales[part, None] - noise.loss((y - locations[part, None]) / scales[part, None])
        p = np.exp(np.maximum(log_p, -700))
        sums += weights[part] @ p, weights[part] @ (p * np.maximum(log_p, -700))
    return sums
