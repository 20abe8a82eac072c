"""Splits text into rows of cells, whichever separator it uses."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from oracle.io.tables.layout import arrange
from oracle.io.tables.limits import MOST_CELLS, MOST_MARGIN, MOST_ROWS, Row, filled_rows, too_large
from oracle.io.tables.numerals import is_number, is_value
from oracle.io.tables.table import Table
from oracle.messages import quoted

_DECLARED = re.compile(r'"?sep=(.)"?(?=[\r\n])')  # Excel's first line
_NONE = "\0"  # the separator of a single column; text that holds it is refused beforehand
_BRACKETED = re.compile(r"\s*(?:(?:np\.)?array|c)?[(\[{]+([^()\[\]{}]*)[)\]}]+\s*")


def from_text(text: str) -> Table:
    if declared := _DECLARED.match(text):
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = _separator(text)
    if separator != " " and text.count(separator) > 2 * MOST_CELLS:
        raise too_large("cells", MOST_CELLS)
    return arrange(filled_rows(_rows(text, separator)), semicolons=separator == ";")


def _lines(text: str) -> Iterator[tuple[int, str]]:
    numbered = enumerate(io.StringIO(text, newline=None), 1)
    return ((number, line.rstrip("\n")) for number, line in numbered if not line.isspace())


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(
        map(_unpadded, lines) if separator == " " else lines,
        delimiter=separator,
        skipinitialspace=True,
    )
    start = 1
    try:
        for cells in reader:
            if reader.line_num > start and any(_swallows_rows(cell, separator) for cell in cells):
                raise csv.Error
            if cells:
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f'Row {start} has a very long cell, or a quotation mark (") that is never closed. Remove it.'
        ) from None


def _unpadded(line: str) -> str:
    """NumPy writes '# x y' above columns set apart by spaces; the # joins the first name."""
    return re.sub(r"^#\s+", "#\xa0", line.strip()) + "\n"


def _swallows_rows(cell: str, separator: str) -> bool:
    """Whether a quoted cell of several lines holds what look like rows of the table."""
    later = cell.split("\n")[1:]
    rows = [line.split(separator) for line in later if separator in line or separator == _NONE]
    return any(is_number(part.strip()) for parts in rows for part in parts)


def _separator(text: str) -> str:
    sample = list(islice(_lines(text), 4 * MOST_MARGIN))
    # The later half is clear of any title, and the commonest width there is clear of footnotes.
    later = [line[:50_000] for _, line in sample[len(sample) // 2 :]]
    for separator in "\t;|, ":
        widths = Counter(len(_split(line, separator)) > 1 for line in later)
        if widths[True] < max(1, widths[False]):
            continue
        if separator == " " and not any(is_number(cell) for line in later for cell in line.split()[1:]):
            continue
        if separator not in ", " or _separates(text, separator):
            return separator
    return _NONE


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" ")[:50_000]], delimiter=separator, skipinitialspace=True), [])


def _separates(text: str, separator: str) -> bool:
    """Whether a comma or space stands between two numbers, and not inside one, as in 1,5 or 1 500."""
    lines = list(islice(_lines(text), 5_000))
    first = next((i for i, (_, line) in enumerate(lines) if is_number(line.strip())), len(lines))
    numbers = [(number, line.strip()) for number, line in lines[first:] if is_number(line.strip())]
    if len(numbers) <= 0.75 * len(lines[first:]) or any(is_value(line) for _, line in lines[:first]):
        return True
    widths = {len(_split(line, separator)) for _, line in numbers}
    named = len(_split(lines[first - 1][1], separator)) if first else None
    if named == 1 or (len(widths) > 1 and (named is None or separator == " ")):
        return False
    if widths == {named} and separator == ",":
        return True
    number, line = next((row for row in numbers if separator in row[1]), numbers[0])
    raise ValueError(
        f"Row {number}: {quoted(line)} could be one number or several. For one column, put a one-word name "
        "above it. For several, separate them with semicolons."
    )


def from_list(text: str) -> Table | None:
    """Numbers typed one after another, on one line or wrapped over several; None if the text is a table."""
    if bracketed := _BRACKETED.fullmatch(text):
        text = "\n" * text.count("\n", 0, bracketed.start(1)) + bracketed[1]
    lines = list(islice(_lines(text), MOST_ROWS + 1))
    if not lines or not (bracketed or _is_list([line for _, line in lines[:1000]])):
        return None
    # A comma is inside a number only if something else separates the numbers.
    words = list(islice(re.finditer(r"[^\s;]+", text), MOST_ROWS + 1))
    inside = len(words) > 1 and not bracketed and all(is_number(w[0]) and w[0][-1] != "," for w in words)
    if len(words) == 1 and not bracketed and re.fullmatch(r"[+-]?\d+,\d+", words[0][0]):
        raise ValueError(
            f"Row {lines[0][0]}: {quoted(words[0][0])} could be one number or two. "
            "Write a decimal with a point, or put a space after the comma."
        )
    if not inside and any(word[0].endswith(",") for word in words) and not bracketed:
        _refuse_tight_commas(lines)
    item = re.compile(r"[^\s;]+" if inside else r"[^\s;,]+")
    found = list(islice(((n, cell[0]) for n, line in lines for cell in item.finditer(line)), MOST_ROWS + 1))
    if len(found) > MOST_ROWS:
        raise too_large("values", MOST_ROWS)
    return Table({"value": [cell for _, cell in found]}, [number for number, _ in found])


def _is_list(lines: list[str]) -> bool:
    if len(lines) == 1:
        return True
    words = [re.findall(r"[^\s;,]+", line[:10_000]) for line in lines]
    if any("\t" in line for line in lines) or not all(map(is_value, words[0])):
        return False
    if all(is_number(line.strip()) for line in lines):
        return False
    return len(set(map(len, words))) > 1 or lines[0].rstrip().endswith(",")


def _refuse_tight_commas(lines: list[tuple[int, str]]) -> None:
    """In '1,5, 2,5' or '1,200, 950', the commas are of two kinds."""
    for number, line in lines:
        if re.search(r",\s+\S", line):
            for word in line.split():
                if re.search(r"\d,\d", word):
                    raise ValueError(
                        f"Row {number}: {quoted(word.rstrip(','))} could be one number or several. Write "
                        "decimals with a point and no thousands separator, with a space after every comma."
                    )
