"""Reads a sheet of an xlsx file."""

import io
import math
import re
import zipfile
from contextlib import closing
from dataclasses import replace
from typing import Any

from oracle.io.tables.layout import arrange
from oracle.io.tables.limits import LARGEST_UNPACKED, LAST_ROW, MOST_CELLS, require_at_most
from oracle.io.tables.numerals import is_ambiguous, is_number
from oracle.io.tables.reading import Reading
from oracle.io.tables.rows import Row
from oracle.io.tables.table import Table
from oracle.messages import Question, listed, quoted

_DAMAGED = "This xlsx file is damaged, or is not a workbook. Open it in a spreadsheet and save it again."


def titles(content: bytes) -> list[str]:
    with closing(_open(content)) as book:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]


def read(content: bytes, reading: Reading) -> Table:
    """The sheet named, or else the only one that holds a table of numbers."""
    names, sheet = titles(content), reading.sheet
    if sheet is not None and sheet not in names:
        raise ValueError(f"There is no sheet {quoted(sheet)}. The sheets are {listed(names)}.")
    if sheet is None:
        tables = [name for name in names if _has_numbers(content, name)] if 1 < len(names) <= 10 else []
        if len(tables := tables or names) != 1:
            answers = {f"Sheet {quoted(name)}": {"sheet": name} for name in tables[:10]}
            raise Question(f"Which sheet holds the data? The workbook has {listed(names)}.", answers)
        (sheet,) = tables
    rows = _rows(content, sheet)
    if any(cell.startswith("=") for row in rows for cell in row):
        # A library that cannot compute a formula stores 0 for it, and asks the spreadsheet to compute them all.
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = (archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
            absent = ("", "0") if re.search(rb'fullCalcOnLoad="(1|true)"', b"".join(parts)) else ("",)
        both = (
            zip(*pair, strict=True) for pair in zip(_rows(content, sheet, results=True), rows, strict=True)
        )
        rows = [[cell if result in absent else result for result, cell in row] for row in both]
    records = (Row.of(number, cells, quoted=True) for number, cells in enumerate(rows, 1))
    return arrange(records, replace(reading, sheet=sheet))


def _has_numbers(content: bytes, title: str) -> bool:
    rows = _rows(content, title, results=True, most=200)
    return sum(any(map(is_number, row)) for row in rows) > 1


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


def _rows(content: bytes, title: str, results: bool = False, most: int | None = None) -> list[list[str]]:
    rows: list[list[str]] = []
    cells = 0
    with closing(_open(content, results)) as book:
        book[title].reset_dimensions()  # Some programs declare a wrong size, which would cut the table short.
        try:
            for row in book[title].iter_rows(max_row=most):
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
