"""Finds the header: the row that is unlike those below it."""

import re
from itertools import pairwise, zip_longest
from statistics import median_high

from oracle.io.tables.limits import MOST_MARGIN
from oracle.io.tables.numerals import is_number, is_value
from oracle.io.tables.rows import Row

_FLOAT = re.compile(r"[.,](\d*0|\d{16,})$")  # a trailing zero, or more digits than a spreadsheet or R writes
_YEAR = re.compile(r"(19|20)\d\d([.,]\d*)?")


def _columns(rows: list[Row]) -> list[list[str]]:
    return [list(filter(None, cells)) for cells in zip_longest(*(row.cells for row in rows[:200]))]


def find_header(rows: list[Row], comments: list[Row], text: bool = True) -> tuple[Row | None, Row, bool]:
    """The header; the table's top row, which is the header unless that is a comment; and whether that row
    could as well be an observation."""
    later = rows[len(rows) // 2 :][:200]  # clear of any title
    filled, width = median_high(len(r.filled) for r in later), median_high(r.width for r in later)
    numeric = [2 * sum(map(is_value, cells)) >= len(cells) > 0 for cells in _columns(later)]

    def values(row: Row) -> list[bool]:
        """For each of its cells in a column of numbers, whether it is a value and not a word."""
        return [is_value(cell) for cell, wanted in zip(row.cells, numeric, strict=False) if cell and wanted]

    def spans(row: Row) -> bool:
        return len(row.filled) >= min(filled, max(2, filled - 1)) or len(row.cells) >= filled

    settings = [row for row in rows[:MOST_MARGIN] if row.filled[0][-1] == ":" != row.filled[-1][-1]]
    top = [row for row in rows[:MOST_MARGIN] if spans(row) and row not in settings] or rows[:1]
    if (first := next((row for row in top if values(row) and all(values(row))), None)) is None:
        return top[0], top[0], False
    start = rows.index(first)
    numbered = _numbered_names(first, rows[start + 1 :], text)
    # Above row names, which are 1, 2, 3 unless the data have their own, R writes an empty cell or none.
    above = top[: top.index(first)]
    names = [row for row in above if not all(values(row)) or row.width == width - 1 or not row.cells[0]]
    if not names and [row.cells[0] for row in rows[start : start + 2]] == ["1", "2"]:
        names = [row for row in rows[:start] if (row.number + 1, row.width) == (first.number, 1)]
    if names and (numbered is False or names[-1].width == width):
        # Of several rows of words, a title is set apart from the names, and units stand below them.
        taken = {row.number for row in rows[:start]}
        apart = max((r.number for r in names if r.number - 1 not in taken and not any(values(r))), default=0)
        names = [row for row in names if row.number >= apart]
        # In one column, two texts are a title and a name, unless the second is such as 'about 5'.
        while filled == 1 and names[1:] and not any(map(is_number, names[1].filled[0].split())):
            del names[0]
        head = min(names, key=lambda row: (row.width != width, sum(values(row))))
        return head, head, False
    if numbered is not False:
        return first, first, numbered is None
    while start and (is_number(rows[start - 1].filled[0]) or spans(rows[start - 1])):
        start -= 1
    for number, (name, *others), size, _ in comments:  # NumPy's header is a comment
        cells = [name.lstrip("# "), *others][size > width and name == "#" :]
        if number == rows[start].number - 1 and len(cells) == width and not any(map(is_number, cells)):
            return Row(number, cells, width), rows[start], False
    return None, rows[start], False


def _numbered_names(row: Row, below: list[Row], text: bool) -> bool | None:
    """Whether a first row's numbers are names, as pandas' 0, 1, 2 and years are. None if they could be either."""
    columns, index = _columns(below), not row.cells[0]
    if below and row.cells[index:] == list(map(str, range(len(row.cells) - index))):
        # pandas writes 1.0 for a whole float, and so would have written 0.0 for an observation of zero.
        kinds = [{cell.lstrip("-").isdigit() for cell in cells if is_number(cell)} for cells in columns]
        floats = [cells for cells, kind in zip(columns, kinds, strict=True) if kind == {False}]
        if index or (text and any(_FLOAT.search(cell) for cells in floats for cell in cells)):
            return True
        return False if text and {True, False} in kinds else None
    numbers = [(cell, cells) for cell, cells in zip(row.cells, columns, strict=False) if is_number(cell)]
    if not numbers or not all(
        _YEAR.fullmatch(cell)
        and cell.isdigit()
        and 2 * sum(bool(_YEAR.fullmatch(c)) for c in cells) < len(cells)
        for cell, cells in numbers
    ):
        return False
    return {abs(int(a) - int(b)) for (a, _), (b, _) in pairwise(numbers)} == {1} or None
