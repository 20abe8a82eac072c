"""What can be said of a model from data alone, where the truth is unknown. All of it is estimated."""

import math
from dataclasses import dataclass

import numpy as np

from oracle.io.tables import Observations
from oracle.models.families import Family
from oracle.numerics import Array

_Z = 1.959964  # a 95% interval
# With fewer observations, that interval covers under 90% of the time.
_FEWEST_FOR_LOSS = 100
_FEWEST_FOR_ENTROPY = 30


@dataclass(frozen=True)
class Estimates:
    """In nats. The empirical entropy is for counts only: a histogram's would depend on its bins.

    An error or an interval that would cover too seldom is None; `no_loss_error` and `no_entropy_interval` say why.
    """

    leave_one_out_log_loss: float
    log_loss_standard_error: float | None
    empirical_entropy: float | None = None
    empirical_entropy_low: float | None = None
    empirical_entropy_high: float | None = None


def require_possible(model: Family, data: Observations, **sizes: Array) -> None:
    """`sizes` may hold each value's exposure or trials."""
    name, size = next(iter(sizes.items()), ("", None))
    if size is None:
        impossible = model.impossible(data.values)
    else:
        impossible = np.isneginf(model.predictive_of(size).log_prob(data.values))
    if (wrong := np.flatnonzero(impossible)).size:
        first = wrong[np.argmin(data.rows[wrong])]
        others = int(data.counts[wrong].sum()) - 1
        raise ValueError(
            f"Row {data.rows[first]} holds {data.values[first]:.15g}, which the {model.declaration.title} model "
            "cannot have produced"
            + (
                f": it gives {model.describe_outcomes()}. "
                if size is None
                else f" with {name} {size[first]:.15g}. "
            )
            + (f"The same goes for {others:,} more of the observations. " if others else "")
            + f"{'Check the columns' if sizes else 'Choose another model'}, or correct the data."
        )


def tallied(data: Observations) -> Observations:
    """Each value once, with its count and the first row that holds it."""
    values, first, which = np.unique(data.values, return_index=True, return_inverse=True)
    return Observations(values, np.bincount(which, data.counts).astype(np.int64), data.rows[first])


def estimate(prior: Family, data: Observations, **sizes: Array) -> Estimates:
    """With exposures or trials, the values share no distribution whose entropy could be estimated."""
    values, counts, _ = data if sizes else tallied(data)
    n = float(counts.sum())
    share = counts / n
    losses = -prior.leave_one_out(values, counts, **sizes)
    loss = float(share @ losses)
    error = None
    if not no_loss_error(data) and math.isfinite(loss):
        # The losses of a fair coin, or of one that never fell heads, hardly vary. So the error is at least about what
        # one unseen outcome of probability 1/n would add.
        with np.errstate(over="ignore"):
            error = max(math.sqrt(share @ (losses - loss) ** 2 / (n - 1)), 1.25 * math.log(n) / n)
    if sizes or not prior.declaration.discrete:
        return Estimates(loss, error)
    surprise = -np.log(share)
    entropy = float(share @ surprise) + 0.0
    if no_entropy_interval(data):
        return Estimates(loss, error, entropy)
    # The plug-in value is too low by about (K − 1)/2n (Miller 1955). Its variance is taken to second order,
    # as the first vanishes for equal shares. With one value seen, a second is allowed for.
    bias = max(len(values) - 1, 1) / (2 * n)
    reach = _Z * math.sqrt(share @ (surprise - entropy) ** 2 / n + bias / n)
    return Estimates(
        loss, error, entropy, max(min(entropy + bias - reach, entropy), 0.0), entropy + bias + reach
    )


def no_loss_error(data: Observations) -> str:
    """Why the log loss has no standard error, or ""."""
    if data.counts.sum() < _FEWEST_FOR_LOSS:
        return f"No standard error is given for a log loss from fewer than {_FEWEST_FOR_LOSS} observations."
    return ""


def no_entropy_interval(data: Observations) -> str:
    """Why the entropy has no interval, or "".

    The share of values seen only once estimates the probability of all unseen ones (Good 1953).
    """
    counts = tallied(data).counts
    if counts.sum() < _FEWEST_FOR_ENTROPY:
        return f"No interval is given for an entropy from fewer than {_FEWEST_FOR_ENTROPY} observations."
    if (counts == 1).sum() > 0.05 * counts.sum():
        return "No interval is given for the entropy, as too many values were seen only once."
    return ""
