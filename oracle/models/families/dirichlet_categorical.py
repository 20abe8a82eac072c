"""A die of unknown bias."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import special

from oracle.distributions import Categorical
from oracle.models.families.base import Family
from oracle.models.families.declaration import SHAPE, Declaration, Parameter
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import dirichlet_terms, others
from oracle.numerics.quadrature import Rule
from oracle.scenarios.fields import Numbers

if TYPE_CHECKING:
    from oracle.symbolic import Pair

_HELP = "One number a class: the prior counts as this many sightings of it."


@dataclass(frozen=True, kw_only=True, eq=False)
class DirichletCategorical(Family):
    """y is class k of 0..K−1 with probability p[k]; p ~ Dirichlet(alpha), classes on the last axis."""

    alpha: Array

    declaration = Declaration(
        name="dirichlet-categorical",
        title="Dirichlet-categorical",
        discrete=True,
        parameters=(
            Parameter(Numbers("alpha", "α", (1.0, 1.0, 1.0), 1e-4, 1e15, fewest=2, help=_HELP), SHAPE),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        from oracle.symbolic import Pair, Simplex

        y, k = sp.Symbol("y"), sp.Symbol("k", integer=True)
        classes = sp.Symbol("K", integer=True, positive=True)
        p, a = sp.IndexedBase("theta", positive=True), sp.IndexedBase("alpha", positive=True)
        over = (k, 0, classes - 1)
        prior = sp.gamma(sp.Sum(a[k], over)) * sp.Product(p[k] ** (a[k] - 1) / sp.gamma(a[k]), over)
        return Pair(p[y], prior, (y, sp.Range(classes)), {p: Simplex(classes)})

    def support(self) -> tuple[float, float]:
        return 0, self.alpha.shape[-1] - 1

    def _summarise(self, values: Array, counts: Array) -> SufficientStatistics:
        classes = np.bincount(values[counts > 0].astype(int), counts[counts > 0], self.alpha.shape[-1])
        return SufficientStatistics(counts.sum(), 0.0, 0.0, classes)

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(alpha=self.alpha + summary.classes)

    def _held_out(self, values: Array, counts: Array) -> Array:
        seen, known = self._summarise(values, counts).classes, ~self.impossible(values)
        y = np.where(known, values, 0).astype(int)
        own = self.alpha[y] + (seen[y] - np.minimum(counts, 1))
        return np.where(known, -np.log1p(others(self.alpha + seen)[y] / own), -np.inf)

    @property
    def predictive(self) -> Categorical:
        return Categorical(self.alpha)

    def _entropies(self) -> tuple[Array, Array, Array]:
        return dirichlet_terms(np.ascontiguousarray(np.moveaxis(self.alpha, -1, 0)))

    def _variances(self) -> tuple[Array, Array]:
        """Of each class's indicator, summed over the classes."""
        alpha = np.moveaxis(self.alpha, -1, 0)
        size = alpha.sum(axis=0)
        between = (alpha * others(alpha)).sum(axis=0) / size**2 / (size + 1)
        return size * between, between

    def _pairwise(self) -> Array:
        return (self.alpha.shape[-1] - 1) / self.alpha.sum(axis=-1)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        # Gamma(a) is Gamma(a + 1)·U^(1/a). In logs, small alphas do not all underflow to 0.
        shape = (*shape, self.alpha.shape[-1])
        logs = (
            np.log(generator.gamma(self.alpha + 1, size=shape))
            - generator.exponential(size=shape) / self.alpha
        )
        return special.softmax(logs, axis=-1)

    def quadrature(self, points: int) -> Rule:
        raise NotImplementedError("a simplex is integrated one class at a time, over its Beta marginals")

    def likelihood(self, theta: Array) -> Categorical:
        return Categorical(np.asarray(theta, dtype=float))

    def likelihood_variance(self, theta: Array) -> Array:
        return (theta * (1 - theta)).sum(axis=-1)

    def kl_projection(self, mean: float, variance: float) -> None:
        """Two moments do not determine the member: see `_nearest_classes`."""

    def _nearest_classes(self, probabilities: Array) -> Array:
        """Every distribution on the classes is a member."""
        return np.pad(np.asarray(probabilities, dtype=float), (0, self.alpha.shape[-1] - len(probabilities)))
