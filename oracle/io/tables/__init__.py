"""Users' tables. A reading is used only if the table or the user determines it; otherwise the reader asks."""

from oracle.io.tables.limits import LARGEST_FILE, LIMITS, MOST_ROWS
from oracle.io.tables.readers import read_pasted, read_table, sheet_names
from oracle.io.tables.reading import DECIMALS, SEPARATORS, Reading
from oracle.io.tables.table import Observations, Table

__all__ = [
    "DECIMALS", "LARGEST_FILE", "LIMITS", "MOST_ROWS", "SEPARATORS", "Observations", "Reading", "Table",
    "read_pasted", "read_table", "sheet_names",
]  # fmt: skip
