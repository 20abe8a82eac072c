"""What a network's own imagined flips show: the three tests of coherence, and the information that they recover."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import softmax

from oracle.experiments.bands import band
from oracle.learners import Learner, Resampled
from oracle.learners.probing import TESTS
from oracle.numerics import Array

Predictor = Callable[[Array, Array], Array]
"""From the counts of ones and of zeros to the logits of the next outcome, on the last axis."""


def rollouts(horizon: int) -> int:
    """Short paths are cheap, so more of them are followed."""
    return 20_000 if horizon <= 10 else 5000 if horizon <= 50 else 2000


def learner(predictor: Predictor, ones: int, zeros: int) -> Learner:
    def predict(flips: Array) -> Array:
        count = flips.sum(axis=1)
        return softmax(predictor(count, flips.shape[1] - count), axis=-1)

    return Learner(predict, batched=True).update([1] * ones + [0] * zeros)


def tests(networks: Sequence[Predictor], ones: int, zeros: int) -> pd.DataFrame:
    """A row for each network."""
    probes = [learner(each, ones, zeros).probe("brier").to_frame() for each in networks]
    return pd.concat(probes, ignore_index=True)[[*TESTS, "tolerance", "coherent"]]


def tests_by_size(networks: Sequence[Predictor], sizes: Sequence[int]) -> pd.DataFrame:
    """The drift and its tolerance after histories of each size, of which three flips in four are ones."""
    found = [tests(networks, round(0.75 * n), n - round(0.75 * n)) for n in sizes]
    return pd.concat(
        pd.DataFrame({"n": sizes, "quantity": name} | band(np.column_stack([each[name] for each in found])))
        for name in ("drift", "tolerance")
    ).reset_index(drop=True)


def final_drift(resampled: Sequence[Resampled], now: Array) -> tuple[float, float]:
    """How far the mean of the last forecasts is from the first, on average over the networks, and its error."""
    last = np.array([each.members.probabilities()[:, 1] for each in resampled])
    errors = last.std(axis=1, ddof=1) / np.sqrt(last.shape[1])
    return float(np.abs(last.mean(axis=1) - now).mean()), float(np.linalg.norm(errors) / len(last))
