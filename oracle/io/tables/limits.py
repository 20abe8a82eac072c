"""How large a table may be."""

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


def require_at_most(most: int, count: float, what: str) -> None:
    if count > most:
        raise ValueError(f"The table is over the limit of {most:,} {what}. Keep only what you need.")
