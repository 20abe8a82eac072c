"""Gauss–Legendre quadrature for mixtures of Normals, on panels that the members' widths fix in advance."""

import math
from collections.abc import Iterator

import numpy as np

from oracle.numerics import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(20)
_REACH = 8.5  # standard deviations; 2e-17 of a member's mass lies beyond
_BLOCK = 2**16  # values


def node_masses(mean: Array, deviation: Array) -> Iterator[tuple[Array, Array]]:
    """For Normals of shape (member, item): some panels' items, and the masses (member, panel, node) there."""
    owners, lefts, widths = _panels(mean, deviation)
    step = max(1, _BLOCK // (len(mean) * len(_NODES)))
    for start in range(0, len(owners), step):
        item, left, width = (each[start : start + step] for each in (owners, lefts, widths))
        scale = deviation[:, item, None]
        distance = ((left.real - mean[:, item]) + left.imag)[..., None] + width[:, None] * (_NODES + 1) / 2
        masses = np.exp(-0.5 * np.square(distance / scale))
        # Where the cap applies the member has no mass, and the cap keeps 0 × ∞ away.
        masses *= np.minimum(width[:, None] / scale, 1e6)
        masses *= _WEIGHTS / math.sqrt(8 * math.pi)
        yield item, masses


def _panels(mean: Array, deviation: Array) -> tuple[Array, Array, Array]:
    """Intervals no wider than 2σ of any member with mass there: their items, left ends and widths.

    Each member marks multiples of a power of two, so members of like width share their marks. A mark is the
    exact sum of two floats, as a member may be narrower than the spacing of floats at its mean. The pair is
    held as a complex number because those sort by the real part, then the imaginary.
    """
    step = np.ldexp(1.0, np.frexp(deviation)[1]).T[..., None]
    base = mean.T[..., None] - np.fmod(mean.T[..., None], step)
    reach = np.ceil(_REACH * deviation.T[..., None] / step) + 1
    offset = np.clip(np.arange(-10, 11), -reach, reach) * step
    high = base + offset
    taken = high - base
    low = (base - (high - taken)) + (offset - taken)  # Knuth's two-sum
    marks = np.sort((high + 1j * low).reshape(mean.shape[1], -1), axis=1)
    gaps = np.diff(marks, axis=1)
    widths = gaps.real + gaps.imag
    item, index = np.nonzero(widths > 0)
    return item, marks[item, index], widths[item, index]
