"""Bayesian model averaging."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from oracle.arrays import as_floats
from oracle.distributions import Distribution
from oracle.distributions.mixture import Blend
from oracle.measures import ENTROPY, PAIRWISE, Average, Measure, Terms, resolve
from oracle.messages import quoted
from oracle.models import arguments
from oracle.models.families import Family
from oracle.models.inputs import InputModel, Seed
from oracle.numerics import Array, Values
from oracle.posterior import Posterior, Summand, closed_form, seeded
from oracle.results import Split


@dataclass(frozen=True, kw_only=True)
class AverageSplit(Split):
    between_models: Any
    """The part of `between` that would remain if each model's θ were averaged out: that about the model."""


@dataclass(frozen=True, eq=False)
class Weighted:
    """Models and their probabilities, which data reweight."""

    models: Sequence[Any]
    weights: Any = None
    log_weights: Array = field(init=False, repr=False)
    """Kept, since a model whose weight has underflowed can still recover."""

    def __post_init__(self) -> None:
        count = len(self.models)
        weights = np.ones(count) if self.weights is None else arguments.finite("weights", self.weights)
        if weights.shape[:1] != (count,) or (weights < 0).any() or not weights.any(axis=0).all():
            raise ValueError(
                f"weights must hold a number for each of the {count} models, none negative and not all 0"
            )
        with np.errstate(divide="ignore"):
            vars(self).update(vars(self._with(self.models, np.log(weights))))

    def _with(self, models: Sequence[Any], log_weights: ArrayLike) -> Self:
        changed, logs = copy.copy(self), special.log_softmax(log_weights, axis=0)
        weights = np.exp(logs)
        weights.flags.writeable = logs.flags.writeable = False
        vars(changed).update(models=tuple(models), weights=weights, log_weights=logs)
        return changed

    def update(self, *data: Any, **options: Any) -> Self:
        """Updates each model, and multiplies its weight by its evidence. It takes what the models' `update` takes."""
        joint = self._log_joint(data, options)
        # A model that the data rule out has no posterior, and needs none.
        pairs = zip(self.models, joint, strict=True)
        return self._with(
            [one if np.isneginf(log).all() else one.update(*data, **options) for one, log in pairs], joint
        )

    def log_evidence(self, *data: Any, **options: Any) -> Array:
        """log Σ weight × the model's evidence. It takes what `update` takes."""
        return special.logsumexp(self._log_joint(data, options), axis=0)

    def _log_joint(self, data: tuple[Any, ...], options: dict[str, Any]) -> Array:
        joint, refusals = np.full(self.log_weights.shape, -np.inf), []
        for number, model in enumerate(self.models):
            if not hasattr(model, "log_evidence"):
                raise ValueError(
                    f"a {type(model).__name__} has no evidence to reweight it by; update it first, and give its weight"
                )
            try:
                joint[number] = self.log_weights[number] + model.log_evidence(*data, **options)
            except ValueError as error:
                if not (
                    isinstance(model, Family)
                    and model.impossible(data[0] if data else options["values"]).any()
                ):
                    raise
                refusals.append(error)
        if np.isneginf(joint).all(axis=0).any():
            raise refusals[0]
        return joint


class ModelAverage(Weighted, Posterior):
    """Several models of the same outcomes, with a probability for each: one posterior over all their hypotheses.

    The predictive is q = Σ wₘ qₘ, and `update` multiplies each wₘ by the model's evidence. `within` is Σ wₘ withinₘ.
    The result's `between_models` is Σ wₘ D(qₘ, q), the part of `between` that lies between the models.

    `weights` are equal by default. Models with an input x give an average with `update`, `at` and `sample`, as theirs.
    A draw of θ holds the number of the model drawn, and then a draw for each model in turn.

    >>> both = oracle.ModelAverage([oracle.GammaPoisson(shape=1, rate=1), oracle.BetaGeometric(alpha=1, beta=1)])
    >>> both = both.update([0, 7, 1, 0, 4])
    >>> both.weights.round(3), round(both.decompose().between_models, 4)
    (array([0.033, 0.967]), 0.0071)
    """

    def __new__(
        cls, models: Sequence[Posterior] | Sequence[InputModel] = (), weights: ArrayLike | None = None
    ) -> Any:
        if isinstance(models, Sequence) and models and all(isinstance(each, InputModel) for each in models):
            return InputAverage(models, weights)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        models = self.models
        if not (
            isinstance(models, Sequence) and models and all(isinstance(each, Posterior) for each in models)
        ):
            raise ValueError(
                f"models must be a list of the oracle's models, all with an input x or all without, not {quoted(models)}"
            )
        outcomes = {
            f"{np.max(each.predictive.support()[1]) + 1:g} classes" if each.kind == "classes" else each.kind
            for each in models
        }
        _require_one(outcomes)
        super().__post_init__()
        shapes = [self.weights.shape[1:], *(each.batch_shape for each in models)]
        try:
            shape = vars(self)["batch_shape"] = np.broadcast_shapes(*shapes)
        except ValueError:
            raise ValueError(
                f"the weights' and the models' batches must broadcast together, but have shapes {shapes}"
            ) from None
        models = [
            each
            if own == shape
            else each.take(np.broadcast_to(np.arange(math.prod(own)).reshape(own), shape))
            for each, own in zip(models, shapes[1:], strict=True)
        ]
        vars(self).update(
            vars(self._with(models, [np.broadcast_to(each, shape) for each in self.log_weights]))
        )

    @property
    def predictive(self) -> Blend:
        return Blend(tuple(each.predictive for each in self.models), self.weights)

    @property
    def without_class(self) -> str:
        return next(filter(None, (each.without_class for each in self.models)), "")

    def take(self, index: Array) -> Self:
        log_weights = self.log_weights.reshape(len(self.models), -1)[:, index]
        taken = self._with([each.take(index) for each in self.models], log_weights)
        vars(taken)["batch_shape"] = np.shape(index)
        return taken

    def sample(self, size: int, seed: Seed = None) -> Array:
        generator = seeded(seed)
        draws = [each.sample(size, generator) for each in self.models]
        # Entries that are a function's inputs or an ensemble's items share one hypothesis, and so one model.
        shape = [1] * len(self.batch_shape) if self.without_class else self.batch_shape
        levels = np.broadcast_to(generator.random((size, *shape)), (size, *self.batch_shape))
        return _packed(_choose(self.weights, levels), draws)

    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        return self.sample(shape[0], generator)

    def likelihood(self, theta: Array) -> Blend:
        theta, start, hypotheses = as_floats(theta, "theta"), 1, []
        for model in self.models:
            own = model.take(np.array(0)).sample(0).shape[1:]
            columns = theta[..., start : (start := start + math.prod(own))]
            hypotheses.append(model.likelihood(columns.reshape(theta.shape[:-1] + own)))
        return _chosen(hypotheses, theta[..., 0])

    def average(self, function: Summand, floor: Values = 0.0) -> Average:
        parts = self._each(lambda model: model.average(function, floor))
        return Average(self._mean(parts, "value"), _methods(parts), self._error(parts))

    def centred(self, origin: Values) -> tuple[Self, Values]:
        models, origins = zip(*(each.centred(origin) for each in self.models), strict=True)
        return (self._with(models, self.log_weights), origin) if all(map(np.any, origins)) else (self, 0.0)

    def nearest(self, truth: Distribution) -> Distribution | str:
        """Data lead to the nearest hypothesis of whichever model has the nearest."""
        found = self._each(lambda model: model.nearest(truth))
        reachable = {number: each for number, each in found.items() if not isinstance(each, str)}
        if not reachable:
            return next(iter(found.values()))
        distances = [
            np.where(self.log_weights[number] > -np.inf, ENTROPY.divergence(truth, each), np.inf)
            for number, each in reachable.items()
        ]
        return _chosen(list(reachable.values()), np.argmin(np.broadcast_arrays(*distances), axis=0))

    def decompose(self, measure: str | Measure = "entropy") -> AverageSplit:
        """As for any posterior, with `between_models` too."""
        split = super().decompose(measure)
        with np.errstate(all="ignore"):
            part = (
                np.minimum(self._between_models(resolve(measure)).between, split.between)
                if np.size(split.total)
                else split.total
            )
        return AverageSplit(**vars(split), between_models=self._shaped(part))

    def terms(self, measure: Measure) -> Terms:
        if measure in self.closed_forms:
            return super().terms(measure)
        parts = self._each(lambda model: model.terms(measure))
        within = self._mean(parts, "within")
        between = self._mean(parts, "between") + self._between_models(measure).between
        notes = tuple(dict.fromkeys(note for part in parts.values() for note in part.notes))
        return Terms(
            within + between,
            within,
            between,
            f"over the models: {_methods(parts)}",
            self._error(parts),
            notes,
        )

    @closed_form(PAIRWISE)
    def _pairwise(self) -> Terms:
        """Pairs of hypotheses cross the models, so this is no sum of the models' own terms, unless one is infinite."""
        parts = self._each(lambda model: model.terms(PAIRWISE))
        within, between = self._mean(parts, "within"), np.array(self._mean(parts, "between"))
        if len(parts) == 1 or not len(finite := np.flatnonzero(np.isfinite(between))):
            return Terms(within + between, within, between, _methods(parts), self._error(parts))
        found = self.take(finite).in_blocks(PAIRWISE.split)
        between.flat[finite] = found.between
        return Terms(within + between, within, between, found.method, self._error(parts))

    def _between_models(self, measure: Measure) -> Terms:
        return self.in_blocks(lambda part: measure.split(_Predictives(part.predictive)))

    def _each(self, function: Callable[[Posterior], Any]) -> dict[int, Any]:
        """By the number of each model that is still possible."""
        return {
            number: function(model)
            for number, model in enumerate(self.models)
            if np.any(self.log_weights[number] > -np.inf)
        }

    def _mean(self, parts: dict[int, Any], name: str) -> Array:
        """An infinity counts however small its weight."""
        values = np.array([np.broadcast_to(getattr(part, name), self.batch_shape) for part in parts.values()])
        weights, possible = self.weights[list(parts)], self.log_weights[list(parts)] > -np.inf
        with np.errstate(invalid="ignore"):
            return np.where(possible, np.where(np.isinf(values), values, weights * values), 0).sum(axis=0)

    def _error(self, parts: dict[int, Any]) -> Array | None:
        """The models' errors may be correlated, so they are added as they are."""
        sampled = {number: part for number, part in parts.items() if part.standard_error is not None}
        return self._mean(sampled, "standard_error") if sampled else None


class InputAverage(Weighted, InputModel):
    """What `ModelAverage` gives for models with an input x."""

    def __post_init__(self) -> None:
        _require_one({f"{each.classes} classes" if each.classes else "reals" for each in self.models})
        super().__post_init__()
        if self.weights.ndim > 1:
            raise ValueError("weights must hold one number for each model")

    @property
    def classes(self) -> int | None:
        return self.models[0].classes

    def at(self, x: ArrayLike) -> ModelAverage:
        return ModelAverage([each.at(x) for each in self.models], self.weights)

    def draw(self, x: ArrayLike, size: int, generator: np.random.Generator) -> Array:
        levels, *seeds = generator.random((size, 1)), *generator.integers(2**63, size=len(self.models))
        draws = [
            each.sample(arguments.inputs("x", x), size, seed)
            for each, seed in zip(self.models, seeds, strict=True)
        ]
        return _packed(np.broadcast_to(_choose(self.weights, levels), draws[0].shape[:2]), draws)


@dataclass(frozen=True)
class _Predictives:
    """The models' predictives as the hypotheses, which a measure can split like any others."""

    predictive: Blend

    def take(self, index: Array) -> "_Predictives":
        return _Predictives(self.predictive.take(index))

    def average(self, function: Summand, floor: Values = 0.0) -> Average:
        pairs = zip(self.predictive.weights, self.predictive.components, strict=True)
        terms = (np.where(weight > 0, weight * function(q), 0) for weight, q in pairs if weight.any())
        return Average(sum(terms, np.zeros(())), "sum")


def _require_one(outcomes: set[str]) -> None:
    if len(outcomes) > 1:
        raise ValueError(
            f"the models must be of the same outcomes, but these are of {' and of '.join(sorted(outcomes))}"
        )


def _methods(parts: dict[int, Any]) -> str:
    return "; ".join(dict.fromkeys(part.method for part in parts.values()))


def _choose(weights: Array, levels: Array) -> Array:
    """A model's number for each uniform level."""
    return sum((levels >= below for below in np.cumsum(weights, axis=0)[:-1]), np.zeros(levels.shape))


def _packed(numbers: Array, draws: list[Array]) -> Array:
    columns = (each if each.ndim > numbers.ndim else each[..., None] for each in (numbers, *draws))
    return np.concatenate(list(columns), axis=-1)


def _chosen(distributions: list[Distribution], numbers: Array) -> Blend:
    """For each entry, the distribution with that number."""
    return Blend(tuple(distributions), np.equal.outer(np.arange(len(distributions)), numbers).astype(float))
