"""How large a table may be."""

from collections.abc import Iterable

LARGEST_FILE = 10_000_000  # bytes
LARGEST_UNPACKED = 40_000_000  # bytes of XML in an xlsx file
MOST_ROWS = 200_000
MOST_COLUMNS = 1_000
MOST_CELLS = 2_000_000
LAST_ROW = 2**20  # counting empty rows, as in a spreadsheet
MOST_MARGIN = 50  # rows of title, header and footnotes

LIMITS = (
    f"Up to {LARGEST_FILE // 10**6} MB ({LARGEST_UNPACKED // 10**6} MB once an xlsx file is unpacked), "
    f"{MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells."
)

Row = tuple[int, list[str]]
"""A row's number in the user's editor, and its cells."""


def too_large(what: str, most: int) -> ValueError:
    return ValueError(
        f"The table has more than {most:,} {what}, which is the limit. Keep only the columns you need, "
        "or give each distinct value once, with a column of counts."
    )


def filled_rows(rows: Iterable[Row]) -> list[Row]:
    """The rows that hold anything, trimmed. Reading stops as soon as a limit is passed."""
    kept: list[Row] = []
    width = 0
    for number, cells in rows:
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            continue
        kept.append((number, cells))
        width = max(width, len(cells))
        if width > MOST_COLUMNS:
            raise too_large("columns", MOST_COLUMNS)
        if len(kept) > MOST_ROWS + MOST_MARGIN:
            raise too_large("rows", MOST_ROWS)
        if width * (len(kept) - MOST_MARGIN) > MOST_CELLS:
            raise too_large("cells", MOST_CELLS)
    return kept
