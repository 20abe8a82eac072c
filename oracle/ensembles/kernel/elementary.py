"""The logarithm and the exponential of a vector, as polynomials: C's own take one number at a time."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.polynomial import Chebyshev, Polynomial

from oracle.ensembles.kernel.simd import by_precision, exponent, if_less, like, power_of_two

Lanes = Any
"""A `simd.Vector`, or where so named a `simd.Table`: types that only Numba knows."""

inlined = register_jitable(forceinline=True, error_model="numpy")

_LOG_2 = math.log(2)
_LOG_2_HEAD, _LOG_2_TAIL = 0.693145751953125, 1.4286068203094173e-6  # integer multiples of the head are exact
_INVERSE_FACTORIALS = np.array([1 / math.factorial(k) for k in range(14)])
# (log(1 + g) − g) / g², to float32's precision.
_REST = tuple(
    Chebyshev.interpolate(lambda g: (np.log1p(g) - g) / g**2, 8, [0.5**0.5 - 1, 2**0.5 - 1])
    .convert(kind=Polynomial)
    .coef
)


@inlined
def logarithm(a: float | Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    """g and log(a + b) − g, where a + b = 2ᵉ (1 + g) and √½ ≤ 1 + g < √2. With a = 1, a small b keeps its digits.

    The logarithm of 0 comes out finite.
    """
    e, scale = exponent(a + b)
    g = b * scale + (a * scale - 1.0)
    if by_precision(b, True, False):
        # By Estrin's scheme, whose steps need not wait for one another.
        c, g2 = _REST, g * g
        low, high = (
            (c[0] + c[1] * g) + g2 * (c[2] + c[3] * g),
            (c[4] + c[5] * g) + g2 * ((c[6] + c[7] * g) + c[8] * g2),
        )
        return g, e * _LOG_2 + g2 * (low + (g2 * g2) * high)
    # With s = g / (2 + g), log(1 + g) = g − sg + 2s³/3 + 2s⁵/5 + …
    s = g / (2.0 + g)
    z, tail = s * s, like(2 / 19, b)
    for power in range(8, 0, -1):
        tail = tail * z + 2 / (2 * power + 1)
    return g, e * _LOG_2 + s * (tail * z - g)


@inlined
def log(x: Lanes) -> Lanes:
    g, rest = logarithm(0.0, x)
    return g + rest


@inlined
def excess(d: Lanes) -> Lanes:
    """(1 + d) log(1 + d) − d. Near d = 0, g is d, so the first-order terms cancel exactly."""
    g, rest = logarithm(1.0, d)
    return ((g - d) + d * g) + (1.0 + d) * rest


@inlined
def exp(x: Lanes) -> Lanes:
    """For x ≤ 0 or NaN. It is 2ᵉ exp(r) with |r| ≤ log(2) / 2, and 0 where that would be subnormal."""
    rounder = by_precision(
        x, 1.5 * 2**23, 1.5 * 2**52
    )  # adding it rounds to an integer, left in the lowest bits
    rounded = x * (1 / _LOG_2) + rounder
    e = rounded - rounder
    r = (x - e * _LOG_2_HEAD) - e * _LOG_2_TAIL
    w, length = r * r, by_precision(x, 3, 6)
    even, odd = like(_INVERSE_FACTORIALS[2 * length], x), like(_INVERSE_FACTORIALS[2 * length + 1], x)
    for k in range(length - 1, 0, -1):
        even, odd = even * w + _INVERSE_FACTORIALS[2 * k], odd * w + _INVERSE_FACTORIALS[2 * k + 1]
    value = (1.0 + (r + w * (even + r * odd))) * power_of_two(rounded)
    return if_less(x, by_precision(x, -87.0, -708.0), 0.0, value)
