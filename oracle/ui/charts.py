"""A chart on a page, with its caption and its table to download."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from oracle.data import to_csv
from oracle.ui import words
from oracle.ui.marks import Axis, Mark
from oracle.ui.specs import specification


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
    tables = list({id(mark.table): mark.table for mark in marks}.values())
    names = {id(table): f"table{index}" for index, table in enumerate(tables)}
    named = tuple(replace(mark, table=names[id(mark.table)]) for mark in marks)
    users = [[mark for mark in marks if mark.table is table] for table in tables]
    datasets = {names[id(own[0].table)]: _drawable(own, x, y, frame) for own in users}
    spec = specification(named, x, y, height, on_click is not None) | {"datasets": datasets}
    key = _slug(title)

    def clicked() -> None:
        if on_click and (rows := st.session_state[key]["selection"].get("click")):
            on_click(rows[0])

    if heading:
        st.subheader(title, anchor=False)
    st.vega_lite_chart(
        spec=spec, width="stretch", key=key, alt=title, on_select=clicked if on_click else "ignore"
    )
    with st.container(horizontal=True, vertical_alignment="top", wrap=False):
        words.caption(caption)
        shown = [own for own in users if any(mark.opacity != 0 for mark in own)]
        download(title, lambda: _joined(shown, frame))


def download(title: str, table: pd.DataFrame | Callable[[], pd.DataFrame], label: str = "CSV") -> None:
    """A button for a table, which is written out only when it is pressed."""
    st.download_button(
        label,
        lambda: to_csv(table() if callable(table) else table),
        f"{_slug(title)}.csv",
        "text/csv",
        key=f"{_slug(title)}/csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def _drawable(marks: list[Mark], x: Axis, y: Axis, frame: float | None) -> pd.DataFrame:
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
        if mark.frame:
            columns["current"] = table[mark.frame].to_numpy() == frame
    return pd.DataFrame(columns, copy=False)


def _joined(users: list[list[Mark]], frame: float | None) -> pd.DataFrame:
    """A chart's tables as one; where there are several, a first column says which part a row belongs to."""
    parts = []
    for marks in users:
        table = marks[0].table
        if all(mark.frame for mark in marks):
            table = table[table[marks[0].frame] == frame]
        if len(users) > 1:
            part = ", ".join(dict.fromkeys(mark.label for mark in marks if mark.label)) or marks[0].colour
            table = table.assign(part=part)[["part", *table.columns.drop("part", errors="ignore")]]
        parts.append(table)
    return pd.concat(parts, ignore_index=True)
