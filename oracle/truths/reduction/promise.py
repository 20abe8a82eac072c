"""The fall in the predictive's entropy that a model expects from more data.

By its own lights a model's expected entropy stays the same on average, so the fall is that of mutual information.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from oracle.distributions import Distribution, Tabulated
from oracle.distributions.base import ACCURACY, over_outcomes
from oracle.models.families import Family, SufficientStatistics
from oracle.models.families.beta_binomial import Polya
from oracle.numerics import Array, Values
from oracle.numerics.conjugate import others
from oracle.numerics.special import deviance

_FAR = 1e10  # times a typical sum: by then, in a heavy tail, mutual information has reached its limit
_NEGLIGIBLE = 1e-20


def promise(model: Any, amount: Array, information: Array) -> Array:
    """`information` is the model's mutual information now."""
    more, q = np.maximum(amount, 1), model.predictive
    if isinstance(q, Tabulated):
        fall = _of_classes(q.weights, more[..., None], np.expand_dims(information, -1))
    elif q.kind == "reals":
        # These posteriors differ by a shift and a stretch of y alone, which mutual information does not feel.
        fall = (
            information
            - model.posterior(SufficientStatistics(more, q.ppf(0.5), 0 * more)).decompose().between
        )
    else:
        places = np.arange(math.prod(model.batch_shape)).reshape(model.batch_shape)
        far = _FAR * np.nan_to_num(np.ravel(q.mean() + np.ones(places.shape)), posinf=1)

        def drop(total: Array, place: Array, more: Array, information: Array) -> Array:
            cases = np.stack([place, more, np.minimum(total, more * far[place])])
            (place, more, total), which = np.unique(cases, axis=1, return_inverse=True)
            return (
                information
                - after(model.take(place.astype(int)), more, total).decompose().between[which.ravel()]
            )

        sums = model.predictive_sum(more)
        fall = mean_over(sums, drop, places, more, information, floor=information, knots=_bulk(sums))
    return np.where(amount > 0, np.clip(fall, 0, information), 0)


def after(model: Family, amount: Array, total: Array) -> Family:
    """The posterior after `amount` more counts that add up to `total`."""
    return model.posterior(SufficientStatistics(amount, total / amount, 0 * total, exact_sum=total))


def _bulk(sums: Distribution) -> Array:
    """Knots around the mean or, where a heavy tail leaves no variance, at every scale."""
    near = np.expand_dims(sums.mean(), -1) + np.multiply.outer(np.sqrt(sums.variance()), [-9, -3, 0, 3, 9])
    return np.where(np.isfinite(near), near, sums.knots()[..., -1:] ** np.linspace(0.2, 0.8, 5))


def _of_classes(alpha: Array, more: Array, floor: Array) -> Array:
    """E KL(q after ‖ q), a class at a time: how often one is seen has a beta-binomial distribution."""

    def moved(seen: Array, own: Array, rest: Array, more: Array) -> Array:
        size = own + rest
        shift = (own * (more - seen) - rest * seen) / size / (size + more)
        return deviance((own + seen) / (size + more), own / size, shift)

    rest = np.moveaxis(others(np.moveaxis(alpha, -1, 0)), 0, -1)
    return mean_over(Polya(more, alpha, rest), moved, alpha, rest, more, floor=floor).sum(axis=-1)


def mean_over(
    counts: Distribution,
    function: Callable[..., Array],
    *arguments: Array,
    floor: Values,
    knots: Array | None = None,
) -> Array:
    """E function(count, *arguments), for each entry of their batch. The function is spared counts of no weight."""

    def integrand(y: Array, p: Distribution, *arguments: Array) -> list[Array]:
        mass, values = np.exp(p.log_prob(y)), np.zeros(y.shape)
        if (matters := mass * (y + 1) > _NEGLIGIBLE).any():
            values[matters] = function(
                y[matters], *(np.broadcast_to(each, y.shape)[matters] for each in arguments)
            )
        return [mass * values, mass]

    value, mass = over_outcomes(
        integrand, counts, *arguments, what="mean over future data", floor=floor, knots=knots
    )
    if not np.all(np.abs(mass - 1) <= ACCURACY):
        raise ValueError("the future data's probabilities cannot be summed accurately at these parameters")
    return value / mass
