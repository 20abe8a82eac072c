"""A truth with its rules of summation or quadrature built once, for any number of models."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander

from oracle.distributions import Distribution, Kind
from oracle.numerics import Array
from oracle.numerics.panels import PanelRule, Sampler
from oracle.posterior import Posterior
from oracle.truths.components import Component, flatten
from oracle.truths.convert import as_distribution
from oracle.truths.layout import lay_out, survey
from oracle.truths.lookup import Lookup

ACCURACY = 1e-8
"""A result whose estimated error is larger, relative to its size or to 1 nat, is refused."""


def prepare(truth: Any) -> "Prepared":
    return truth if isinstance(truth, Prepared) else Prepared(truth)


def require_same_kind(discrete: bool, model: Posterior) -> None:
    if discrete == (model.kind == "reals"):
        kinds = ("counts", "a density")
        raise ValueError(
            f"A count and a density cannot be compared: the truth gives {kinds[not discrete]}, "
            f"and the {model.title} model gives {kinds[1] if discrete else model.kind}."
        )


def impossible_values(support: tuple[Array, Array], whole: bool, q: Distribution) -> str | None:
    """In words, some values that a truth with this support gives and that q does not."""
    low, high = q.support()
    if np.any(support[0] < low):
        return f"values below {np.max(low):,.0f}"
    if np.any(support[1] > high):
        return f"values above {np.min(high):,.0f}"
    return None if whole else "values that are not whole numbers"


class Prepared:
    """Never changed once built, so threads may share it."""

    def __init__(self, truth: Any) -> None:
        self.source, parts = truth, flatten(truth)
        with np.errstate(all="ignore"):
            surveys = [survey(component) for _, component in parts]
            self._weights = np.array([weight for weight, _ in parts])
            self._components = components = [found.component for found in surveys]
            self._rules: list[PanelRule] = []
            self._masses: list[float] = []
            for found, component in zip(surveys, components, strict=True):
                marks = [
                    mark for other in surveys if other is not found for mark in other.landmarks(component)
                ]
                rule = lay_out(found, Sampler(component, partial(self._whole, component)), marks)
                mass, rule = rule.integrate(lambda z, _: np.ones(z.shape), floor=0)
                if not abs(mass.value - 1) + mass.error <= ACCURACY:
                    raise ValueError(
                        f"The truth {component.name} cannot be used to {ACCURACY:g}: by SciPy's formula its "
                        f"total probability is {mass.value:.10g} ± {mass.error:.1g}, where 1 is needed."
                    )
                self._rules.append(rule)
                self._masses.append(mass.value)

        self.discrete = components[0].discrete
        self.support = (
            float(min(part.location + part.scale * part.low for part in components)),
            float(max(part.location + part.scale * part.high for part in components)),
        )
        main = components[self._weights.argmax()]
        self.origin = main.location + main.scale * (main.centre if main.atoms is None else main.low)
        """A point amid the mass. Offsets from it keep the digits that y itself would lose."""

    def _whole(self, component: Component, z: Array, own: Array) -> Array:
        """The whole truth's log density at one component's z."""
        if len(self._components) == 1:
            return own - math.log(component.scale)
        total = np.full(z.shape, -np.inf)
        for weight, other in zip(self._weights, self._components, strict=True):
            log_p = own if other is component else other.log_density(other.coordinate(z, of=component))
            total = np.logaddexp(total, log_p + math.log(weight) - math.log(other.scale))
        return total

    def expect(
        self, function: Callable[[Array, Array], Array], what: str, origin: float = 0, floor: float = 1
    ) -> float:
        """E function(y − origin, log p*(y)), or a refusal that names `what`."""
        value = error = size = 0.0
        for weight, mass, part, rule in zip(
            self._weights, self._masses, self._components, self._rules, strict=True
        ):

            def integrand(z: Array, log_p: Array, part: Component = part) -> Array:
                values = function(part.location - origin + part.scale * z, log_p)
                if not np.isfinite(values).all():
                    raise ValueError(f"The {what} is beyond the range of float64 for the truth {part.name}.")
                return values

            with np.errstate(all="ignore"):
                estimate, _ = rule.integrate(integrand, floor)
            value, error, size = (
                so_far + float(weight / mass) * more
                for so_far, more in zip((value, error, size), estimate, strict=True)
            )
        if math.isnan(value) or not error <= ACCURACY * max(size, floor):
            raise ValueError(
                f"The {what} cannot be computed to {ACCURACY:g} for this truth: "
                "its density is too rough, or its tail too slow to settle into a power law."
            )
        return value

    @cached_property
    def entropy(self) -> float:
        return self.expect(lambda _, log_p: -log_p, "true entropy") + 0.0

    @cached_property
    def offset(self) -> float:
        """The mean less `origin`: infinite if one tail is too heavy, NaN if both are."""
        if sum(len(rule.ends) for rule in self._rules) and math.isinf(
            self.expect(lambda y, _: np.abs(y), "mean", self.origin, floor=1e300)
        ):
            above, below = (
                self.expect(lambda y, _, s=sign: np.maximum(s * y, 0), "mean", self.origin, floor=1e300)  # type: ignore[misc]
                for sign in (1, -1)
            )
            return above - below
        return self.expect(lambda y, _: y, "mean", self.origin, floor=0)

    @property
    def mean(self) -> float:
        return self.origin + self.offset

    @cached_property
    def variance(self) -> float:
        if not math.isfinite(self.offset):
            return math.inf
        return self.expect(lambda y, _: (y - self.offset) ** 2, "variance", self.origin, floor=0)

    def density(self, y: Any) -> Array:
        """p*(y): a probability for counts."""
        y = np.asarray(y, dtype=float)
        each = [
            np.exp(part.log_density((y - part.location) / part.scale)) / part.scale
            for part in self._components
        ]
        return np.tensordot(self._weights, each, 1)

    def nodes(self, origin: float = 0) -> tuple[Array, Array]:
        """Values of y − origin and their weights: a fixed rule for smooth functions, less its open ends."""
        values, weights = [], []
        for weight, part, rule in zip(
            self._weights / self._masses, self._components, self._rules, strict=True
        ):
            points = rule.nodes()
            used = points.weight != 0
            values.append(part.location - origin + part.scale * points.z[used])
            weights.append(weight * points.weight[used])
        return np.concatenate(values), np.concatenate(weights)

    def central_range(self, mass: float) -> tuple[float, float]:
        """An interval with about (1 − mass) / 2 beyond each end, for a chart's axis."""
        y, weights = self.nodes()
        order = np.argsort(y)
        below = np.maximum.accumulate(np.cumsum(weights[order]))
        ends = np.searchsorted(below, below[-1] * np.array([1 - mass, 1 + mass]) / 2)
        low, high = y[order][np.minimum(ends, len(y) - 1)]
        return float(low), float(high)

    @cached_property
    def _lookup(self) -> Lookup | None:
        """For counts that are summed one by one."""
        listed = self.discrete and not any(len(rule.table) or rule.ends for rule in self._rules)
        return Lookup(*self.nodes()) if listed else None

    def sample(self, n: int, seed: int | Sequence[int]) -> Array:
        """The first n of an endless stream of draws, so that raising n extends the same sample."""
        generator = np.random.default_rng(seed)
        if self._lookup:
            return self._lookup.draw(n, generator)
        blocks, drawn = [np.empty(0)], 0
        while drawn < n:
            size = min(max(1024, 3 * drawn), 2**17)
            block = np.empty(size)
            several = len(self._components) > 1
            picked = (
                generator.choice(len(self._weights), size, p=self._weights) if several else np.zeros(size)
            )
            for index, part in enumerate(self._components):
                mine = picked == index
                block[mine] = part.location + part.scale * part.draw(size=mine.sum(), random_state=generator)
            blocks.append(block)
            drawn += size
        return np.concatenate(blocks)[:n]

    @cached_property
    def whole(self) -> bool:
        """False for counts that are not all whole numbers."""
        return not (self.discrete and (self.nodes()[0] % 1).any())

    @cached_property
    def distribution(self) -> Distribution:
        return as_distribution(self.source)

    def impossible_under(self, model: Posterior) -> str | None:
        return impossible_values(self.support, self.whole, model.predictive)

    @cached_property
    def _fewer_counts(self) -> tuple[Array, Array]:
        return _thinned(*self.nodes())

    def divergences(self, model: Any) -> Array:
        """KL(truth ‖ predictive) for each entry of a model with array parameters, by one fixed rule."""
        require_same_kind(self.discrete, model)
        model, origin = model.centred(self.origin)
        log_q = model.predictive.log_prob
        shape = model.batch_shape
        if self.impossible_under(model):
            return np.full(shape, np.inf)

        def at(y: Array) -> Array:
            return log_q(y.reshape(-1, *[1] * len(shape)))

        unbounded = self.discrete and math.isinf(np.max(model.support()[1]))
        y, weights = self._fewer_counts if unbounded else self.nodes(origin)
        growth = 1 if self.discrete else 2  # of log q in y, at most
        used = np.abs(weights) * (1 + np.abs(y / self._components[0].scale) ** growth) > 1e-14
        with np.errstate(all="ignore"):
            cross_entropy = -np.tensordot(weights[used], at(y[used]), 1)
            for weight, part, rule in zip(self._weights, self._components, self._rules, strict=True):
                for end in rule.ends:
                    values = -at(part.location - origin + part.scale * end.points.z)
                    cross_entropy = cross_entropy + weight * end.remainder(values)[0]
        return np.maximum(cross_entropy - self.entropy, 0)


@dataclass(frozen=True, eq=False)
class Shifted(Distribution):
    """A prepared truth as the distribution of y − origin, whose moments and KL come from its own rules."""

    truth: Prepared
    origin: float

    @property
    def kind(self) -> Kind:
        return "counts" if self.truth.discrete else "reals"

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return ()

    def take(self, index: Array) -> "Shifted":
        return self

    def log_prob(self, y: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.truth.density(y + self.origin))

    def _cdf(self, y: Array) -> Array:
        return self.truth.distribution.cdf(y + self.origin)

    def _sf(self, y: Array) -> Array:
        return self.truth.distribution.sf(y + self.origin)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.truth.distribution.rvs(shape, generator) - self.origin

    def support(self) -> tuple[float, float]:
        return self.truth.support[0] - self.origin, self.truth.support[1] - self.origin

    def knots(self) -> Array:
        return self.truth.distribution.knots() - self.origin

    def mean(self) -> float:
        return self.truth.origin - self.origin + self.truth.offset

    def variance(self) -> float:
        return self.truth.variance

    def entropy(self) -> float:
        return self.truth.entropy

    def kl_divergence(self, q: Distribution) -> Array:
        if q.batch_shape:
            return super().kl_divergence(q)
        return max(self.truth.expect(lambda y, log_p: log_p - q.log_prob(y), "real error", self.origin), 0.0)


def _thinned(counts: Array, weights: Array) -> tuple[Array, Array]:
    """Fewer counts with the same sums for a smooth function: in each half octave, for any degree up to 7."""
    counts, place = np.unique(counts, return_inverse=True)
    weights = np.bincount(place, weights).astype(float)
    starts = np.flatnonzero(np.diff(np.floor(2 * np.log2(counts + 1)))) + 1
    cells = []
    for y, weight in zip(np.split(counts, starts), np.split(weights, starts), strict=True):
        if len(y) > 16:
            middle, half = (y[-1] + y[0]) / 2, (y[-1] - y[0]) / 2
            knots = np.unique(np.round(middle + half * chebpts2(8)))
            old, new = (chebvander((points - middle) / half, len(knots) - 1).T for points in (y, knots))
            y, weight = knots, np.linalg.solve(new, old @ weight)
        cells.append((y, weight))
    return np.concatenate([y for y, _ in cells]), np.concatenate([weight for _, weight in cells])
