"""Small binary classifiers trained by scikit-learn, and the limit on how much training a run may ask for."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from oracle.numerics import Array

BATCH = 64
MOST_WORK = 50_000
"""Work is counted in Adam steps of a narrow network, each under half a millisecond."""


@dataclass(frozen=True, eq=False)
class Network:
    """The trained weights of a ReLU network."""

    layers: tuple[tuple[Array, Array], ...]

    def logits(self, inputs: Array) -> Array:
        """The logits of outcomes 0 and 1, on the last axis.

        scikit-learn gives only probabilities, which round to 1 and would make a finite error infinite.
        """
        for weights, biases in self.layers[:-1]:
            inputs = np.maximum(inputs @ weights + biases, 0)
        weights, biases = self.layers[-1]
        odds = inputs @ weights + biases
        return np.concatenate([np.zeros_like(odds), odds], axis=-1)


def divergence(logits: Array, other: Array) -> Array:
    """KL from the first distribution to the other, each given by logits on the last axis."""
    log_p, log_q = log_softmax(logits, axis=-1), log_softmax(other, axis=-1)
    return np.maximum(np.sum(np.exp(log_p) * (log_p - log_q), axis=-1), 0)


def check_work(work: float, remedy: str) -> None:
    if work > MOST_WORK:
        excess = np.ceil(100 * (work / MOST_WORK - 1))
        raise ValueError(f"These settings ask for {excess:,.0f}% more training than one run may do. {remedy}")


def _classifier(width: int, random: np.random.Generator, **settings: Any) -> Any:
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier((width, width), random_state=int(random.integers(2**32)), **settings)


def _weights(classifier: Any) -> Network:
    return Network(tuple(zip(classifier.coefs_, classifier.intercepts_, strict=True)))


def train_by_adam(
    inputs: Array, labels: NDArray[Any], *, width: int, decay: float, steps: int, random: np.random.Generator
) -> Network:
    """Exactly `steps` minibatch steps on the mean log loss plus decay × |weights|² / 2."""
    # scikit-learn divides its penalty by the size of the batch.
    classifier = _classifier(
        width, random, alpha=decay * BATCH, batch_size=BATCH, shuffle=False, learning_rate_init=0.01
    )
    # One pass over all the batches laid end to end: no stopping rule, and a cost that n does not change.
    order = random.integers(len(labels), size=steps * BATCH)
    # scikit-learn catches Ctrl-C, warns, and returns a half-trained network. Its pass then goes uncounted.
    warnings.filterwarnings("ignore", "Training interrupted by user", module=r"sklearn\.neural_network")
    if not classifier.partial_fit(inputs[order], labels[order], classes=[0, 1]).n_iter_:
        raise KeyboardInterrupt
    return _weights(classifier)


def train_by_lbfgs(
    inputs: Array, labels: NDArray[Any], counts: Array, *, width: int, steps: int, random: np.random.Generator
) -> Network:
    """At most `steps` full-batch steps on the log loss of rows that occur `counts` times each."""
    # Stopping after `steps` is intended. catch_warnings would be narrower, but is not safe among threads.
    warnings.filterwarnings("ignore", "lbfgs failed to converge", module=r"sklearn\.neural_network")
    classifier = _classifier(width, random, solver="lbfgs", alpha=0, tol=0, max_iter=steps, max_fun=2 * steps)
    return _weights(classifier.fit(inputs, labels, sample_weight=counts))
