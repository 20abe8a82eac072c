"""What one noisy observation of a Gaussian function says about another."""

import numpy as np

from oracle.numerics import Array

ACCURACY = 1e-7
"""The relative error past which a variance or an information is refused."""


def shared_information(
    covariance: Array, first: Array, second: Array, noise: float, determinant: Array | None = None
) -> Array:
    """I(y; y') = −log(1 − ρ²) / 2, where the function has these variances and covariance at two inputs.

    `determinant` is first · second − covariance², for callers who can form it without subtracting.
    """
    # ρ² / (1 − ρ²) multiplied out, which keeps its digits at both ends.
    squares = covariance**2
    if determinant is None:
        rest = np.maximum((first + noise) * (second + noise) - squares, noise**2)
    else:
        rest = determinant + noise * (first + second + noise)
    return np.log1p(squares / rest) / 2
