"""Rows of cells, before it is known which of them are the table."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from oracle.io.tables.limits import MOST_CELLS, MOST_COLUMNS, MOST_MARGIN, MOST_ROWS, require_at_most

Records = Iterable[tuple[int, list[str]]]
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's error


class Row(NamedTuple):
    number: int  # in the user's editor
    cells: list[str]  # up to the last that holds anything
    width: int  # with the empty cells at the end

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def sift(records: Records) -> tuple[list[Row], list[Row], list[int]]:
    """The rows, the comments, and the numbers of the empty rows. It stops as soon as a limit is passed."""
    rows, empty, widest = [], [], 0
    for number, raw in records:
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            empty.append(number)
            continue
        rows.append(Row(number, cells, len(raw)))
        require_at_most(MOST_COLUMNS, widest := max(widest, len(cells)), "columns")
        require_at_most(MOST_ROWS, len(rows) - MOST_MARGIN, "rows")
        require_at_most(MOST_CELLS, widest * (len(rows) - MOST_MARGIN), "cells")
    names = all(re.match(r"#\w", row.cells[0]) for row in rows[1:])  # such as #1, in every row
    comments = {r.number: r for r in rows if not names and COMMENT.match(r.cells[0])}
    return [row for row in rows if row.number not in comments], list(comments.values()), empty


def left_out(numbers: Sequence[int], why: str) -> list[str]:
    which = ", ".join(map(str, numbers[:8])) + f" and {len(numbers) - 8:,} more" * (len(numbers) > 8)
    return [f"Left out: row{'s' * (len(numbers) > 1)} {which}, {why}."] if numbers else []
