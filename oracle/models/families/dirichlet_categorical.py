"""A die of unknown bias."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.arrays import as_floats
from oracle.distributions import Categorical, Distribution
from oracle.measures import (
    BRIER,
    CRPS,
    ENTROPY,
    PAIRWISE,
    SPHERICAL,
    VARIANCE,
    ZERO_ONE,
    Average,
    Measure,
    Terms,
)
from oracle.models.families.base import Data, Family
from oracle.models.families.declaration import Argument, Declaration, Parameter, immutable
from oracle.models.families.statistics import SufficientStatistics
from oracle.numerics import Array, Values
from oracle.numerics.conjugate import dirichlet_terms, log_rising, others
from oracle.numerics.dirichlet import maximum_gap, norm_gap, simplex_rule
from oracle.numerics.quadrature import Rule, beta_rule
from oracle.posterior import POINTS, Summand, Unsettled, closed_form, settle

if TYPE_CHECKING:
    from oracle.symbolic import Pair

_MOST_NODES = 3_000_000
_HELP = "One number a class: the prior counts as this many sightings of it."


@immutable
class DirichletCategorical(Family):
    """Classes with Dirichlet-distributed probabilities.

    y is class k of 0..K−1 with probability θ[k], with θ ~ Dirichlet(alpha) and the classes on alpha's last axis.
    An evidential classifier outputs one of these for each item.

    >>> oracle.DirichletCategorical(alpha=[[1, 1, 1], [9, 9, 9]]).decompose().mutual_information.round(4)
    array([0.2653, 0.0361])
    """

    alpha: Argument

    declaration = Declaration(
        name="dirichlet-categorical",
        title="Dirichlet-categorical",
        discrete=True,
        parameters=(Parameter("alpha", "α", _HELP, role="classes", typical=(1.0, 1.0, 1.0)),),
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

    def _tally(self, data: Data) -> Array:
        values, counts, _ = data
        return np.bincount(values[counts > 0].astype(int), counts[counts > 0], self.alpha.shape[-1])

    def _summarise(self, data: Data) -> SufficientStatistics:
        return SufficientStatistics(data.counts.sum(), 0.0, 0.0, self._tally(data))

    def posterior(self, summary: SufficientStatistics) -> Self:
        return self._with(alpha=self.alpha + summary.classes)

    def _held_out(self, data: Data) -> Array:
        values, counts, _ = data
        seen, known = self._tally(data), ~self.impossible(values)
        y = np.where(known, values, 0).astype(int)
        own = self.alpha[y] + (seen[y] - np.minimum(counts, 1))
        return np.where(known, -np.log1p(others(self.alpha + seen)[y] / own), -np.inf)

    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array:
        return log_rising(self.alpha, self._tally(data)).sum(axis=-1) - log_rising(
            self.alpha.sum(axis=-1), summary.n
        )

    @property
    def predictive(self) -> Categorical:
        return Categorical(self.alpha)

    @closed_form(ENTROPY)
    def _entropies(self) -> tuple[Array, Array, Array]:
        return dirichlet_terms(np.ascontiguousarray(np.moveaxis(self.alpha, -1, 0)))

    @closed_form(VARIANCE)
    @closed_form(BRIER)
    def _variances(self) -> tuple[Array, Array]:
        """Of each class's indicator, summed over the classes."""
        alpha = np.moveaxis(self.alpha, -1, 0)
        size = alpha.sum(axis=0)
        between = (alpha * others(alpha)).sum(axis=0) / size**2 / (size + 1)
        return size * between, between

    @closed_form(PAIRWISE)
    def _pairwise(self) -> tuple[Array, Array]:
        return self._entropies()[1], (self.alpha.shape[-1] - 1) / self.alpha.sum(axis=-1)

    @closed_form(CRPS)
    def _crps(self) -> tuple[Array, Array]:
        """Each F(k) has a Beta distribution, whose variance is F (1 − F) / (Σα + 1) at its mean."""
        size = self.alpha.sum(axis=-1)
        between = CRPS.entropy_of(self.predictive) / (size + 1)
        return size * between, between

    @closed_form(ZERO_ONE)
    def _zero_one(self) -> Terms:
        return self._by_gap(ZERO_ONE, lambda alpha, total: maximum_gap(alpha, total / 10))

    @closed_form(SPHERICAL)
    def _spherical(self) -> Terms:
        levels = (32, 48, 64, 96, 128, 192, 256, 384)
        return self._by_gap(
            SPHERICAL, lambda alpha, total: settle((norm_gap(alpha, n) for n in levels), total + 1e-4)
        )

    def _by_gap(self, measure: Measure, gap: Callable[[Array, Array], Array]) -> Terms:
        def route(model: DirichletCategorical) -> Terms:
            between = gap(model.alpha, total := measure.entropy_of(model.predictive))
            return Terms(total, np.maximum(total - between, 0), between, "quadrature")

        return self.in_blocks(route, max(2000 // self.alpha.shape[-1], 1))

    def average(self, function: Summand, floor: Values = 0.0) -> Average:
        """By a product rule as far as that is affordable, which is four classes, and else by sampling."""
        classes = self.alpha.shape[-1]
        with suppress(Unsettled):
            levels = (points for points in POINTS if points ** (classes - 1) <= _MOST_NODES)
            return Average(
                settle((self.weighted(function, *self.quadrature(n)) for n in levels), floor), "quadrature"
            )
        return self.sampled(function)

    def terms(self, measure: Measure) -> Terms:
        if measure in self.closed_forms:
            return super().terms(measure)
        with suppress(Unsettled):
            if part := measure.additive_part(self.alpha.shape[-1]):
                return self._by_gap(measure, lambda alpha, total: _additive_gap(measure, part, alpha, total))
        return self.in_blocks(measure.split, 1 if self.alpha.shape[-1] > 2 else 256)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        # Gamma(a) is Gamma(a + 1)·U^(1/a). In logs, small alphas do not all underflow to 0.
        shape = (*shape, self.alpha.shape[-1])
        logs = (
            np.log(generator.gamma(self.alpha + 1, size=shape))
            - generator.exponential(size=shape) / self.alpha
        )
        return special.softmax(logs, axis=-1)

    def quadrature(self, points: int) -> Rule:
        return simplex_rule(self.alpha, points)

    def likelihood(self, theta: ArrayLike) -> Categorical:
        return Categorical(as_floats(theta, "theta"))

    def nearest(self, truth: Distribution) -> Distribution | str:
        """Every distribution on the classes is a hypothesis."""
        return Categorical(truth.probabilities(self.alpha.shape[-1]))


def _additive_gap(measure: Measure, part: Callable[[Array], Array], alpha: Array, total: Array) -> Array:
    """The Jensen gap of an entropy that is a sum over the classes, each by its Beta marginal."""
    rest, at_mean = others(alpha.T).T, part(alpha / alpha.sum(axis=-1, keepdims=True))
    rules = (beta_rule(alpha, rest, points) for points in POINTS[:8])
    gaps = ((weights * (at_mean - part(p))).sum(axis=(0, 2)) for p, weights in rules)
    return measure.nonnegative(settle(gaps, np.abs(total) + 1e-5), total)
