"""The score that a forecast earns on an observed outcome. Lower is better."""

import numpy as np
from scipy import special

from oracle.distributions import Distribution, Normal, over_outcomes
from oracle.distributions.mixture import MemberMixture
from oracle.measures import BRIER, CRPS, VARIANCE, Measure
from oracle.numerics import Array

_MOST_SUMMED = 300  # counts below an outcome


def score(measure: Measure, q: Distribution, item: Array, y: Array, total: Array | None = None) -> Array:
    """S(q, y) for each outcome y, where q has one batch axis and `item` says which entry y belongs to.

    `total` is G(q), if it is known already.
    """
    if q.kind == "counts" and np.any(y < 0) and np.any(bad := y < np.minimum(q.take(item).support()[0], 0)):
        raise ValueError(f"the model's outcomes are counts, which are not negative, but one is {y[bad][0]:g}")
    if measure.in_nats:
        return 0.0 - q.take(item).log_prob(y)
    if q.kind == "classes":
        return class_score(measure, q.probabilities()[item], y)
    if measure is VARIANCE:
        mean = np.broadcast_to(q.mean(), q.batch_shape)[item]
        return np.where(np.isnan(mean), np.inf, np.square(y - mean))  # without a mean, no error is finite
    if measure is CRPS:
        return _crps(q, item, y, total)
    if measure is BRIER:
        total = measure.entropy_of(q) if total is None else total
        return -2 * np.expm1(q.take(item).log_prob(y)) - total[item]
    from scipy import stats

    from oracle.distributions.scipy import from_scipy

    certain = from_scipy(stats.randint(y, y + 1))
    return measure.entropy_of(certain) + measure.divergence(certain, q.take(item))


def class_score(measure: Measure, rows: Array, y: Array) -> Array:
    """The score of each row of probabilities on its class y: G + D for a truth that is certain of y."""
    certain = np.zeros(rows.shape)
    certain[np.arange(len(y)), y.astype(int)] = 1
    divergence = measure.table_divergence(certain, rows)
    return divergence if measure in (BRIER, VARIANCE, CRPS) else divergence + measure.table_entropy(certain)


def _crps(q: Distribution, item: Array, y: Array, total: Array | None) -> Array:
    """E|Y − y| − G(q) where that mean has a formula or is a short sum, and ∫ (F − 1[y ≤ ·])² elsewhere."""
    forecast = q.take(item)
    if isinstance(forecast, Normal):
        return _normal_distance(forecast, y) - CRPS.entropy_of(forecast)
    if isinstance(forecast, MemberMixture) and isinstance(forecast.members, Normal):
        distance = forecast.average(lambda members: _normal_distance(members, y))
        return np.maximum(distance - (CRPS.entropy_of(q) if total is None else total)[item], 0)

    is_short = q.kind == "counts" and y.max(initial=0) < _MOST_SUMMED and np.min(q.support()[0]) >= 0
    if is_short and total is not None and np.isfinite(mean := np.broadcast_to(q.mean(), q.batch_shape)).all():
        below = np.arange(int(y.max(initial=0)) + 1)
        shortfall = np.einsum(
            "nk,nk->n", q.probabilities(len(below))[item], np.maximum(y[:, None] - below, 0)
        )
        return np.maximum(mean[item] - y + 2 * shortfall - total[item], 0)

    def squared_gap(at: Array, p: Distribution, observed: Array) -> Array:
        return np.square(np.where(at < observed, p.cdf(at), p.sf(at)))

    # Outside the support the gap is 1, so an outcome there adds its distance from the support.
    inside = np.clip(y, *forecast.support())
    found = over_outcomes(squared_gap, forecast, inside, what="CRPS", knots=inside[:, None], floor=1e-12)
    return found + np.abs(y - inside)


def _normal_distance(normal: Distribution, y: Array) -> Array:
    """E|Y − y|. The scale may be 0, as a point forecast's is."""
    gap, scale = np.abs(y - normal.mean()), np.sqrt(2 * normal.variance())
    with np.errstate(all="ignore"):
        z = np.where(scale > 0, gap / scale, np.inf)
        return gap * special.erf(z) + scale * np.exp(-z * z) / np.sqrt(np.pi)
