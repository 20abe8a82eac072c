"""A coin of unknown bias."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
from oracle.distributions import Tabulated
from oracle.measures import ENTROPY, PAIRWISE, VARIANCE, Measure, Terms
from oracle.models.families.base import Data
from oracle.models.families.declaration import Argument, Declaration, Parameter, immutable
from oracle.models.families.dirichlet_categorical import DirichletCategorical
from oracle.models.families.priors import BetaFamily
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array
from oracle.numerics.conjugate import beta_evidence, dirichlet_terms
from oracle.posterior import closed_form

if TYPE_CHECKING:
    from oracle.symbolic import Pair


@immutable
class BetaBernoulli(BetaFamily):
    """Ones and zeros with a beta-distributed probability.

    p(y | θ) = θ^y (1 − θ)^(1 − y), with θ ~ Beta(alpha, beta).

    >>> round(oracle.BetaBernoulli(alpha=1, beta=1).decompose().mutual_information, 4)
    0.1931
    """

    alpha: Argument
    beta: Argument

    declaration = Declaration(
        name="beta-bernoulli",
        title="Beta-Bernoulli",
        discrete=True,
        parameters=(
            Parameter("alpha", "α", "The prior counts as this many ones."),
            Parameter("beta", "β", "The prior counts as this many zeros."),
        ),
    )

    @classmethod
    def pair(cls) -> "Pair":
        import sympy as sp

        return cls._pair(lambda y, p: p**y * (1 - p) ** (1 - y), sp.Range(2))

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(alpha=self.alpha + summary.sum, beta=self.beta + (summary.n - summary.sum))

    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array:
        return beta_evidence(self.alpha, self.beta, summary.sum, summary.n - summary.sum)

    @property
    def predictive(self) -> Tabulated:
        return Tabulated(np.stack(np.broadcast_arrays(self.beta, self.alpha), axis=-1))

    @closed_form(ENTROPY)
    def _entropies(self) -> tuple[Array, Array, Array]:
        return dirichlet_terms(np.stack(np.broadcast_arrays(self.alpha, self.beta)))

    @closed_form(VARIANCE)
    def _variances(self) -> tuple[Array, Array]:
        size = self.alpha + self.beta
        between = self.alpha * self.beta / size**2 / (size + 1)
        return size * between, between

    @closed_form(PAIRWISE)
    def _pairwise(self) -> tuple[Array, Array]:
        return self._entropies()[1], 1 / (self.alpha + self.beta)

    def terms(self, measure: Measure) -> Terms:
        """But for the variance, which is that of y itself, the terms are those of two classes."""
        if measure in self.closed_forms:
            return super().terms(measure)
        return DirichletCategorical(alpha=self.predictive.weights).terms(measure)

    def likelihood(self, theta: ArrayLike) -> Tabulated:
        p = as_floats(theta, "theta")
        return Tabulated(np.stack([1 - p, p], axis=-1))

    def kl_projection(self, mean: Array, variance: Array) -> Array | None:
        return mean if np.all((mean >= 0) & (mean <= 1)) else None
