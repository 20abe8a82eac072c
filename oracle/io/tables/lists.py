"""Numbers typed one after another, on one line or wrapped over several."""

import re
from itertools import islice

from oracle.io.tables.limits import MOST_ROWS, require_at_most
from oracle.io.tables.numerals import is_number, is_value
from oracle.io.tables.reading import Reading
from oracle.io.tables.rows import Row
from oracle.io.tables.table import Table
from oracle.messages import quoted

_BRACKETED = re.compile(r"\s*(?:(?:np\.)?array|c)?[(\[{]+([^()\[\]{}]*)[)\]}]+\s*")


def from_list(text: str, reading: Reading) -> Table | None:
    """One column named "value"; None if the text is a table."""
    if bracketed := _BRACKETED.fullmatch(text):
        text = "\n" * text.count("\n", 0, bracketed.start(1)) + bracketed[1].replace(",", " ")
    lines = list(islice(((n, s) for n, s in enumerate(text.splitlines(), 1) if s.strip()), MOST_ROWS + 1))
    if not lines or not (bracketed or len(lines) == 1 or _is_wrapped([line for _, line in lines[:1000]])):
        return None
    # A comma is inside a number only if something else separates the numbers, and the commas are of one kind.
    words = [word[0] for word in islice(re.finditer(r"[^\s;]+", text), MOST_ROWS + 1)]
    inside = len(words) > 1 and all(is_number(word) and word[-1] != "," for word in words)
    for number, line in lines:
        if re.fullmatch(r"[+-]?\d+,\d+", line.strip()) if len(words) == 1 else re.search(r",\s+\S", line):
            for word in (word for word in line.split() if re.search(r"\d,\d", word)):
                raise ValueError(
                    f"Row {number}: {quoted(word.rstrip(','))} could be one number or several. Write "
                    "decimals with a point and no thousands separator, with a space after every comma."
                )
    item = re.compile(r"[^\s;]+" if inside else r"[^\s;,]+")
    rows = list(islice((Row(n, [cell[0]], 1) for n, s in lines for cell in item.finditer(s)), MOST_ROWS + 1))
    require_at_most(MOST_ROWS, len(rows), "values")
    return Table(Row(0, ["value"], 1), rows, (), reading) if rows else None


def _is_wrapped(lines: list[str]) -> bool:
    words = [re.findall(r"[^\s;,]+", line[:10_000]) for line in lines]
    if any("\t" in line for line in lines) or lines[0][0] in ",;" or not all(map(is_value, words[0])):
        return False
    ragged = len(set(map(len, words))) > 1 or lines[0].rstrip().endswith(",")
    return ragged and not all(is_number(line.strip()) for line in lines)
