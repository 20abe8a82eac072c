"""Importance weights, Pareto-smoothed by arviz-stats (Vehtari, Simpson, Gelman, Yao and Gabry 2024)."""

import math

import numpy as np
from scipy import special

from oracle.ensembles.jackknife import effective_members
from oracle.numerics import Array

MOST_PARETO_K = 0.7
_FEWEST_FOR_TAIL = 100  # members; their tail of 20 already gives k an error of 0.3
_FEWEST_VALUES = 5  # different ones in a tail
_ENOUGH_EFFECTIVE = 20  # members


class Unsupported(ValueError):
    """The members lie too far from where the weights would put them."""

    def __init__(self, cause: str, pareto_k: float = math.nan) -> None:
        super().__init__(f"These members cannot support the weights: {cause}. Draw from nearer the target.")
        self.cause, self.pareto_k = cause, pareto_k


def weigh(log_ratios: Array, before: Array | None) -> tuple[Array, float]:
    """Each member's weight `before`, None if they were equal, times its importance ratio; and Pareto k."""
    count, effective_before = len(log_ratios), effective_members(len(log_ratios), before)
    with np.errstate(divide="ignore"):
        logs = log_ratios if before is None else log_ratios + np.log(before)
    if np.isneginf(logs).all():
        raise Unsupported("every member's weight would be 0")
    # Weights given beforehand may be a quadrature rule's, which are exact and have no tail to judge or smooth.
    smoothed, k = _smoothed(logs - logs.max()) if effective_before >= count / 2 else (logs, math.nan)
    if k > MOST_PARETO_K:
        raise Unsupported(
            f"a few members carry most of the weight (Pareto k is {k:.2f}, above {MOST_PARETO_K})", k
        )
    weights = special.softmax(smoothed if before is None else logs)
    if (effective := effective_members(count, weights)) < min(_ENOUGH_EFFECTIVE, (3 + effective_before) / 4):
        raise Unsupported(f"the effective sample size would be {effective:.3g}, of {count:,} members", k)
    return weights, k


def _smoothed(logs: Array) -> tuple[Array, float]:
    """With the largest ratios replaced by quantiles of a generalised Pareto, and its k; as given if none fits."""
    from arviz_stats.base import array_stats  # late, as it loads xarray where that is installed

    tail = np.exp(np.sort(logs)[-int(min(len(logs) / 5, 3 * math.sqrt(len(logs)))) :])
    if len(logs) < _FEWEST_FOR_TAIL or len(np.unique(tail)) < _FEWEST_VALUES:
        return logs, math.nan
    with np.errstate(all="ignore"):
        smoothed, k = array_stats.psislw(
            -logs
        )  # it takes log-likelihoods, whose negatives are its log-ratios
    # k has no unit, so it can be large for ratios that are all but equal.
    fits = np.isfinite(k) and not np.isnan(smoothed).any() and (k <= MOST_PARETO_K or tail[0] < 0.9)
    return (smoothed, float(k)) if fits else (logs, math.nan)
