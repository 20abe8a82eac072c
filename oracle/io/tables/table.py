"""A table of text, and the numbers in its columns."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.io.tables import numerals
from oracle.messages import quoted

_LARGEST_COUNT = 1e15  # float64 holds every whole number up to here
_SAMPLE = 200  # cells that decide what kind of column it is


class Observations(NamedTuple):
    values: NDArray[np.float64]
    counts: NDArray[np.int64]
    """How often each value was seen: ones, unless a column of counts was named."""
    rows: NDArray[np.int64]
    """Where each value stands, as the user's editor numbers the rows."""


class _Column(NamedTuple):
    values: NDArray[np.float64]
    """NaN where the cell is empty."""
    notes: list[str]


class Table:
    """Named columns of text. A column becomes numbers only when asked for, so others may hold anything."""

    def __init__(
        self,
        columns: Mapping[str, Sequence[str]],
        rows: Sequence[int],
        notes: Sequence[str] = (),
        *,
        semicolons: bool = False,
    ) -> None:
        self.columns = tuple(columns)
        self.rows = np.array(rows, dtype=np.int64)
        # A quarter of the memory of Python's strings, and tables wait in caches.
        self._cells = {name: np.array(cells, np.dtypes.StringDType()) for name, cells in columns.items()}
        self._notes = list(notes)
        self._semicolons = semicolons

    @cached_property
    def numeric_columns(self) -> tuple[str, ...]:
        """The columns that are mostly numbers. A stray word in one is reported when it is read."""
        # Failing any, columns such as '12 kg' are offered, so that reading one says what is wrong with it.
        for test in (numerals.is_number, numerals.is_value):
            if names := tuple(name for name in self.columns if _mostly(test, self._sample(name))):
                return names
        return ()

    def cells(self, column: str) -> list[str]:
        """One text for each of `rows`."""
        if column not in self._cells:
            names = ", ".join(map(quoted, self.columns[:20])) + (", …" if len(self.columns) > 20 else "")
            raise ValueError(f"There is no column {quoted(column)}. The columns are {names}.")
        return self._cells[column].tolist()

    def observations(self, column: str, counts: str | None = None) -> Observations:
        """The numbers in `column`, in order. Empty cells are left out."""
        if counts is None:
            values = self._read(column).values
            filled = ~np.isnan(values)
            return Observations(values[filled], np.ones(filled.sum(), np.int64), self.rows[filled])
        if counts == column:
            raise ValueError(f"Column {quoted(column)} cannot be both the values and their counts.")
        values, times, rows = self.pairs(column, counts)
        wrong = (times < 0) | (times % 1 != 0) | (times > _LARGEST_COUNT)
        if wrong.any():
            index = int(np.searchsorted(self.rows, rows[wrong][0]))
            raise ValueError(
                f"{self._place(counts, index)} is not a count. Counts are whole numbers from 0 to "
                f"{_LARGEST_COUNT:.0e}: correct it, or choose another column of counts."
            )
        if not 0 < times.sum() <= _LARGEST_COUNT:
            raise ValueError(
                f"The counts in column {quoted(counts)} add up to {times.sum():g}. "
                f"There must be from 1 to {_LARGEST_COUNT:.0e} observations."
            )
        seen = times > 0
        return Observations(values[seen], times[seen].astype(np.int64), rows[seen])

    def pairs(self, x: str, y: str) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
        """The numbers in two columns, and their rows. A row that has neither is left out."""
        first, second = self._read(x).values, self._read(y).values
        filled = ~np.isnan(first)
        if (lone := np.flatnonzero(filled == np.isnan(second))).size:
            has, lacks = (x, y) if filled[lone[0]] else (y, x)
            raise ValueError(
                f"{self._place(has, lone[0])} has nothing beside it in column {quoted(lacks)}. "
                "Fill that cell, or delete the row."
            )
        return first[filled], second[filled], self.rows[filled]

    def notes(self, *columns: str | None) -> list[str]:
        """What was left out or assumed in reading the table and these columns: show it to the user."""
        return self._notes + [note for name in columns if name is not None for note in self._read(name).notes]

    def _sample(self, column: str) -> list[str]:
        filled = self._cells[column][self._cells[column] != ""]
        return filled[:: len(filled) // _SAMPLE + 1].tolist()

    def _place(self, column: str, index: int) -> str:
        return f"Row {self.rows[index]}, column {quoted(column)}: {quoted(self._cells[column][index])}"

    def _read(self, column: str) -> _Column:
        cells = self.cells(column)
        distinct = [cell for cell in dict.fromkeys(cells) if cell]
        if not distinct:
            raise ValueError(f"Column {quoted(column)} is empty.")
        mark, notes = self._decimal_mark(column, cells, distinct)
        numbers = {"": math.nan}
        for cell in distinct:
            number = numerals.read(cell, mark)
            if number is None or math.isinf(number):
                raise ValueError(f"{self._place(column, cells.index(cell))} {_complaint(cell)}")
            numbers[cell] = number
        values = np.array([numbers[cell] for cell in cells])
        if (empty := self.rows[np.isnan(values)]).size:
            where = f"row {empty[0]}" if empty.size == 1 else f"{empty.size:,} rows, from row {empty[0]}"
            notes.append(f"Left out: the empty cells of column {quoted(column)} ({where}).")
        return _Column(values, notes + self._check_for_total(column, values))

    def _decimal_mark(self, column: str, cells: list[str], distinct: list[str]) -> tuple[str, list[str]]:
        """The mark that this column's own cells show, or else that of the other columns."""
        shown = numerals.witnesses(distinct)
        if len(shown) == 2:
            first, second = (cells.index(cell) for cell in shown.values())
            raise ValueError(
                f"{self._place(column, second)} does not use the same decimal mark as {quoted(cells[first])} "
                f"in row {self.rows[first]}. Write all of the column with points, or all with commas."
            )
        doubtful = [cell for cell in distinct if numerals.is_ambiguous(cell)]
        if not doubtful:
            return next(iter(shown), "."), []
        shown = shown or numerals.witnesses(
            cell for name in self.numeric_columns for cell in self._sample(name)
        )
        if len(shown) == 1:
            mark = next(iter(shown))
            grouped = [cell for cell in doubtful if mark not in cell]
            return mark, [self._reading(column, cell, mark) for cell in grouped[:1]]
        # A point is a decimal point, except in the files of places that write decimal commas.
        refused = [cell for cell in doubtful if "," in cell or self._semicolons]
        if refused:
            whole, decimal = refused[0].replace(",", "").replace(".", ""), refused[0].replace(",", ".")
            raise ValueError(
                f"{self._place(column, cells.index(refused[0]))} could be {whole} or the decimal {decimal}. "
                f"Remove the thousands separators, or, if it is a decimal, write it as {refused[0]}0."
            )
        return ".", [self._reading(column, doubtful[0], ".")] if len(doubtful) < len(distinct) else []

    def _reading(self, column: str, cell: str, mark: str) -> str:
        meaning = "the decimal mark" if mark in cell else "a thousands separator"
        return f"In column {quoted(column)}, the mark in numbers such as {cell} was read as {meaning}."

    def _check_for_total(self, column: str, values: NDArray[np.float64]) -> list[str]:
        """A last value that is the sum of the rest is refused, unless that could well be chance."""
        filled = np.flatnonzero(~np.isnan(values))
        above, last = values[filled[:-1]], values[filled[-1]]
        terms = np.count_nonzero(above)
        with np.errstate(over="ignore", invalid="ignore"):
            if terms < 2 or not math.isclose(above.sum(), last, rel_tol=1e-6):
                return []
        finding = f"{self._place(column, filled[-1])} is the sum of the values above it"
        if terms >= 5 and abs(last) / 2 > np.abs(above).max():
            raise ValueError(
                f"{finding}, so it looks like a total. Delete the row, or move it up if it is an observation."
            )
        return [f"{finding}. It was read as an observation; delete the row if it is a total."]


def _mostly(test: Callable[[str], bool], cells: list[str]) -> bool:
    present = [cell for cell in cells if not numerals.is_missing(cell)]
    return bool(present) and 2 * sum(map(test, present)) >= len(present)


def _complaint(cell: str) -> str:
    if numerals.is_number(cell):
        return "is too large to compute with. Correct it, or delete the row."
    if numerals.is_missing(cell):
        return "is not a number. If the value is missing, empty the cell or delete the row."
    return "is not a number. Write it in digits with no unit, such as 12 or 0.5, or delete the row."
