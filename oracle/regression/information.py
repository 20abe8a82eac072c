"""What one noisy observation of a Gaussian function says about another."""

import numpy as np

from oracle.regression.arguments import Array


def shared_information(
    covariance: Array, first: Array, second: Array, noise: float, determinant: Array | None = None
) -> Array:
    """I(y; y') = −log(1 − ρ²) / 2, where the function has these variances and covariance at two inputs.

    `determinant` is first · second − covariance², for callers who can form it without subtracting.
    """
    if determinant is None:
        determinant = np.maximum(first * second - covariance**2, 0)
    # ρ² / (1 − ρ²) multiplied out, which keeps its digits at both ends.
    return np.log1p(covariance**2 / (determinant + noise * (first + second + noise))) / 2
