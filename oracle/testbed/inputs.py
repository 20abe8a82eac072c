"""Inputs of the built-in tasks, from uniform numbers alone, which are the same in every release of NumPy."""

import numpy as np

from oracle.numerics import Array


def uniform(reach: float, columns: int, n: int, stream: np.random.Generator) -> Array:
    return reach * (2 * stream.random((n, columns)) - 1)


def beside_gap(n: int, stream: np.random.Generator) -> Array:
    """From 1 to 3 on either side of 0."""
    u = uniform(2, 1, n, stream)
    return u + np.copysign(1, u)
