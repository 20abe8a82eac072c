"""The rounding error of a Gaussian process's variance, and the same variance in extended precision.

With a = (K + Σ)⁻¹k, the weights that the posterior mean gives the data, v = k(x, x) − 2aᵀk + aᵀ(K + Σ)a. This
form is stationary in a, so weights from float64 serve at any precision, and rounding the kernel's values by a
share ε moves v by at most ε(√k(x, x) + Σ |aᵢ| √Kᵢᵢ)².
"""

from collections.abc import Callable

import numpy as np

from oracle.models.arguments import batches
from oracle.numerics import Array, Values

_STRIP = 128
_NUDGE = 1 + 2.0**-44


def error(prior: Array, reach: Values, rows: int, precision: type[np.floating] = np.float64) -> Array:
    """The bound above, with `reach` for its sum, and the rounding of sums over `rows` observations."""
    return np.finfo(precision).eps / 2 * ((np.sqrt(np.abs(prior)) + reach) ** 2 + np.sqrt(rows) * prior)


def refined(kernel: Callable, data: Array, noise: Array, x: Array, weights: Array) -> tuple[Array, Array]:
    """The variances at x in long double, and their errors. `weights` has a column for each of x."""
    variance, errors = _variance(kernel, data, noise, x, weights, 1)
    # A kernel may work in float64 and return long double. Nudged inputs are rounded afresh, which shows that.
    again, _ = _variance(kernel, data, noise, x, weights, _NUDGE)
    return variance, np.maximum(errors, 4 * np.abs(variance - again))


def _variance(
    kernel: Callable, data: Array, noise: Array, x: Array, weights: Array, nudge: float
) -> tuple[Array, Array]:
    data, x, weights = (np.asarray(each, np.longdouble, order="F") for each in (data, x, weights))
    data, x = data * nudge, x * nudge
    try:
        cross = np.asarray(kernel(data, x))
    except TypeError:  # as SciPy's special functions raise for long double
        return np.zeros(len(x)), np.full(len(x), np.inf)
    prior = np.concatenate([np.diagonal(kernel(x[rows], x[rows])) for rows in batches(len(x), _STRIP)])
    residuals, deviations = cross - noise[:, None] * weights, np.empty(len(data))
    for rows in batches(len(data), _STRIP):
        strip = np.asarray(kernel(data[rows], data))
        residuals[rows] -= np.dot(strip, weights)
        deviations[rows] = np.sqrt(strip[:, rows].diagonal())
    precision = np.longdouble if cross.dtype == np.longdouble else np.float64
    errors = error(prior, deviations @ np.abs(weights), len(data), precision)
    # Inexact weights add rᵀ(K + Σ)⁻¹r to the form, for residuals r.
    return prior - (weights * (cross + residuals)).sum(axis=0), errors + (1 / noise) @ residuals**2
