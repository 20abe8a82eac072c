"""Exact posteriors over a fixed pool of inputs, updated one label at a time without refitting."""

from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from oracle.models.families import BetaBernoulli
from oracle.models.regression.cells import CellClassifier
from oracle.models.regression.information import shared_information
from oracle.models.regression.kernels import Kernel
from oracle.numerics import Array

RULES = {"bald": "BALD", "total": "Largest total", "epig": "EPIG", "random": "Random"}


class Learner(Protocol):
    def scores(self, rule: str) -> Array:
        """For each candidate, a number that rises with its worth under the rule."""

    def observe(self, candidate: int, label: float) -> None: ...

    def predictions(self) -> tuple[Array, Array]:
        """At the targets and then at the inputs to be drawn: the mean, and the variance of that mean."""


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

    def scores(self, rule: str) -> Array:
        variance = self._variance[self._pool]
        if rule != "epig":
            # Mutual information is log(1 + v/σ²) / 2, and the total is that plus a constant.
            return variance
        if self._cross is None:
            terms = self._terms[: self._count]
            prior = self._kernel(self._points[self._pool], self._points[self._targets])
            self._cross = prior - terms[:, self._pool].T @ terms[:, self._targets]
        shared = shared_information(
            self._cross, variance[:, None], self._variance[self._targets], self._noise
        )
        return shared.mean(axis=1)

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


@lru_cache(maxsize=4)
def _cell_scores(prior: float, picks: int) -> dict[str, Array]:
    """Each rule's score for a cell, by its counts of zeros and ones. EPIG's is up to a constant factor."""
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


class CellLearner:
    """The per-cell classifier of two classes. A label adds one to one count."""

    def __init__(self, prior: CellClassifier, pool: Array, targets: Array, drawn: Array, picks: int) -> None:
        self._prior = float(prior.alpha[0, 0])
        self._scores = _cell_scores(self._prior, picks)
        self._counts: NDArray[Any] = np.zeros((2, len(prior.alpha)), dtype=int)
        self._pool, self._reported = prior.cell(pool), prior.cell(np.append(targets, drawn))
        self._share = np.bincount(prior.cell(targets), minlength=len(prior.alpha)) / len(targets)

    def scores(self, rule: str) -> Array:
        by_cell = self._scores[rule][self._counts[0], self._counts[1]]
        return (by_cell * self._share if rule == "epig" else by_cell)[self._pool]

    def observe(self, candidate: int, label: float) -> None:
        self._counts[int(label), self._pool[candidate]] += 1

    def predictions(self) -> tuple[Array, Array]:
        zeros, ones = self._counts[:, self._reported] + self._prior
        weight = zeros + ones
        return ones / weight, ones * zeros / (weight**2 * (weight + 1))


def acquire(learner: Learner, rule: str, labels: Array, picks: int) -> tuple[NDArray[np.intp], Array, Array]:
    """The candidates that the rule labels, in order, and the predictions after each number of them from 0.

    The pool is in random order, so its first free candidate is a random choice, and breaks a tie at random.
    """
    chosen = np.empty(picks, dtype=np.intp)
    taken = np.zeros(len(labels))
    history = [learner.predictions()]
    for step in range(picks):
        chosen[step] = pick = step if rule == "random" else int(np.argmax(learner.scores(rule) + taken))
        taken[pick] = -np.inf
        learner.observe(pick, labels[pick])
        history.append(learner.predictions())
    means, variances = np.array(history).swapaxes(0, 1)
    return chosen, means, variances
