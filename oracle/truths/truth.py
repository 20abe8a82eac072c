"""A true process as a distribution, whose every summary is a checked sum or integral of its log density.

SciPy's own `entropy`, `mean` and `expect` are not used: they stop sums early, and state no error.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Distribution, Formula, Normal, Tabulated
from oracle.distributions.base import ACCURACY
from oracle.distributions.mixture import Blend
from oracle.numerics import Array, Values
from oracle.numerics.adaptive import clear_of_ends, integrate
from oracle.truths.components import Component, Table

Function = Callable[[Array, Array, Array], Array]
"""(y, log p*(y), each value's entry of the flattened batch) -> values like y, or several such on a first axis."""


@dataclass(frozen=True, eq=False)
class Truth(Blend):
    """A mixture of one or more components, each of which may have array parameters."""

    components: tuple[Component, ...]

    def take(self, index: Array) -> "Truth":
        shape = self.batch_shape
        parts = (each.take(_positions(each.batch_shape, shape)[index]) for each in self.components)
        return Truth(tuple(parts), self.weights)

    def ppf(self, probability: ArrayLike) -> Array:
        return self.components[0].ppf(probability) if len(self.components) == 1 else super().ppf(probability)

    @cached_property
    def is_whole(self) -> bool:
        """False for single values that are not all whole numbers."""
        offsets = (
            each.knots() if isinstance(each.standard, Table) else each.location for each in self.components
        )
        return self.kind == "reals" or not any(np.any(np.mod(each, 1)) for each in offsets)

    @cached_property
    def origin(self) -> Array:
        """A point amid the mass. Offsets from it keep the digits that y itself would lose."""
        main = self.components[int(self.weights.argmax())]
        return main.location + main.scale * main.centre_of_z

    @cached_property
    def centred(self) -> "Truth":
        """The distribution of y − origin."""
        parts = (replace(each, location=each.location - self.origin) for each in self.components)
        return Truth(tuple(parts), self.weights)

    def entropy(self) -> Array:
        return self._entropy

    def mean(self) -> Array:
        """Infinite if one tail is too heavy, and NaN if both are."""
        return self.origin + self._moments[0]

    def variance(self) -> Array:
        return self._moments[1]

    @cached_property
    def _normal(self) -> Normal | None:
        """The whole truth, if it is one Normal, which has closed forms."""
        first = self.components[0]
        is_normal = len(self.components) == 1 and isinstance(first.standard, Normal)
        return Normal(np.asarray(first.location), np.asarray(first.scale)) if is_normal else None

    @cached_property
    def _entropy(self) -> Array:
        if self._normal:
            return self._normal.entropy()
        return self.expect(lambda y, log_p, _: -log_p, "true entropy", floor=0.01) + 0.0

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        """The mean less `origin`, and the variance."""
        if self._normal:
            return self._normal.mean() - self.origin, self._normal.variance()
        offset = self.centred.expect(lambda y, *_: y, "mean", floor=0)
        centres = np.ravel(np.where(np.isfinite(offset), offset, 0))
        spread = self.centred.expect(lambda y, _, entry: (y - centres[entry]) ** 2, "variance", floor=0)
        return offset, np.where(np.isfinite(offset), spread, np.inf)[()]

    def kl_divergence(self, q: Distribution) -> Array:
        if self._normal and isinstance(q, Normal):
            if not np.isfinite(found := self._normal.kl_divergence(q)).all():
                raise ValueError("The real error is beyond the range of float64 for this truth.")
            return found
        shape = np.broadcast_shapes(self.batch_shape, q.batch_shape)
        (low, high), (first, last) = self.support(), q.support()
        covered = np.broadcast_to((first <= low) & (high <= last), shape)
        found, inside = np.full(shape, np.inf), np.flatnonzero(covered)
        if not self.batch_shape and isinstance(q, Formula) and not isinstance(q, Tabulated):
            # Such a q has no narrow peak to find, so all its entries can share the truth's panels, which is quicker.
            for part in np.array_split(inside, len(inside) // 1024 + 1) if len(inside) else ():
                found.flat[part] = self._against(q.take(part[:, None, None]) if shape else q)
        elif len(inside):
            theirs = q.take(_positions(q.batch_shape, shape)[inside])
            found.flat[inside] = self.take(_positions(self.batch_shape, shape)[inside])._against(theirs)
        return np.maximum(found, 0)[()]

    def _against(self, q: Distribution) -> Array:
        """E log(p*/q). If the truth has a batch, q has the same. If not, q's entries are broadcast against y."""

        def log_ratio(y: Array, log_p: Array, entry: Array) -> Array:
            log_q = (q.take(entry) if self.batch_shape else q).log_prob(y)
            # Some of SciPy's log densities underflow to −∞ far out.
            if self.kind == "reals" and (is_far := log_p < -100).any():
                log_q = np.where(is_far & (log_q == -np.inf), log_p, log_q)
            return log_p - log_q

        return self.expect(log_ratio, "real error", knots=q.knots() if self.batch_shape else None)

    def expect(self, function: Function, what: str, floor: float = 1, knots: Array | None = None) -> Array:
        """E function, right to ACCURACY relative to itself or to `floor`, or a refusal that names `what`.

        `knots` are values of y, for each entry, that mark narrow features of the function.
        """
        shape, totals = self.batch_shape, np.zeros(())
        if 0 in shape:
            return np.empty(shape)
        flat = self.take(np.arange(math.prod(shape))) if shape else self
        with np.errstate(all="ignore"):
            for weight, own in zip(self.weights, flat.components, strict=True):
                totals = totals + weight * flat._over(own, function, what, floor, knots)
        value, error, size = totals
        if not np.all(np.isinf(value) | (error <= ACCURACY * np.maximum(size, floor))):
            raise ValueError(
                f"The {what} cannot be computed to {ACCURACY:g} for this truth: its density is too rough, too "
                "narrow for its distance from 0, or too slow to settle into a power law."
            )
        return value.reshape(shape if value.shape[0] == 1 else (-1, *shape))[()]

    def _over(
        self, own: Component, function: Function, what: str, floor: float, knots: Array | None
    ) -> Array:
        """The value, error and size of the mean under one component: (3, function, entry)."""
        centres, inner = np.ravel(own.centre_of_z), np.quantile(own.knots_of_z, [0.25, 0.75], axis=-1)
        widths = 1000 * np.ravel(np.where(inner[1] > inner[0], inner[1] - inner[0], 1))

        def integrand(z: Array, rows: Array) -> Array:
            entry = rows[:, None]
            parts = [each.take(entry) if each.batch_shape else each for each in (own, *others)]
            log_own, y = parts[0].log_prob_of_z(z), parts[0].location + parts[0].scale * z
            log_p = log_own + np.log(weights[0] / parts[0].scale)
            for weight, other in zip(weights[1:], parts[1:], strict=True):
                log_other = other.log_prob_of_z(_coordinate(z, parts[0], other))
                log_p = np.logaddexp(log_p, log_other + np.log(weight / other.scale))
            p, values = np.exp(log_own), function(y, log_p, entry).reshape(-1, *z.shape)
            terms = np.zeros((2 + len(values), *z.shape))
            # The mass comes first, to be checked. The second moment then draws the panels on into a heavy tail,
            # where the function may be yet to grow. It is scaled down, as its own digits are not wanted.
            terms[:2] = p, p * ((z - centres[entry]) / widths[entry]) ** 2
            np.multiply(values, p, out=terms[2:], where=p > 0)
            if self.kind == "reals" and not np.isfinite(terms[2:].sum()):
                raise ValueError(
                    f"The {what} is beyond the range of float64 for the truth {own.name}: a value overflows, or a "
                    "density is 0 or underflows within its support."
                )
            return terms

        order = sorted(range(len(self.components)), key=lambda number: self.components[number] is not own)
        weights, others = self.weights[order], [self.components[number] for number in order[1:]]
        if isinstance(own.standard, Table):
            terms = integrand(np.tile(own.standard.values, (len(centres), 1)), np.arange(len(centres)))
            found = np.stack([terms, np.zeros(terms.shape), np.abs(terms)]).sum(axis=-1)
        else:
            over = partial(
                integrate, integrand, whole=own.kind != "reals", floor=floor, most_panels=own.most_panels
            )
            found = np.sum([over(*piece) for piece in _pieces(own, _knots(own, others, knots))], axis=0)
        mass, doubt = found[:2, 0]
        if not (is_right := np.abs(mass - 1) + doubt <= ACCURACY).all():
            raise ValueError(
                f"The truth {own.name} cannot be used to {ACCURACY:g}: by SciPy's formula its total probability "
                f"is {mass[~is_right][0]:.10g} ± {doubt[~is_right][0]:.1g}, where 1 is needed."
            )
        return found[:, 2:] / mass


def _positions(own: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    """For each entry of `shape`, flattened, its place in a batch of shape `own` that is broadcast to it."""
    return np.broadcast_to(np.arange(math.prod(own)).reshape(own), shape).ravel()


def _coordinate(z: Array, of: Component, within: Component) -> Array:
    """The z of `within` at the point that `of` calls z."""
    return (of.location - within.location) / within.scale + of.scale / within.scale * z


def _knots(own: Component, others: list[Component], of_function: Array | None) -> Array:
    """In the z of `own`, as (entry, knot): its own, and those where the other components change the whole density."""
    mine, is_count = own.knots_of_z.T, own.kind != "reals"
    marks = [mine, np.multiply.outer(own.jumps, np.ones(own.batch_shape))]
    for other in others:
        theirs = other.knots_of_z.T
        is_narrow = np.ptp(theirs, axis=0) * other.scale < np.ptp(mine, axis=0) * own.scale / 4
        jumps = np.array(np.broadcast_arrays(mine[0], other.low, other.high + is_count, *other.jumps)[1:])
        marks += [
            np.where(is_narrow | is_count, _coordinate(theirs, other, own), mine[0]),
            np.where(np.isfinite(jumps), _coordinate(jumps, other, own), mine[0]),
        ]
    if of_function is not None:
        marks.append((of_function.T - own.location) / own.scale)
    # A density's own knots hold all but 1e-12 of it. Those of counts may leave a tail that matters.
    every = np.concatenate(marks).clip(
        *((-(2.0**52), np.maximum(mine[-1], 2.0**52)) if is_count else mine[[0, -1]])
    )
    return every.reshape(len(every), -1).T


def _pieces(own: Component, knots: Array) -> Iterator[tuple[Array, tuple[Values, Values]]]:
    """Knots and ends to integrate with. A density is cut in two at a pole within it, so that every pole is an end."""
    if own.kind != "reals":
        yield knots, (own.low, own.high)
        return
    cuts = [own.low, own.high]
    for point in (own.centre_of_z, np.zeros(own.batch_shape)):
        is_pole = np.isposinf(own.standard.log_prob(point)) & (own.low < point) & (point < own.high)
        if is_pole.any():
            cuts = [own.low, np.where(is_pole, point, own.centre_of_z), own.high]
    for ends in itertools.pairwise(np.broadcast_to(cut, len(knots)) for cut in cuts):
        yield clear_of_ends(knots, *ends), ends
