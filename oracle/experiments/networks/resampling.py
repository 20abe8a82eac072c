"""Predictive resampling: mutual information from a predictor alone, by feeding it its own draws.

After m drawn outcomes the prediction is a random variable q_m. For an exact Bayesian predictor its mean is
the present prediction and it tends to θ, so H(E q_m) − E H(q_m) rises to the mutual information.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import kl_div, softmax

from oracle.numerics import Array

Predictor = Callable[[Array, Array], Array]
"""From the counts of ones and of zeros to the logits of the next outcome, on the last axis."""


def predictive_resampling(predictor: Predictor, ones: int, zeros: int, steps: int) -> tuple[Array, Array]:
    """After each of 1 to `steps` drawn outcomes: H(E q) − E H(q), and the drift of E q from its start.

    Paths with the same counts meet, so this sums over all 2^steps of them and samples nothing.
    """
    information, mean = np.empty(steps + 1), np.empty(steps + 1)
    reached = np.ones(1)
    for step in range(steps + 1):
        more = np.arange(step + 1.0)
        # A saturated network's 0 would make 0 × ∞ of a path that is never reached.
        predictions = np.maximum(softmax(predictor(ones + more, zeros + step - more), axis=-1), 1e-300)
        average = reached @ predictions
        information[step] = reached @ kl_div(predictions, average).sum(axis=-1)
        mean[step] = average[1]
        reached = np.append(reached * predictions[:, 0], 0) + np.append(0, reached * predictions[:, 1])
    return np.maximum(information[1:], 0), mean[1:] - mean[0]
