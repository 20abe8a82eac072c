"""A file or pasted text in, a table out. The keywords are the fields of `Reading`."""

from dataclasses import replace
from typing import Any

from charset_normalizer import from_bytes

from oracle.io.tables import workbook
from oracle.io.tables.limits import LARGEST_FILE, require_at_most
from oracle.io.tables.lists import from_list
from oracle.io.tables.reading import Reading
from oracle.io.tables.table import Table
from oracle.io.tables.text import from_text
from oracle.messages import quoted

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_WORKBOOKS = (".xlsx", ".xlsm")
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".parquet", ".gz", ".zip")


def read_table(content: bytes, name: str, **stated: Any) -> Table:
    """The table in a CSV or xlsx file called `name`."""
    require_at_most(LARGEST_FILE // 10**6, len(content) / 10**6, "MB")
    if name.lower().endswith(_OTHER_FORMATS):
        raise ValueError(f"{quoted(name)} is in a format that is not read here. Save it as CSV or xlsx.")
    reading = Reading(**stated)
    if name.lower().endswith(_WORKBOOKS):
        return workbook.read(content, replace(reading, separator=None))
    if reading.sheet is not None:
        raise ValueError(f"{quoted(name)} is not an xlsx file, so it has no sheets.")
    # A table is not prose, so none of it is judged as such: the first encoding that fits every byte wins.
    text = from_bytes(content, steps=1, chunk_size=1, threshold=99, cp_isolation=_ENCODINGS).best()
    return from_text("\0" if text is None else str(text), reading)


def read_pasted(text: str, **stated: Any) -> Table:
    """A list of numbers, as one column named "value", or a table copied from elsewhere."""
    require_at_most(LARGEST_FILE // 10**6, len(text) / 10**6, "MB")
    reading = Reading(**stated)
    is_table = reading.separator or reading.header or reading.rows
    return (None if is_table else from_list(text, reading)) or from_text(text, reading)


def sheet_names(content: bytes, name: str) -> list[str]:
    return workbook.titles(content) if name.lower().endswith(_WORKBOOKS) else []
