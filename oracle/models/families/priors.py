"""The distributions of θ that several families share."""

from typing import TYPE_CHECKING, Any

import numpy as np

from oracle.models.families.base import Family
from oracle.models.families.declaration import Argument
from oracle.numerics import Array
from oracle.numerics.quadrature import Rule, beta_rule, gamma_rule

if TYPE_CHECKING:
    from oracle.symbolic import Pair


class BetaFamily(Family):
    """θ ~ Beta(alpha, beta)."""

    alpha: Argument
    beta: Argument

    @staticmethod
    def _pair(likelihood: Any, outcomes: Any) -> "Pair":
        """`likelihood` takes the symbols y and θ."""
        import sympy as sp

        from oracle.symbolic import Pair

        y, p = sp.symbols("y theta")
        a, b = sp.symbols("alpha beta", positive=True)
        prior = p ** (a - 1) * (1 - p) ** (b - 1) / sp.beta(a, b)
        return Pair(likelihood(y, p), prior, (y, outcomes), {p: sp.Interval(0, 1)})

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.beta(self.alpha, self.beta, shape)

    def quadrature(self, points: int) -> Rule:
        return beta_rule(self.alpha, self.beta, points)


class GammaFamily(Family):
    """λ ~ Gamma(shape, rate)."""

    shape: Argument
    rate: Argument

    @staticmethod
    def _pair(likelihood: Any, outcomes: Any) -> "Pair":
        """`likelihood` takes the symbols y and λ."""
        import sympy as sp

        from oracle.symbolic import Pair

        y, t = sp.symbols("y lambda")
        a, b = sp.symbols("shape rate", positive=True)
        prior = b**a * t ** (a - 1) * sp.exp(-b * t) / sp.gamma(a)
        return Pair(likelihood(y, t), prior, (y, outcomes), {t: sp.Interval(0, sp.oo)})

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.gamma(self.shape, size=shape) / self.rate

    def quadrature(self, points: int) -> Rule:
        standard, weight = gamma_rule(np.broadcast_to(self.shape, self.batch_shape), points)
        return standard / self.rate, weight
