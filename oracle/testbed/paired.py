"""Statistics over seeds. Methods see the same problems, so they are compared seed by seed."""

import itertools
import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

_ROUNDING = 1e-12


def sign(first: ArrayLike, second: ArrayLike, level: float = 0.95) -> int:
    """1 if `first` is larger than `second` beyond their error, −1 if it is smaller, and 0 for a tie.

    The test is Student's, on the paired differences. A few huge differences widen its interval until it calls
    anything a tie, so it also counts if every seed agrees, and there are too many for that to be chance.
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
    reach = special.stdtrit(seeds - 1, (1 + level) / 2) * differences.std(ddof=1) / math.sqrt(seeds)
    return int(np.sign(mean)) if abs(mean) > reach else 0


def by_seed(runs: pd.DataFrame, score: str) -> pd.DataFrame:
    """One task's scores at one size: a row for each seed, and a column for each method that has any."""
    wide = runs.pivot(index="seed", columns="method", values=score)
    return wide[runs["method"].unique()].dropna(axis="columns", how="all")


def best(scores: pd.DataFrame) -> list[str]:
    """The method with the least mean, and the next ones for as long as they tie with it. None, if no mean is finite.

    So a method whose errors are wild enough to tie with anything does not pass one that is plainly better.
    """
    means = scores.mean().sort_values(kind="stable")
    means = means[np.isfinite(means)]
    return list(
        itertools.takewhile(lambda name: sign(scores[name], scores[means.index[0]]) <= 0, means.index)
    )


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
