"""What all families share. A family supplies the abstract methods, in one file of this package."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from oracle.distributions import Distribution
from oracle.messages import quoted
from oracle.models.families.declaration import COUNT, Declaration, numbers
from oracle.models.families.statistics import SufficientStatistics, summarise, summarise_without_each
from oracle.numerics import Array
from oracle.numerics.quadrature import Rule
from oracle.numerics.special import is_count
from oracle.results import Split, check_measure
from oracle.scenarios.fields import Numbers

if TYPE_CHECKING:
    from oracle.symbolic import Derivation, Pair

FAMILIES: dict[str, type["Family"]] = {}


class Family(ABC):
    """A likelihood p(y|θ) and a current distribution p(θ), prior or posterior. Immutable.

    Parameters may be arrays, which broadcast: the object then stands for one model an entry.
    """

    declaration: ClassVar[Declaration]
    batch_shape: tuple[int, ...]

    def __init_subclass__(cls) -> None:
        if "declaration" in vars(cls):
            FAMILIES[cls.declaration.name] = cls

    def __post_init__(self) -> None:
        shapes = {}
        for parameter in self.declaration.parameters:
            field = parameter.field
            values = parameter.domain.read(field.name, getattr(self, field.name))
            values.flags.writeable = False
            stored = values if values.ndim else float(values)
            if isinstance(field, Numbers):
                if values.ndim == 0 or values.shape[-1] < field.fewest:
                    raise ValueError(
                        f"{field.name} must have {field.fewest} or more entries on its last axis"
                    )
            elif field.whole and values.ndim == 0:
                stored = int(values)
            shapes[field.name] = values.shape[:-1] if isinstance(field, Numbers) else values.shape
            object.__setattr__(self, field.name, stored)
        try:
            object.__setattr__(self, "batch_shape", np.broadcast_shapes(*shapes.values()))
        except ValueError:
            found = ", ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
            raise ValueError(f"the arguments must broadcast together, but {found}") from None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        arrays = (np.asarray(value) + 0.0 for value in self.arguments().values())
        return self.declaration.name, *((array.shape, array.tobytes()) for array in arrays)

    def arguments(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in self.declaration.fields}

    def _with(self: Any, **arguments: Array) -> Any:
        """A copy with the arguments that an update has changed."""
        try:
            return replace(self, **arguments)
        except ValueError as error:
            raise ValueError(f"these data take the posterior beyond float64: {error}") from None

    def update(self, values: Any, counts: Any = None) -> Self:
        """The posterior after observing `values`, each as often as `counts` says (once by default)."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.posterior(self._summarise(*self._observations(values, counts)))

    @property
    @abstractmethod
    def predictive(self) -> Distribution:
        """q(y) = E p(y|θ), with SciPy's logpmf or logpdf, cdf and rvs."""

    def decompose(self, measure: str = "entropy") -> Split:
        """The total and its two parts in float64, in nats (or y's unit squared, for "variance")."""
        check_measure(measure)
        if 0 in self.batch_shape:
            nothing = np.empty(self.batch_shape)
            return Split(total=nothing, within=nothing, between=nothing, measure=measure)
        self._require_trusted()
        try:
            with np.errstate(all="ignore"):
                terms = self._terms(measure)
            if any(np.isnan(term).any() for term in terms):
                raise ValueError("an intermediate value is beyond float64")
        except ValueError as error:
            raise ValueError(
                f"{self.declaration.title} cannot be decomposed accurately here: {error}"
            ) from None
        return Split(
            **{name: self._shaped(term) for name, term in zip(_TERMS, terms, strict=True)},
            measure=measure,
            method="closed form" if measure == "variance" else self.declaration.method,
        )

    def exact(self, digits: int = 50, measure: str = "entropy") -> Split:
        """The same terms as mpmath numbers, right to `digits` digits, evaluated from the derivation."""
        self._require_single("exact")
        digits = _whole("digits", digits, 1)
        from oracle.symbolic import evaluate

        values = {name: np.asarray(value).tolist() for name, value in self.arguments().items()}
        return evaluate(self.derivation(measure), values, digits)

    def derivation(self, measure: str = "entropy") -> "Derivation":
        """The same terms as SymPy expressions in symbols named after the arguments, with the steps."""
        check_measure(measure)
        from oracle.symbolic import derive_pair

        return derive_pair(self.pair(), measure)

    def sample(self, size: int, seed: Any = None) -> Array:
        """`size` draws of θ, along the first axis. `seed` is a whole number or a NumPy generator."""
        try:
            generator = np.random.default_rng(seed)
        except (TypeError, ValueError):
            raise ValueError(f"seed must be a whole number, 0 or more, not {quoted(seed)}") from None
        with np.errstate(over="ignore", divide="ignore"):
            return self._draw(generator, (_whole("size", size, 0), *self.batch_shape))

    def _terms(self, measure: str) -> tuple[Array, Array, Array]:
        if measure == "entropy":
            return self._entropies()
        if measure == "variance":
            within, between = self._variances()
        else:
            within, between = self._entropies()[1], self._pairwise()
        return within + between, within, between

    def _shaped(self, term: Array) -> Array:
        if not self.batch_shape:
            return float(term)
        return term if np.shape(term) == self.batch_shape else np.broadcast_to(term, self.batch_shape).copy()

    def _require_single(self, what: str) -> None:
        if self.batch_shape:
            raise ValueError(f"{what} needs a single model, not parameters of shape {self.batch_shape}")

    def _require_trusted(self) -> None:
        for parameter in self.declaration.parameters:
            name, (low, high) = parameter.field.name, parameter.domain.trusted
            if np.min(getattr(self, name)) < low or np.max(getattr(self, name)) > high:
                raise ValueError(
                    f"float64 results can be trusted only for {name} from {low:g} to {high:g}; try exact()"
                )

    def _observations(self, values: Any, counts: Any) -> tuple[Array, Array]:
        values = np.atleast_1d(numbers("values", values))
        if values.ndim > 1:
            raise ValueError(f"values must be one list of observations, not an array of shape {values.shape}")
        counts = np.ones(len(values)) if counts is None else np.atleast_1d(COUNT.read("counts", counts))
        if counts.shape != values.shape:
            raise ValueError(f"counts must have one entry for each of the {len(values):,} values")
        if np.any(bad := self.impossible(values) & (counts > 0)):
            index = np.argmax(bad)
            raise ValueError(
                f"values must be {self.describe_outcomes()}, but values[{index}] is {values[index]:.15g}"
            )
        return values, counts

    def describe_outcomes(self) -> str:
        """The support, in words."""
        low, high = self.support()
        kind = "whole numbers" if self.declaration.discrete else "finite numbers"
        if np.isfinite(high):
            return f"{kind} from {low:g} to {high:.15g}"
        return f"{kind}, {low:g} or more" if np.isfinite(low) else kind

    def impossible(self, values: Array) -> Array:
        """Which of `values` no hypothesis can produce."""
        values = np.asarray(values, dtype=float)
        low, high = self.support()
        valid = is_count(values) if self.declaration.discrete else np.isfinite(values)
        return ~(valid & (values >= low) & (values <= high))

    def _summarise(self, values: Array, counts: Array) -> SufficientStatistics:
        return summarise(values, counts)

    def leave_one_out(self, values: Any, counts: Any = None) -> Array:
        """log q(y | all the data but one copy of y), for each y of `values`."""
        self._require_single("leave-one-out")
        values, counts = self._observations(values, counts)
        with np.errstate(over="ignore", invalid="ignore"):
            return self._held_out(values, counts)

    def _held_out(self, values: Array, counts: Array) -> Array:
        return self.posterior(summarise_without_each(values, counts)).predictive.log_prob(values)

    def support(self) -> tuple[float, float]:
        """The least and the greatest value of y."""
        return 0, np.inf

    @classmethod
    @abstractmethod
    def pair(cls) -> "Pair":
        """The two densities and their supports: all that the symbolic engine is told."""

    @abstractmethod
    def posterior(self, summary: SufficientStatistics) -> Self:
        """The posterior. Arrays in `summary` broadcast against the parameters."""

    @abstractmethod
    def _entropies(self) -> tuple[Array, Array, Array]:
        """Total, expected entropy and mutual information."""

    @abstractmethod
    def _variances(self) -> tuple[Array, Array]:
        """E Var(y|θ) and Var E(y|θ)."""

    @abstractmethod
    def _pairwise(self) -> Array:
        """The expected KL between two independent hypotheses."""

    @abstractmethod
    def _draw(self, generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
        """Draws of θ. A θ of several numbers has them on an extra last axis."""

    @abstractmethod
    def quadrature(self, points: int) -> Rule:
        """Values of θ laid out as its draws are, and their probabilities: the checks integrate with these."""

    @abstractmethod
    def likelihood(self, theta: Array) -> Distribution:
        """p(·|θ)."""

    def likelihood_entropy(self, theta: Array) -> Array:
        return self.likelihood(theta).entropy()

    @abstractmethod
    def likelihood_variance(self, theta: Array) -> Array:
        """Var(y|θ); for classes, the sum over their indicators."""

    @abstractmethod
    def kl_projection(self, mean: float, variance: float) -> Array | None:
        """The θ nearest in KL to a truth with these moments, among those that data can lead to."""


_TERMS = ("total", "within", "between")


def _whole(name: str, given: Any, least: int) -> int:
    if isinstance(given, bool) or not isinstance(given, int | np.integer) or given < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {quoted(given)}")
    return int(given)
