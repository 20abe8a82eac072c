"""A chart on a page, with its caption and its table to download."""

import math
import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from oracle.io.download import for_spreadsheet
from oracle.ui import scene, words
from oracle.ui.downloads import chart_table
from oracle.ui.marks import Axis, Heat, Mark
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
    on_click: Callable[[float, float], object] | None = None,
) -> None:
    """Draw `marks`, later ones on top. Values that an axis cannot show, such as −∞, leave a gap.

    A chart is rebuilt when a mark comes or goes, so a mark with no label had better stay, with such values.
    `frame` is the main slider's value. `on_click` gets the x and y of each click, in order.
    The caption is plain text, or Markdown if it holds a formula.
    """
    name, noting = _slug(title), scene.recording()
    users: dict[Hashable, list[Mark]] = {}
    for mark in marks:
        users.setdefault(_rows_of(mark), []).append(mark)
    names = {rows: f"table{index}" for index, rows in enumerate(users)}
    tables = {
        names[rows]: {"columns": _drawable(own, x, y), "frame": own[0].frame, "up_to": own[0].up_to}
        for rows, own in users.items()
    }
    spec = specification(
        tuple(_blank(mark, names[_rows_of(mark)]) for mark in marks),
        *(replace(axis, title=axis.title and "title", domain=axis.domain and (0, 1)) for axis in (x, y)),
        height,
        _margin(marks, y),
    )
    scene.add(
        {
            "chart": name, "title": title, "heading": heading, "height": height, "spec": spec, "tables": tables,
            "signals": _signals(marks, x, y), "frame": frame, "clickable": bool(on_click),
            "order": [list(mark.table[mark.y].unique()) for mark in marks if mark.y and y.scale == "names"],
        }
    )  # fmt: skip
    noting.downloads[name] = lambda unit: for_spreadsheet(chart_table(marks, frame, x, y), unit)
    if on_click:
        noting.clicks[name] = on_click
    if caption:
        (words.caption if "$" in caption else words.note)(caption)
    words.define(" ".join((title, *(mark.label for mark in marks), caption)))


def download(
    title: str, table: pd.DataFrame | Callable[[], pd.DataFrame], label: str = "CSV", *, unit: str = ""
) -> None:
    """A button for a table, which is written out only when it is pressed. Its `unit` defaults to the page's."""
    name = _slug(title)
    scene.recording().downloads[name] = lambda usual: for_spreadsheet(
        table() if callable(table) else table, unit or usual
    )
    scene.text("button", f'class="save" value="{name}"', f'<span aria-hidden="true">↓ </span>{escape(label)}')


def at_frame(block: scene.Block) -> scene.Block:
    """A block without what it holds for other stops of the main slider."""
    if "chart" not in block:
        return {"html": block["html"]}
    tables = {}
    for name, table in block["tables"].items():
        columns, drawn = table["columns"], slice(None)
        if (frames := columns.get(table["frame"])) is not None:
            drawn = frames <= block["frame"] if table["up_to"] else frames == block["frame"]
        tables[name] = {"columns": {column: values[drawn] for column, values in columns.items()}}
    return block | {"tables": tables}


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
