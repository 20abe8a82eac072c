"""Bases for `LinearRegression` on one-dimensional inputs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from oracle.numerics import Array

Basis = Callable[[Array], Array]


def polynomial(degree: int, centre: float = 0.0, scale: float = 1.0) -> Basis:
    """1, u, …, u^degree, with u = (x − centre) / scale."""
    return lambda x: np.vander((np.ravel(x) - centre) / scale, degree + 1, increasing=True)


def bumps(centres: ArrayLike, width: float) -> Basis:
    """exp(−(x − c)² / 2 width²) for each centre c. There is no constant, so far away all of it vanishes."""
    return lambda x: np.exp(-((np.subtract.outer(np.ravel(x), centres) / width) ** 2) / 2)


def fourier(harmonics: int, period: float) -> Basis:
    """1, then cos(2πkx / period) and sin(2πkx / period) for k = 1, …, harmonics."""

    def basis(x: Array) -> Array:
        angles = np.outer(x, np.arange(1, harmonics + 1) * (2 * np.pi / period))
        return np.column_stack([np.ones(len(angles)), np.cos(angles), np.sin(angles)])

    return basis
