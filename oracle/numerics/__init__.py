"""Special functions, series and quadrature."""

from typing import Any

Array = Any
"""A NumPy array, or a number."""
