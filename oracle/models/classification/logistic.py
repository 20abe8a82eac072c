"""Bayesian logistic regression."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.distributions import Categorical
from oracle.measures import Average, Measure, Terms
from oracle.models import arguments
from oracle.models.classification.density import WeightDensity
from oracle.models.classification.importance import ImportanceSample
from oracle.models.classification.logits import (
    BENDS,
    VALUES,
    Block,
    Function,
    Logits,
    class_probabilities,
    integrated,
    replicated,
)
from oracle.models.classification.marginals import Marginals, marginals
from oracle.models.inputs import Seed
from oracle.models.weights import WeightModel
from oracle.numerics import Array, Values

MOST_INTEGRATED = 3
MOST_WEIGHTS = 100
MOST_ROWS = 100_000
_WIDEST = 1e8  # a logit's prior deviation: beyond it, rounding moves the logit by more than 1e-8
_ROUGHEST = 0.05  # the standard error as a share of the part between hypotheses, each summed over the inputs


@dataclass(frozen=True, kw_only=True, eq=False)
class LogisticRegression(WeightModel):
    """P(y = 1 | x, w) = 1 / (1 + exp(−basis(x) · w)), with w ~ N(0, prior_variance). y is 0 or 1.

    basis: takes n inputs, shaped as you pass them, and returns (n, p). A row depends on its input alone.
    prior_variance: one number, or one for each weight.

    Up to three weights are integrated by quadrature, to 1e-6. More are sampled, with a standard error.

    >>> model = oracle.LogisticRegression(basis=lambda x: np.vander(x, 2), prior_variance=1)
    >>> round(model.update([-1, 0, 1, 2], [0, 1, 0, 1]).at(3).decompose().expected_entropy, 6)
    0.403551
    """

    _rows: Array | None = field(default=None, init=False, repr=False)
    """Each observation's features times the prior deviations, negated for class 0."""

    @property
    def classes(self) -> int:
        return 2

    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        x, y = arguments.observations(x, y)
        if not len(x):
            return self
        rows = self._scaled(x) * (2 * arguments.labels(y, 2) - 1)[:, None]
        rows = rows if self._rows is None else np.vstack([self._rows, rows])
        if len(rows) > MOST_ROWS or rows.shape[1] > MOST_WEIGHTS:
            raise ValueError(
                f"a LogisticRegression takes at most {MOST_ROWS:,} observations and {MOST_WEIGHTS} weights, not "
                f"{len(rows):,} and {rows.shape[1]:,}"
            )
        after = replace(self)
        vars(after)["_rows"] = rows
        return after

    def at(self, x: ArrayLike) -> "LogitsAtInputs":
        """The posterior of the logit at each input."""
        features = self._free(self._scaled(x))
        entries = arguments.per_input(np.arange(len(features)), x)
        if self._rows is not None and features.shape[1] > MOST_INTEGRATED:
            return SampledLogits(self, features, entries)
        density = WeightDensity(features[:0]) if self._rows is None else self._density
        return IntegratedLogits(self, features, entries, marginals(density, features))

    def draw(self, x: ArrayLike, size: int, generator: np.random.Generator) -> Array:
        return self.draw_logits(self._free(self._scaled(x)), size, generator)

    def draw_logits(self, features: Array, size: int, generator: np.random.Generator) -> Array:
        if self._rows is None:
            return generator.standard_normal((size, features.shape[1])) @ features.T
        return self.importance_sample.draw(size, generator) @ features.T

    def hypotheses(self, x: ArrayLike, size: int, seed: Seed = None) -> Categorical:
        return Categorical(class_probabilities(self.sample(x, size, seed)))

    @cached_property
    def importance_sample(self) -> ImportanceSample:
        return ImportanceSample.of(self._density)

    @cached_property
    def _density(self) -> WeightDensity:
        assert self._rows is not None
        return WeightDensity(self._free(self._rows))

    def _scaled(self, x: ArrayLike) -> Array:
        with np.errstate(over="ignore"):
            scaled = self.features(x) * np.sqrt(self.prior_variance)
        if (widest := np.abs(scaled).max(initial=0)) > _WIDEST:
            raise ValueError(
                f"a logit's prior standard deviation may be at most {_WIDEST:g}, not {widest:.3g}; centre and "
                "rescale x, or lower prior_variance"
            )
        return scaled

    def _free(self, scaled: Array) -> Array:
        """Without the columns of weights that the prior fixes at 0, though one always stays."""
        free = np.broadcast_to(self.prior_variance, scaled.shape[1]) > 0
        return scaled[:, free] if free.any() else scaled[:, :1]

    def _width(self) -> int | None:
        return None if self._rows is None else self._rows.shape[1]


@dataclass(frozen=True, eq=False)
class LogitsAtInputs(Logits):
    """A logistic regression's posterior of the logit at some inputs. Its draws are joint."""

    model: LogisticRegression
    features: Array = field(repr=False)
    entries: Array
    """Rows of `features`, in the batch's shape."""

    def __post_init__(self) -> None:
        vars(self)["batch_shape"] = np.shape(self.entries)

    @property
    def title(self) -> str:
        return "Logistic regression"

    def take(self, index: Array) -> Self:
        return replace(self, entries=np.ravel(self.entries)[index])

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.model.draw_logits(self.features[np.ravel(self.entries)], shape[0], generator).reshape(
            shape
        )


@dataclass(frozen=True, eq=False)
class IntegratedLogits(LogitsAtInputs):
    marginals: Marginals = field(repr=False)

    def expect(self, function: Function, floor: Values = 0.0) -> Average:
        table = self.marginals.take(self.entries)
        low, high = table.ends()
        knots = np.hstack(
            [np.linspace(low, high, 4).T, np.clip(table.node(BENDS), low[:, None], high[:, None])]
        )
        return integrated(
            function,
            lambda k, rows: (table.logit(k, rows), table.density(k, rows)),
            knots,
            1e-7,
            np.maximum(floor, 1e-3),
        )


class SampledLogits(LogitsAtInputs):
    def expect(self, function: Function, floor: Values = 0.0) -> Average:
        sample, features = self.model.importance_sample, self.features[self.entries]
        method = f"importance sampling, {sample.log_ratios.size:,} draws"

        def blocks(points: Array, weights: Array) -> Iterator[Block]:
            for part in arguments.batches(len(points), max(VALUES // len(features), 1)):
                yield points[part] @ features.T, weights[part, None]

        return replicated(function, map(blocks, sample.points, sample.weights), method)

    def terms(self, measure: Measure) -> Terms:
        terms = super().terms(measure)
        assert terms.standard_error is not None
        error, between = np.mean(terms.standard_error), np.mean(terms.between)
        if error > max(_ROUGHEST * between, 1e-4):
            raise ValueError(
                f"the standard error, {error:.2g}, is over {_ROUGHEST:.0%} of the part between hypotheses. Use fewer "
                "weights or a lower prior_variance"
            )
        # Far from the data a few rare draws can decide the term, and a sample that misses them looks precise.
        is_rough = (terms.standard_error >= 0.1 * terms.between) & self.features[self.entries].any(axis=-1)
        if not is_rough.any():
            return terms
        note = (
            f"The standard error is withheld at {is_rough.sum():,} of {is_rough.size:,} inputs, where the part between "
            "hypotheses is tiny, and rests on a few rare draws."
        )
        errors = np.where(is_rough, np.nan, terms.standard_error)
        return terms._replace(standard_error=errors, notes=(*terms.notes, note))
