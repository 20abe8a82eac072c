"""A model against a truth."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oracle.messages import quoted
from oracle.models.families import DirichletCategorical, Family, NormalInverseGamma, NormalNormal
from oracle.numerics import Array
from oracle.truths.prepared import Prepared, log_density_of, prepare

QUANTITIES = (
    "true_entropy", "aleatoric_gap", "cross_entropy", "divergence", "limit_entropy", "misspecification",
)  # fmt: skip
_ROUNDING = 1e-11
"""A misspecification below this cannot be told from 0."""
_NO_LIMIT = "so no hypothesis is nearest to it, and the limits as data grow are undefined."


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """All in nats. p* is the truth, q the predictive, and θ° the hypothesis nearest p* in KL."""

    true_entropy: float
    """H(p*): the only aleatoric uncertainty there is."""
    aleatoric_gap: float
    """Expected entropy less true entropy."""
    cross_entropy: float
    """−E* log q: the log loss that the model really suffers."""
    divergence: float
    """KL(p* ‖ q): the real error."""
    limit_entropy: float | None
    """H(p(·|θ°)): where expected entropy goes as data grow. None if there is no θ°."""
    misspecification: float | None
    """KL(p* ‖ p(·|θ°)): the error that no data remove. None if there is no θ°."""
    notes: tuple[str, ...] = ()
    """A sentence for each infinity and each undefined limit."""
    kl_projection: Any = field(default=None, repr=False, compare=False)
    """θ°, as the model's `sample` would give it."""

    @property
    def well_specified(self) -> bool:
        """Whether the truth is one of the model's hypotheses."""
        return self.misspecification == 0


def compare(model: Family, truth: Any) -> Comparison:
    """How one model stands against `truth`: a frozen scipy.stats distribution, a Mixture or a PointMass.

    Each value is right to 1e-8, relative to itself or to 1 nat. Failing that, ValueError says why.
    """
    if not isinstance(model, Family):
        raise ValueError(
            f"model must be one of the oracle's models, such as GammaPoisson, not {quoted(model)}"
        )
    model._require_single("compare")
    expected_entropy = model.decompose().expected_entropy
    truth = prepare(truth)
    if truth.discrete and truth.support[0] == truth.support[1] and not model.declaration.discrete:
        return _without_noise(model, truth.support[0])
    truth.check_kind(model)

    limit_entropy = misspecification = theta = None
    if values := truth.impossible_under(model):
        divergence = math.inf
        notes = [
            f"The truth gives {values}, which the model holds to be impossible, "
            "so the log loss and the real error are infinite.",
            f"Every hypothesis is infinitely far from this truth, {_NO_LIMIT}",
        ]
    else:
        centred, origin = truth.centred(model)
        divergence = _divergence(truth, centred.predictive, origin, "real error")
        notes = []
        if math.isinf(divergence):
            notes.append(
                "The truth's tail is so much heavier than the predictive's that the log loss has no finite "
                "average: it and the real error are infinite."
            )
        nearest = _nearest(centred, truth, origin)
        if isinstance(nearest, str):
            notes.append(f"{nearest}, {_NO_LIMIT}")
        else:
            theta = _nearest(model, truth, 0.0)
            limit_entropy = float(centred.likelihood_entropy(nearest))
            misspecification = _divergence(truth, centred.likelihood(nearest), origin, "misspecification")
            misspecification = misspecification if misspecification > _ROUNDING else 0.0
    return Comparison(
        true_entropy=truth.entropy,
        aleatoric_gap=float(expected_entropy) - truth.entropy,
        cross_entropy=truth.entropy + divergence,
        divergence=divergence,
        limit_entropy=limit_entropy,
        misspecification=misspecification,
        notes=tuple(notes),
        kl_projection=theta,
    )


def _divergence(truth: Prepared, distribution: Any, origin: float, what: str) -> float:
    log_q = log_density_of(distribution, truth.discrete)
    return max(truth.expect(lambda y, log_p: log_p - log_q(y), what, origin), 0.0)


def _nearest(model: Any, truth: Prepared, origin: float) -> Array | str:
    """θ°, or the reason that there is none. Each likelihood is an exponential family, so moments fix it."""
    if isinstance(model, DirichletCategorical):
        return model._nearest_classes(truth.density(np.arange(np.shape(model.alpha)[-1])))
    needs_variance = isinstance(model, NormalNormal | NormalInverseGamma)
    if not math.isfinite(truth.offset):
        return "The truth has no finite mean, which puts every hypothesis infinitely far from it"
    if needs_variance and math.isinf(truth.variance):
        return "The truth has no finite variance, which puts every hypothesis infinitely far from it"
    mean = truth.origin - origin + truth.offset
    nearest = model.kl_projection(mean, truth.variance if needs_variance else math.nan)
    return "The truth's moments lie beyond those of every hypothesis" if nearest is None else nearest


def _without_noise(model: Any, value: float) -> Comparison:
    """A point mass is also the limit of ever narrower densities."""
    notes = [
        "The truth has no noise, so its differential entropy is −∞, the gap from it is infinite, "
        "and so is the real error of any density.",
        f"Every hypothesis is infinitely far from this truth, {_NO_LIMIT}",
    ]
    cross_entropy = -float(model.predictive.logpdf(value))
    if math.isinf(cross_entropy):
        notes.append(f"The model holds {value:g} to be impossible, so the log loss is infinite.")
    return Comparison(
        true_entropy=-math.inf, aleatoric_gap=math.inf, cross_entropy=cross_entropy, divergence=math.inf,
        limit_entropy=None, misspecification=None, notes=tuple(notes),
    )  # fmt: skip
