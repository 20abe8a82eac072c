"""Special functions, series and quadrature."""

from typing import Any

import numpy as np

Array = Any
"""A NumPy array, or a number."""


def unravel(index: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    """As `np.unravel_index`, which in NumPy 2.4 is wrong for a column of over 8,192 entries."""
    return tuple(each.reshape(np.shape(index)) for each in np.unravel_index(np.ravel(index), shape))
