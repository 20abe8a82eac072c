"""Finds the table among rows of cells: below a title, under a header, above totals and footnotes."""

import re

from oracle.io.tables.header import find_header
from oracle.io.tables.limits import MOST_MARGIN, MOST_ROWS, require_at_most
from oracle.io.tables.numerals import is_number, is_value
from oracle.io.tables.rows import Records, Row, left_out, sift
from oracle.io.tables.table import Table
from oracle.messages import Refusal, quoted

_TOTAL = re.compile(r"(?i)((grand|sub)[ -]?)?(total[se]?|sum(me|a)?|(ins)?gesamt|totaal|somme)( \(.*\))?:?")
_STATISTIC = re.compile(
    r"(?i)(all|mean|average|avg|median|std|stdev|mittelwert|(?P<name>min|max|sd|count)):?"
)


def arrange(records: Records, header: bool | None, separator: str | None, sheet: str | None = None) -> Table:
    rows, comments, empty = sift(records)
    if not rows:
        raise ValueError(f"There is nothing to read{' but comments' * bool(comments)}.")
    head, top, doubt = find_header(rows, comments, text=separator is not None)
    head = None if header is False else head or (top if header else None)
    start = rows.index(top)
    if not (body := rows[start + (head is top) :]):
        raise ValueError(f"There are no values below the header in row {top.number}.")
    below: list[Row] = []
    while len(body) > 1 and len(below) < MOST_MARGIN and _ends_in_footer(body, below):
        below.insert(0, body.pop())
    require_at_most(MOST_ROWS, len(body), "rows")

    notes = left_out([r.number for r in comments if not head or r.number != head.number], "marked by #")
    for where, margin in ("above", rows[:start]), ("below", below):
        why = f"{where} the table ({quoted(margin[0].filled[0])})" if margin else ""
        notes += left_out([row.number for row in margin], why)
    notes += left_out([number for number in empty if body[0].number < number < body[-1].number], "empty")
    if doubt and header is None:
        notes.append(f"Row {top.number} was read as {'the header' if head else 'data'}. Check it: {doubt}.")
    if _STATISTIC.fullmatch(label := body[-1].filled[0]):
        notes.append(f"Row {body[-1].number}, {quoted(label)}, was kept. Delete it if it is a statistic.")
    if head and separator and _has_row_names(head, body):
        head = Row(head.number, ["", *head.cells], head.width + 1)
        notes.append("The header is one cell short, so the first column was read as row names.")
    _check(body, head.width if head else max(row.width for row in body), separator)
    return Table(head, body, notes, separator, sheet)


def _ends_in_footer(body: list[Row], below: list[Row]) -> bool:
    """Whether the last row is a labelled statistic or a footnote. Among names, Max is a name."""
    label, apart = body[-1].filled[0], body[-1].number > body[-2].number + 1
    if not any(is_number(cell) for row in body[:MOST_MARGIN] for cell in row.cells):
        return False
    if statistic := _STATISTIC.fullmatch(label):
        labels = [row.filled[0] for row in (body[-2], *below[:1])]
        among_names = not (apart or is_value(labels[0]) or any(map(_STATISTIC.fullmatch, labels)))
        return not (statistic["name"] and among_names) and all(label not in row.cells for row in body[:-1])
    prose = apart or label.startswith("```") or (body[0].width > 1 and " " in label)
    return bool(_TOTAL.fullmatch(label)) or (prose and len(body[-1].filled) == 1 and not is_value(label))


def _has_row_names(head: Row, body: list[Row]) -> bool:
    longer = all(row.width == head.width + 1 for row in body) and any(r.cells[head.width :] for r in body)
    return longer and len({row.cells[0] for row in body}) == len(body)


def _check(body: list[Row], width: int, separator: str | None) -> None:
    for row in body:
        # Between spaces an empty cell leaves no trace, so the cells after it would shift.
        if (separator and len(row.cells) > width) or (separator == "space" and row.width < width):
            sizes = f"Row {row.number} has {len(row.cells)} cells, but the table has {width} columns."
            raise Refusal(f"{sizes} Correct the row, or choose the separator.", separator=...)
        if _TOTAL.fullmatch(label := row.filled[0]) and any(map(is_number, row.cells)):
            raise ValueError(f"Row {row.number}: {quoted(label)} looks like a total. Delete or rename it.")
