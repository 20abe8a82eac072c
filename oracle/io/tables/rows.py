"""Rows of cells, before it is known which of them are the table."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, Self

from oracle.io.tables.limits import MOST_CELLS, MOST_COLUMNS, MOST_MARGIN, MOST_ROWS, require_at_most

COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's error


class Row(NamedTuple):
    number: int  # in the user's editor
    cells: list[str]  # up to the last that holds anything
    width: int  # with the empty cells at the end
    quoted: bool = False  # whether the first cell is in quotation marks, or in a workbook

    @classmethod
    def of(cls, number: int, raw: list[str], quoted: bool) -> Self:
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        return cls(number, cells, len(raw), quoted)

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def sift(records: Iterable[Row]) -> tuple[list[Row], list[Row]]:
    """The rows that are not empty: the plain ones, and those that begin with #. It stops at a limit."""
    rows, widest = [], 0
    for row in (row for row in records if row.cells):
        rows.append(row)
        require_at_most(MOST_COLUMNS, widest := max(widest, len(row.cells)), "columns")
        require_at_most(MOST_ROWS, len(rows) - MOST_MARGIN, "rows")
        require_at_most(MOST_CELLS, widest * (len(rows) - MOST_MARGIN), "cells")
    names = all(re.match(r"#\w", row.cells[0]) for row in rows[1:])  # such as #1, in every row
    comments = {r.number: r for r in rows if not names and COMMENT.match(r.cells[0])}
    return [row for row in rows if row.number not in comments], list(comments.values())


def in_words(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - 8:,} more" if numbers[8:] else ""
    return f"{'rows' if numbers[1:] else 'row'} {', '.join(map(str, numbers[:8]))}{more}"


def left_out(numbers: Sequence[int], why: str) -> list[str]:
    return [f"Left out: {in_words(numbers)}, {why}."] if numbers else []


def as_ranges(numbers: Sequence[int], without: Iterable[int] = ()) -> str:
    """The option `rows` that selects these rows, such as '2-5,7'."""
    runs = (list(run) for dropped, run in groupby(numbers, set(without).__contains__) if not dropped)
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def select(rows: list[Row], ranges: str) -> list[Row]:
    """The rows in ranges such as '2-5,7' or '3-'."""
    wanted, last = bytearray(rows[-1].number + 1), rows[-1].number
    for part in ranges.replace("–", "-").replace(" ", "").split(","):
        match = re.fullmatch(r"(\d{1,9})(?:-(\d{0,9}))?", part)
        low, high = (
            (int(match[1]), int(match[2] or last) if "-" in part else int(match[1])) if match else (1, 0)
        )
        if not low <= min(high, last):
            raise ValueError(f"The rows must be numbers or ranges up to {last}, such as 2-5,7 or 3-.")
        wanted[low : high + 1] = b"\1" * (min(high, last) + 1 - low)
    return [row for row in rows if wanted[row.number]]
