"""Reads the first sheet of an xlsx file that holds a table."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from oracle.io.tables.layout import arrange
from oracle.io.tables.limits import LARGEST_UNPACKED, LAST_ROW, MOST_CELLS, Row, filled_rows, too_large
from oracle.io.tables.numerals import is_ambiguous, is_number
from oracle.io.tables.table import Table
from oracle.messages import quoted

_DAMAGED = "This xlsx file is damaged, or is not a workbook. Open it in a spreadsheet and save it again."


def from_workbook(content: bytes) -> Table:
    with closing(_open(content)) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets[:10]:
            rows = filled_rows(_rows(sheet))
            if len(sheets) == 1:
                return arrange(rows)
            if sum(any(map(is_number, cells)) for _, cells in rows[:200]) > 1:
                note = f"Of the workbook's {len(sheets)} sheets, {quoted(sheet.title)} was read."
                return arrange(rows, (note,))
    raise ValueError("No table of numbers was found in the workbook. Move your table to the first sheet.")


def _open(content: bytes) -> Any:
    import openpyxl

    # A damaged archive or its XML can raise nearly any exception.
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # zipfile never unpacks more than a member's declared size.
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= LARGEST_UNPACKED:
            return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except Exception:
        raise ValueError(_DAMAGED) from None
    raise ValueError(
        f"This xlsx file unpacks to {unpacked / 1e6:,.0f} MB; the limit is {LARGEST_UNPACKED // 10**6} MB. "
        "Save the columns you need as CSV."
    )


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut the table short.
    cells = 0
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            cells += len(values)
            if cells > 2 * MOST_CELLS or number > LAST_ROW:
                break
            if values:
                yield number, [_text(value) for value in values]
        else:
            return
    except Exception:
        raise ValueError(_DAMAGED) from None
    raise too_large("cells", MOST_CELLS)


def _text(value: object) -> str:
    text = "" if value is None else str(value)
    # A stored number is never in doubt, and 1.2340 cannot be taken for 1234.
    return text + "0" if isinstance(value, float) and is_ambiguous(text) else text
