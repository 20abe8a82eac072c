"""Reads a sheet of an xlsx file."""

import io
import math
import zipfile
from contextlib import closing
from typing import Any

from oracle.io.tables.layout import arrange
from oracle.io.tables.limits import LARGEST_UNPACKED, LAST_ROW, MOST_CELLS, require_at_most
from oracle.io.tables.numerals import is_ambiguous, is_number
from oracle.io.tables.table import Table
from oracle.messages import Refusal, listed, quoted

_DAMAGED = "This xlsx file is damaged, or is not a workbook. Open it in a spreadsheet and save it again."


def titles(content: bytes) -> list[str]:
    with closing(_open(content)) as book:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]


def read(content: bytes, header: bool | None, sheet: str | None) -> Table:
    """The sheet named, or else the first that holds a table of numbers."""
    names = titles(content)
    if sheet is not None and sheet not in names:
        raise ValueError(f"There is no sheet {quoted(sheet)}. The sheets are {listed(names)}.")
    for title in names[:10] if sheet is None else [sheet]:
        rows = _rows(content, title)
        if any(cell.startswith("=") for row in rows for cell in row):
            both = zip(_rows(content, title, results=True), rows, strict=True)
            rows = [[result or cell for result, cell in zip(*pair, strict=True)] for pair in both]
        if sheet or len(names) == 1 or sum(any(map(is_number, row)) for row in rows[:200]) > 1:
            table = arrange(enumerate(rows, 1), header, None, title)
            table.remarks += [f"The workbook has {len(names)} sheets: {listed(names)}."] * (len(names) > 1)
            return table
    raise Refusal(f"No table of numbers was found. Choose among the sheets {listed(names)}.", sheet=...)


def _open(content: bytes, results: bool = False) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # zipfile never unpacks more than a member's declared size.
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= LARGEST_UNPACKED:
            return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=results)
    except Exception:  # A damaged archive or its XML can raise nearly any.
        raise ValueError(_DAMAGED) from None
    raise ValueError(
        f"This xlsx file unpacks to {unpacked / 1e6:,.0f} MB; the limit is {LARGEST_UNPACKED // 10**6} MB. "
        "Save the columns you need as CSV."
    )


def _rows(content: bytes, title: str, results: bool = False) -> list[list[str]]:
    rows: list[list[str]] = []
    cells = 0
    with closing(_open(content, results)) as book:
        book[title].reset_dimensions()  # Some programs declare a wrong size, which would cut the table short.
        try:
            for row in book[title].iter_rows():
                if (cells := cells + len(row) + 1) > 2 * MOST_CELLS or len(rows) > LAST_ROW:
                    break
                rows.append(list(map(_text, row)))
        except Exception:
            raise ValueError(_DAMAGED) from None
    require_at_most(MOST_CELLS, math.inf if len(rows) > LAST_ROW else cells / 2, "cells")
    return rows


def _text(cell: Any) -> str:
    if cell.value is None:
        return " " if cell.data_type == "str" else ""  # A formula whose result is empty text was computed.
    text = str(getattr(cell.value, "text", cell.value))  # An array formula is an object.
    # A stored number is never in doubt, and 1.2340 cannot be taken for 1234.
    return text + "0" if isinstance(cell.value, float) and is_ambiguous(text) else text
