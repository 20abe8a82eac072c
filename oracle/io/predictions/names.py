"""The names that tables give to members, items and classes."""

import re
import unicodedata

from oracle.io.tables import Table
from oracle.messages import quoted

_FLOAT = re.compile(r"-?(\d+\.0+|\d\.\d+e\+\d\d)")


def spelling(cell: str) -> str:
    """One spelling for names that look alike, and for whole numbers written as floats, as savetxt does."""
    if _FLOAT.fullmatch(cell) and float(cell).is_integer() and abs(float(cell)) < 2**53:
        return str(int(float(cell)))
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def class_name(cell: object) -> str:
    return {"false": "0", "true": "1"}.get(str(cell).lower()) or spelling(str(cell))


def names_in(table: Table, column: str) -> list[str]:
    cells = table.cells(column)
    if "" in cells:
        raise ValueError(f"Row {table.rows[cells.index('')]} has nothing in column {quoted(column)}.")
    names = {cell: spelling(cell) for cell in set(cells)}
    return [names[cell] for cell in cells]


def columns_of(table: Table) -> dict[str, str]:
    """The columns by their names in lower case, less the index that pandas and R write."""
    columns: dict[str, str] = {}
    for name in table.columns:
        if name != table.index and not name.startswith("Unnamed: 0"):
            columns[name if name.lower() in columns else name.lower()] = name
    return columns


def ordered(cells: list[str]) -> list[str]:
    """The distinct names: whole numbers by size, anything else as it first appears."""
    names = list(dict.fromkeys(cells))
    return sorted(names, key=int) if all(re.fullmatch(r"-?\d{1,19}", name) for name in names) else names


def numbered(count: int, first: int = 0) -> list[str]:
    return [str(number) for number in range(first, first + count)]
