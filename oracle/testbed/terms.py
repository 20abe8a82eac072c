"""A posterior's two terms, and the divergences to its predictive, at each test input."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from oracle.distributions import Distribution, Normal, over_outcomes
from oracle.ensembles import Ensemble
from oracle.ensembles.draws import Draws
from oracle.measures import ENTROPY, Measure
from oracle.numerics import Array
from oracle.numerics.special import LOG_2PI
from oracle.posterior import Posterior

_BLOCK = 2**16  # values
_CANCELLED = 1e-6  # nats; below this, a difference of entropies has too few digits left


class Terms(NamedTuple):
    within: Array
    between: Array
    divergences: Sequence[Array]


def terms_of(posterior: Posterior, measure: Measure, others: Sequence[Distribution] = ()) -> Terms:
    """The divergences are D(p, q) for each p of `others`."""
    q = posterior.predictive
    normal = isinstance(posterior, Draws) and isinstance(posterior.members, Normal)
    if normal and measure is ENTROPY and (found := _of_normals(q, others)):
        return found
    # `decompose` would repeat an ensemble's notes as warnings, for every problem.
    split = (
        posterior.split(measure) if isinstance(posterior, Ensemble | Draws) else posterior.decompose(measure)
    )
    return Terms(split.within, split.between, [measure.divergence(p, q) for p in others])


def _of_normals(q: Any, others: Sequence[Distribution]) -> Terms | None:
    """H(q) and each KL(p ‖ q) need log q, which is most of their cost, so one quadrature serves them all."""
    mean, deviation = q.members.mean(), np.sqrt(q.members.variance())
    if not deviation.all():
        return None
    count, items = mean.shape
    weights = np.full(count, 1 / count) if q.weights is None else q.weights
    with np.errstate(divide="ignore"):
        peak, slope = np.log(weights[:, None] / deviation) - LOG_2PI / 2, np.sqrt(0.5) / deviation

    def log_mixture(y: Array, item: Array) -> Array:
        logs = y - mean[:, item]
        logs *= slope[:, item]
        np.subtract(peak[:, item], np.square(logs, out=logs), out=logs)
        logs -= (top := logs.max(axis=0))
        # The exponential is several times slower where it underflows.
        return top + np.log(np.exp(np.maximum(logs, -50, out=logs), out=logs).sum(axis=0))

    def integrand(y: Array, item: Array, _: Distribution, *ps: Distribution) -> list[Array]:
        step = max(_BLOCK // (count * y.shape[1]), 1)
        log_q = np.vstack([log_mixture(y[i : i + step], item[i : i + step]) for i in range(0, len(y), step)])
        pairs = [(log_q, -log_q), *((log_p, log_p - log_q) for log_p in (p.log_prob(y) for p in ps))]
        return [np.where(log_p > -745, np.exp(log_p) * value, 0) for log_p, value in pairs]

    total, *divergences = over_outcomes(integrand, np.arange(items), q, *others, what="entropy", floor=10)
    within = weights @ q.members.entropy()
    if (total - within).min() < _CANCELLED:
        return None
    return Terms(within, total - within, [np.maximum(each, 0) for each in divergences])
