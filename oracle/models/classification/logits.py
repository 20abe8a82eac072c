"""Posteriors over logits: one logit, by quadrature, or any number, from replicated samples."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.arrays import as_floats
from oracle.distributions import Categorical, Kind, pick
from oracle.measures import ENTROPY, PAIRWISE, Average, Measure, Terms
from oracle.numerics import Array, Values
from oracle.numerics.adaptive import integrate
from oracle.posterior import Posterior, Summand, closed_form

Function = Callable[[Array], Array]
"""Takes logits of shape (some, entries), or (some, entries, classes), and gives (some, entries, ...)."""
Block = tuple[Array, Array]
"""Some draws of the logits, as a `Function` takes them, and their weights, (some, entries)."""

BENDS = np.array([-40.0, -12, -4, 0, 4, 12, 40])
"""Logits that mark out the logistic function's bend. At 0, the most probable class changes."""
REPLICATES = 16
_ENTRIES = 256
_LEAST = 1e-300
VALUES = 2**15  # in one call of a function


def class_probabilities(logit: Array) -> Array:
    # With the classes outermost in memory, sums over them are several times quicker.
    return np.moveaxis(special.expit([-logit, logit]), 0, -1)


class _Floored(Categorical):
    """A probability that underflows is held at _LEAST, since no class is impossible. Its logarithm is unknown."""

    def pmf(self, y: ArrayLike) -> Array:
        return Categorical(self.weights).pmf(y)

    def log_prob_inside(self, y: Array) -> Array:
        if np.any(pick(self.weights, y) <= _LEAST):
            raise ValueError(
                f"the logits lie so far apart that a class's probability is under {_LEAST:g}, where its log loss "
                "cannot be computed. Use the Brier score"
            )
        return super().log_prob_inside(y)


class Logits(Posterior):
    """p(y | f) = softmax(f). For two classes θ may be one logit, that of class 1 over class 0."""

    @abstractmethod
    def take(self, index: Array) -> Self: ...

    @abstractmethod
    def expect(self, function: Function, floor: Values = 0.0) -> Average:
        """The mean of a function of the logits, for a posterior with one batch axis."""

    @property
    def kind(self) -> Kind:
        return "classes"

    @property
    def classes(self) -> int:
        return 2

    def likelihood(self, theta: Array) -> Categorical:
        return Categorical(class_probabilities(as_floats(theta, "theta")))

    def log_probabilities(self, theta: Array) -> Array:
        return np.moveaxis(special.log_expit([-theta, theta]), 0, -1)

    def average(self, function: Summand, floor: Values = 0.0) -> Average:
        def flattened(theta: Array) -> Array:
            shaped = theta.reshape(len(theta), *self.batch_shape, *theta.shape[2:])
            return function(self.likelihood(shaped)).reshape(theta.shape[:2])

        flat = self.take(np.arange(math.prod(self.batch_shape)))
        value, method, error = flat.expect(flattened, np.broadcast_to(floor, self.batch_shape).ravel())
        return Average(
            value.reshape(self.batch_shape),
            method,
            error if error is None else error.reshape(self.batch_shape),
        )

    @cached_property
    def predictive(self) -> Categorical:
        index, means = np.arange(math.prod(self.batch_shape)), [np.empty((0, self.classes))]
        for start in range(0, len(index), _ENTRIES):
            part = self.take(index[start : start + _ENTRIES])
            means.append(part.expect(lambda theta: self.likelihood(theta).weights).value)
        return _Floored(np.maximum(np.concatenate(means), _LEAST).reshape(*self.batch_shape, self.classes))

    @closed_form(PAIRWISE)
    def _pairwise(self) -> Terms:
        """E Σ (p − q) log(p/q), with log p from the logits, since p itself may underflow."""

        def route(part: Logits) -> Terms:
            q, within = part.predictive.probabilities(), part.average(ENTROPY.entropy_of)
            # Any constant may stand for log q. With the mean of log p, a sample's error in q cancels to first order.
            is_exact = within.standard_error is None
            centre = np.log(q) if is_exact else part.expect(part.log_probabilities).value

            def both_ways(theta: Array) -> Array:
                log_p = part.log_probabilities(theta)
                return ((np.exp(log_p) - q * (q > _LEAST)) * (log_p - centre)).sum(axis=-1)

            between, method, error = part.expect(both_ways, 1e-5)
            return Terms(within.value + np.abs(between), within.value, np.abs(between), method, error)

        return self.in_blocks(route)

    def terms(self, measure: Measure) -> Terms:
        terms = super().terms(measure)
        if terms.standard_error is None:
            return terms
        index = np.arange(math.prod(self.batch_shape))
        parts = (self.take(index[start : start + _ENTRIES]) for start in range(0, len(index), _ENTRIES))
        errors = (part.average(measure.entropy_of).standard_error for part in parts)
        worst = max(error.max() for error in errors if error is not None)
        note = f"The standard error is that of the part between hypotheses. That of the part within is at most {worst:.1g}."
        return terms._replace(notes=(*terms.notes, note))


def integrated(
    function: Function,
    locate: Callable[[Array, Array], tuple[Array, Array]],
    knots: Array,
    tolerance: float,
    floor: Values,
) -> Average:
    """The mean of `function` over one logit for each row of `knots`.

    locate(t, rows) gives the logit at each t, and the density of t but for a constant.
    """

    def integrand(t: Array, rows: Array) -> Array:
        logits, density = locate(t, rows[:, None])
        # `function` wants a column for each entry, so each panel takes the next free place in its own.
        order, place = np.argsort(rows, kind="stable"), np.empty(len(rows), int)
        place[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
        table = np.zeros((place.max() + 1, t.shape[1], len(knots)))
        table[place, :, rows] = logits
        values = function(table.reshape(-1, len(knots)))
        shapes.append(values.shape[2:])
        values = np.moveaxis(values.reshape(*table.shape, -1)[place, :, rows], -1, 0)
        return np.concatenate([[density], np.where(density > 0, values * density, 0)])

    shapes: list[tuple[int, ...]] = []
    floor = np.maximum(floor, 1e-290)
    found = integrate(integrand, knots, tolerance=tolerance, floor=floor)
    if not found.settled(100 * tolerance, floor).all():
        raise ValueError("the mean over the logit does not settle")
    return Average((found.value[1:] / found.value[0]).T.reshape(len(knots), *shapes[0]), "quadrature")


def replicated(function: Function, replicates: Iterable[Iterable[Block]], method: str) -> Average:
    """The weighted mean of `function` over independent replicates of a sample, and its standard error."""
    sums, masses = [], []
    for blocks in replicates:
        total, mass = np.zeros(()), np.zeros(())
        for logits, weights in blocks:
            values = function(logits)
            weights = weights.reshape(*weights.shape, *[1] * (values.ndim - 2))
            total, mass = total + (weights * values).sum(axis=0), mass + weights.sum(axis=0)
        sums.append(total)
        masses.append(mass)
    mean = np.sum(sums, axis=0) / np.sum(masses, axis=0)
    deviations = (sums - mean * masses) / np.sum(masses, axis=0)
    return Average(mean, method, np.hypot.reduce(deviations, axis=0) * math.sqrt(len(sums) / (len(sums) - 1)))
