"""An upper bound on the true noise: the score of a forecast that has not seen the outcome it is scored on.

No forecast beats the truth on average, so any will do, and a better one gives a tighter bound. Each forecast here
recalibrates the predictive q and draws on the item's other outcomes. Its settings are fitted on other items.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from oracle.distributions import Distribution, Tabulated
from oracle.measures import CRPS, Measure
from oracle.numerics import Array
from oracle.outcomes import Tally
from oracle.outcomes.scores import class_score, score

Forecast = Callable[[Distribution, Tally], Array]
"""From some items' predictive and outcomes to the forecast's score on each entry of the tally."""
Setting = TypeVar("Setting")

_POWERS = 2 ** np.arange(-5, 2.01, 0.25)  # 1 / temperature
_STRENGTHS = 2 ** np.arange(-3, 12.1, 0.5)  # how many outcomes q counts for
_LEAST = 1e-30  # tempering can revive a class that q rules out


def fit(measure: Measure, q: Distribution, tally: Tally) -> Forecast:
    """The forecast that does best on these items, for use on others."""
    return {"classes": _fit_classes, "counts": _fit_counts, "reals": _fit_reals}[q.kind](measure, q, tally)


def as_predicted(measure: Measure, q: Distribution, tally: Tally) -> Array:
    return score(measure, q, tally.item, tally.value)


def _best(settings: Sequence[Setting] | Array, scores: Callable[[Setting], Array], tally: Tally) -> Setting:
    totals = np.array([tally.mean(scores(each)).sum() for each in settings])
    return settings[int(np.where(np.isnan(totals), np.inf, totals).argmin())]


def _shrunk_log_loss(probability: Array, tally: Tally, strength: float) -> Array:
    """Of the shares among the item's other outcomes, shrunk toward a probability that counts as `strength` more."""
    return np.log((tally.size[tally.item] - 1 + strength) / (tally.count - 1 + strength * probability))


def _tempered(measure: Measure, power: float, strength: float, q: Distribution, tally: Tally) -> Array:
    rows = np.exp(power * np.log(np.maximum(q.probabilities(), _LEAST)))
    sums, classes = np.einsum("nk->n", rows), tally.value.astype(int)
    if measure.in_nats:
        return _shrunk_log_loss(rows[tally.item, classes] / sums[tally.item], tally, strength)
    rows *= (strength / sums)[:, None]
    rows[tally.item, classes] += tally.count
    rows = rows[tally.item]
    rows[np.arange(len(rows)), classes] -= 1
    return class_score(measure, Tabulated(np.maximum(rows, 0)).probabilities(), tally.value)


def _fit_classes(measure: Measure, q: Distribution, tally: Tally) -> Forecast:
    """The temperature and the shrinkage, each in turn."""
    power, strength = 1.0, 4.0
    for sweep in range(2 if tally.size.max() > 1 else 1):
        power = _best(_POWERS, partial(_tempered, measure, strength=strength, q=q, tally=tally), tally)
        if tally.size.max() > 1 and not sweep:
            strength = _best(_STRENGTHS, partial(_tempered, measure, power, q=q, tally=tally), tally)
    return partial(_tempered, measure, power, strength)


def _moments(q: Distribution) -> tuple[Array, Array]:
    """The mean and standard deviation. Where a heavy tail or a point forecast has none, a central value and 1."""
    mean, deviation = (np.broadcast_to(each, q.batch_shape) for each in (q.mean(), np.sqrt(q.variance())))
    if not np.isfinite(mean).all():
        mean = np.where(np.isfinite(mean), mean, np.median(q.knots(), axis=-1))
    return mean, np.where((deviation > 0) & (deviation < np.inf), deviation, 1.0)


def _fit_counts(measure: Measure, q: Distribution, tally: Tally) -> Forecast:
    """q, or a negative binomial whose mean and variance are multiples of q's."""
    from scipy import stats

    from oracle.distributions.scipy import from_scipy

    mean, deviation = _moments(q)
    ratio = (tally.mean(tally.value).sum() + 0.5) / (np.abs(mean).sum() + 0.5)
    excess = tally.mean(np.square(tally.value - ratio * mean[tally.item])).sum() / np.square(deviation).sum()

    def rescaled(q: Distribution, tally: Tally) -> Array:
        mean, deviation = _moments(q)
        mean = np.maximum(ratio * mean, 1e-6)
        p = 1 / np.maximum(excess * deviation**2 / mean, 1.01)
        return as_predicted(measure, from_scipy(stats.nbinom(mean * p / (1 - p), p)), tally)

    rivals: list[Forecast] = [
        partial(as_predicted, measure),
        *([rescaled] if np.min(q.support()[0]) >= 0 else []),
    ]
    forecast = _best(rivals, lambda each: each(q, tally), tally)
    if not measure.in_nats:
        return forecast
    strength = _best(_STRENGTHS, partial(_shrunk_log_loss, np.exp(-forecast(q, tally)), tally), tally)
    return lambda q, tally: _shrunk_log_loss(np.exp(-forecast(q, tally)), tally, strength)


def _moved(
    measure: Measure, q: Distribution, tally: Tally, origin: Array, centre: Array, scale: float
) -> Array:
    """The score of q once its `origin` is moved to `centre`, and it is stretched about that by `scale`."""
    scores = score(measure, q, tally.item, origin + (tally.value - centre) / scale)
    return scores + np.log(scale) if measure.in_nats else scores * (scale if measure is CRPS else scale**2)


def _fit_reals(measure: Measure, q: Distribution, tally: Tally) -> Forecast:
    """q, or q moved and stretched. A q with a least value, such as a waiting time's, is only stretched from there."""
    middle = float(np.mean(_moments(q)[0]))

    def regressors(q: Distribution, tally: Tally) -> tuple[Array, Array, Array]:
        """For each entry: q's mean and deviation, and what may explain the outcome's distance from that mean."""
        mean, deviation = (each[tally.item] for each in _moments(q))
        residual = tally.value - mean
        others = (tally.sum(residual)[tally.item] - residual) / np.maximum(tally.size[tally.item] - 1, 1)
        return mean, deviation, np.stack([np.ones(len(mean)), mean - middle, others], axis=1)

    def least(q: Distribution, tally: Tally) -> Array:
        return np.broadcast_to(q.support()[0], q.batch_shape)[tally.item]

    mean, deviation, design = regressors(q, tally)
    if is_bounded := np.isfinite(least(q, tally)).all():
        scale = float(
            tally.sum(tally.value - least(q, tally)).sum() / tally.sum(mean - least(q, tally)).sum()
        )
    else:
        weights = np.sqrt(tally.count) / deviation
        slopes = np.linalg.lstsq(design * weights[:, None], (tally.value - mean) * weights, rcond=None)[0]
        scale = float(
            np.sqrt(tally.mean(np.square((tally.value - mean - design @ slopes) / deviation)).mean())
        )

    def recalibrated(q: Distribution, tally: Tally) -> Array:
        if is_bounded:
            return _moved(measure, q, tally, least(q, tally), least(q, tally), scale)
        mean, _, design = regressors(q, tally)
        return _moved(measure, q, tally, mean, mean + design @ slopes, scale)

    rivals: list[Forecast] = [partial(as_predicted, measure), *([recalibrated] if 0 < scale < np.inf else [])]
    return _best(rivals, lambda each: each(q, tally), tally)
