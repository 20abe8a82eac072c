"""Kernels for `GaussianProcess`, on (n, d) arrays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from oracle.numerics import Array

Kernel = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class _WithDiagonal:
    """`diag` is scikit-learn's name for k(x, x) at each input, which spares a process most of a matrix."""

    matrix: Kernel
    diag: Callable[[Array], Array]

    def __call__(self, a: Array, b: Array) -> Array:
        return self.matrix(a, b)


def _stationary(kernel: Kernel, variance: float) -> Kernel:
    return _WithDiagonal(kernel, lambda x: np.full(len(x), float(variance)))


def _differences(first: Array, second: Array) -> Iterator[Array]:
    """One matrix a coordinate. Expanding the square instead would lose digits far from the origin."""
    return (np.subtract.outer(a, b) for a, b in zip(first.T, second.T, strict=True))


def rbf(length: float, variance: float = 1.0) -> Kernel:
    """variance · exp(−‖a − b‖² / 2 length²)."""

    def kernel(a: Array, b: Array) -> Array:
        return variance * np.exp(sum(d**2 for d in _differences(a, b)) / (-2 * length**2))

    return _stationary(kernel, variance)


def periodic(period: float, length: float = 1.0, variance: float = 1.0) -> Kernel:
    """variance · exp(−2 Σ sin²(π (aᵢ − bᵢ) / period) / length²).

    The sum is over coordinates: with the Euclidean distance inside the sine, it is no covariance for d > 1.
    """

    def kernel(a: Array, b: Array) -> Array:
        squares = sum(np.sin(d * (np.pi / period)) ** 2 for d in _differences(a, b))
        return variance * np.exp(squares * (-2 / length**2))

    return _stationary(kernel, variance)


def relu(weight_variance: float = 1.0, bias_variance: float = 1.0, variance: float = 1.0) -> Kernel:
    """One infinitely wide hidden layer: 2 variance · E relu(w·a + c) relu(w·b + c), w and c Gaussian.

    This is the arc-cosine kernel of order 1, with θ the angle between the two pre-activations.
    """

    def spread(x: Array) -> Array:
        return bias_variance + weight_variance * (x**2).sum(axis=1)

    def kernel(a: Array, b: Array) -> Array:
        norms = np.outer(np.sqrt(spread(a)), np.sqrt(spread(b)))
        inner = bias_variance + weight_variance * (a @ b.T)
        cosine = np.clip(np.divide(inner, norms, out=np.zeros(norms.shape), where=norms > 0), -1, 1)
        angle = np.arccos(cosine)
        return variance / np.pi * norms * (np.sin(angle) + (np.pi - angle) * cosine)

    return _WithDiagonal(kernel, lambda x: variance * spread(x))
