"""Quadrature rules on an axis stretched by sinh, for a product grid around a peak."""

import math
from dataclasses import dataclass

import numpy as np

from oracle.numerics import Array


@dataclass(frozen=True)
class SinhAxis:
    """x = centre + width·sinh(t), for t from `first` to `last`: even steps near the mode, ratios far off."""

    centre: float
    width: float
    first: float = 0.0
    last: float = 0.0

    def at(self, t: Array, weights: Array | float = 1.0) -> tuple[Array, Array]:
        return self.centre + self.width * np.sinh(t), weights * np.cosh(t)

    def trapezoid(self, step: float) -> tuple[Array, Array]:
        return self.at(np.linspace(self.first, self.last, math.ceil((self.last - self.first) / step) + 1))

    def panels(self, step: float, order: int, kinks: Array) -> tuple[Array, Array]:
        """Gauss–Legendre, with no kink inside a panel."""
        cuts = np.arcsinh((kinks - self.centre) / self.width)
        cuts = cuts[np.unique(np.round(cuts, 5), return_index=True)[1]]
        edges = np.linspace(self.first, self.last, math.ceil((self.last - self.first) / step) + 1)
        edges = np.union1d(edges, cuts[(self.first < cuts) & (cuts < self.last)])
        nodes, weights = np.polynomial.legendre.leggauss(order)
        half = np.diff(edges)[:, None] / 2
        return self.at((edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel())

    def whole_line(self, step: float) -> tuple[Array, Array]:
        """The trapezoid rule with sinh twice over, which reaches the tails of a Cauchy in few steps."""
        u = np.arange(-2.7, 2.7, step)
        return self.at(4 * np.sinh(u), 4 * np.cosh(u) * step * self.width)
