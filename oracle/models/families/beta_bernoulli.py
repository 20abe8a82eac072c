"""A coin of unknown bias."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from oracle.distributions import Categorical
from oracle.models.families.base import Family
from oracle.models.families.declaration import Declaration, positive
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import dirichlet_terms
from oracle.numerics.quadrature import Rule, beta_rule

if TYPE_CHECKING:
    from oracle.symbolic import Pair


@dataclass(frozen=True, kw_only=True, eq=False)
class BetaBernoulli(Family):
    """y is 1 with probability p and otherwise 0; p ~ Beta(alpha, beta)."""

    alpha: Array
    beta: Array

    declaration = Declaration(
        name="beta-bernoulli",
        title="Beta-Bernoulli",
        discrete=True,
        parameters=(
            positive("alpha", "α", "The prior counts as this many ones."),
            positive("beta", "β", "The prior counts as this many zeros."),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        from oracle.symbolic import Pair

        y, p = sp.symbols("y theta")
        a, b = sp.symbols("alpha beta", positive=True)
        prior = p ** (a - 1) * (1 - p) ** (b - 1) / sp.beta(a, b)
        return Pair(p**y * (1 - p) ** (1 - y), prior, (y, sp.Range(2)), {p: sp.Interval(0, 1)})

    def support(self) -> tuple[float, float]:
        return 0, 1

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(alpha=self.alpha + summary.sum, beta=self.beta + (summary.n - summary.sum))

    @property
    def predictive(self) -> Categorical:
        return Categorical(np.stack(np.broadcast_arrays(self.beta, self.alpha), axis=-1))

    def _entropies(self) -> tuple[Array, Array, Array]:
        return dirichlet_terms(np.stack(np.broadcast_arrays(self.alpha, self.beta)))

    def _variances(self) -> tuple[Array, Array]:
        size = self.alpha + self.beta
        between = self.alpha * self.beta / size**2 / (size + 1)
        return size * between, between

    def _pairwise(self) -> Array:
        return 1 / (self.alpha + self.beta)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return generator.beta(self.alpha, self.beta, shape)

    def quadrature(self, points: int) -> Rule:
        return beta_rule(self.alpha, self.beta, points)

    def likelihood(self, theta: Array) -> Categorical:
        return Categorical(np.stack([1.0 - np.asarray(theta), theta], axis=-1))

    def likelihood_variance(self, theta: Array) -> Array:
        return theta * (1 - theta)

    def kl_projection(self, mean: float, variance: float) -> float | None:
        return mean if 0 <= mean <= 1 else None
