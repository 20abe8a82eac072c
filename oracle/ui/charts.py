"""A chart on a page, with its caption and its table to download."""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import streamlit as st

from oracle.io.download import to_csv
from oracle.ui import scene, state, words
from oracle.ui.marks import Axis, Heat, Mark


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
    on_click: Callable[[float, float], object] | None = None,
) -> None:
    """Draw `marks`, later ones on top. Values that an axis cannot show, such as −∞, leave a gap.

    A chart is rebuilt when a mark comes or goes, so a mark with no label had better stay, with such values.
    `frame` is the main slider's value. `on_click` gets the x and y of a click.
    The caption is plain text, or Markdown if it holds a formula.
    """
    key, noting = _slug(title), scene.current() or scene.Scene()
    users: dict[Hashable, list[Mark]] = {}
    for mark in marks:
        users.setdefault(_rows_of(mark), []).append(mark)
    names = {rows: f"table{index}" for index, rows in enumerate(users)}
    tables = {
        names[rows]: {"columns": _drawable(own, x, y), "frame": own[0].frame, "up_to": own[0].up_to}
        for rows, own in users.items()
    }
    signals = _signals(marks, x, y)
    # All but the rows and the signals, which a browser can swap.
    form = (
        tuple(_blank(mark, names[_rows_of(mark)]) for mark in marks),
        *(replace(axis, title=axis.title and "title", domain=axis.domain and (0, 1)) for axis in (x, y)),
        height,
        _margin(marks, y),
    )
    drawing = scene.digest((title, form))
    noting.charts[drawing] = {"tables": tables, "signals": signals, "clickable": bool(on_click)}
    if on_click:
        noting.clicks[drawing] = on_click
    noting.frame = noting.frame if frame is None else frame

    def draw() -> None:
        # Not at the top: after a cold start, the browser can build the rest of the page while Altair loads.
        from oracle.ui.specs import specification

        spec = specification(*form)
        given = [{"name": name, "value": value} for name, value in (signals | {"drawing": drawing}).items()]
        datasets = {name: pa.table(at_frame(table, frame)) for name, table in tables.items()}
        st.vega_lite_chart(
            spec=spec | {"params": [*spec["params"], *given], "datasets": datasets},
            width="stretch",
            key=key,
            alt=title,
        )

    if heading:
        words.heading(title)
    scene.add(drawing, draw)
    download(title, lambda: _joined(marks, frame), key=f"chart-csv/{key}")
    scene.place(
        st.html, f'<button class="save-svg" value="{key}" title="Save this chart as a drawing">SVG</button>'
    )
    (words.caption if "$" in caption else words.note)(caption)


def download(
    title: str, table: pd.DataFrame | Callable[[], pd.DataFrame], label: str = "CSV", key: str = ""
) -> None:
    """A button for a table, which is written out only when it is pressed."""
    key, noting = key or f"csv/{_slug(title)}", scene.current() or scene.Scene()
    noting.downloads[key] = table

    def draw() -> None:
        page = state.kept("page")

        def content() -> bytes | str:
            latest = page.get("scene", noting).downloads[key]  # the button outlives its scene
            return to_csv(latest() if callable(latest) else latest)

        st.download_button(
            label, content, f"{_slug(title)}.csv", "text/csv", key=key, on_click="ignore", type="tertiary",
            icon=":material/download:",
        )  # fmt: skip

    scene.add((key, label), draw)


def at_frame(table: dict[str, Any], frame: float | None) -> dict[str, Any]:
    """The columns of one of a chart's tables, cut to the rows that are drawn at `frame`."""
    columns = table["columns"]
    if not table["frame"]:
        return columns
    frames = columns[table["frame"]]
    drawn = frames <= frame if table["up_to"] else frames == frame
    return {name: values[drawn] for name, values in columns.items()}


def _blank(mark: Mark, table: str) -> Mark:
    return replace(mark, table=table, where=None, label="" if isinstance(mark, Heat) else mark.label)


def _signals(marks: Sequence[Mark], x: Axis, y: Axis) -> dict[str, object]:
    shade = next((mark.label for mark in marks if isinstance(mark, Heat)), "")
    signals: dict[str, object] = {"shade_title": shade}
    for name, axis in (("x", x), ("y", y)):
        signals[f"{name}_title"] = axis.title
        if axis.domain:
            signals[f"{name}_domain"] = list(map(float, axis.domain))
    return signals


def _rows_of(mark: Mark) -> Hashable:
    return id(mark.table), mark.where, mark.frame, mark.up_to


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")


def _margin(marks: Sequence[Mark], y: Axis) -> int:
    """Pixels for the y axis, in coarse steps: a change rebuilds the chart."""
    if y.scale == "names":
        named = {(id(mark.table), mark.y): mark for mark in marks if mark.y}.values()
        longest = max(len(name) for mark in named for name in mark.table[mark.y].unique())
        return 20 * math.ceil((5.6 * longest + 15) / 20)
    low, high = y.domain or (0, 1)
    return 104 if max(abs(low), abs(high)) > 300 * (high - low) else 72


def _drawable(marks: list[Mark], x: Axis, y: Axis) -> dict[str, Any]:
    """The columns that these marks draw, of the rows that they share."""
    table, where = marks[0].table, marks[0].where
    rows = table[where[0]].to_numpy() == where[1] if where else slice(None)
    axes: dict[str | None, Axis | None] = {}
    for mark in marks:
        axes = {mark.group: None, mark.frame: None} | axes | {mark.x: x, mark.x2: x, mark.y: y, mark.y2: y}
    columns = {}
    for name, axis in axes.items():
        if name:
            values = table[name].to_numpy()[rows]
            if axis and axis.scale != "names":
                values = values.astype(float)
                values[~np.isfinite(values) | ((values <= 0) & (axis.scale == "log"))] = np.nan
            columns[name] = values
    return columns


def _joined(drawn: Sequence[Mark], frame: float | None) -> pd.DataFrame:
    """A chart's tables as one; where there are several, a first column says which part a row belongs to."""
    tables = {id(mark.table): mark.table for mark in drawn}.values()
    users, parts = [[mark for mark in drawn if mark.table is table] for table in tables], []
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
