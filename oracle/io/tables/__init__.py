"""Users' tables of observations."""

from oracle.io.tables.limits import LARGEST_FILE, LIMITS, MOST_ROWS
from oracle.io.tables.readers import read_pasted, read_table
from oracle.io.tables.table import Observations, Table

__all__ = [
    "LARGEST_FILE",
    "LIMITS",
    "MOST_ROWS",
    "Observations",
    "Table",
    "read_pasted",
    "read_table",
]
