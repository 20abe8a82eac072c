"""Finds the table among rows of cells: below a title, under a header, above totals and footnotes."""

from collections.abc import Iterable
from itertools import pairwise

from oracle.io.tables.header import find_header
from oracle.io.tables.limits import MOST_ROWS, require_at_most
from oracle.io.tables.numerals import is_number, is_value
from oracle.io.tables.reading import Reading
from oracle.io.tables.rows import Row, in_words, left_out, select, sift
from oracle.io.tables.summaries import without_footer
from oracle.io.tables.table import Table
from oracle.messages import Question, Refusal, quoted


def arrange(records: Iterable[Row], reading: Reading) -> Table:
    """`reading` names the separator or the sheet that gave the records."""
    rows, comments = sift(records)
    if not rows:
        raise ValueError(
            "There is nothing to read but comments." if comments else "There is nothing to read."
        )
    rows, comments = _with_hashed_names(rows, comments, reading)
    head, body = _head_and_body(rows, comments, reading)
    if not body:
        raise ValueError("There are no values below the header.")
    body = body if reading.rows else without_footer(body)
    require_at_most(MOST_ROWS, len(body), "rows")

    used = {row.number for row in (*body, head) if row}
    unused, first, last = [row for row in rows if row.number not in used], body[0].number, body[-1].number
    notes = left_out([row.number for row in comments if row.number not in used], "marked by #")
    for where, margin in (
        ("above the table", [row for row in unused if row.number < first]),
        ("as stated", [row for row in unused if first < row.number < last]),
        ("below the table", [row for row in unused if row.number > last]),
    ):
        notes += (
            left_out([row.number for row in margin], f"{where} ({quoted(margin[0].filled[0])})")
            if margin
            else []
        )
    if head and reading.separator and _has_row_names(head, body, reading):
        head = Row(head.number, ["", *head.cells], max(head.width, len(head.cells) + 1))
    width = head.width if head else max(row.width for row in body)
    for row in body if reading.separator else ():
        # Between spaces an empty cell leaves no trace, so the cells after it would shift.
        too_many = len(row.cells) > width + (reading.row_names is False)
        if too_many or (reading.separator == "space" and row.width < width):
            sizes = f"Row {row.number} has {len(row.cells)} cells, but the table has {width} columns."
            raise Refusal(f"{sizes} Correct the row, or choose the separator.", separator=...)
    return Table(head, body, notes, reading)


def _with_hashed_names(rows: list[Row], comments: list[Row], reading: Reading) -> tuple[list[Row], list[Row]]:
    """A row such as '#metoo,12' has the shape of the data, and may belong to them."""
    head, model = find_header(rows, comments)[0] if comments else None, rows[len(rows) // 2]

    def looks_like_data(row: Row) -> bool:
        name, shaped = row.cells[0].lstrip("# "), row.width == model.width and len(row.cells) > 1
        commented_out = not name or (is_number(name) and is_number(model.cells[0]))
        numeric = any(map(is_number, row.cells[1:])) or not any(map(is_number, model.cells))
        return shaped and numeric and not commented_out and row.number > (head.number if head else 0)

    named = [] if reading.comments else list(filter(looks_like_data, comments))
    if reading.comments is None and (doubtful := [row for row in named if not row.quoted]):
        raise Question(
            f"{in_words([row.number for row in doubtful]).capitalize()}: is {quoted(doubtful[0].cells[0])} a "
            "name, or is the row commented out?",
            {"A name": {"comments": False}, "Commented out": {"comments": True}},
        )
    numbers = {row.number for row in named}
    return sorted(rows + named), [row for row in comments if row.number not in numbers]


def _head_and_body(rows: list[Row], comments: list[Row], reading: Reading) -> tuple[Row | None, list[Row]]:
    head, top, doubtful = find_header(rows, comments, text=reading.separator is not None)
    stated = select(rows, reading.rows) if reading.rows else None
    if reading.header is not None:
        head = (head or top) if reading.header else None
    elif stated and head and head.number >= stated[0].number:
        head = None
    elif stated and not head:
        before = (above for above, below in pairwise(rows) if below is stated[0])
        head = next((row for row in before if not any(map(is_value, row.filled))), None)
    elif doubtful and stated is None:
        raise Question(
            f"Row {top.number}, {quoted(' '.join(top.filled))}, could be a header or an observation.",
            {"It is the header": {"header": True}, "It is an observation": {"header": False}},
        )
    body = rows[rows.index(top) :] if stated is None else stated
    return head, [row for row in body if not head or row.number > head.number]


def _has_row_names(head: Row, body: list[Row], reading: Reading) -> bool:
    """R's write.table gives the row names no cell in the header. A last column with no name looks the same."""
    names = len(head.cells)
    longer = all(row.width > names for row in body) and 2 * sum(len(r.cells) > names for r in body) > len(
        body
    )
    if reading.row_names is not None or not longer or not head.cells[0]:
        return bool(reading.row_names)
    if len({row.cells[0] for row in body}) < len(body):
        return False
    # A spreadsheet pads the header; a bare last cell may be a remark, or digits after a decimal comma.
    padded, last = head.width == body[0].width, body[0].cells[-1]
    plain = is_number(last) and not (reading.separator == "comma" and last.isdigit())
    if not padded and (body[0].quoted or plain):
        return True
    raise Question(
        f"The header in row {head.number} names {names} of {names + 1} columns. Which one has no name?",
        {"The first: row names, as R writes them": {"row_names": True}, "The last": {"row_names": False}},
    )
