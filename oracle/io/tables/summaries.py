"""Tells totals, means and footnotes from observations, by a table's structure and arithmetic.

A row is left out only if two kinds of evidence agree. One kind alone makes a question.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.io.tables.numerals import is_missing, is_number, is_value, read
from oracle.io.tables.rows import Row, as_ranges, in_words
from oracle.messages import Question, quoted

Array = NDArray[Any]
_LONGEST = 25  # rows of statistics below a table
_NAMED = re.compile(
    r"(?i)\b((sub)?total[se]?|sum(me|a)?|(ins)?gesamt|totaal|somme|mean|median|avg|mittelwert|std|stdev)\b"
)
# These are names and categories too, so they count only beside the statistic that they name.
_EVERYDAY = {"all": "sum", "average": "mean", "min": "min", "max": "max", "sd": "spread", "count": "count"}
_COMPUTED = {"sum", "mean", "spread"}  # an observation often equals the others, such as the maximum
_DIGIT = re.compile(r"\d")


def question(numbers: Sequence[int], finding: str, *doubtful: Sequence[int]) -> Question:
    """Whether any of these sets of `doubtful` rows is to be left out of the rows with these `numbers`."""
    answers = {f"Leave out {in_words(rows)}": {"rows": as_ranges(numbers, rows)} for rows in doubtful}
    answers["Every row is an observation"] = {"rows": as_ranges(numbers)}
    return Question(f"{finding} Is it an observation, or a summary of other rows?", answers)


def without_footer(body: list[Row]) -> list[Row]:
    """The rows above any footnotes and labelled statistics."""
    if not any(is_number(cell) for row in body[:50] for cell in row.cells):
        return body
    while len(body) > 1 and _is_footnote(body[-1], body[-2]):
        body = body[:-1]
    gap = next((below for above, below in pairwise(body) if below.number > above.number + 1), None)
    # A label that heads two rows running is a category, whatever it says.
    categories = {a.filled[0] for a, b in pairwise(body) if a.filled[0] == b.filled[0]}
    candidates = range(max(2, len(body) - _LONGEST), len(body))
    verdicts = (
        (at, _is_summary(body[at], body[:at], body[at] is gap))
        for at in candidates
        if body[at].filled[0] not in categories
    )
    cut, certain = next((each for each in verdicts if each[1] is not False), (len(body), True))
    above, footer = body[:cut], [row for row in body[cut:] if any(map(is_number, row.cells))]
    named = [
        r for r in above if r.filled[1:] and r.filled[0] not in categories and _NAMED.search(r.filled[0])
    ]
    verdict = {row.number: _is_summary(row, above, True) for row in footer}
    if certain and not named and all(verdict[row.number] or _is_unlike(row, above) for row in footer):
        return above
    first, numbers = (named + footer)[0], [row.number for row in body]
    likely = [row.number for row in named + footer if verdict.get(row.number) is not False]
    finding = f"Row {first.number}, {quoted(' '.join(first.filled))}, stands out from the other rows."
    raise question(numbers, finding, likely, [row.number for row in named + footer])


def _is_footnote(row: Row, above: Row) -> bool:
    text, *others = row.filled
    prose = row.number > above.number + 1 or text.startswith("```") or (above.width > 1 and " " in text)
    return prose and not others and not is_value(text)


def _is_unlike(row: Row, above: list[Row]) -> bool:
    """Whether a word stands where the rows above have a number, a date or an id."""
    label, labels = row.filled[0], [other.filled[0] for other in above[-50:]]
    return not (_DIGIT.search(label) or is_value(label)) and all(map(_DIGIT.search, labels))


def _is_summary(row: Row, above: list[Row], apart: bool) -> bool | None:
    """Whether a row is a statistic of those above; None if there is evidence, but too little. It stands `apart`
    if it is the first after an empty row."""
    label = row.filled[0]
    named, unlike = bool(_NAMED.search(label)), _is_unlike(row, above)
    everyday = _EVERYDAY.get(label.lower().rstrip(":"))
    if not (named or everyday or unlike or apart) or not any(map(is_number, row.cells)):
        return False
    if not named and any(other.filled[0] == label for other in above if not is_value(label)):
        return False  # a category
    columns = zip_longest(*(each.cells[:30] for each in (*above, row)), fillvalue="")
    found = set[str]().union(*(statistics(loose_numbers(cells)) for cells in columns))
    agrees = everyday in found or (named and bool(found & {"median", *_COMPUTED}))
    if named or agrees:
        return True if unlike or apart or (agrees and (named or "striking" in found)) else None
    if unlike:
        return True if "striking" in found else None
    has_id = row.filled[1:] and _DIGIT.search(label)
    return None if apart and found & _COMPUTED and not has_id else False


def loose_numbers(cells: Iterable[str]) -> Array:
    """The cells under the decimal mark that reads more of them, and NaN for the rest."""
    readings = (np.array([read(cell, mark) for cell in cells], float) for mark in ".,")
    return max(readings, key=lambda values: np.isfinite(values).sum())


def _resolution(value: float) -> float:
    return 10.0 ** min(0, int(Decimal(str(value)).normalize().as_tuple().exponent))


def statistics(values: Array) -> set[str]:
    """What the last value is of the others, to its own digits; and "striking" if chance would rarely give that."""
    last, above = values[-1], values[:-1][np.isfinite(values[:-1])]
    if not math.isfinite(last) or len(above) < 2 or np.abs(above).max() > 1e150:
        return set()
    unit, count, mean, sd = _resolution(last), len(above), above.mean(), above.std(ddof=1)
    candidates = {
        "sum": [above.sum()], "mean": [mean], "median": [np.median(above)], "count": [count],
        "spread": [sd, above.std(), sd**2, sd / math.sqrt(count)], "min": [above.min()], "max": [above.max()],
    }  # fmt: skip
    error = 0.51 * unit + 1e-9 * abs(last)
    found = {
        name for name, options in candidates.items() if np.abs(np.subtract(options, last)).min() <= error
    }
    finest = min(map(_resolution, above[-200:]))
    rounding = finest * math.sqrt(count) if finest < 1 and abs(last) > 2 * np.abs(above).max() else 0
    is_sum = np.count_nonzero(above) > 1 and math.isclose(above.sum(), last, rel_tol=1e-6, abs_tol=rounding)
    exact = math.isclose(mean, last) and np.ptp(above) >= 20 * finest
    is_mean = "mean" in found and count > 2 and (exact or unit < finest)
    return found | {"sum", "striking"} if is_sum else found | {"striking"} if is_mean else found


def summarises(line: Array, others: Array) -> bool:
    """Whether a row or column of numbers is the mean, median, minimum or maximum of those in `others`.

    It must be so to its own digits, where chance would rarely give that, and be no mere copy of one of them.
    """
    step = len(line) // 200 + 1
    line, others = line[::step], others[:, ::step]
    if len(others) < 2 or not (np.isfinite(line).all() and np.isfinite(others).all()):
        return False
    error = 1.01 * min(map(_resolution, line)) + 1e-6 * np.abs(line)  # float32 too
    with np.errstate(all="ignore"):
        # Values that move together agree together, so each counts only by its step from the last.
        chance = np.minimum(2 * error / np.diff(others, prepend=0).std(axis=0), 1).prod()
        found = np.stack([each(others, axis=0) for each in (np.mean, np.median, np.min, np.max)])
        agrees, is_copy = ((np.abs(each - line) <= error).all(axis=1).any() for each in (found, others))
    return bool(chance < 1e-3 and agrees and not is_copy)


def unlabelled(values: Array, others: Sequence[Array], first: Array) -> list[int]:
    """Where a column's values may be sums or means of its other values. `others` are the table's other columns,
    and `first` is the one that would hold a row's label."""
    places = np.flatnonzero(~np.isnan(values))
    if not np.diff(values[places], 2).any():  # such as 1, 2, 3
        return []
    for found in _candidates(values[places]):
        at, size = places[found[0]], np.abs(values[places])
        if np.count_nonzero(size) > 5 and size[found[0]] > 2 * np.delete(size, found).max():
            return places[found].tolist()
        # A row with an id or a measurement of its own is no summary.
        own = (cells for cells in others if _DIGIT.search(cells[at]) and _DIGIT.search(first[at]))
        labelled = not (_DIGIT.search(first[at]) or is_missing(first[at]))
        if (at or labelled) and all(statistics(loose_numbers(cells[: at + 1])) & _COMPUTED for cells in own):
            return places[found].tolist()
    return []


def _candidates(values: Array) -> Iterator[list[int]]:
    """Subtotals that close every group; a sum or a mean, with any statistics below it; and a total at the top."""
    subtotals, total, terms, count = list[int](), 0.0, 0, len(values)
    for at, value in enumerate(values.tolist()):
        if terms > 1 and math.isclose(total, value):
            subtotals.append(at)
            total, terms = 0.0, 0
        else:
            total, terms = total + value, terms + (value != 0)
    if subtotals[1:] and subtotals[-1] == count - 1:
        yield subtotals
    if subtotals[1:] and subtotals[-1] == count - 2 and math.isclose(values[subtotals].sum(), values[-1]):
        yield [*subtotals, count - 1]
    for cut in range(max(count - 4, min(3, count - 1)), count):
        rest = (statistics(np.append(values[:cut], value)) & _COMPUTED for value in values[cut + 1 :])
        if "striking" in statistics(values[: cut + 1]) and all(rest):
            yield list(range(cut, count))
    if {"sum", "striking"} <= statistics(values[::-1]):
        yield [0]
