"""One data set under four likelihoods."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from oracle.experiments.likelihood.settings import LIKELIHOODS
from oracle.models import location_scale
from oracle.models.families import NormalInverseGamma, NormalNormal
from oracle.models.location_scale import LAPLACE, NORMAL, Noise, Posterior
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario

TERMS = ("total", "expected_entropy", "mutual_information")


@dataclass(frozen=True)
class Fit:
    terms: dict[str, float]
    error: float | None
    """None for the oracle's closed forms."""
    density: Callable[[Array], Array]
    noise: Noise

    @property
    def scale(self) -> float:
        """exp E log σ, since a hypothesis has the entropy of the noise plus log σ."""
        return math.exp(self.terms["expected_entropy"] - self.noise.constants[1])


def conjugate_priors(scenario: Scenario) -> dict[str, Any]:
    variance = scenario["noise"] ** 2
    return {
        "fixed": NormalNormal(
            mean=scenario["mean"], variance=variance / scenario["kappa"], noise_variance=variance
        ),
        "learned": NormalInverseGamma(
            **{name: scenario[name] for name in ("mean", "kappa", "shape", "scale")}
        ),
    }


def _terms(split: Any) -> dict[str, float]:
    return {name: getattr(split, name) for name in TERMS}


@lru_cache(maxsize=8)
def _posterior(noise: Noise | float, prior: Any, values: tuple[float, ...]) -> Posterior:
    """Most controls leave most fits as they were. A number stands for Student's t with that many degrees."""
    noise = noise if isinstance(noise, Noise) else location_scale.student(noise)
    return location_scale.posterior(noise, prior, values)


def fit_all(scenario: Scenario, values: Array) -> dict[str, Fit]:
    priors, fits = conjugate_priors(scenario), {}
    for key, prior in priors.items():
        model = prior.update(values)
        fits[key] = Fit(_terms(model.decompose()), None, model.predictive.pdf, NORMAL)
    for key, noise in (("laplace", LAPLACE), ("student", scenario["df"])):
        try:
            found = _posterior(noise, priors["learned"], tuple(values))
        except ValueError as error:
            raise ValueError(f"{LIKELIHOODS[key]}: {error}") from None
        fits[key] = Fit(_terms(found), found.error, found.density, found.noise)
    return fits


def check(prior: Any, values: Array) -> tuple[float, float] | None:
    """How far the quadrature lands from the oracle and how far it says it may; None where it refuses."""
    try:
        found = _posterior(NORMAL, prior, tuple(values))
    except ValueError:
        return None
    exact = prior.update(values).decompose()
    return max(abs(getattr(found, name) - getattr(exact, name)) for name in TERMS), found.error
