"""A table of text, and the numbers in its columns."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracle.io.tables import numerals, summaries
from oracle.io.tables.reading import DECIMALS, Reading
from oracle.io.tables.rows import Row, left_out
from oracle.messages import Question, listed, quoted

Floats = NDArray[np.float64]
_LARGEST_COUNT = 1e15  # float64 holds every whole number up to here
_INFINITIES = {
    sign + word: -math.inf if sign in ("-", "−") else math.inf
    for sign in ("", "+", "-", "−")
    for word in ("inf", "infinity", "∞")
}
_FREQUENCY_NAMES = {"count", "counts", "cnt", "n", "size", "proportion", "freq", "frequency", "frequencies"}
_BIN = re.compile(r"[(\[].+,.+[)\]]")  # as the cut of pandas and R names one
_SAMPLE = 200  # cells that decide what kind of column it is


class Observations(NamedTuple):
    values: Floats
    counts: NDArray[np.int64]
    """How often each value was seen: ones, unless a column of frequencies was named."""
    rows: NDArray[np.int64]
    """Where each value stands, as the user's editor numbers the rows."""


class Table:
    """Named columns of text. A column becomes numbers only when asked for, so others may hold anything."""

    def __init__(
        self, head: Row | None, body: Sequence[Row], remarks: Sequence[str], reading: Reading
    ) -> None:
        self._cells: dict[str, NDArray[Any]] = {}
        self._read: dict[tuple[str, bool], Floats] = {}
        columns = zip_longest(head.cells if head else (), *(row.cells for row in body), fillvalue="")
        for at, (name, *cells) in enumerate(columns, 1):
            if name or any(cells):
                name = " ".join(name.split()) or f"column {at}"
                while name in self._cells:
                    name += f" (column {at})"
                # A quarter of the memory of Python's strings, and tables wait in caches.
                self._cells[name] = np.array(cells, np.dtypes.StringDType())
        self.columns, self.rows = tuple(self._cells), np.array([row.number for row in body], np.int64)
        self._remarks, self._reading = list(remarks), reading
        self.separator, self.sheet = reading.separator, reading.sheet
        self._header_row = head.number if head else 0
        self.header = self._header_row > 0
        # The row names that pandas and R write.
        unnamed = self.header and self.columns[1:] and self.columns[0] in ("column 1", "Unnamed: 0")
        self.index = self.columns[0] if unnamed else None

    @cached_property
    def numeric_columns(self) -> tuple[str, ...]:
        """The columns that are mostly numbers, but for the index. A stray word is reported when it is read."""
        # Failing any, columns such as '12 kg' are offered, so that reading one says what is wrong with it.
        for test in (numerals.is_number, numerals.is_value):
            samples = ((name, self._sample(name)) for name in self.columns if name != self.index)
            if names := tuple(name for name, cells in samples if 2 * sum(map(test, cells)) >= len(cells) > 0):
                return names
        return ()

    @cached_property
    def may_be_frequencies(self) -> bool:
        """Whether it looks like pandas' value_counts() or groupby().size(), whose numbers are no observations."""
        if len(self.columns) != 2 or self.numeric_columns != self.columns[1:]:
            return False
        name, cells = self.columns[1], self.cells(self.columns[1])
        named = name.lower() in _FREQUENCY_NAMES
        counts = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 16]
        falling = len(counts) == len(cells) > 2 and counts == sorted(counts, reverse=True)
        if len(counts) == len(cells) > 1 and min(counts) > 0:  # a group is never empty
            steps = np.sign(np.diff(counts))
            has_one_peak = len(set(counts)) > 5 and -1 in steps and (np.diff(steps[steps != 0]) <= 0).all()
            if name == "0" or (self.index and has_one_peak):
                return True
        if counts and all(map(_BIN.fullmatch, self.cells(self.columns[0]))):
            return True
        return (named or falling) if self.index else (named and falling)

    def frequency_question(self, values_option: str, frequencies_option: str | None) -> Question:
        """For a table that `may_be_frequencies`, with the caller's names for the two columns' roles."""
        values, last = self.columns
        tally = (
            {"A frequency table": {values_option: values, frequencies_option: last}}
            if frequencies_option and any(map(numerals.is_number, self._sample(values)))
            else {}
        )
        return Question(
            f"Column {quoted(last)} could hold the observations, or how often each value beside it was seen.",
            tally | {"A row for each observation": {values_option: last}},
        )

    def ask_about_summaries(self, values: Floats) -> None:
        """For `values`, (row, column), that were not observed: one of the last rows may sum up those above it."""
        rows = self.rows.tolist()
        for at in () if self._reading.rows else range(max(len(rows) - 4, 2), len(rows)):
            if summaries.summarises(values[at], values[:at]):
                finding = f"Row {rows[at]} is the mean, median, minimum or maximum of the rows above it."
                raise summaries.question(rows, finding, rows[at:], rows[at : at + 1])

    def cells(self, column: str) -> list[str]:
        """One text for each of `rows`."""
        if column not in self._cells:
            raise ValueError(f"There is no column {quoted(column)}. The columns are {listed(self.columns)}.")
        return self._cells[column].tolist()

    def head(self, count: int = 5) -> dict[str, list[Any]]:
        """The first rows as they were read, after their numbers."""
        columns = {"Row" if "row" in self._cells else "row": self.rows} | self._cells
        return {name: cells[:count].tolist() for name, cells in columns.items()}

    def numbers(self, *columns: str) -> tuple[Floats, NDArray[np.int64]]:
        """The values, (row, column), of the rows where none of these is missing; and those rows."""
        values = np.stack([self.floats(name) for name in columns], axis=1)
        if not (whole := ~np.isnan(values).any(axis=1)).any():
            raise ValueError(f"No row has a value under {listed(columns)}.")
        return values[whole], self.rows[whole]

    def pairs(self, x: str, y: str) -> tuple[Floats, Floats, NDArray[np.int64]]:
        values, rows = self.numbers(x, y)
        return values[:, 0], values[:, 1], rows

    def observations(self, column: str, counts: str | None = None) -> Observations:
        """The numbers in `column`, in order, less the missing ones."""
        if counts == column:
            raise ValueError(f"Column {quoted(column)} cannot be both the values and their frequencies.")
        values = self.floats(column)
        times = np.where(np.isnan(values), 0, 1.0 if counts is None else self.floats(counts))
        if counts is not None and (wrong := np.flatnonzero((times < 0) | (times != np.floor(times)))).size:
            if np.isnan(times[wrong[0]]):
                raise ValueError(f"{self._place(column, wrong[0])} has nothing beside it as its frequency.")
            raise ValueError(f"{self._place(counts, wrong[0])} is not a frequency: a whole number from 0.")
        if not 0 < (total := times.sum()) <= _LARGEST_COUNT:
            raise ValueError(f"There must be from 1 to {_LARGEST_COUNT:.0e} observations, not {total:g}.")
        return Observations(values[times > 0], times[times > 0].astype(np.int64), self.rows[times > 0])

    def notes(self, *columns: str | None) -> list[str]:
        """What was read, then what was left out of the table and of these columns."""
        notes, used = list(self._remarks), np.ones(len(self.rows), bool)
        for name in filter(None, columns):
            values = self.floats(name)
            notes += left_out(self.rows[np.isnan(values)].tolist(), f"with no value in {quoted(name)}")
            used &= ~np.isnan(values)
        ways = {None: f"from the sheet {quoted(self.sheet)}" if self.sheet else "as a list"}
        how = (ways | {"none": "as one column"}).get(self.separator, f"separated by {self.separator}s")
        header = f"under the header in row {self._header_row}" if self.header else "with no header"
        count = "1 row" if used.sum() == 1 else f"{used.sum():,} rows"
        return [f"Read {count} ({self.rows[0]} to {self.rows[-1]}), {how}, {header}.", *notes]

    def floats(self, column: str, *, observed: bool = True) -> Floats:
        """A number or NaN for each row. Unless `observed`, there is no total to fear, and infinities are numbers,
        as the logit of an impossible class is."""
        if (column, observed) in self._read:
            return self._read[column, observed]
        cells = self.cells(column)
        numbers = {} if observed else dict(_INFINITIES)
        distinct = [c for c in dict.fromkeys(cells) if not (numerals.is_missing(c) or c.lower() in numbers)]
        mark = DECIMALS.get(self._reading.decimal or "") or self._decimal_mark(column, cells, distinct)
        for cell in distinct:
            if (number := numerals.read(cell, mark)) is None or math.isinf(number):
                raise ValueError(
                    f"{self._place(column, cells.index(cell))} {_complaint(cell, mark, observed)}"
                )
            numbers[cell.lower()] = number
        values = np.array([numbers.get(cell.lower(), math.nan) for cell in cells])
        if (
            observed and not self._reading.rows and (self.separator or self.sheet)
        ):  # a typed list has no total
            others = [each for name, each in self._cells.items() if name != column]
            if found := summaries.unlabelled(values, others, self._cells[self.columns[0]]):
                finding = f"{self._place(column, found[0])} is the sum or the mean of other values."
                raise summaries.question(self.rows.tolist(), finding, self.rows[found].tolist())
        return self._read.setdefault((column, observed), values)

    def _sample(self, column: str) -> list[str]:
        filled = self._cells[column][self._cells[column] != ""]
        return [cell for cell in filled[:: len(filled) // _SAMPLE + 1] if not numerals.is_missing(cell)]

    def _place(self, column: str, index: int) -> str:
        return f"Row {self.rows[index]}, column {quoted(column)}: {quoted(self._cells[column][index])}"

    def _decimal_mark(self, column: str, cells: list[str], distinct: list[str]) -> str:
        """The mark that this column's own cells show, or else that of the other columns."""
        shown = numerals.witnesses(distinct)
        if len(shown) == 2:
            first, second = (cells.index(cell) for cell in shown.values())
            raise ValueError(
                f"{self._place(column, second)} does not use the same decimal mark as {quoted(cells[first])} "
                f"in row {self.rows[first]}. Write all of the column with points, or all with commas."
            )
        doubtful = [cell for cell in distinct if numerals.is_ambiguous(cell)]
        if doubtful and not shown:
            shown = numerals.witnesses(cell for name in self.numeric_columns for cell in self._sample(name))
        if len(shown) == 1 or not doubtful:
            return next(iter(shown), ".")
        # Three decimals in every cell are a fixed format, unless commas are the file's decimal mark or every
        # number is round. Beside 950, 1.200 may be either.
        fixed = len(doubtful) == len(distinct) and not all(cell.endswith("0") for cell in doubtful)
        cell = next((cell for cell in doubtful if "," in cell), doubtful[0])
        if fixed and "," not in cell and self.separator != "semicolon":
            return "."
        answers = {f"{numerals.read(cell, mark):g}": {"decimal": name} for name, mark in DECIMALS.items()}
        raise Question(
            f"{self._place(column, cells.index(cell))} could be {' or '.join(answers)}.",
            {f"It is {number}": options for number, options in answers.items()},
        )


def _complaint(cell: str, mark: str, observed: bool) -> str:
    if cell.startswith("="):
        return (
            "is a formula that was never computed. Recalculate the file in a spreadsheet, and save it again."
        )
    if numerals.read(cell, mark) is not None:
        return "is too large to compute with. Correct it, or delete the row."
    if numerals.is_number(cell):
        return f"is not a number if the decimal mark is {quoted(mark)}."
    missing = ", or NA if it is missing" if observed else ""
    return f"is not a number. Write it in digits with no unit, such as 12 or 0.5{missing}."
