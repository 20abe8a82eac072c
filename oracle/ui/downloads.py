"""The rows behind a chart, as one table that can be read without the chart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from oracle.ui.marks import Axis, Mark


def chart_table(marks: Sequence[Mark], frame: float | None, x: Axis, y: Axis) -> pd.DataFrame:
    """The marks' tables at `frame`, one below another. Where there are several, `part` tells them apart.

    `term` names what each row draws and the columns that hold it. The axes' titles give the units.
    """
    tables = {id(mark.table): mark.table for mark in marks}.values()
    parts = []
    for table in tables:
        own = [mark for mark in marks if mark.table is table]
        if all(mark.frame for mark in own):
            frames = table[own[0].frame]
            table = table[frames <= frame if any(mark.up_to for mark in own) else frames == frame]
        if "term" not in table:
            table = table.assign(term=_terms(table, own, y))
        if len(tables) > 1:
            part = ", ".join(dict.fromkeys(mark.label for mark in own if mark.label)) or own[0].colour
            table = table.assign(part=part)[["part", *table.columns.drop("part", errors="ignore")]]
        parts.append(table)
    joined = pd.concat(parts, ignore_index=True)
    return joined.assign(term=joined.pop("term"), x_axis=x.title, y_axis=y.title)


def _terms(table: pd.DataFrame, marks: Sequence[Mark], y: Axis) -> list[str]:
    """For each row, such as 'Expected entropy (start, end)'."""
    drawn: dict[str, np.ndarray] = {}
    for mark in marks:
        columns = (mark.x, mark.x2) if y.scale == "names" or not mark.y else (mark.y, mark.y2)
        if mark.label:
            rows = table[mark.where[0]] == mark.where[1] if mark.where else np.ones(len(table), bool)
            term = f"{mark.label} ({', '.join(filter(None, columns))})"
            drawn[term] = drawn.get(term, False) | np.asarray(rows)
    return ["; ".join(term for term, rows in drawn.items() if rows[row]) for row in range(len(table))]
