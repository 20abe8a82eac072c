"""Predictions against labels: one an item, several votes, or a probability for each class."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from oracle.ensembles import terms
from oracle.ensembles.layout import as_array, is_masked
from oracle.ensembles.predictions import LIMIT, Predictions
from oracle.messages import Refusal, listed, quoted
from oracle.numerics import Array

SCORES = ("log_loss", "vote_entropy", "vote_bias")
ONE_HOT = (
    "The labels were read as class numbers, one column a voter, but they look one-hot or like counts for each "
    "class. If they are, the log loss is wrong: give them as label probabilities, or as vote counts."
)
NO_VOTE, _IGNORED, _UNKNOWN = -1, -2, -3
_BLANK = ("", "nan")  # no vote among words; the second is how NumPy spells a gap in a pandas column
_BLOCK = 2**18  # values


class Votes:
    """Each item's labels, checked a block at a time, so that a memory map is never copied whole."""

    def __init__(
        self,
        predictions: Predictions,
        labels: Any = None,
        vote_counts: Any = None,
        *,
        label_probabilities: Any = None,
        ignore_label: Any = None,
        classes: Any = None,
    ) -> None:
        forms = {"labels": labels, "vote_counts": vote_counts, "label_probabilities": label_probabilities}
        given = [name for name, values in forms.items() if values is not None]
        if len(given) > 1:
            raise ValueError(f"give {given[0]} or {given[1]}, not both")
        if labels is None and (not given or ignore_label is not None or classes is not None):
            raise ValueError("a label to ignore, or the classes' names, need labels that name a class")
        self._classes = predictions.classes
        self._soft = label_probabilities is not None
        self._table = (
            _Labels(labels, predictions, ignore_label, classes)
            if labels is not None
            else _Shares(forms[given[0]], predictions, self._soft)
        )
        self.masks = ignore_label is not None or np.ma.isMaskedArray(labels)
        """Whether the scores come as masked arrays."""
        tally, most, self.labelled = np.zeros(self._classes), 0, 0
        for items in _blocks(predictions.items, max(self._classes, self._table.width)):
            counts = self._table.counts(items)
            cast = counts.sum(axis=1)
            tally += counts.sum(axis=0)
            most, self.labelled = max(most, cast.max()), self.labelled + int(np.count_nonzero(cast))
        self.several = bool(most > 1) and not self._soft
        self.mean_cast = tally.sum() / max(self.labelled, 1)
        self.scores = SCORES if self.several else SCORES[:1]
        self.notes = self._table.notes or self._unused(tally + self._table.set_aside)

    def _unused(self, tally: Array) -> tuple[str, ...]:
        """Said only where so many items would hardly all miss those classes by chance."""
        used = np.count_nonzero(tally)
        if not self.labelled or used == self._classes:
            return ()
        choices = (
            math.lgamma(self._classes + 1) - math.lgamma(used + 1) - math.lgamma(self._classes - used + 1)
        )
        if choices + self.labelled * math.log(used / self._classes) > math.log(0.01):
            return ()
        return (
            f"No label uses {self._classes - used:,} of the {self._classes:,} classes "
            f"({listed(self._table.names[tally == 0].tolist(), 5)}). Check the class axis in the layout, and "
            "whether the labels count from 0 or from 1.",
        )

    def score(self, surprisal: Array, items: slice) -> dict[str, Array]:
        """From −log of these items' mean predictions, (item, class). An ignored item's scores are NaN."""
        counts = self._table.counts(items)
        cast = counts.sum(axis=1)
        cast[cast == 0] = np.nan
        losses = np.where(counts > 0, np.maximum(surprisal, 0), 0)
        scores = {"log_loss": np.einsum("nk,nk->n", losses, counts) / cast + 0.0}
        if self.several:
            scores["vote_entropy"] = terms.entropy(counts / cast[:, None])
            scores["vote_bias"] = (1 - np.count_nonzero(counts, axis=1)) / (2 * cast)
        return scores

    def masked(self, scores: Array) -> Array:
        return np.ma.array(scores, mask=np.isnan(scores), fill_value=np.nan) if self.masks else scores


class _Shares:
    """For each item, a number of votes or a probability for each class."""

    notes: tuple[str, ...] = ()
    set_aside = 0

    def __init__(self, given: Any, predictions: Predictions, soft: bool) -> None:
        self._name = "label probabilities" if soft else "vote counts"
        array, wanted = as_array(given, self._name), (*predictions.item_shape, predictions.classes)
        if soft and predictions.classes == 2 and array.shape == wanted[:-1]:
            array = np.stack([1.0 - array, array], axis=-1)
        if array.shape != wanted:
            raise ValueError(f"{self._name} must have shape {wanted}, not {array.shape}")
        self.width, self.names = predictions.classes, np.arange(predictions.classes)
        self._shape, self._soft, self._rows = wanted, soft, array.reshape(-1, self.width)

    def counts(self, items: slice) -> Array:
        rows = self._rows[items].astype(float)
        fine = (rows >= -1e-6) & (
            rows <= 1 + LIMIT if self._soft else (rows <= 2**53) & (rows == rows.round())
        )
        if not fine.all():
            wanted = "numbers from 0 to 1" if self._soft else "whole numbers from 0"
            at = _place(~fine, items, self._shape)
            raise ValueError(f"{self._name} must hold {wanted}, but the value at {at} is {rows[~fine][0]:g}")
        sums = rows.sum(axis=1)
        if (bad := np.abs(sums - 1) > LIMIT if self._soft else sums == 0).any():
            fault = (
                f"sum to {sums[bad][0]:g}, not 1" if self._soft else "give it no label; each item needs one"
            )
            raise ValueError(f"the {self._name} of item {items.start + np.argmax(bad)} {fault}")
        return np.maximum(rows, 0)


class _Labels:
    """For each item, the number or name of a class, or of several on one more axis."""

    def __init__(self, given: Any, predictions: Predictions, ignored: Any, classes: Any) -> None:
        array = _names(given.data if np.ma.isMaskedArray(given) else given, "labels")
        shape = predictions.item_shape
        if shape not in (array.shape, array.shape[:-1]):
            raise ValueError(
                f"labels must have the items' shape {shape}, or one more axis for votes, not {array.shape}"
            )
        self.width = 1 if array.shape == shape else array.shape[-1]
        self._shape, self._rows = array.shape, array.reshape(predictions.items, self.width)
        self._mask = np.ma.getmask(given).reshape(self._rows.shape) if np.ma.is_masked(given) else None
        self._words, self._classes = array.dtype.kind == "U", predictions.classes
        self._ignored = self._like_labels(ignored)
        self.notes: tuple[str, ...] = ()
        if classes is None:
            self.names = self._likely_names()
        else:
            self.names = _names(classes, "classes")
            if self.names.shape != (self._classes,) or len(np.unique(self.names)) < self._classes:
                raise ValueError(f"classes must hold {self._classes} different names, not {quoted(classes)}")
            self.names = self.names.astype(str) if self._words else self.names
            if self.names.dtype.kind == "U" and not self._words:
                self.names = np.arange(self._classes)  # numbers beside named classes are their positions
        self._order = np.argsort(self.names)
        self.set_aside = self._is_ignored(self.names)
        if self._look_one_hot():
            self.notes = (ONE_HOT,)

    def _like_labels(self, ignored: Any) -> Any:
        if ignored is None or self._words:
            return ignored if ignored is None else str(ignored)
        try:
            return float(ignored)
        except (TypeError, ValueError):
            raise ValueError(
                f"the label to ignore must be one number, as the labels are, not {quoted(ignored)}"
            ) from None

    def _is_ignored(self, values: Array) -> Array:
        if self._ignored is None:
            return np.zeros(values.shape, bool)
        return np.isnan(values) if self._ignored != self._ignored else values == self._ignored

    def _skipped(self, items: slice) -> Array:
        return self._is_ignored(self._rows[items]) | (self._mask is not None and self._mask[items])

    def _likely_names(self) -> Array:
        """Numbers from 0, unless the labels cannot be those. Any other reading is stated in a note."""
        seen = self._rows[:0, :0].ravel()
        for items in _blocks(*self._rows.shape):
            seen = np.union1d(seen, np.unique(self._rows[items][~self._skipped(items)]))
        if self._words:
            seen = seen[~np.isin(seen, _BLANK)]
            if len(seen) != self._classes:
                raise Refusal(
                    f"the labels hold {len(seen):,} different names ({listed(seen.tolist(), 5)}) for "
                    f"{self._classes:,} classes, so nothing tells which is which. Name the classes in their order.",
                    classes=...,
                )
            self.notes = (
                f"The classes were taken to be in the sorted order of their names: {listed(seen.tolist())}. "
                "If the predictions have another order, the log loss is wrong: name the classes in that order.",
            )
            return seen
        if self._classes == 2 and self.width == 1 and seen.tolist() == [-1, 1]:
            self.notes = ("The labels are −1 and 1, so −1 was read as the first class and 1 as the second.",)
            return seen
        from_one = np.arange(1, self._classes + 1)
        if self._classes in seen and np.isin(seen, [NO_VOTE, *from_one]).all():
            self.notes = (
                f"The labels include {self._classes} but not 0, so they were read as counting the classes from 1.",
            )
            return from_one
        return from_one - 1

    def _look_one_hot(self) -> bool:
        rows = self._rows[:1000]
        if self._words or self.width != self._classes or not rows.size or not rows.min() >= 0:
            return False
        sums = rows.sum(axis=1, dtype=float)
        return bool((sums == 1).all() or (len(rows) > 4 and (sums == sums[0]).all()))

    def counts(self, items: slice) -> Array:
        values = self._rows[items]
        codes = self._order[
            np.searchsorted(self.names, values, sorter=self._order).clip(max=self._classes - 1)
        ]
        padding = np.isin(values, _BLANK) if self._words else values == NO_VOTE
        codes = np.where(self.names[codes] == values, codes, np.where(padding, NO_VOTE, _UNKNOWN))
        codes[self._skipped(items)] = _IGNORED
        if (unknown := codes == _UNKNOWN).any():
            self._refuse(values[unknown][0].item(), _place(unknown, items, self._shape))
        if (empty := (codes == NO_VOTE).all(axis=1)).any():
            raise Refusal(
                f"the labels give item {items.start + np.argmax(empty)} no label, only the mark of a missing "
                "vote. To leave such items out, say which label to ignore.",
                ignore_label=values[empty].flat[0].item() if self.width else NO_VOTE,
            )
        cells = codes + self._classes * np.arange(len(codes))[:, None]
        counts = np.bincount(cells[codes >= 0], minlength=len(codes) * self._classes)
        return counts.reshape(-1, self._classes).astype(float)

    def _refuse(self, value: Any, at: list[int]) -> NoReturn:
        numbered = np.array_equal(self.names, np.arange(self._classes))
        wanted = f"class numbers from 0 to {self._classes - 1}" if numbered else listed(self.names.tolist())
        shown = quoted(value) if self._words else f"{value:g}"
        problem = f"labels must hold {wanted}, but the value at {at} is {shown}."
        if not self._words and 0 < value < 1:
            raise Refusal(
                f"{problem} If these are soft labels, give them as label probabilities.",
                label_probabilities=...,
            )
        if not self._words and self.width == self._classes:
            raise Refusal(f"{problem} If these count the votes for each class, say so.", vote_counts=...)
        raise Refusal(
            f"{problem} If it marks items to leave out, say which label to ignore.", ignore_label=value
        )


def _names(given: Any, name: str) -> Array:
    """An array of numbers, or of words."""
    with suppress(TypeError, ValueError, RuntimeError):  # `as_array` will say what is wrong
        array = np.asarray(given)
        if array.dtype.kind in "OT":  # as pandas holds words, and columns with gaps
            array = np.array(array.tolist())
            given = array if array.dtype.kind != "O" else given
        if array.dtype.kind in "US" and not is_masked(given):
            return array.astype(str)
    return as_array(given, name)


def _blocks(items: int, width: int) -> Iterator[slice]:
    step = max(1, _BLOCK // max(width, 1))
    return (slice(start, start + step) for start in range(0, items, step))


def _place(bad: Array, items: slice, shape: tuple[int, ...]) -> list[int]:
    """The caller's index of the first bad value in a block of rows."""
    return [int(at) for at in np.unravel_index(items.start * bad.shape[1] + np.argmax(bad), shape)]


def log_mean_exp(logs: Array, weights: Array | None = None) -> Array:
    """Over the first axis. With expm1 and log1p, a loss near 0 keeps its digits."""
    if weights is not None:
        logs, weights = logs[weights > 0], weights[weights > 0]
    top = logs.max(axis=0)
    possible = np.isfinite(top)
    below = np.where(possible, logs - np.where(possible, top, 0), 0)
    shortfall = terms.average(np.expm1(below), weights)
    # Near −1, as when the likeliest member has little weight, the shortfall has lost its digits.
    far = np.log(terms.average(np.exp(below), weights))
    return top + np.where(shortfall > -0.5, np.log1p(np.maximum(shortfall, -0.5)), far)
