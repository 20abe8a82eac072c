"""Quadrature rules."""

from collections.abc import Callable

import numpy as np

from oracle.numerics.special import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)


def short_integral(function: Callable[[Array], Array], width: Array) -> Array:
    """∫ function from 0 to width, exact in float64 if its nearest singularity is ten widths away."""
    values = function(np.multiply.outer((_NODES + 1) / 2, width))
    return width * np.tensordot(_WEIGHTS / 2, values, 1)
