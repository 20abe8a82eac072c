"""What all conjugate families share. A family supplies the abstract methods, in one file of this package."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
from oracle.distributions import Distribution
from oracle.distributions.base import Formula
from oracle.measures import Measure, Terms, resolve
from oracle.models.families.declaration import COUNT, Declaration
from oracle.models.families.statistics import SufficientStatistics, summarise, summarise_without_each
from oracle.numerics import Array, Values, unravel
from oracle.numerics.special import is_count
from oracle.posterior import Posterior, whole_number
from oracle.results import Split

if TYPE_CHECKING:
    from oracle.symbolic import Derivation, Pair

FAMILIES: dict[str, type["Family"]] = {}


class Data(NamedTuple):
    """Checked observations."""

    values: Array
    counts: Array
    sizes: Array | None = None
    """Each one's exposure or number of trials, if those were given."""


class Family(Posterior):
    """A likelihood p(y|θ) and a conjugate distribution p(θ), prior or posterior. Immutable.

    Parameters may be arrays, which broadcast: the object then stands for one model an entry.
    """

    declaration: ClassVar[Declaration]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "declaration" in vars(cls):
            FAMILIES[cls.declaration.name] = cls

    def __post_init__(self) -> None:
        shapes = {}
        for parameter in self.declaration.parameters:
            name, by_class = parameter.name, parameter.role == "classes"
            values = parameter.domain.read(name, getattr(self, name))
            values.flags.writeable = False
            if by_class and (values.ndim == 0 or values.shape[-1] < 2):
                raise ValueError(f"{name} must have 2 or more entries on its last axis")
            shapes[name] = values.shape[:-1] if by_class else values.shape
            number = int if parameter.role == "trials" else float
            object.__setattr__(self, name, values if values.ndim else number(values))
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

    @classmethod
    def typical(cls) -> Self:
        return cls(**{each.name: each.typical for each in cls.declaration.parameters})

    @property
    def title(self) -> str:
        return self.declaration.title

    def arguments(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in self.declaration.parameters}

    def _with(self: Any, **arguments: Values) -> Any:
        try:
            return replace(self, **arguments)
        except ValueError as error:
            raise ValueError(f"these data take the posterior beyond float64: {error}") from None

    def take(self, index: Array) -> Self:
        places, taken = unravel(index, self.batch_shape or (1,)), {}
        for parameter in self.declaration.parameters:
            values = getattr(self, parameter.name)
            classes = values.shape[-1:] if parameter.role == "classes" else ()
            taken[parameter.name] = np.broadcast_to(values, (*(self.batch_shape or (1,)), *classes))[places]
        return self._with(**taken)

    def centred(self, origin: Values) -> tuple[Self, Values]:
        name = self.declaration.location
        return (self._with(**{name: getattr(self, name) - origin}), origin) if name else (self, 0.0)

    @property
    def without_class(self) -> str:
        return ""

    def update(self, values: ArrayLike, counts: ArrayLike | None = None, **sizes: ArrayLike | None) -> Self:
        """The posterior after observing `values`, each as often as `counts` says (once by default).

        `GammaPoisson` also takes `exposure=`, and `BetaBinomial` takes `trials=`, with a number for each value.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            return self.posterior(self._summarise(self._observations(values, counts, sizes)))

    def log_evidence(
        self, values: ArrayLike, counts: ArrayLike | None = None, **sizes: ArrayLike | None
    ) -> Values:
        """log ∫ Π p(yᵢ|θ) p(θ) dθ, of the values in the order given. It takes what `update` takes."""
        data = self._observations(values, counts, sizes)
        seen = data.counts > 0
        data = Data(data.values[seen], data.counts[seen], None if data.sizes is None else data.sizes[seen])
        with np.errstate(all="ignore"):
            evidence = self._log_evidence(self._summarise(data), data)
        if not np.isfinite(evidence).all():
            raise ValueError("the evidence of these data is beyond float64")
        return self._shaped(evidence + 0.0)

    def leave_one_out(
        self, values: ArrayLike, counts: ArrayLike | None = None, **sizes: ArrayLike | None
    ) -> Array:
        """log q(y | all the data but one copy of y), for each y of `values`."""
        self.require_single("leave-one-out")
        with np.errstate(over="ignore", invalid="ignore"):
            return self._held_out(self._observations(values, counts, sizes))

    def terms(self, measure: Measure) -> Terms:
        for parameter in self.declaration.parameters:
            name, (low, high) = parameter.name, parameter.domain.trusted
            if np.min(getattr(self, name)) < low or np.max(getattr(self, name)) > high:
                raise ValueError(
                    f"float64 results can be trusted only for {name} from {low:g} to {high:g}; try exact()"
                )
        return super().terms(measure)

    def exact(self, digits: int = 50, measure: str | Measure = "entropy") -> Split:
        """The same terms as mpmath numbers, right to `digits` digits, evaluated from the derivation."""
        self.require_single("exact")
        digits = whole_number("digits", digits, 1)
        from oracle.symbolic import evaluate

        values = {name: np.asarray(value).tolist() for name, value in self.arguments().items()}
        return evaluate(self.derivation(measure), values, digits)

    def derivation(self, measure: str | Measure = "entropy") -> "Derivation":
        """The same terms as SymPy expressions in symbols named after the arguments, with the steps."""
        resolve(measure).require(self.kind)
        from oracle.symbolic import derive_pair

        return derive_pair(self.pair(), resolve(measure))

    def nearest(self, truth: Distribution) -> Distribution | str:
        """Each likelihood is an exponential family, so the truth's moments fix its KL projection."""
        mean, variance = truth.mean(), np.array(np.nan)
        if not np.isfinite(mean).all():
            return "The truth has no finite mean, which puts every hypothesis infinitely far from it"
        if self.declaration.location and not np.isfinite(variance := truth.variance()).all():
            return "The truth has no finite variance, which puts every hypothesis infinitely far from it"
        theta = self.kl_projection(mean, variance)
        return (
            "The truth's moments lie beyond those of every hypothesis"
            if theta is None
            else self.likelihood(theta)
        )

    def require_single(self, what: str) -> None:
        if self.batch_shape:
            raise ValueError(f"{what} needs a single model, not parameters of shape {self.batch_shape}")

    def support(self) -> tuple[float, float]:
        """The least and the greatest value of y that every entry can give."""
        low, high = self.predictive.support()
        return np.max(low).item(), np.min(high).item()

    def describe_outcomes(self) -> str:
        low, high = self.support()
        kind = "whole numbers" if self.declaration.discrete else "finite numbers"
        if np.isfinite(high):
            return f"{kind} from {low:g} to {high:.15g}"
        return f"{kind}, {low:g} or more" if np.isfinite(low) else kind

    def impossible(self, values: ArrayLike) -> Array:
        """Which of `values` no hypothesis can produce."""
        values = as_floats(values, "values", gaps=True)
        low, high = self.support()
        valid = is_count(values) if self.declaration.discrete else np.isfinite(values)
        return ~(valid & (values >= low) & (values <= high))

    def _observations(
        self, values: ArrayLike, counts: ArrayLike | None, sizes: Mapping[str, ArrayLike | None]
    ) -> Data:
        values = np.atleast_1d(as_floats(values, "values"))
        if values.ndim > 1:
            raise ValueError(f"values must be one list of observations, not an array of shape {values.shape}")
        counts = np.ones(len(values)) if counts is None else np.atleast_1d(COUNT.read("counts", counts))
        if counts.shape != values.shape:
            raise ValueError(f"counts must have one entry for each of the {len(values):,} values")
        data, own = Data(values, counts), self.declaration.per_observation
        for name, given in sizes.items():
            if own is None or name != own.name:
                raise ValueError(f"the {self.title} model takes no {name}")
            if given is not None:
                if np.shape(given := own.domain.read(name, given)) not in ((), values.shape):
                    raise ValueError(f"{name} must have one entry for each of the {len(values):,} values")
                data = Data(values, counts, np.broadcast_to(given, values.shape))
        self._require_possible(data)
        return data

    def _require_possible(self, data: Data) -> None:
        if np.any(bad := self.impossible(data.values) & (data.counts > 0)):
            index = np.argmax(bad)
            raise ValueError(
                f"values must be {self.describe_outcomes()}, but values[{index}] is {data.values[index]:.15g}"
            )

    def _summarise(self, data: Data) -> SufficientStatistics:
        return summarise(*data)

    def _held_out(self, data: Data) -> Array:
        rest = self.posterior(summarise_without_each(*data))
        return (rest.predictive if data.sizes is None else rest.predictive_of(data.sizes)).log_prob(
            data.values
        )

    def predictive_of(self, size: Array) -> Distribution:
        """The predictive of one observation with this exposure or number of trials."""
        raise NotImplementedError

    def predictive_sum(self, amount: Array) -> Distribution:
        """The distribution of the sum of `amount` more observations. Needed of families of counts."""
        raise NotImplementedError

    def kl_projection(self, mean: Array, variance: Array) -> Array | None:
        """The θ nearest in KL to a truth with these moments, among those that data can lead to."""
        raise NotImplementedError

    @property
    @abstractmethod
    def predictive(self) -> Formula: ...

    @abstractmethod
    def likelihood(self, theta: Array) -> Formula: ...

    @classmethod
    @abstractmethod
    def pair(cls) -> "Pair":
        """The two densities and their supports: all that the symbolic engine is told."""

    @abstractmethod
    def posterior(self, summary: SufficientStatistics) -> Self:
        """The posterior. Arrays in `summary` broadcast against the parameters."""

    @abstractmethod
    def _log_evidence(self, summary: SufficientStatistics, data: Data) -> Array: ...
