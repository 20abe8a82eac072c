"""Special functions, series and quadrature."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Values = Array | float
"""One value for each entry of a batch, or a plain number where there is no batch."""


def unravel(index: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    """As `np.unravel_index`, which in NumPy 2.4 is wrong for a column of over 8,192 entries."""
    return tuple(each.reshape(np.shape(index)) for each in np.unravel_index(np.ravel(index), shape))
