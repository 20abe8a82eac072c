"""A truth that is known only by its outcomes."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_array
from oracle.distributions import Kind
from oracle.messages import Refusal, listed, quoted
from oracle.numerics import Array
from oracle.outcomes import names
from oracle.outcomes.tally import Tally
from oracle.posterior import Posterior

_BLOCK = 2**18  # values
_ID_COLUMNS = ("item", "item_id", "id", "index", "unnamed: 0")


class UnknownOutcome(Refusal):
    """An outcome that is none of the model's classes."""

    label: object
    problem: str
    """The message without its advice."""


@dataclass(frozen=True)
class Matched:
    """Outcomes in the order of a posterior's items, with the classes numbered as its own are."""

    shape: tuple[int, ...]
    """Of the items."""
    classes: int
    """How many the posterior has; 0 for counts and real numbers."""
    width: int
    """About how many values one item's outcomes take in memory."""
    tally: Callable[[Array], Tally]
    """Reads and checks the outcomes of the items at these positions of the flattened batch."""
    ignored_classes: Array
    """Whether each class is itself a label to ignore."""

    @property
    def items(self) -> int:
        return math.prod(self.shape)

    @property
    def step(self) -> int:
        """How many items to read at a time."""
        return max(_BLOCK // max(self.width, self.classes * min(self.width, self.classes), 8), 1)

    def tallies(self) -> Iterator[Tally]:
        """Of all the items, a few at a time."""
        for start in range(0, self.items, self.step):
            yield self.tally(np.arange(start, min(start + self.step, self.items)))


class Outcomes:
    """What was observed for each item: raters' answers, repeated measurements or single labels.

    It is a truth for `compare`. Two outcomes of an item measure its true noise and the model's real error without
    bias, and one bounds them. The model must not have seen the items, an item's outcomes must be independent, and
    their number must not depend on their values.

    values: classes, counts or real numbers, of shape (items,) or (items, repeats), with gaps as NaN or masked.
    items: for a long table, the number of each value's item, from 0, or its id if the predictions have ids.
    counts: in place of values, each item's number of outcomes in each class, (items, classes).
    classes: what the outcomes call the classes, in the predictions' order. Numbers count from 0 without it. Words
        need it, unless the predictions name their classes or the values are an ordered Categorical.
    ignore_label: a value that marks a gap, such as -1, or a list of them.

    pandas and xarray objects are matched to the predictions by their coordinates, where both have any.

    >>> model = oracle.Ensemble([[[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]], "member item class")
    >>> seen = oracle.Outcomes([[0, 0, 1], [2, 2, np.nan]])
    >>> oracle.compare(model, seen, "brier").true_entropy.round(4).tolist()
    [0.6667, 0.0]
    """

    def __init__(
        self,
        values: ArrayLike | None = None,
        *,
        items: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        classes: Iterable[object] | None = None,
        ignore_label: object = None,
    ) -> None:
        if (values is None) == (counts is None):
            raise ValueError("give either the outcomes' values or their counts for each class")
        if counts is not None and (items is not None or ignore_label is not None):
            raise ValueError("counts has a row for each item, and takes neither items nor a label to ignore")
        if ids := [each for each in getattr(values, "columns", ()) if str(each).lower() in _ID_COLUMNS]:
            raise ValueError(
                f"the column {quoted(ids[0])} would be read as outcomes. Make it the index with .set_index(), or for "
                "a long table give the column of answers as values and this one as items"
            )
        self._given: Any = _padded(values) if counts is None else counts
        self._counted, self.classes = counts is not None, None if classes is None else list(classes)
        self._ignored = list(ignore_label) if isinstance(ignore_label, list | tuple) else [ignore_label]
        self.array, self.words = self._read(self._given)
        self._items = None if items is None else names.numbers_or_words(items, "items")
        if self._items is not None:
            if self.array.ndim != 1 or self._items[0].shape != self.array.shape:
                raise ValueError(
                    f"values and items must be lists of one length, but their shapes are {self.array.shape} and "
                    f"{self._items[0].shape}"
                )
            if np.isnan(self._items[0]).any():
                raise ValueError("items has a gap, but every value needs its item")
        if self._counted:
            _check_counts(self.array)

    def __repr__(self) -> str:
        return f"Outcomes({'counts' if self._counted else 'values'} of shape {self.array.shape})"

    def match(self, posterior: Posterior, name: str = "outcomes") -> Matched:
        """These outcomes against a posterior's items and classes. Messages call them by `name`."""
        kind, shape, classes = posterior.kind, posterior.batch_shape, count_classes(posterior)
        index, class_names = getattr(posterior, "index", None), getattr(posterior, "class_names", None)
        if kind != "classes" and (self.words or self.classes or (self._counted and kind == "reals")):
            raise ValueError(f"the {name} are classes, but the model's outcomes are {_KINDS[kind]}")
        called = self._called(classes, class_names) if classes and not self._counted else ()
        ignored = self.is_ignored(np.array([self._stored(each) for each in called])) if called else False
        ignored_classes = np.broadcast_to(ignored, classes)
        if self._items is not None:
            values = self._decoder(kind, called, name, self.array.shape)(
                self.array, np.arange(len(self.array))
            )
            shape, width, read = _read_list(values, self._items, shape, index)
            return Matched(shape, classes, width, read, ignored_classes)
        given = names.items_first(self._given, index)
        array = self.array if given is self._given else self._read(given)[0]
        shape, axes = _item_axes(array.shape, shape, self._counted, name)
        rows = array.reshape(math.prod(shape), math.prod(array.shape[axes:]))
        ids = names.item_ids(given, axes) if posterior.batch_shape else None  # else every order is right
        order = names.row_of_each_item(ids, index, name)
        if self._counted:
            if hasattr(given, "iloc") and given.ndim == 1:  # one item's, as `value_counts` gives them
                given = given.to_frame().T
            columns = class_columns(given, rows.shape[1], classes, self.classes, class_names, name)
            counted = np.arange(classes) if classes else _counted_values(given, rows.shape[1], name)
        elif self.words is None and look_like_counts(rows, classes or 2 * is_binary(posterior), fewest=10):
            raise Refusal(
                f"the {name} have a column for each class, and every row has the same sum, so they look one-hot or "
                "like counts. If they are classes all the same, add a column of gaps.",
                counts=...,
            )
        else:
            decode = self._decoder(kind, called, name, array.shape)

        def tally(positions: Array) -> Tally:
            positions = positions if order is None else order[positions]
            if self._counted:
                return Tally.of_counts(columns(rows[positions]), counted)
            return Tally.of_rows(decode(rows[positions], positions))

        return Matched(shape, classes, rows.shape[1], tally, ignored_classes)

    def is_ignored(self, stored: Array) -> Array:
        """Which entries of a part of `array` are labels to ignore."""
        marks = [self._stored(each) for each in self._ignored if each is not None]
        return np.isin(stored, marks) if marks else np.zeros(stored.shape, bool)

    def _read(self, given: Any) -> tuple[Array, list[str] | None]:
        return (as_array(given, "counts"), None) if self._counted else names.numbers_or_words(given, "values")

    def _stored(self, label: object) -> float:
        """How a label stands in `array`. NaN, which equals nothing, for a word that does not occur."""
        if self.words is not None:
            return self.words.index(str(label)) if str(label) in self.words else math.nan
        if (number := names.as_number(label)) is None:
            raise ValueError(
                f"the label to ignore must be one number, as the labels are, not {quoted(label)}"
            )
        return number

    def _called(self, classes: int, class_names: Any) -> Sequence[Any]:
        """What the values call each of the predictions' classes."""
        ignored = set(map(str, self._ignored))
        used = None if self.words is None else [word for word in self.words if word not in ignored]
        return names.class_order(classes, used, self.classes, class_names, names.stated_order(self._given))

    def _decoder(
        self, kind: Kind, order: Sequence[Any], name: str, shape: tuple[int, ...]
    ) -> Callable[[Array, Array], Array]:
        """A function from some rows of `array` and their positions to checked outcomes, with gaps as NaN."""
        classes = len(order)
        stored = np.array([self._stored(each) for each in order])
        sorter, numbered = np.argsort(stored), np.array_equal(stored, np.arange(classes))

        def decode(rows: Array, positions: Array) -> Array:
            given = np.where(self.is_ignored(rows), np.nan, rows.astype(float))
            if kind == "classes" and not numbered:
                outcomes = sorter[np.searchsorted(stored[sorter], given).clip(max=classes - 1)]
                valid = stored[outcomes] == given
            else:
                outcomes, valid = given, np.isfinite(given) & ((kind == "reals") | (given == np.floor(given)))
                valid &= (kind != "classes") | ((given >= 0) & (given < classes))
            if (bad := ~valid & ~np.isnan(given)).any():
                row, column = divmod(int(bad.argmax()), bad[0].size)
                at = list(map(int, np.unravel_index(positions[row] * bad[0].size + column, shape)))
                raise self._refusal(given[bad][0], at, kind, order, name)
            return np.where(valid, outcomes, np.nan)

        return decode

    def _refusal(
        self, value: float, at: list[int], kind: Kind, order: Sequence[Any], name: str
    ) -> ValueError:
        label = self.words[int(value)] if self.words else int(value) if value.is_integer() else float(value)
        shown = quoted(label) if self.words else f"{label:.15g}"
        if kind != "classes":
            return ValueError(f"the model's outcomes are {_KINDS[kind]}, but the value at {at} is {shown}")
        wanted = f"class numbers from 0 to {len(order) - 1}" if isinstance(order, range) else listed(order)
        problem = f"{name} must hold {wanted}, but the value at {at} is {shown}."
        advice = "If it marks items to leave out, say which label to ignore."
        if label == len(order) and isinstance(order, range):
            advice = f"If the classes count from 1, name them so. {advice}"
        refusal = UnknownOutcome(f"{problem} {advice}", ignore_label=label)
        refusal.label, refusal.problem = label, problem
        return refusal


_KINDS = {"counts": "counts, which are whole numbers", "reals": "finite real numbers"}


def count_classes(posterior: Posterior) -> int:
    """How many classes the posterior has: 0 if its outcomes are not classes, or it has no items."""
    if posterior.kind != "classes" or 0 in posterior.batch_shape:
        return 0
    return int(np.max(posterior.take(np.zeros(1, int)).predictive.support()[1])) + 1


def is_binary(posterior: Posterior) -> bool:
    """Whether its outcomes are counts that are 0 or 1, as a Bernoulli likelihood's are."""
    if posterior.kind != "counts" or 0 in posterior.batch_shape:
        return False
    # The first item settles it for most posteriors, with no copy of the whole.
    return all(
        np.all(each.predictive.support()[1] == 1) for each in (posterior.take(np.zeros(1, int)), posterior)
    )


def _counted_values(given: Any, width: int, name: str) -> Array:
    """The count that each column tallies: its name, as in a cross-tabulation, or else its position."""
    if (columns := names.column_names(given)) is None:
        return np.arange(width)
    values = np.array(list(map(names.as_number, columns)), dtype=float)
    if not np.all(values % 1 == 0) or len(set(values)) < width:
        raise ValueError(
            f"the model's outcomes are counts, so the columns of the {name} must be named by different whole "
            f"numbers, not {listed(list(columns))}. A plain array's columns stand for 0, 1, 2, …"
        )
    return values


def look_like_counts(rows: Array, classes: int, fewest: int) -> bool:
    """Whether at least `fewest` rows, with a column for each class, all have one sum, as one-hot rows do."""
    if rows.shape[1] != classes or classes < 2 or len(rows) < fewest or not rows[:1000].min() >= 0:
        return False
    sums = rows[:1000].sum(axis=1, dtype=float)
    unanimous = (rows[:1000] == rows[:1000, :1]).all()
    return bool((sums == sums[0]).all() and not unanimous)


def class_columns(
    given: Any, width: int, classes: int, stated: Any, predicted: Any, name: str
) -> Callable[[Array], Array]:
    """A function that puts rows of a table with a column for each class into the predictions' order."""
    columns = names.column_names(given)
    if not classes or columns is None:
        if classes not in (0, width):
            raise ValueError(f"the {name} have {width:,} columns, and the model has {classes:,} classes")
        return lambda rows: rows
    words = list(map(str, columns))
    numbered = columns.dtype.kind in "fiub"
    order = names.class_order(
        classes, None if numbered else words, stated, predicted, names.stated_order(columns)
    )
    spell: Callable[[Any], object] = names.as_number if numbered else str
    place = {spell(each): at for at, each in enumerate(order)}
    if unknown := [each for each in columns if spell(each) not in place]:
        raise ValueError(
            f"the {name} have a column {quoted(unknown[0])}, but the classes are {listed(order)}"
        )
    if not columns.is_unique:
        raise ValueError(f"the {name} have two columns for one class")
    places = [place[spell(each)] for each in columns]

    def ordered(rows: Array) -> Array:
        table = np.zeros((len(rows), classes))
        table[:, places] = rows
        return table

    return ordered


def _padded(values: Any) -> Any:
    """Lists of unequal numbers of repeats, with gaps at their ends."""
    are_lists = isinstance(values, list) and all(isinstance(row, list) for row in values)
    if not are_lists or len(lengths := set(map(len, values))) < 2:
        return values
    return [[*row, *[None] * (max(lengths) - len(row))] for row in values]


def _check_counts(counts: Array) -> None:
    if not counts.ndim or not counts.shape[-1]:
        raise ValueError("counts must have a row for each item and a column for each class")
    rows = counts.reshape(-1, counts.shape[-1])
    for start in range(0, len(rows), step := max(_BLOCK // rows.shape[1], 1)):
        block = rows[start : start + step].astype(float)
        if (bad := ~((block >= 0) & (block <= 2**53) & (block == np.floor(block)))).any():
            at = list(map(int, np.unravel_index(start * rows.shape[1] + bad.argmax(), counts.shape)))
            raise ValueError(
                f"counts must hold whole numbers from 0, but the value at {at} is {block[bad][0]:g}"
            )


def _item_axes(
    given: tuple[int, ...], batch: tuple[int, ...], counted: bool, name: str
) -> tuple[tuple[int, ...], int]:
    """The items' shape, and how many of the given axes count them. A single posterior serves any number."""
    if not batch and len(given) <= 2:
        axes = min(len(given) - counted, 1)
        return given[:axes], axes
    for items in (batch, (math.prod(batch),)):
        if given[:-1] == items or (given == items and not counted):
            return batch, len(items)
    more = "and one more axis for the classes" if counted else "or one more axis for repeats"
    raise ValueError(f"{name} must have the items' shape {batch}, {more}, not {given}")


def _read_list(
    values: Array, given: tuple[Array, list[str] | None], batch: tuple[int, ...], index: Any
) -> tuple[tuple[int, ...], int, Callable[[Array], Tally]]:
    """A long table's shape, width and tally, as `Matched` has them. A single posterior serves any number of items."""
    shape = batch or (int(min(given[0].max(initial=0), max(len(values), 10**7))) + 1,)
    whole = Tally.of_list(math.prod(shape), names.item_numbers(*given, index, math.prod(shape)), values)
    return shape, math.ceil(len(whole.item) / max(whole.items, 1)), whole.take
