"""Expectations under a density with poles or heavy tails, each with an estimate of its error.

The line is covered by single terms, by panels in u = log(distance from an anchor), and by open ends. In u
both a pole and a heavy tail decay exponentially, so an end has a closed-form remainder.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from oracle.numerics import Array

Integrand = Callable[[Array, Array], Array]
"""A function of z and of the whole truth's log density there."""

_TOLERANCE = 1e-12

# Clenshaw–Curtis. Unlike Gauss's rule it samples a panel's edges, so no kink hides beside one.
_ORDER = 32
_NODES = -np.cos(np.pi * np.arange(_ORDER + 1) / _ORDER)
_TO_CHEBYSHEV = np.linalg.inv(np.polynomial.chebyshev.chebvander(_NODES, _ORDER))
_WEIGHTS = 2 / (1 - np.arange(0, _ORDER + 1, 2) ** 2) @ _TO_CHEBYSHEV[::2]
_INSIDE = np.clip(_NODES, -1 + 1e-11, 1 - 1e-11)  # A jump on a panel's edge is left out.


class Weight(Protocol):
    """The distribution that expectations are taken under."""

    @property
    def discrete(self) -> bool: ...

    @property
    def most_evaluations(self) -> int:
        """Refinement of one integral stops once it has evaluated the density at this many more points."""

    def log_density(self, z: Array) -> Array: ...


class Points(NamedTuple):
    z: Array
    weight: Array
    log_density: Array

    def terms(self, integrand: Integrand) -> Array:
        terms = np.zeros(self.z.shape)
        if (used := self.weight != 0).any():
            terms[used] = self.weight[used] * integrand(self.z[used], self.log_density[used])
        return terms


class End(NamedTuple):
    """Three probes, the last at the cut, from which a power law is carried on to the end."""

    points: Points
    steps: Array
    """The two distances in u between the probes."""
    outward: bool

    def remainder(self, values: Array) -> tuple[Array, Array]:
        """∫ weight·g beyond the cut and its error, from g at the probes (on the first axis).

        Every g here is (A + B·u)·e^(k·u) far out, with k = 0 for a logarithm, 1 for y and 2 for y².
        """
        earlier, decay = -np.diff(np.log(self.points.weight)) / self.steps
        growth = np.zeros(values.shape[1:])
        if self.outward:
            rise = np.log(
                np.maximum(np.abs(values[1:]), 1e-6 * np.abs(values[2]) * np.exp(-2 * self.steps[1]))
            )
            growth = np.clip(np.round(np.nan_to_num((rise[1] - rise[0]) / self.steps[1])), 0, 2)
        first = values[0] * np.exp(growth * self.steps.sum())
        second, last = values[1] * np.exp(growth * self.steps[1]), values[2]

        def integral(rate: Array, slope: Array) -> Array:
            return np.where(rate > 0, self.points.weight[2] * (last / rate + slope / rate**2), np.nan)

        value = integral(decay - growth, (last - second) / self.steps[1])
        error = np.abs(value - integral(earlier - growth, (second - first) / self.steps[0]))
        diverges = (decay - growth < 1e-10) & (abs(decay - earlier) < 1e-7)
        return np.where(diverges, np.copysign(np.inf, last), value), np.where(diverges, 0, error)


class Estimate(NamedTuple):
    value: float
    error: float
    size: float
    """E|g|, which the error is measured against."""


# The columns of a table of panels. Near its anchor the density goes as distance^POWER.
ANCHOR, DIRECTION, POWER, START, STOP = range(5)


@dataclass(frozen=True, eq=False)
class Sampler:
    """Weighted points of one component."""

    component: Weight
    whole: Integrand
    """The whole truth's log density, from z and this component's."""

    def points(self, z: Array, width: Array | float, correction: Array | float = 0.0) -> Points:
        own = self.component.log_density(z.ravel()).reshape(z.shape) + correction
        return Points(z, width * np.exp(own), self.whole(z, own))

    def panels(self, table: Array) -> Points:
        """Shaped (panel, node, neighbour). The weights are per unit of the Chebyshev variable."""
        anchor, direction, power, start, stop = table.T[..., None, None]
        half = (stop - start) / 2
        distance = np.exp(start + half * (1 + _INSIDE[:, None]))
        z = anchor + direction * distance
        if not self.component.discrete:
            # Beside a pole away from zero, rounding z changes the density by a factor that is known.
            correction = np.where(power == 0, 0, power * np.log(distance / np.abs(z - anchor)))
            return self.points(z, half * distance, correction)
        # The integral of the cubic through each four neighbouring terms is their sum.
        below = np.floor(z)
        t = z - below
        a, b, c, d = t + 1, t, t - 1, t - 2
        cubic = np.concatenate([-b * c * d / 6, a * c * d / 2, -a * b * d / 2, a * b * c / 6], axis=-1)
        return self.points(below + np.arange(-1, 3), half * distance * cubic)


@dataclass(frozen=True, eq=False)
class PanelRule:
    sampler: Sampler
    singles: Points
    table: Array
    panels: Points
    ends: tuple[End, ...]

    def nodes(self) -> Points:
        """Every point with its full weight, the ends aside."""
        panels = self.panels._replace(weight=self.panels.weight * _WEIGHTS[:, None])
        return Points(*(np.append(a, b) for a, b in zip(self.singles, panels, strict=True)))

    def integrate(self, integrand: Integrand, floor: float) -> tuple[Estimate, "PanelRule"]:
        """E g, and this rule with its panels halved until the error is small beside E|g| + floor."""
        terms = self.singles.terms(integrand)
        value, error, size = terms.sum(), 0.0, np.abs(terms).sum()
        for end in self.ends:
            rest, doubt = end.remainder(integrand(end.points.z, end.points.log_density))
            value, error, size = value + rest, error + doubt, size + np.abs(rest)
        if not np.isfinite(value):
            return Estimate(float(value), float(error), float(size)), self

        table, panels = self.table, self.panels
        heights = panels.terms(integrand).sum(axis=-1)
        history = [np.inf] * 3
        while True:
            errors = np.abs(heights @ _TO_CHEBYSHEV[-4:].T).max(axis=1)
            whole_size = size + (np.abs(heights) @ _WEIGHTS).sum()
            allowed = _TOLERANCE * (whole_size + floor)
            split = errors > max(allowed / max(len(table), 1), errors.max(initial=0) / 100)
            spent = 2 * len(_NODES) * (len(table) - len(self.table)) > self.sampler.component.most_evaluations
            # Rounding in the density leaves a floor that no halving lowers.
            noise = history[-3] / 2 < errors.sum() < 1000 * allowed
            if spent or noise or errors.sum() <= allowed or not split.any():
                break
            history.append(errors.sum())
            left, right = table[split], table[split]
            left[:, STOP] = right[:, START] = (left[:, START] + left[:, STOP]) / 2
            halves = np.concatenate([left, right])
            added = self.sampler.panels(halves)
            table = np.concatenate([table[~split], halves])
            panels = Points(*(np.concatenate([a[~split], b]) for a, b in zip(panels, added, strict=True)))
            heights = np.concatenate([heights[~split], added.terms(integrand).sum(axis=-1)])
        value, error = value + (heights @ _WEIGHTS).sum(), error + errors.sum()
        return Estimate(float(value), float(error), float(whole_size)), replace(
            self, table=table, panels=panels
        )
