"""A file or pasted text in, a table out."""

from oracle.io.tables.limits import LARGEST_FILE, LAST_ROW, MOST_ROWS, too_large
from oracle.io.tables.table import Table
from oracle.io.tables.text import from_list, from_text
from oracle.io.tables.workbook import from_workbook
from oracle.messages import quoted

_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".parquet", ".gz", ".zip")


def read_table(content: bytes, name: str) -> Table:
    """The table in a CSV or xlsx file called `name`."""
    _check_size(len(content))
    if name.lower().endswith(_OTHER_FORMATS):
        raise ValueError(f"{quoted(name)} is in a format that is not read here. Save it as CSV or xlsx.")
    if name.lower().endswith((".xlsx", ".xlsm")):
        return from_workbook(content)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f'Row {row} of {quoted(name)} is not UTF-8 text. Save the file as "CSV UTF-8" or as xlsx.'
        ) from None
    return from_text(_checked(text))


def read_pasted(text: str) -> Table:
    """A list of numbers, as one column named "value", or a table copied from elsewhere."""
    _check_size(len(text))
    return from_list(_checked(text)) or from_text(text)


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise ValueError(
            f"The data are over the limit of {LARGEST_FILE // 10**6} MB. Keep only the columns you need."
        )


def _checked(text: str) -> str:
    if "\0" in text:
        raise ValueError('This is not UTF-8 text. Save the table as "CSV UTF-8" or as xlsx.')
    if max(map(text.count, "\r\n")) > LAST_ROW:
        raise too_large("rows", MOST_ROWS)
    return text
