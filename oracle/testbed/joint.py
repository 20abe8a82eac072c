"""The KL divergence from the truth on ten inputs at once, which sees how a method's predictions are linked."""

import math

import numpy as np
from scipy import special

from oracle.distributions import Distribution
from oracle.numerics import Array

GROUP = 10
_LISTED_CLASSES = 3  # 3¹⁰ = 59,049 joint outcomes
_DRAWS = 50
_VALUES = 2**18  # log probabilities held at a time


def joint_divergence(
    truth: Distribution,
    members: Distribution,
    weights: Array | None,
    marginal: Array,
    stream: np.random.Generator,
) -> tuple[float, float]:
    """KL(Πᵢ p*(yᵢ) ‖ Σₘ wₘ Πᵢ pₘ(yᵢ)), averaged over the inputs in groups of ten; and its standard error.

    members: of batch shape (member, input). marginal: the KL divergence at each input alone.
    """
    count, inputs = members.batch_shape
    if inputs < GROUP:
        return math.nan, math.nan
    used = inputs - inputs % GROUP
    weights = np.full(count, 1 / count) if weights is None else weights
    if truth.kind == "classes" and (table := members.probabilities()).shape[-1] <= _LISTED_CLASSES:
        value = _listed(truth.probabilities(table.shape[-1])[:used], table[:, :used], weights)
        if math.isfinite(value) or not table.all():  # or else a product has underflowed
            return value, 0.0
    if np.isinf(marginal[:used]).any():
        return math.inf, 0.0

    # Only the part that the marginals do not give is sampled, as it varies far less than the whole.
    y = truth.rvs((_DRAWS, 1, inputs), stream)
    with np.errstate(divide="ignore"):
        log_weights = np.log(weights)[:, None]
    parts = []
    for some in np.array_split(y, min(-(-y.size * count // _VALUES), _DRAWS)):
        logs = members.log_prob(some)[..., :used]
        apart = _log_sum(logs + log_weights).reshape(len(some), -1, GROUP).sum(axis=-1)
        together = _log_sum(logs.reshape(len(some), count, -1, GROUP).sum(axis=-1) + log_weights)
        parts.append((apart - together).mean(axis=1))
    links = np.concatenate(parts)
    if np.isinf(links).any():
        return math.inf, 0.0
    value = GROUP * marginal[:used].mean() + links.mean()
    return max(float(value), 0.0), float(links.std(ddof=1) / math.sqrt(_DRAWS))


def _log_sum(logs: Array) -> Array:
    """Over the members, on axis 1. SciPy's logsumexp takes several times as long."""
    top = np.nan_to_num(logs.max(axis=1), neginf=0)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(logs - top[:, None]).sum(axis=1))


def _listed(truth: Array, members: Array, weights: Array) -> float:
    """By a sum over every joint outcome. The mixture's table is a matrix product of two half groups' tables."""
    total = 0.0
    for start in range(0, len(truth), GROUP):
        first, second = (_products(half) for half in np.split(members[:, start : start + GROUP], 2, axis=1))
        true = _products(truth[None, start : start + GROUP])[0]
        total += special.rel_entr(true, (first.T * weights @ second).ravel()).sum()
    return max(float(total) * GROUP / len(truth), 0.0)


def _products(probabilities: Array) -> Array:
    """From (member, input, class) to (member, joint outcome)."""
    table = np.ones((len(probabilities), 1))
    for one in probabilities.swapaxes(0, 1):
        table = (table[:, :, None] * one[:, None]).reshape(len(table), -1)
    return table
