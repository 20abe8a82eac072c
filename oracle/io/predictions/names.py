"""The cells of a table as names of members, items and classes, and as numbers."""

import math
import re
import unicodedata
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from oracle.io.tables import Table
from oracle.messages import quoted
from oracle.numerics import Array

_FLOAT = re.compile(r"-?(\d+\.0+|\d+,00?|\d(\.\d+)?[eE]\+\d\d)")
_INTEGER = re.compile(r"-?\d{1,19}")


def spelling(cell: str) -> str:
    """One spelling for names that look alike, and for whole numbers written as floats, as savetxt and R do."""
    number = float(cell.replace(",", ".")) if _FLOAT.fullmatch(cell) else math.nan
    if number.is_integer() and abs(number) < 2**53:
        return str(int(number))
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def class_name(cell: object) -> str:
    return {"false": "0", "true": "1"}.get(str(cell).lower()) or spelling(str(cell))


def spelt(table: Table, column: str) -> list[str]:
    cells = table.cells(column)
    names = {cell: spelling(cell) for cell in set(cells)}
    return [names[cell] for cell in cells]


def names_in(table: Table, *columns: str) -> list[str]:
    """A name for each row. Several columns, such as a station and a day, make one name together."""
    parts = [spelt(table, column) for column in columns]
    for column, cells in zip(columns, parts, strict=True):
        if "" in cells:
            raise ValueError(f"Row {table.rows[cells.index('')]} has nothing in column {quoted(column)}.")
    return parts[0] if len(parts) == 1 else list(map(", ".join, zip(*parts, strict=True)))


def numbers_in(table: Table, columns: Sequence[str]) -> Array:
    """(row, column), with no gaps."""
    values = np.stack([table.floats(column, observed=False) for column in columns], axis=1)
    for at, place in np.argwhere(np.isnan(values))[:1]:
        row, column, cell = table.rows[at], quoted(columns[place]), table.cells(columns[place])[at]
        if not cell:
            raise ValueError(f"Row {row} has nothing in column {column}.")
        raise ValueError(f"Row {row}, column {column}: {quoted(cell)} is not a number.")
    return values


def are_integers(names: Sequence[str]) -> bool:
    return all(map(_INTEGER.fullmatch, set(names)))


def could_be_names(table: Table, column: str) -> bool:
    """Whether every row has a word or a whole number there."""
    cells = spelt(table, column)
    return "" not in cells and (column not in table.numeric_columns or are_integers(cells))


def ordered(cells: Sequence[str]) -> list[str]:
    """The distinct names: whole numbers by size, anything else as it first appears."""
    names = list(dict.fromkeys(cells))
    return sorted(names, key=int) if are_integers(names) else names


def numbered(count: int, first: int = 0) -> list[str]:
    return [str(number) for number in range(first, first + count)]


def is_counter(cells: Sequence[str]) -> bool:
    """Whether they only count the rows."""
    return list(cells) in (numbered(len(cells)), numbered(len(cells), 1))


def positions(cells: Sequence[str], names: Sequence[str]) -> Array:
    places = {name: at for at, name in enumerate(names)}
    return np.array([places[cell] for cell in cells], np.int64)


def are_distinct(*keys: Sequence[Hashable]) -> bool:
    """Whether no two rows agree in all of these columns."""
    return bool(keys) and len(set(zip(*keys, strict=True))) == len(keys[0])


class Grid:
    """Rows as the cells of an array, with an axis for each key. Every combination of names has exactly one row."""

    def __init__(self, keys: Mapping[str, Sequence[str]], rows: Array, noun: str = "row") -> None:
        self.names = {axis: ordered(cells) for axis, cells in keys.items()}
        self.shape = tuple(map(len, self.names.values()))
        indices = [positions(cells, self.names[axis]) for axis, cells in keys.items()]
        self.order = np.argsort(places := np.ravel_multi_index(indices, self.shape), kind="stable")
        places, sorted_rows = places[self.order], rows[self.order]
        for at in np.flatnonzero(np.diff(places) == 0)[:1]:
            both = f"{noun.title()}s {sorted_rows[at]} and {sorted_rows[at + 1]}"
            raise ValueError(f"{both} are both for {self._words(places[at])}.")
        if len(places) < math.prod(self.shape):
            lacking = self._words(np.count_nonzero(places == np.arange(len(places))))
            message = f"No {noun} is for {lacking}. Every combination needs a {noun}, zeros too."
            for (axis, names), own in zip(self.names.items(), indices, strict=True):
                if (lone := np.flatnonzero(np.bincount(own)[own] == 1)).size == 1:
                    name, row = quoted(names[own[lone[0]]]), rows[lone[0]]
                    message += f" The {axis} {name} is only in {noun} {row}: is it misspelt?"
            raise ValueError(message)

    def arrange(self, values: Array) -> Array:
        """From a first axis of rows to the grid's axes."""
        return values[self.order].reshape(self.shape + values.shape[1:])

    def _words(self, place: int | np.integer) -> str:
        return in_words(self.names, np.unravel_index(place, self.shape))


def in_words(names: Mapping[str, Sequence[str]], index: Sequence[int | np.integer]) -> str:
    """Such as "member 'forest', item '3'"."""
    named = zip(names.items(), index, strict=False)
    return ", ".join(f"{axis} {quoted(own[int(at)])}" for (axis, own), at in named)
