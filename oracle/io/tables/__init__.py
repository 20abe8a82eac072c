"""Users' tables. The reader says what it read, and the user may overrule it."""

from oracle.io.tables.limits import LARGEST_FILE, LIMITS, MOST_ROWS
from oracle.io.tables.readers import read_pasted, read_table, sheet_names
from oracle.io.tables.table import Observations, Table
from oracle.io.tables.text import SEPARATORS

__all__ = [
    "LARGEST_FILE", "LIMITS", "MOST_ROWS", "SEPARATORS", "Observations", "Table", "read_pasted", "read_table",
    "sheet_names",
]  # fmt: skip
