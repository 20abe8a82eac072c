"""Finds the table among rows of cells: below a title, under a header, above totals and footnotes."""

import re
from itertools import zip_longest

from oracle.io.tables.limits import MOST_MARGIN, MOST_ROWS, Row, too_large
from oracle.io.tables.numerals import is_number, is_value
from oracle.io.tables.table import Table
from oracle.messages import quoted

_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|insgesamt|totale|totaal|somme|suma)( \(.*\))?:?", re.I
)
# These may also be ordinary labels, as in a rating of "average".
_STATISTIC = re.compile(r"(all|mean|average|avg|median|sd|std|stdev|min|max|count|mittelwert):?", re.I)


def arrange(rows: list[Row], notes: tuple[str, ...] = (), *, semicolons: bool = False) -> Table:
    if not rows:
        raise ValueError("There is nothing to read: no row holds anything.")
    start, headed = _top(rows)
    body = rows[start + headed :]
    if not body:
        raise ValueError(f"There are no values below the header in row {rows[start][0]}.")
    header = rows[start][1] if headed else []
    end = _bottom(body, len(header) or len(body[0][1]))
    left_out = [("above", rows[:start]), ("below", body[end:])]
    body = body[:end]
    if len(body) > MOST_ROWS:
        raise too_large("rows", MOST_ROWS)
    _check_rows(body, header)

    columns: dict[str, tuple[str, ...]] = {}
    for index, (name, *cells) in enumerate(zip_longest(header, *(cells for _, cells in body), fillvalue="")):
        if name or any(cells):
            name = " ".join(name.split()).removeprefix("# ") or f"column {index + 1}"
            while name in columns:
                name += f" (column {index + 1})"
            columns[name] = tuple(cells)
    said = [_left_out(where, margin) for where, margin in left_out if margin]
    return Table(columns, [number for number, _ in body], [*notes, *said], semicolons=semicolons)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _top(rows: list[Row]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that is a header."""
    sample = [cells for _, cells in rows[len(rows) // 2 :][:200]]
    width = sorted(map(_filled, sample))[len(sample) // 2]
    numeric = [
        index
        for index, cells in enumerate(zip_longest(*sample, fillvalue=""))
        if any(cells) and 2 * sum(map(is_value, cells)) >= _filled(list(cells))
    ]

    def is_data(cells: list[str]) -> bool:
        return any(is_value(cells[index]) for index in numeric if index < len(cells))

    def is_wide(cells: list[str]) -> bool:
        # A header may leave a cell empty, as pandas and R do above the row names.
        return _filled(cells) >= min(width, max(2, width - 1)) or len(cells) >= width > 1

    def names_a_number(cells: list[str]) -> bool:
        """Such as 'corps, 1875, 1876': a header, though some of its names are numbers."""
        return any(cells[index] and not is_value(cells[index]) for index in numeric if index < len(cells))

    top = rows[:MOST_MARGIN]
    names = [i for i, (_, cells) in enumerate(top) if is_wide(cells) and not is_data(cells)]
    first = next((i for i, (_, cells) in enumerate(top) if is_wide(cells) and is_data(cells)), None)
    if first is None:
        return (names[0], True) if names else (0, False)
    # Lines such as 'Year; 2024' may stand above the header, with an empty row in between.
    apart = [i for i in names if first < i <= 10 and i + 1 < len(rows) and top[i][0] > top[i - 1][0] + 1]
    if apart and width > 1 and all(names_a_number(cells) for _, cells in top[: apart[0]]):
        return apart[0], True
    above = [i for i in names if i < first]
    if above:
        # Of two rows of names, such as names and units, the second is then reported as not a number.
        index = above[-1]
        while index - 1 in above and _continues(top[index - 1], top[index]):
            index -= 1
        return index, True
    if names_a_number(top[first][1]) or _is_pandas_header(top[first][1]):
        return first, True
    return next(i for i, (_, cells) in enumerate(top) if is_data(cells)), False


def _continues(upper: Row, lower: Row) -> bool:
    """Whether `upper` is the header, and `lower` a row of the table although it holds no number."""
    if upper[0] + 1 != lower[0] or _filled(upper[1]) != _filled(lower[1]) or upper[1][0].endswith(":"):
        return False
    # In one column, two texts are a title and a name, unless the second is such as 'about 5'.
    return _filled(lower[1]) > 1 or any(map(is_number, _label(lower[1]).split()))


def _is_pandas_header(cells: list[str]) -> bool:
    return len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]


def _label(cells: list[str]) -> str:
    return next(cell for cell in cells if cell)


def _bottom(body: list[Row], width: int) -> int:
    """How many rows come before the labelled totals and the footnotes."""
    if not any(is_number(cell) for _, cells in body[:MOST_MARGIN] for cell in cells):
        return len(body)
    end = len(body)
    while end > max(1, len(body) - MOST_MARGIN):
        number, cells = body[end - 1]
        label = _label(cells)
        set_apart = number > body[end - 2][0] + 1 or label.startswith(("#", "```"))
        footnote = _filled(cells) == 1 and not is_value(label) and (set_apart or (width > 1 and " " in label))
        summary = _TOTAL.fullmatch(label) or (
            _STATISTIC.fullmatch(label) and not any(label in others for _, others in body[: end - 1])
        )
        if not (footnote or summary):
            break
        end -= 1
    return end


def _check_rows(body: list[Row], header: list[str]) -> None:
    spilt = [(number, cells) for number, cells in body if len(cells) > len(header) > 0]
    if spilt:
        number, cells = spilt[0]
        raise ValueError(
            f"Row {number} has {len(cells)} cells, but the header names {len(header)}: "
            f"{quoted(cells[-1])} has no column. Name every column, and remove any thousands separators."
        )
    for number, cells in body:
        if _TOTAL.fullmatch(label := _label(cells)) and any(map(is_number, cells)):
            raise ValueError(
                f"Row {number}: {quoted(label)} looks like a total among the observations. "
                "Delete the row, or rename it if it is an observation."
            )


def _left_out(where: str, rows: list[Row]) -> str:
    which = f"row {rows[0][0]}" if len(rows) == 1 else f"rows {rows[0][0]} to {rows[-1][0]}"
    return f"Left out: {which}, {where} the table ({quoted(_label(rows[0][1]))})."
