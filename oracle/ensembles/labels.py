"""Predictions against labels: one an item, or several votes."""

from typing import Any

import numpy as np

from oracle.ensembles import terms
from oracle.ensembles.layout import as_array
from oracle.ensembles.predictions import Predictions
from oracle.numerics import Array

NO_VOTE = -1


class Votes:
    """Each item's labels, given as class numbers or as a count for each class."""

    def __init__(self, predictions: Predictions, labels: Any, vote_counts: Any) -> None:
        if labels is not None and vote_counts is not None:
            raise ValueError("give labels or vote_counts, not both")
        self._counted, self._classes = labels is None, predictions.classes
        name, shape = "vote_counts" if self._counted else "labels", predictions.item_shape
        given = as_array(vote_counts if self._counted else labels, name)
        if self._counted and given.shape != (*shape, self._classes):
            raise ValueError(f"vote_counts must have shape {(*shape, self._classes)}, not {given.shape}")
        if shape not in (given.shape, given.shape[:-1]):
            raise ValueError(
                f"labels must have the items' shape {shape}, or one more axis for votes, not {given.shape}"
            )
        width = 1 if given.shape == shape else given.shape[-1]
        self._table = table = given.reshape(predictions.items, width)
        low, high = (0, 2**53) if self._counted else (NO_VOTE, self._classes - 1)
        exact = table.astype(float)
        if (bad := ~((exact >= low) & (exact <= high) & (exact == np.floor(exact)))).any():
            wanted = "whole numbers from 0" if self._counted else f"class numbers from 0 to {high}"
            hint = ". Counts of votes for each class go in vote_counts"
            at = [int(index) for index in np.argwhere(bad.reshape(given.shape))[0]]
            raise ValueError(
                f"{name} must hold {wanted}, but the value at {at} is {exact[bad][0]:g}"
                + (hint if width == self._classes and not self._counted else "")
            )
        self.cast = exact.sum(axis=1) if self._counted else (exact != NO_VOTE).sum(axis=1)
        if not self.cast.all():
            raise ValueError(f"{name} gives item {np.argmin(self.cast)} no label; each item needs one")
        self.several = bool((self.cast > 1).any())
        self.notes: tuple[str, ...] = ()
        if not self._counted and width == self._classes and len(table) > 4 and not np.ptp(exact.sum(axis=1)):
            self.notes = (
                "The labels were read as class numbers, one column a voter, but they look one-hot or like "
                "counts for each class. If they are, give them as vote counts.",
            )

    def counts(self, items: slice) -> Array:
        block = self._table[items]
        if self._counted:
            return block.astype(float)
        cells = block.astype(np.intp) + self._classes * np.arange(len(block))[:, None]
        counts = np.bincount(cells[block != NO_VOTE], minlength=len(block) * self._classes)
        return counts.reshape(-1, self._classes).astype(float)

    def score(self, logs: Array, items: slice) -> dict[str, Array]:
        """The log loss of these items' log-probabilities, and the votes' own entropy if there are several."""
        counts, cast = self.counts(items), self.cast[items]
        item, column = np.nonzero(counts)
        losses = np.maximum(0.0 - log_mean_exp(logs[:, item, column]), 0) * counts[item, column]
        scores = {"log_loss": np.bincount(item, losses) / cast}
        if self.several:
            scores["vote_entropy"] = terms.entropy(counts / cast[:, None])
            scores["vote_bias"] = (1 - np.count_nonzero(counts, axis=1)) / (2 * cast)
        return scores


def log_mean_exp(logs: Array) -> Array:
    """Over the first axis. With expm1 and log1p, a loss near 0 keeps its digits."""
    top = logs.max(axis=0)
    possible = np.isfinite(top)
    below = np.where(possible, logs - np.where(possible, top, 0), 0)
    return top + np.log1p(np.expm1(below).mean(axis=0))
