"""A chart on a page, with its caption and its table to download."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import streamlit as st

from oracle.data import to_csv
from oracle.ui import state, words
from oracle.ui.marks import Axis, Mark


def chart(
    title: str,
    marks: Sequence[Mark],
    *,
    x: Axis,
    y: Axis,
    caption: str = "",
    height: int = 260,
    frame: float | None = None,
    heading: bool = True,
    on_click: Callable[[dict[str, Any]], object] | None = None,
) -> None:
    """Draw `marks`, later ones on top. Values that an axis cannot show, such as −∞, leave a gap.

    `frame` is the main slider's value. `on_click` gets the x and y of the last mark's row that was clicked.
    """
    # Not at the top: after a cold start, the browser can build the rest of the page while Altair loads.
    from oracle.ui.specs import specification

    tables = list({id(mark.table): mark.table for mark in marks}.values())
    names = {id(table): f"table{index}" for index, table in enumerate(tables)}
    named = tuple(replace(mark, table=names[id(mark.table)]) for mark in marks)
    users = [[mark for mark in marks if mark.table is table] for table in tables]
    datasets = {names[id(own[0].table)]: _drawable(own, x, y) for own in users}
    # A chart that follows the slider by itself stays the same as that moves, and is not sent again.
    fixed = frame if state.typing() else None
    spec = specification(named, x, y, height, _margin(marks, y), on_click is not None, fixed)
    key = _slug(title)

    def clicked() -> None:
        if on_click and (rows := st.session_state[key]["selection"].get("click")):
            on_click(rows[0])

    if heading:
        st.subheader(title, anchor=False)
    st.vega_lite_chart(
        spec=spec | {"datasets": datasets},
        width="stretch",
        key=key,
        alt=title,
        on_select=clicked if on_click else "ignore",
    )
    shown = [own for own in users if any(mark.opacity != 0 for mark in own)]
    download(title, lambda: _joined(shown, frame), key=f"chart-csv/{key}")
    st.html(f'<button class="save-svg" value="{key}" title="Save this chart as a drawing">SVG</button>')
    words.caption(caption)


def download(
    title: str, table: pd.DataFrame | Callable[[], pd.DataFrame], label: str = "CSV", key: str = ""
) -> None:
    """A button for a table, which is written out only when it is pressed."""
    st.download_button(
        label,
        lambda: to_csv(table() if callable(table) else table),
        f"{_slug(title)}.csv",
        "text/csv",
        key=key or f"csv/{_slug(title)}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def _margin(marks: Sequence[Mark], y: Axis) -> int:
    """Pixels for the y axis, in coarse steps: a change rebuilds the chart."""
    if y.scale == "names":
        longest = max(len(name) for mark in marks if mark.y for name in mark.table[mark.y].unique())
        return 20 * math.ceil((5.6 * longest + 15) / 20)
    low, high = y.domain or (0, 1)
    return 104 if max(abs(low), abs(high)) > 300 * (high - low) else 72


def _drawable(marks: list[Mark], x: Axis, y: Axis) -> pa.Table:
    """The columns of one table that these marks draw."""
    table = marks[0].table
    columns: dict[str, Any] = {}
    for mark in marks:
        for key in filter(None, (mark.group, mark.frame, mark.where and mark.where[0])):
            columns.setdefault(key, table[key].to_numpy())
        for name, axis in ((mark.x, x), (mark.x2, x), (mark.y, y), (mark.y2, y)):
            if name and axis.scale == "names":
                columns[name] = table[name].to_numpy()
            elif name:
                values = table[name].to_numpy(dtype=float)
                showable = np.isfinite(values) & ((values > 0) | (axis.scale != "log"))
                columns[name] = np.where(showable, values, np.nan)
    return pa.table(columns)


def _joined(users: list[list[Mark]], frame: float | None) -> pd.DataFrame:
    """A chart's tables as one; where there are several, a first column says which part a row belongs to."""
    parts = []
    for marks in users:
        table = marks[0].table
        if all(mark.frame for mark in marks):
            frames = table[marks[0].frame]
            table = table[frames <= frame if any(mark.up_to for mark in marks) else frames == frame]
        if len(users) > 1:
            part = ", ".join(dict.fromkeys(mark.label for mark in marks if mark.label)) or marks[0].colour
            table = table.assign(part=part)[["part", *table.columns.drop("part", errors="ignore")]]
        parts.append(table)
    return pd.concat(parts, ignore_index=True)
