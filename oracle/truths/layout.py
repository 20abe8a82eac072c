"""Where a component's mass is, and so where the terms, panels and ends of its rule go."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from oracle.numerics import Array
from oracle.numerics.panels import End, PanelRule, Sampler
from oracle.truths.components import Component

# Steps in log distance. The last keeps y² within float64.
_RUNGS = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 160, 192, 224.0])
_NEGLIGIBLE = -46.0  # log 1e-20
_UNDERFLOW = -700.0
_BLOCK = 2048
"""Counts this near an anchor are summed one by one; further out the terms are smooth."""
_MOST_SINGLES = 20_000
_MOST_TERMS = 2_000_000


@dataclass(frozen=True)
class Survey:
    """A component with its true support, and how far its mass reaches."""

    component: Component
    low: float
    high: float

    def landmarks(self, seen_by: Component) -> Array:
        """Where this component changes a mixture's density abruptly, in the other's coordinate."""
        own = self.component
        if own.atoms is not None:
            marks = own.atoms
        elif own.discrete and self.high - self.low <= _MOST_SINGLES:
            marks = np.append(np.arange(self.low, self.high, _BLOCK), self.high)
        elif own.discrete or own.scale * own.spread < seen_by.scale * seen_by.spread / 4:
            marks = np.array([self.low, own.centre, self.high])
        else:
            marks = np.array([self.low, self.high])
        return seen_by.coordinate(marks[np.isfinite(marks)], of=own)


def survey(component: Component) -> Survey:
    if not component.discrete or component.atoms is not None:
        return Survey(component, component.low, component.high)
    component = replace(component, centre=_mode(component))
    low, high = (_reach_of_counts(component, direction) for direction in (-1, 1))
    if high - low <= _MOST_SINGLES:
        # poisson(0) and binom(5, 1) declare values that they never take.
        z = np.arange(low, high + 1)
        log_p = component.log_density(z)
        if (taken := np.flatnonzero(log_p > -np.inf)).size:
            if taken[0] > 0 and log_p[taken[0]] > _NEGLIGIBLE:
                component = replace(component, low=(low := z[taken[0]]))
            if taken[-1] < len(z) - 1 and log_p[taken[-1]] > _NEGLIGIBLE:
                component = replace(component, high=(high := z[taken[-1]]))
    return Survey(component, low, high)


def _mode(component: Component) -> float:
    """By climbing, since a discrete quantile may sum 1e30 terms."""
    start = min(max(0.0, component.low), component.high)
    z = np.empty(0)
    for powers in np.split(np.arange(0, 52, 1 / 16), 13):
        steps = np.round(2.0**powers)
        z = np.unique(np.clip(np.r_[z, start, start - steps, start + steps], component.low, component.high))
        log_p = component.log_density(z)
        best = int(log_p.argmax())
        if log_p[best] > -np.inf and abs(z[best] - start) < steps[-1] / 2:
            break
    else:
        raise ValueError(f"The truth {component.name} has no mass that can be found below 2^51.")
    while (around := z[max(best - 1, 0) : best + 2])[-1] - around[0] > 2:
        z = np.unique(np.round(np.linspace(around[0], around[-1], 33)))
        best = int(component.log_density(z).argmax())
    return float(z[best])


def _reach_of_counts(component: Component, direction: int) -> float:
    end = component.high if direction > 0 else component.low
    room = abs(end - component.centre)
    if room <= 64 or (room < np.inf and component.log_density(np.array([end]))[0] > 2 * _NEGLIGIBLE):
        return end
    rungs = np.append(np.arange(3, 10, 0.5), 10 + _RUNGS[:-1])
    rungs, heavy = _outward(component, component.centre, direction, rungs, room)
    return end if heavy else component.centre + direction * min(np.ceil(np.exp(rungs[-1])), room)


def _outward(
    component: Component, anchor: float, direction: int, rungs: Array, room: float = math.inf
) -> tuple[Array, bool]:
    """The rungs as far as the second moment has mass, and whether a heavy tail goes on beyond them."""
    log_p = np.empty(0)
    # A few at a time: some of SciPy's formulas fail or crawl far beyond their mass.
    for count in range(1, len(rungs) + 1):
        if count > len(log_p):
            z = anchor + direction * np.minimum(np.exp(rungs[len(log_p) : len(log_p) + 3]), room)
            if component.discrete:  # The best of a few neighbours, in case some counts never occur.
                z = np.round(z) + direction * np.arange(16)[:, None]
            log_p = np.append(log_p, np.atleast_2d(component.log_density(z)).max(axis=0))
        u, seen = rungs[:count], log_p[:count]
        if seen[-1] < _UNDERFLOW and count > 3:
            earlier, decay = -np.diff((seen + u)[-4:-1]) / np.diff(u[-4:-1])
            if abs(earlier - decay) < decay / 100:
                return u[:-1], True
        moment = seen + 3 * u
        gone = seen[-1] < _UNDERFLOW or moment[-1] < moment.max() + _NEGLIGIBLE
        if (gone and count > 2) or np.exp(u[-1]) >= room:
            return u, False
    return rungs, True


@dataclass
class _Plan:
    component: Component
    sampler: Sampler
    rows: list[tuple[float, ...]] = field(default_factory=list)
    ends: list[End] = field(default_factory=list)

    def ray(self, anchor: float, direction: int, edges: Array, power: float = 0.0) -> None:
        self.rows += [(anchor, direction, power, *pair) for pair in itertools.pairwise(np.unique(edges))]

    def end(self, anchor: float, direction: int, distances: Array) -> None:
        z = anchor + direction * distances
        points = self.sampler.points(np.round(z) if self.component.discrete else z, distances)
        if (points.weight > 0).all():
            self.ends.append(End(points, np.abs(np.diff(np.log(distances))), distances[2] > distances[0]))

    def tail(self, anchor: float, direction: int, start: float) -> Array:
        """The edges in u of an unbounded ray."""
        edges, heavy = _outward(self.component, anchor, direction, start + _RUNGS)
        if heavy:
            self.end(anchor, direction, np.exp(edges[-3:]))
        return edges

    def rule(self, z: Array, factors: Array) -> PanelRule:
        table = np.array(self.rows).reshape(-1, 5)
        singles = self.sampler.points(z, factors)
        return PanelRule(self.sampler, singles, table, self.sampler.panels(table), tuple(self.ends))


def lay_out(found: Survey, sampler: Sampler, landmarks: Sequence[float]) -> PanelRule:
    """`landmarks` are those of the other components of a mixture."""
    component, plan = found.component, _Plan(found.component, sampler)
    if component.atoms is not None:
        return plan.rule(component.atoms, np.ones(len(component.atoms)))
    inside = [mark for mark in landmarks if found.low < mark < found.high]
    if component.discrete:
        return _counts(found, plan, inside)

    anchors: list[float] = []
    for point in [found.low, found.high, 0.0, *component.jumps, component.centre, *inside]:
        apart = np.abs(np.subtract(anchors, point)) > max(abs(point) * 2.0**-36, 1e-60)
        if math.isfinite(point) and found.low <= point <= found.high and apart.all():
            anchors.append(point)
    for left, right in itertools.pairwise(sorted({found.low, *anchors, found.high})):
        for anchor, direction in ((left, 1), (right, -1)):
            if math.isfinite(anchor):
                _density_ray(plan, anchor, direction, (right - left) / 2)
    return plan.rule(np.empty(0), np.empty(0))


def _density_ray(plan: _Plan, anchor: float, direction: int, length: float) -> None:
    component = plan.component
    middle = math.log(min(component.spread, length))
    if math.isinf(length):
        edges = plan.tail(anchor, direction, middle)
    else:
        edges = np.minimum(np.append(middle + _RUNGS, np.inf), math.log(length))

    # Powers of two, so that anchor + distance is exact.
    powers = [-272, -302, -332] if anchor == 0 else math.frexp(anchor)[1] - np.array([41, 45, 49])
    probes = 2.0 ** np.array(powers)
    nearest = math.log(probes[2])
    inner = middle - _RUNGS[[0, 2, 4, 6, *range(8, len(_RUNGS))]]
    inner = inner[inner > nearest]
    log_p = component.log_density(anchor + direction * np.exp(inner))
    # Beyond the first negligible rung below all the mass, nothing is evaluated.
    keep = np.flatnonzero(log_p + inner > _NEGLIGIBLE).max(initial=0) + 2
    if keep <= len(inner):
        plan.ray(anchor, direction, np.append(edges, inner[:keep]))
        return
    plan.end(anchor, direction, probes)
    earlier, power = np.diff(component.log_density(anchor + direction * probes)) / np.diff(np.log(probes))
    edges = np.r_[edges[edges > nearest], inner, nearest]
    plan.ray(anchor, direction, edges, power if abs(power - earlier) < 1e-6 else 0.0)


def _counts(found: Survey, plan: _Plan, landmarks: Sequence[float]) -> PanelRule:
    low, high = found.low, found.high
    if high - low <= _MOST_SINGLES:
        return plan.rule(np.arange(low, high + 1), np.ones(int(high - low) + 1))

    # An end beyond 2^52, where floats skip whole numbers, is one past all the mass.
    anchors = np.unique(np.round([low, high, found.component.centre, *landmarks]))
    anchors = anchors[np.abs(anchors) < 2.0**52]
    gaps = np.flatnonzero(np.diff(anchors) > 3 * _BLOCK)
    firsts, lasts = anchors[np.append(0, gaps + 1)], anchors[np.append(gaps, -1)]
    if (lasts - firsts + 2 * _BLOCK).sum() > _MOST_TERMS:
        raise ValueError(f"This mixture needs a sum of over {_MOST_TERMS:,} separate terms.")

    # What the integral of the cubics leaves of the three terms around its start.
    seam = np.array([25 / 24, 1 / 2, -1 / 24])
    start = math.log(_BLOCK)
    terms, factors = [], []
    for index, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
        before = first - low if index == 0 else (first - lasts[index - 1]) / 2
        after = high - last if index == len(firsts) - 1 else (firsts[index + 1] - last) / 2
        z = np.arange(first - (_BLOCK + 1) * (before > 0), last + (_BLOCK + 1) * (after > 0) + 1)
        factor = np.ones(len(z))
        for anchor, direction, length in ((first, -1, before), (last, 1, after)):
            if length > 0:
                factor[::direction][-3:] = seam
                if math.isinf(length):
                    edges = plan.tail(anchor, direction, start)
                else:
                    edges = np.minimum(np.append(start + _RUNGS, np.inf), math.log(length))
                plan.ray(anchor, direction, edges)
        terms.append(z)
        factors.append(factor)
    return plan.rule(np.concatenate(terms), np.concatenate(factors))
