"""Quadrature rules."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.numerics import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)


def short_integral(function: Callable[[Array], Array], width: Array) -> Array:
    """∫ function from 0 to width, exact in float64 if its nearest singularity is ten widths away."""
    values = function(np.multiply.outer((_NODES + 1) / 2, width))
    return width * np.tensordot(_WEIGHTS / 2, values, 1)


Rule = tuple[Array, Array]
"""Nodes and weights, along the first axis."""


def depth(points: int) -> float:
    """How far below its peak a rule follows a log density. A finer rule also goes further into the tails."""
    return 30 + points / 4


def line_rule(log_density: Callable[[Array], Array], width: Array, points: int) -> Rule:
    """The trapezoid rule in t, with s = width·sinh t, for a density of s that has its shoulders near 0.

    The weights include the density. `width` has the shape of the density's parameters.
    """
    probes = np.multiply.outer(np.linspace(-16, 16, 129), np.ones(np.shape(width)))
    with np.errstate(all="ignore"):
        heights = np.nan_to_num(log_density(width * np.sinh(probes)), nan=-np.inf)
        matters = heights > heights.max(axis=0) - depth(points)
        low, high = np.where(matters, probes, 0).min(axis=0), np.where(matters, probes, 0).max(axis=0)
        t = np.linspace(low - 0.25, high + 0.25, points)
        s = width * np.sinh(t)
        return s, np.nan_to_num(np.exp(log_density(s))) * width * np.cosh(t) * (t[1] - t[0])


def normal_rule(shape: tuple[int, ...], points: int) -> Rule:
    """For an array of standard Normals."""
    s, weight = line_rule(lambda s: -(s**2) / 2, np.ones(shape), points)
    return s, weight / weight.sum(axis=0)


def gamma_rule(shape: Array, points: int) -> Rule:
    """For Gamma(shape, 1), in s = log(x / (shape + 1))."""
    centre = shape + 1
    s, weight = line_rule(lambda s: shape * (s - np.expm1(s)) - np.expm1(s), centre**-0.5, points)
    return centre * np.exp(s), weight / weight.sum(axis=0)


def beta_rule(alpha: ArrayLike, beta: ArrayLike, points: int) -> Rule:
    """Nodes and weights that average a function over Beta(alpha, beta): what `Posterior.quadrature` returns.

    Both have shape (points, *batch), for parameters that broadcast to the batch. The weights sum to 1. It is the
    trapezoid rule in a stretched logit x, so it suits a density with poles or a narrow peak.

    >>> nodes, weights = oracle.beta_rule(2, 3, points=200)
    >>> round(float(weights @ nodes), 9)
    0.4
    """
    # In terms of the smaller of the two, so that the logarithm below keeps its digits.
    small, large, sign = (
        np.minimum(alpha, beta),
        np.maximum(alpha, beta),
        np.where(np.less_equal(alpha, beta), 1, -1),
    )
    centre = (small + 1) / (small + large + 2)

    def log_density(s: Array) -> Array:
        return small * s - (small + large) * np.where(
            s < 600, np.log1p(centre * np.expm1(s)), s + np.log(centre)
        )

    s, weight = line_rule(log_density, np.sqrt(1 / (small + 1) + 1 / (large + 1)), points)
    return special.expit(sign * (s + special.logit(centre))), weight / weight.sum(axis=0)
