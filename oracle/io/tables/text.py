"""Splits text into rows of cells, at the separator on which the header and the rows agree."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from statistics import median_high

from oracle.io.tables.header import find_header
from oracle.io.tables.layout import arrange
from oracle.io.tables.limits import LAST_ROW, MOST_CELLS, MOST_MARGIN, MOST_ROWS, require_at_most
from oracle.io.tables.numerals import is_number
from oracle.io.tables.reading import SEPARATORS, Reading
from oracle.io.tables.rows import Row, sift
from oracle.io.tables.table import Table
from oracle.messages import Question, quoted

_DECLARED = re.compile(r'"?sep=(.)"?(?=[\r\n])')  # Excel's first line


def from_text(text: str, reading: Reading) -> Table:
    if "\0" in text:
        raise ValueError("This is not text in UTF-8, UTF-16 or Windows-1252. Save the table as CSV or xlsx.")
    require_at_most(LAST_ROW, max(map(text.count, "\r\n")), f"lines, or {MOST_ROWS:,} rows of data")
    separator = reading.separator
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
        separator = separator or {mark: name for name, mark in SEPARATORS.items()}.get(declared[1])
    separator = separator or _choose(text)
    require_at_most(MOST_CELLS, text.count(SEPARATORS[separator]) // 2 * (separator != "space"), "cells")
    return arrange(_records(text, SEPARATORS[separator]), replace(reading, separator=separator))


def _records(text: str, mark: str, *, strict: bool = True) -> Iterator[Row]:
    lines = enumerate(io.StringIO(text, newline=None), 1)
    for number, line in lines:
        if line == "\n":
            continue
        line = line.strip() + "\n" if mark == " " else line
        more = () if line.startswith("#") else (later for _, later in lines)  # for a quoted line break
        try:
            cells = next(csv.reader(chain([line], more), delimiter=mark, skipinitialspace=True))
            quoted_lines = [part for cell in cells for part in cell.split("\n")[1:]] if '"' in line else []
            if any(is_number(c.strip()) for q in quoted_lines if mark in q + "\0" for c in q.split(mark)):
                raise csv.Error
        except csv.Error:
            if not strict:
                continue
            raise ValueError(
                f'Row {number} has a very long cell, or a quotation mark (") that is never closed. Remove it.'
            ) from None
        yield Row.of(number, cells, line.startswith('"'))


def _choose(text: str) -> str:
    """The separator that splits most rows alike.

    Among several, the header decides; then the rows that each leaves free of other separators.
    """
    scores, doubtful = {}, None
    lines = enumerate(islice(io.StringIO(text, newline=None), 5000), 1)
    lone = {number for number, line in lines if is_number(line.strip())}  # such as 1,5 or 1 500
    for name, mark in SEPARATORS.items():
        rows, comments = sift(
            islice(_records(text, mark, strict=False), 4 * MOST_MARGIN) if mark in text else ()
        )
        later = rows[len(rows) // 2 :]
        if not rows or (width := median_high(row.width for row in later)) == 1:
            continue
        if name == "space" and not any(is_number(cell) for row in later for cell in row.cells[1:]):
            continue
        head, top, _ = find_header(rows, comments)
        body, named = rows[rows.index(top) + (head is top) :], head is not None and head.width == width
        if not named and 4 * sum(row.number in lone for row in body) > 3 * len(body):
            if all(row.width == width for row in body) and all(row.width > 1 for row in rows):
                doubtful = name, body[0]
            continue
        other, alike = re.compile("[\t;|,]".replace(mark, "")), [r.cells for r in rows if r.width == width]
        clean = sum(all(is_number(c) and c[-1] != "," for c in filter(other.search, r)) for r in alike)
        adjoins = head is not None and any(row.number == head.number + 1 for row in body)
        scores[name] = named and adjoins, clean, len(alike)
    if doubtful and not scores:
        name, row = doubtful
        raise Question(
            f"Row {row.number}: {quoted(SEPARATORS[name].join(row.cells))} could be one number or several.",
            {"One number": {"separator": "none"}, "Several": {"separator": name}},
        )
    best = [name for name in scores if scores[name] == max(scores.values())] or ["none"]
    if len(tied := [name for name in best if name != "space"]) > 1:
        answers = {f"At {name}s": {"separator": name} for name in tied}
        raise Question("The rows can be split into columns in more than one way.", answers)
    return best[0]
