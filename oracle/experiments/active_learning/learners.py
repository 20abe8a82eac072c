"""Exact posteriors over a fixed pool of inputs, updated one label at a time without refitting."""

from functools import lru_cache
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from oracle.distributions import Categorical, Distribution, Normal
from oracle.models.families import BetaBernoulli
from oracle.models.regression.cells import CellClassifier
from oracle.models.regression.information import shared_information
from oracle.models.regression.kernels import Kernel
from oracle.numerics import Array

ACQUISITIONS = {
    "bald": "BALD",
    "batchbald": "BatchBALD",
    "total": "Largest total",
    "epig": "EPIG",
    "random": "Random",
}
LARGEST_BATCH = 25


class Learner(Protocol):
    def scores(self, acquisition: str) -> Array:
        """For each candidate, a number that rises with its worth under the acquisition function.

        BatchBALD's is what it adds to the joint information of the batch so far. It reads none of their labels.
        """

    def start_batch(self) -> None: ...

    def observe(self, candidate: int, label: float) -> None: ...

    def predictions(self) -> tuple[Array, Array]:
        """At the targets and then at the inputs to be drawn: the mean, and the variance of that mean."""

    def predictive(self, means: Array, variances: Array) -> Distribution: ...


class GaussianLearner:
    """Gaussian noise of known variance. Each label takes a rank-one term off the prior covariance."""

    def __init__(
        self, kernel: Kernel, noise: float, pool: Array, targets: Array, drawn: Array, picks: int
    ) -> None:
        self._kernel, self._noise = kernel, noise
        self._points = np.concatenate([pool, targets, drawn])[:, None]
        self._pool, self._targets = slice(len(pool)), slice(len(pool), len(pool) + len(targets))
        blocks = np.array_split(self._points, len(self._points) // 64 + 1)
        self._variance = np.concatenate([kernel(block, block).diagonal() for block in blocks])
        self._mean = np.zeros(len(self._points))
        self._terms, self._count = np.empty((picks, len(self._points))), 0
        self._cross: Array | None = None  # between candidates and targets, kept only once EPIG asks for it

    def scores(self, acquisition: str) -> Array:
        variance = self._variance[self._pool]
        if acquisition != "epig":
            # Mutual information is log(1 + v/σ²) / 2, and the total is that plus a constant. Within a batch,
            # v is already given the earlier picks, whatever their labels: that is BatchBALD's gain.
            return variance
        if self._cross is None:
            terms = self._terms[: self._count]
            prior = self._kernel(self._points[self._pool], self._points[self._targets])
            self._cross = prior - terms[:, self._pool].T @ terms[:, self._targets]
        shared = shared_information(
            self._cross, variance[:, None], self._variance[self._targets], self._noise
        )
        return shared.mean(axis=1)

    def start_batch(self) -> None:
        pass

    def observe(self, candidate: int, label: float) -> None:
        terms = self._terms[: self._count]
        covariance = self._kernel(self._points[[candidate]], self._points)[0] - terms[:, candidate] @ terms
        spread = np.sqrt(self._variance[candidate] + self._noise)
        term = covariance / spread
        self._mean = self._mean + term * ((label - self._mean[candidate]) / spread)
        self._variance = np.maximum(self._variance - term**2, 0)
        self._terms[self._count] = term
        self._count += 1
        if self._cross is not None:
            self._cross -= np.outer(term[self._pool], term[self._targets])

    def predictions(self) -> tuple[Array, Array]:
        return self._mean[self._pool.stop :], self._variance[self._pool.stop :]

    def predictive(self, means: Array, variances: Array) -> Distribution:
        return Normal(means, np.sqrt(variances + self._noise))


@lru_cache(maxsize=4)
def _cell_scores(prior: float, picks: int) -> dict[str, Array]:
    """Each acquisition function's score for a cell, by its counts of zeros and ones. EPIG's is up to a constant factor."""
    counts = np.arange(picks + 1) + prior
    # Sorted, so that mirror-image cells tie exactly.
    fewer, more = np.minimum.outer(counts, counts), np.maximum.outer(counts, counts)
    every_state = CellClassifier(0, fewer.size, np.column_stack([fewer.ravel(), more.ravel()]))
    centres = np.arange(fewer.size) + 0.5
    return {
        "bald": BetaBernoulli(alpha=fewer, beta=more).decompose().mutual_information,
        # The total rises with the rarer class's chance, and one division keeps equal chances equal.
        "total": fewer / (fewer + more),
        "epig": every_state.epig(centres, centres).reshape(fewer.shape),
    }


@lru_cache(maxsize=4)  # 2 MB each
def _batch_gains(prior: float, picks: int) -> Array:
    """What one more label of a cell adds to a batch's joint information, by the number of that cell's labels in
    the batch so far and its counts before it: the mutual information to be expected once those are seen."""
    gains = np.zeros((LARGEST_BATCH, picks + 1, picks + 1))
    gains[0], counts = _cell_scores(prior, picks)["bald"], np.arange(picks) + prior
    for before, after in pairwise(gains):
        after[:-1, :-1] = (counts[:, None] * before[1:, :-1] + counts * before[:-1, 1:]) / np.add.outer(
            counts, counts
        )
    return gains


class CellLearner:
    """The per-cell classifier of two classes. A label adds one to one count."""

    def __init__(self, prior: CellClassifier, pool: Array, targets: Array, drawn: Array, picks: int) -> None:
        self._prior = float(prior.alpha[0, 0])
        self._scores = _cell_scores(self._prior, picks)
        self._gains = _batch_gains(self._prior, picks)
        self._counts: NDArray[Any] = np.zeros((2, len(prior.alpha)), dtype=int)
        self._pool, self._reported = prior.cell(pool), prior.cell(np.append(targets, drawn))
        self._share = np.bincount(prior.cell(targets), minlength=len(prior.alpha)) / len(targets)
        self.start_batch()

    def start_batch(self) -> None:
        self._before = self._counts.copy()

    def scores(self, acquisition: str) -> Array:
        if acquisition == "batchbald":
            return self._gains[(self._counts - self._before).sum(axis=0), *self._before][self._pool]
        by_cell = self._scores[acquisition][self._counts[0], self._counts[1]]
        return (by_cell * self._share if acquisition == "epig" else by_cell)[self._pool]

    def observe(self, candidate: int, label: float) -> None:
        self._counts[int(label), self._pool[candidate]] += 1

    def predictions(self) -> tuple[Array, Array]:
        zeros, ones = self._counts[:, self._reported] + self._prior
        weight = zeros + ones
        return ones / weight, ones * zeros / (weight**2 * (weight + 1))

    def predictive(self, means: Array, variances: Array) -> Distribution:
        return Categorical(np.stack([1 - means, means], axis=-1))


def acquire(
    learner: Learner, acquisition: str, labels: Array, picks: int, batch: int = 1
) -> tuple[NDArray[np.intp], Array, Array]:
    """The candidates that are labelled, in order, and the predictions after each number of them from 0.

    A batch is the top of one ranking, except that BatchBALD ranks again after each pick.
    The pool is in random order, so its first free candidate is a random choice, and breaks a tie at random.
    """
    chosen = np.empty(picks, dtype=np.intp)
    taken = np.zeros(len(labels))
    history = [learner.predictions()]
    for step in range(picks):
        if starts := step % batch == 0:
            learner.start_batch()
        if starts or acquisition == "batchbald":
            scores = 0.0 if acquisition == "random" else learner.scores(acquisition)
        chosen[step] = pick = int(np.argmax(scores + taken))
        taken[pick] = -np.inf
        learner.observe(pick, labels[pick])
        history.append(learner.predictions())
    means, variances = np.array(history).swapaxes(0, 1)
    return chosen, means, variances
