"""Users' tables of observations, the built-in examples, and tables on their way out as CSV."""

from oracle.data.download import to_csv
from oracle.data.examples import EXAMPLES, Example
from oracle.data.limits import LARGEST_FILE, LIMITS, MOST_ROWS
from oracle.data.readers import read_pasted, read_table
from oracle.data.table import Observations, Table

__all__ = [
    "EXAMPLES",
    "LARGEST_FILE",
    "LIMITS",
    "MOST_ROWS",
    "Example",
    "Observations",
    "Table",
    "read_pasted",
    "read_table",
    "to_csv",
]
