"""Predictions and labels from a table with one row for each value."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from oracle.ensembles.layout import AXES
from oracle.ensembles.predictions import Predictions
from oracle.io.tables import Table
from oracle.messages import quoted
from oracle.numerics import Array

_KINDS = {"probability": "probabilities", "logit": "logits"}
_FLOAT = re.compile(r"\d+\.0+|\d\.\d+e\+\d\d")
_MINUS_INFINITY = ("-inf", "-infinity", "−inf")


def _columns(table: Table) -> dict[str, str]:
    """The columns by their names in lower case, less the unnamed index that pandas and R write."""
    return {name.lower(): name for name in table.columns if name != "column 1" or len(table.columns) == 1}


def _filled(table: Table, column: str) -> list[str]:
    cells = table.cells(column)
    if "" in cells:
        raise ValueError(f"Row {table.rows[cells.index('')]} has nothing in column {quoted(column)}.")
    return cells


def _names(table: Table, column: str) -> list[str]:
    cells = _filled(table, column)
    names = {cell: _spelling(cell) for cell in set(cells)}
    return [names[cell] for cell in cells]


def _spelling(cell: str) -> str:
    """One spelling for names that look alike, and for whole numbers written as floats, as savetxt does."""
    if _FLOAT.fullmatch(cell) and float(cell).is_integer() and float(cell) < 2**53:
        return f"{float(cell):.0f}"
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def _indices(table: Table, column: str, known: Sequence[str]) -> Array:
    cells, index = _names(table, column), {name: at for at, name in enumerate(known)}
    for row, cell in zip(table.rows, cells, strict=True):
        if cell not in index:
            listed = ", ".join(map(quoted, known[:4])) + (
                f", … {quoted(known[-1])}" if len(known) > 4 else ""
            )
            raise ValueError(
                f"Row {row}, column {quoted(column)}: {quoted(cell)} is not among the predictions' {listed}."
            )
    return np.array([index[cell] for cell in cells])


class LongTable:
    """Columns member, item, class (not for a binary model), one of values, and perhaps label."""

    def __init__(self, table: Table) -> None:
        columns = _columns(table)
        others = [name for name in columns if name not in (*AXES, "label")]
        values = [name for name in others if name in (*_KINDS, "value")] or others
        if not {"member", "item"} <= columns.keys() or len(values) != 1:
            raise ValueError(
                "A table of predictions has one row a value, under the columns member, item, class, and "
                f"probability or logit. This one's columns are {', '.join(map(quoted, table.columns[:10]))}."
            )
        axes = [axis for axis in AXES if axis in columns]
        self.layout, self.kind = " ".join(axes), _KINDS.get(values[0])
        self.names = {axis: _ordered(_names(table, columns[axis])) for axis in axes}
        shape = tuple(len(self.names[axis]) for axis in axes)
        places = np.ravel_multi_index([_indices(table, columns[a], self.names[a]) for a in axes], shape)
        order = np.argsort(places, kind="stable")
        self._require_each_once(places[order], table.rows[order], shape)
        numbers, self.notes = _numbers(table, columns[values[0]])
        self.array, self.rows = numbers[order].reshape(shape), table.rows[order].reshape(shape)
        self.labels = None if "label" not in columns else self._labels(table, columns["label"], order)

    def _labels(self, table: Table, column: str, order: Array) -> Array:
        given = _indices(table, column, self.names.get("class", ["0", "1"]))[order]
        given, rows = (each.reshape(*self.array.shape[:2], -1) for each in (given, self.rows))
        if (differs := given != given[:1, :, :1]).any():
            at = tuple(np.argwhere(differs)[0])
            raise ValueError(
                f"Rows {rows[0, at[1], 0]} and {rows[at]} give one item different labels. "
                "Put several votes for an item in a separate file of labels."
            )
        return given[0, :, 0]

    def words(self, at: Sequence[int]) -> str:
        named = zip(self.names.items(), at, strict=False)
        return ", ".join(f"{axis} {quoted(names[index])}" for (axis, names), index in named)

    def _require_each_once(self, places: Array, rows: Array, shape: tuple[int, ...]) -> None:
        def words(place: int) -> str:
            return self.words([int(index) for index in np.unravel_index(place, shape)])

        if (twice := np.flatnonzero(np.diff(places) == 0)).size:
            first = twice[0]
            raise ValueError(f"Rows {rows[first]} and {rows[first + 1]} are both for {words(places[first])}.")
        if len(places) < math.prod(shape):
            missing = int(np.count_nonzero(places == np.arange(len(places))))
            message = f"No row is for {words(missing)}. Every combination needs a row, zeros too."
            indices: Array = np.unravel_index(places, shape)
            for (axis, names), own in zip(self.names.items(), indices, strict=True):
                if (lone := np.flatnonzero(np.bincount(own)[own] == 1)).size == 1:
                    name = quoted(names[own[lone[0]]])
                    message += f" The {axis} {name} is only in row {rows[lone[0]]}: is it misspelt?"
            raise ValueError(message)


class TabledPredictions(Predictions):
    """Its messages give the table's own rows and names."""

    def __init__(self, table: LongTable, kind: str) -> None:
        super().__init__(table.array, table.layout, kind)
        self._table = table

    def place(self, member: int, item: int, column: int | None = None) -> str:
        at = (member, item) if column is None or self.binary else (member, item, column)
        return f"line {self._table.rows[at].min()} ({self._table.words(at)})"


def _ordered(cells: list[str]) -> list[str]:
    """The distinct names: whole numbers by size, anything else as it first appears."""
    names = list(dict.fromkeys(cells))
    return sorted(names, key=int) if all(name.isdecimal() and len(name) < 20 for name in names) else names


def _numbers(table: Table, column: str) -> tuple[Array, list[str]]:
    _filled(table, column)
    values, notes = table.read(column, observed=False)
    if (missing := table.rows[np.isnan(values)]).size:
        raise ValueError(f"Row {missing[0]}, column {quoted(column)}: the value is missing.")
    return values, table.notes() + notes


def labels_in(table: Table, items: Sequence[str], classes: Sequence[str]) -> tuple[Array, bool]:
    """One class number an item, or else its votes for each class; and whether it is the second.

    With a column item, each row is a vote. Without one, the rows follow the items' order.
    """
    columns = _columns(table)
    others = [name for name in columns if name != "item"]
    if "label" not in columns and len(others) != 1:
        raise ValueError(
            "A table of labels has a column label and, for several votes an item, a column item. "
            f"This one's columns are {', '.join(map(quoted, table.columns[:10]))}."
        )
    labels = _indices(table, columns.get("label") or columns[others[0]], classes)
    if "item" not in columns:
        if len(labels) != len(items):
            raise ValueError(f"There are {len(labels):,} labels for {len(items):,} items.")
        return labels, False
    voted = _indices(table, columns["item"], items)
    if not (cast := np.bincount(voted, minlength=len(items))).all():
        raise ValueError(f"The labels have no row for item {quoted(items[int(np.argmin(cast))])}.")
    if len(voted) == len(items):
        return labels[np.argsort(voted)], False
    counts = np.zeros((len(items), len(classes)), np.uint32)
    np.add.at(counts, (voted, labels), 1)
    return counts, True
