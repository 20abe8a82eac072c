"""A posterior against a truth."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from oracle.distributions import Categorical, Distribution, Tabulated
from oracle.distributions.categorical import UNDERFLOW
from oracle.measures import ENTROPY, Measure, resolve
from oracle.messages import quoted
from oracle.numerics import Array, Values
from oracle.outcomes import Outcomes
from oracle.posterior import Posterior
from oracle.results import Split
from oracle.truths.components import RealPoint
from oracle.truths.convert import as_distribution
from oracle.truths.labelled import in_order_of
from oracle.truths.prepared import Prepared, centred, impossible_values, require_same_kind
from oracle.truths.truth import Truth

if TYPE_CHECKING:
    import altair

    from oracle.truths.verdict import OutcomeComparison

QUANTITIES = (
    "true_entropy", "aleatoric_gap", "cross_entropy", "divergence", "limit_entropy", "misspecification",
)  # fmt: skip
_ROUNDING = 1e-11
"""A misspecification below this cannot be told from 0."""
_NO_LIMIT = "so no hypothesis is nearest to it, and the limits as data grow are undefined."


@dataclass(frozen=True, kw_only=True)
class Comparison(Split):
    """The posterior's own terms, and these. p* is the truth, q the predictive, θ° the hypothesis nearest p* in KL.

    G is the measure's entropy and D its divergence: by default Shannon's and Kullback and Leibler's, in nats.
    """

    true_entropy: Any
    """G(p*): the only aleatoric uncertainty there is."""
    aleatoric_gap: Any
    """`within` less `true_entropy`. None if both are infinite."""
    cross_entropy: Any
    """The score that q really earns, on average: by default the log loss."""
    divergence: Any
    """D(p*, q): the part of that score which a better forecast would remove."""
    limit_entropy: Any = None
    """G(p(·|θ°)): where `within` goes as data grow. None if there is no θ°."""
    misspecification: Any = None
    """D(p*, p(·|θ°)): the error that no data remove. None if there is no θ°."""
    well_specified: Any = None
    """Whether the truth is one of the hypotheses. None if the posterior has no hypothesis class of its own."""

    def plot(self) -> "altair.LayerChart":
        """An Altair chart of the two terms beside the true entropy and the divergence."""
        from oracle import plots

        return plots.comparison(self.to_frame(), self.definition)


@overload
def compare(  # type: ignore[overload-overlap]  # any other truth, below, means any but Outcomes
    model: Posterior, truth: Outcomes, measure: str | Measure = "entropy"
) -> "OutcomeComparison": ...
@overload
def compare(model: Posterior, truth: object, measure: str | Measure = "entropy") -> Comparison: ...
def compare(
    model: Posterior, truth: object, measure: str | Measure = "entropy"
) -> "Comparison | OutcomeComparison":
    """How a posterior stands against the process p* behind the data.

    It gives G(p*) as `true_entropy`, the predictive's expected score as `cross_entropy`, and their difference as
    `divergence`, which by default is KL(p* ‖ q). `truth` is a SciPy distribution, a `Mixture` or a `PointMass`. With
    an entry for each item, it may have array parameters or, for classes, be an array of probabilities.
    A pandas or xarray object is matched to the model's items and classes by its coordinates.
    Each value is right to 1e-8, relative to itself or to 1 nat. Failing that, ValueError says why.

    For real data, `truth` is the `Outcomes` that were observed. The values are then estimates, and the result's
    `summary()` gives the verdict with its intervals.

    >>> against = oracle.compare(oracle.GammaPoisson(shape=601, rate=101), stats.nbinom(2, 0.25))
    >>> round(against.mutual_information, 3), round(against.divergence, 3), against.well_specified
    (0.005, 0.706, False)
    """
    if not isinstance(model, Posterior):
        raise ValueError(
            f"model must be one of the oracle's models, such as GammaPoisson, not {quoted(model)}"
        )
    measure = resolve(measure)
    if isinstance(truth, Outcomes):
        from oracle.truths.verdict import compare_outcomes  # late, as it loads scipy.stats

        return compare_outcomes(model, truth, measure)
    truth, own = in_order_of(model, truth), model.decompose(measure)
    notes = list(own.notes)
    with np.errstate(all="ignore"):
        if quick := _in_one_pass(model, truth, measure):
            (entropy, divergence), shape = quick, model.batch_shape
            score, limits = entropy + divergence, _without_limits(model, notes)
        else:
            model, p, q, impossible = _aligned(model, truth, measure)
            shape = np.broadcast_shapes(model.batch_shape, p.batch_shape)
            is_infinite = impossible and measure.in_nats and not shape
            entropy = measure.entropy_of(p)
            divergence = np.array(np.inf) if is_infinite else _divergence(measure, p, q)
            score = entropy + divergence
            notes += _infinities(measure, p, entropy, divergence, impossible)
            if isinstance(p, RealPoint) and measure.in_nats:
                score = -q.log_prob(p.mean())
                if np.isinf(score).any():
                    notes.append("The model holds that value to be impossible, so the log loss is infinite.")
            limits = _limits(model, p, measure, bool(impossible) or isinstance(p, RealPoint), notes)
        gap = own.within - entropy

    def shaped(values: Values) -> Any:
        return np.broadcast_to(values, shape).copy() if shape else np.asarray(values).item()

    values = {"true_entropy": entropy, "cross_entropy": score, "divergence": divergence}
    values |= {"total": own.total, "within": own.within, "between": own.between}
    return Comparison(
        **{name: shaped(value) for name, value in (values | limits).items()},
        aleatoric_gap=None if np.isnan(gap).any() else shaped(gap),
        standard_error=None if own.standard_error is None else shaped(own.standard_error),
        measure=measure,
        unit=own.unit,
        method=own.method,
        notes=tuple(notes),
        index=own.index if shape == model.batch_shape else None,
    )


def _in_one_pass(model: Posterior, truth: object, measure: Measure) -> tuple[Array, Array] | None:
    """The true entropy and the divergence, if this is an ensemble of classes against an array of probabilities."""
    if not hasattr(truth, "__array__"):
        return None
    from oracle.ensembles import against  # late, as it loads scipy.stats

    return against.scores(model, truth, measure)


def _divergence(measure: Measure, p: Distribution, q: Distribution) -> Array:
    """Where a class's probability has underflowed, the KL divergence needs the predictive's own logarithm of it."""
    found = measure.divergence(p, q)
    if not (measure.in_nats and p.kind == q.kind == "classes"):
        return found
    true, predicted = np.broadcast_arrays(p.probabilities(), q.probabilities())
    if not (is_lost := (true > 0) & (predicted < UNDERFLOW)).any():
        return found
    logs, entries = np.log(predicted), np.arange(math.prod(q.batch_shape)).reshape(*q.batch_shape, 1)
    logs[is_lost] = q.take(np.broadcast_to(entries, true.shape)[is_lost]).log_prob(is_lost.nonzero()[-1])
    by_logarithms = np.where(true > 0, true * (np.log(true) - logs), 0).sum(axis=-1)
    return np.where(is_lost.any(axis=-1), by_logarithms, found)


def _aligned(
    model: Posterior, truth: object, measure: Measure
) -> tuple[Posterior, Distribution, Distribution, str | None]:
    """The model, the truth and the predictive on the same outcomes, and any values that only the truth gives."""
    p = truth.distribution if isinstance(truth, Prepared) else as_distribution(truth)
    try:
        np.broadcast_shapes(model.batch_shape, p.batch_shape)
    except ValueError:
        raise ValueError(
            f"the truth must have one entry, or one for each item, but its shape is {p.batch_shape} and "
            f"the model's is {model.batch_shape}"
        ) from None
    if isinstance(p, Truth) and model.kind == "reals":
        model, p = centred(model, p)
    q, (low, high) = model.predictive, p.support()
    if model.kind == "reals" and not p.batch_shape and low == high:
        return model, RealPoint(np.ravel(low), np.ones(1)), q, None
    require_same_kind(p.kind != "reals", model)
    classes = np.max(q.support()[1]) + 1
    if isinstance(p, Tabulated) and model.kind == "classes" and high + 1 != classes:
        raise ValueError(f"the truth has {high + 1} classes on its last axis, and the model has {classes:g}")
    impossible, is_whole = impossible_values(p, q), not isinstance(p, Truth) or p.is_whole
    if not measure.in_nats and (not is_whole or (impossible and model.kind == "classes")):
        raise ValueError(f"The truth gives {impossible}, which are not among the model's outcomes.")
    if model.kind == "classes" and not impossible:
        p = Categorical(p.probabilities(int(classes)))
    elif isinstance(p, Categorical) and model.kind == "counts":
        p = Tabulated(p.weights)
    return model, p, q, impossible


def _infinities(
    measure: Measure, p: Distribution, entropy: Array, divergence: Array, impossible: str | None
) -> list[str]:
    where = " for some items" if np.ndim(divergence) else ""
    if not np.isinf(entropy + np.zeros_like(divergence)).any() and not np.isinf(divergence).any():
        return []
    if not measure.in_nats:
        return [f"A tail is so heavy that the expected score is infinite{where}."]
    if isinstance(p, RealPoint):
        return [
            "The truth has no noise, so its differential entropy is −∞, the gap from it is infinite, "
            "and so is the real error of any density."
        ]
    if impossible or p.kind == "classes":
        return [
            f"The truth gives {impossible or 'a class'}, which the model holds to be impossible, "
            f"so the log loss and the real error are infinite{where}."
        ]
    return [
        "The truth's tail is so much heavier than the predictive's that the log loss has no finite "
        f"average: it and the real error are infinite{where}."
    ]


def _without_limits(model: Posterior, notes: list[str]) -> dict[str, Any]:
    notes.append(f"{model.without_class}, so the limits as data grow are undefined.")
    return {}


def _limits(
    model: Posterior, p: Distribution, measure: Measure, beyond: bool, notes: list[str]
) -> dict[str, Any]:
    if model.without_class:
        return _without_limits(model, notes)
    nearest = "Every hypothesis is infinitely far from this truth" if beyond else model.nearest(p)
    if isinstance(nearest, str):
        notes.append(f"{nearest}, {_NO_LIMIT}")
        return {"well_specified": False}
    kl = ENTROPY.divergence(p, nearest)
    return {
        "limit_entropy": measure.entropy_of(nearest),
        "misspecification": np.where(
            kl > _ROUNDING, kl if measure.in_nats else measure.divergence(p, nearest), 0.0
        ),
        "well_specified": kl <= _ROUNDING,
    }
