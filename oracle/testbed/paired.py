"""Statistics over seeds. Methods see the same problems, so they are compared seed by seed."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

_ROUNDING = 1e-12
_TIE = 0.25  # as a share of the best mean


def sign(first: ArrayLike, second: ArrayLike, level: float = 0.95) -> int:
    """1 if `first` is larger than `second` beyond their error, −1 if it is smaller, and otherwise 0.

    The test is Student's, on the paired differences. A few huge differences widen its interval until it
    separates nothing, so it also counts if every seed agrees, and there are too many for that to be chance.
    """
    with np.errstate(invalid="ignore"):
        differences = np.subtract(np.asarray(first, dtype=float), np.asarray(second, dtype=float))
        differences = differences[~np.isnan(differences)]
        seeds = len(differences)
        mean = differences.mean() if seeds > 1 else math.nan
    if not abs(mean) > _ROUNDING:
        return 0
    unanimous = (np.sign(differences) == np.sign(mean)).all() and 0.5 ** (seeds - 1) < 1 - level
    if unanimous or math.isinf(mean):
        return int(np.sign(mean))
    low, high = interval(differences, level)
    return int(low > 0) - int(high < 0)


def interval(values: ArrayLike, level: float = 0.95) -> tuple[float, float]:
    """Student's confidence interval for the mean, without missing values. It is NaN where there is none."""
    mean, error = mean_and_error(values)
    reach = special.stdtrit(np.count_nonzero(~np.isnan(values)) - 1, (1 + level) / 2) * error
    return mean - reach, mean + reach


def by_seed(runs: pd.DataFrame, score: str) -> pd.DataFrame:
    """One task's scores at one size: a row for each seed, and a column for each method that has any."""
    wide = runs.pivot(index="seed", columns="method", values=score)
    return wide[runs["method"].unique()].dropna(axis="columns", how="all")


class Lead(NamedTuple):
    """The method with the least mean, and the others that the seeds do not show to be worse."""

    first: str
    ties: list[str]
    """Their difference from the first is shown to be within a quarter of its mean."""
    undecided: list[str]
    """The seeds are too few to tell whether they tie with it or are worse."""


def lead(scores: pd.DataFrame) -> Lead | None:
    """From a row for each seed and a column for each method. None if no mean is finite."""
    means = scores.mean().sort_values(kind="stable")
    if not len(means := means[np.isfinite(means)]):
        return None
    found, margin = Lead(means.index[0], [], []), max(_TIE * abs(means.iloc[0]), _ROUNDING)
    for name in means.index[1:]:
        if sign(scores[name], scores[found.first]) <= 0:
            low, high = interval(scores[name] - scores[found.first])
            (found.ties if -margin <= low <= high <= margin else found.undecided).append(name)
    return found


def mean_and_error(values: ArrayLike) -> tuple[float, float]:
    """The mean and its standard error, without missing values. What cannot be had is NaN."""
    known = np.asarray(values, dtype=float)
    known = known[~np.isnan(known)]
    if len(known) < 2 or np.isinf(known).any():
        return (float(known.mean()) if len(known) else math.nan), math.nan
    return float(known.mean()), float(known.std(ddof=1) / math.sqrt(len(known)))


def rounded(mean: float, error: float) -> tuple[str, str]:
    """Both as text, down to the error's second digit, but with at most three of the mean's."""
    if not math.isfinite(mean):
        return "–" if math.isnan(mean) else "∞" if mean > 0 else "−∞", ""
    if abs(mean) < _ROUNDING and not error > _ROUNDING:
        return "0", ""
    if not error > _ROUNDING:
        return f"{mean:.3g}", ""
    last = max(math.floor(math.log10(error)) - 1, math.floor(math.log10(max(abs(mean), error))) - 2)
    last = min(last, math.floor(math.log10(error)))
    if not -6 <= last <= 2:
        return f"{mean:.2e}", f"{error:.1e}"
    return f"{mean:.{max(-last, 0)}f}", f"{error:.{max(-last, 0)}f}"


def with_error(mean: float, error: float) -> str:
    return " ± ".join(filter(None, rounded(mean, error)))
