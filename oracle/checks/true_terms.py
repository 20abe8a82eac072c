"""A truth's entropy and a model's real error, from SciPy's own densities and the derived predictive."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

from oracle.checks.families import refined, settled
from oracle.checks.measures import ENTROPIES, TOLERANCE, derived_log_predictive
from oracle.checks.result import Finding, compare, faulty
from oracle.measures import BRIER, CRPS, ENTROPY, VARIANCE, Measure
from oracle.models.families import Family
from oracle.numerics import Array
from oracle.truths.kinds import Mixture, Named, PointMass

TRUE_ENTROPY, REAL_ERROR = "True entropy", "Real error"
_MOST_COUNTS = 60_000


class PlainTruth:
    """One of the app's truths, as SciPy's distributions and their weights."""

    def __init__(self, truth: Mixture | Named | PointMass) -> None:
        parts = (
            zip(truth.weights, truth.components, strict=True)
            if isinstance(truth, Mixture)
            else [(1.0, truth)]
        )
        self.parts = [(weight, _frozen(part)) for weight, part in parts if weight]
        self.discrete = hasattr(self.parts[0][1], "pmf")

    def log_density(self, y: Array) -> Array:
        logs = [np.log(w) + (each.logpmf(y) if self.discrete else each.logpdf(y)) for w, each in self.parts]
        return special.logsumexp(logs, axis=0)

    def table(self) -> Array:
        """The probabilities of the counts from 0. They are NaN if more than a trace lies beyond."""
        p = np.exp(self.log_density(np.arange(_MOST_COUNTS)))
        return p if p[-1000:].sum() < 1e-17 else np.full(1, np.nan)

    def mean_of(self, function: Callable[[Array], Array], points: int) -> float:
        """By a sum, or by a double-exponential rule over each tail's quantiles that grows with `points`."""
        if self.discrete:
            y = np.flatnonzero(~((p := self.table()) < 1e-25))
            return float(p[y] @ function(y.astype(float)))
        t, step = np.linspace(-3.5 - points / 256, 3.5, points, retstep=True)
        share = special.expit(np.pi * np.sinh(t))
        weights, total = share * (1 - share) * np.pi * np.cosh(t) * step / 2, 0.0
        for weight, each in self.parts:
            for y in (each.ppf(share / 2), each.isf(share / 2)):
                values = function(y)
                # So far out, a quantile may round onto the end of the support.
                total += weight * weights @ np.where(np.isfinite(values) | (share > 1e-12), values, 0)
        return total

    def entropy(self, measure: Measure, points: int) -> float:
        if measure.in_nats:
            return -self.mean_of(self.log_density, points)
        if measure is VARIANCE:
            mean = self.mean_of(lambda y: y, points)
            return self.mean_of(lambda y: (y - mean) ** 2, points)
        if self.discrete:
            return float(ENTROPIES[measure](np.trim_zeros(self.table(), "b")))
        assert measure is CRPS  # E|Y − Y′| / 2 is the covariance of Y and 2F(Y)
        centre = self.parts[0][1].median()
        return self.mean_of(
            lambda y: (y - centre) * (2 * sum(w * d.cdf(y) for w, d in self.parts) - 1), points
        )


def _frozen(part: Named | PointMass) -> Any:
    if isinstance(part, PointMass):
        return stats.randint(part.value, part.value + 1)
    return getattr(stats, part.name)(**dict(part.arguments))


def _check(name: str, shown: float, route: Callable[[int], float], discrete: bool, fault: bool) -> Finding:
    name = f"{name}: the page against {'summation' if discrete else 'quadrature'}"
    shown, promised = faulty(shown, fault), TOLERANCE * max(abs(shown), 1)
    with np.errstate(all="ignore"):
        if discrete:
            value, tolerance = route(0), promised
        else:
            value, tolerance = map(float, refined(lambda points: np.array(route(points)), promised))
    if np.isinf(shown) and value == shown:
        return compare(name, shown, value, 0)
    if np.isinf(shown) or not np.isfinite(value):
        return (
            f"{name}: left out, as the value is infinite, or the truth's tail or pole is beyond a plain rule."
        )
    return compare(name, shown, value, tolerance) if discrete else settled(name, shown, value, tolerance)


def check_true_entropies(
    truth: PlainTruth, shown: Mapping[Measure, float], classes: bool, fault: bool
) -> Iterator[Finding]:
    """`shown` has the truth's G under each measure. Between `classes` the variance is the Brier score."""
    for measure, value in shown.items():
        meant = BRIER if classes and measure is VARIANCE else measure
        name = TRUE_ENTROPY if measure is ENTROPY else f"True {measure.noun}"
        yield _check(name, value, partial(truth.entropy, meant), truth.discrete, fault)


def check_real_error(truth: PlainTruth, model: Family, shown: float, fault: bool, title: str = "") -> Finding:
    def route(points: int) -> float:
        return truth.mean_of(lambda y: truth.log_density(y) - derived_log_predictive(model, y), points)

    return _check(f"{REAL_ERROR}, {title}" if title else REAL_ERROR, shown, route, truth.discrete, fault)
