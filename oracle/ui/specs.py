"""Marks into a Vega-Lite specification. It holds no data, so a browser keeps the chart and swaps the rows."""

import json
import math
from functools import lru_cache
from itertools import accumulate
from typing import Any

import altair as alt

from oracle.ui.colours import COLOURS
from oracle.ui.marks import Axis, Band, Bars, Heat, Line, Mark, Points, ReferenceLine, Steps

# Checking each object against the schema as it is made costs 30 ms a layer. The tests check whole charts.
alt.utils.schemapi.disable_debug_mode()

_DASH = [6, 4]
# d3's own formats would print 1e-7 as "100n" or as "0.0".
_LABEL = (
    "datum.label === '' ? '' : datum.value == 0 ? '0' : "
    "replace(format(datum.value, abs(datum.value) > 1e5 || abs(datum.value) < 1e-3 ? '.9~e' : ',.9~r'), '+', '')"
)
_BOTTOM, _LEGEND_ROW, _SHADE_LEGEND = 48, 21, 62  # pixels
_DECADES = [0, *(10**power for power in range(10))]


def _position(channel: type[alt.X] | type[alt.Y], column: str, axis: Axis) -> Any:
    name = "x" if channel is alt.X else "y"
    title: Any = alt.ExprRef(expr=f"{name}_title") if axis.title else None
    if axis.scale == "names":
        labels = alt.Axis(
            title=title, labelAngle=0, labelLimit=0, labelOverlap=False, labelPadding=11, labelFlush=False
        )
        return channel(field=column, type="nominal", sort=None, axis=labels)
    scale: dict[str, Any] = {
        "type": {"count": "symlog"}.get(axis.scale, axis.scale),
        "nice": channel is alt.Y,
    }
    ticks: dict[str, Any] = {
        "title": title,
        "labelExpr": _LABEL,
        "labelOverlap": "greedy",
        "labelSeparation": 6,
        "labelPadding": 6,
        "titlePadding": 8,
        "tickCount": 6,
    }
    if axis.scale == "linear":
        scale["zero"] = axis.zero
    if axis.scale == "log":
        ticks["gridOpacity"] = alt.ExprRef(expr="datum.label === '' ? 0 : 1")
    if axis.scale == "count":
        ticks |= {"values": _DECADES, "tickCount": len(_DECADES)}
    if axis.domain:
        scale |= {"domain": alt.ExprRef(expr=f"{name}_domain"), "nice": False}
    if channel is alt.Y:
        ticks["labelFlush"] = False  # else the end labels move inwards and crowd their neighbours out
    if axis.whole:
        ticks["tickMinStep"] = 1
    # By arguments: Altair's chained setters rebuild a docstring at every call.
    return channel(field=column, type="quantitative", scale=alt.Scale(**scale), axis=alt.Axis(**ticks))


def _dashed(mark: Mark) -> bool:
    return mark.dashed or (mark.colour == "truth" and isinstance(mark, Line | Steps | ReferenceLine))


def _shape(mark: Mark) -> dict[str, Any]:
    stroke = {"strokeWidth": mark.size or 2.2} | ({"strokeDash": _DASH} if _dashed(mark) else {})
    shapes: dict[type[Mark], dict[str, Any]] = {
        Line: {"type": "line", "invalid": "break-paths-filter-domains", **stroke},
        Steps: {"type": "line", "interpolate": "step", "invalid": "break-paths-filter-domains", **stroke},
        ReferenceLine: {"type": "rule", **stroke},
        Band: {"type": "area", "opacity": 0.22, "invalid": "break-paths-filter-domains"},
        Bars: {"type": "rect" if mark.x2 and (mark.y2 or not mark.y) else "bar", "opacity": 0.8},
        Points: {"type": "circle", "size": mark.size or 36, "opacity": 0.85},
        Heat: {"type": "rect"},
    }
    shape = shapes[type(mark)] | ({} if mark.opacity is None else {"opacity": mark.opacity})
    if isinstance(mark, Points | Bars):  # they look the same, and a browser paints them far sooner
        shape |= {"opacity": 1, "fillOpacity": shape["opacity"]}
    return shape | {"clip": not isinstance(mark, Points), "aria": False}


def _entries(marks: tuple[Mark, ...]) -> dict[str, Mark]:
    return {mark.label: mark for mark in marks if mark.label and not isinstance(mark, Heat)}


def _legend(entries: dict[str, Mark], margin: int) -> alt.UnitSpec:
    """A layer with no rows. Marks draw sooner with a colour of their own than with one from a scale."""
    symbols = {Points: "circle", Band: "square", Bars: "square"}

    def by_label(values: list[Any]) -> alt.ExprRef:
        return alt.ExprRef(expr=f"{json.dumps(values)}[indexof({json.dumps(list(entries))}, datum.value)]")

    colour = alt.Color(
        field="series",
        type="nominal",
        scale=alt.Scale(domain=list(entries), range=[COLOURS[mark.colour] for mark in entries.values()]),
        legend=alt.Legend(
            title=None,
            orient="none",
            direction="horizontal",
            legendX=2 - margin,
            legendY=alt.ExprRef(expr="2 - above"),
            padding=0,
            rowPadding=5,
            labelLimit=300,
            labelFontSize=13,
            columns=alt.ExprRef(expr="across"),
            symbolType=by_label([symbols.get(type(mark), "stroke") for mark in entries.values()]),
            symbolDash=by_label([[4, 3] if _dashed(mark) else [1, 0] for mark in entries.values()]),
            symbolStrokeColor=alt.ExprRef(expr="scale('color', datum.value)"),
            symbolStrokeWidth=2.5,
            symbolOpacity=0.9,
            symbolSize=110,
            clipHeight=16,
        ),
    )
    return alt.UnitSpec(
        data=alt.SequenceGenerator(alt.SequenceParams(start=0, stop=0)),
        mark=alt.MarkDef(type="circle", aria=False),
        encoding=alt.FacetedEncoding(color=colour),
    )


def _sized(labels: list[str], height: int, margin: int, bottom: int) -> dict[str, Any]:
    """Fixed margins, as Vega redraws in half the time when it need not fit them. They also align charts."""
    widths = sorted((6.2 * len(label) + 34 for label in labels), reverse=True)
    needs = list(accumulate(widths))  # for each number of columns in the legend, at worst

    def above(room: float) -> int:
        across = max(1, sum(need <= room for need in needs))
        return 14 + _LEGEND_ROW * math.ceil(len(labels) / across)

    fits = " + ".join(f"(room >= {need:.0f})" for need in needs[1:]) or "0"
    return {
        "height": max(height + above(720), 60 + above(340)) + bottom,
        "autosize": {"type": "none", "contains": "padding"},
        "padding": {"expr": f"{{left: {margin}, right: 8, top: above, bottom: {bottom}}}"},
        "params": [
            {"name": "room", "expr": "(containerSize()[0] || 720) + 0 * width"},  # again at each resize
            {"name": "across", "expr": f"1 + {fits}"},
            {"name": "above", "expr": f"14 + {_LEGEND_ROW} * ceil({len(labels)} / across)"},
        ],
    }


def _filters(mark: Mark, x: Axis, y: Axis) -> list[alt.FilterTransform]:
    return [
        alt.FilterTransform(filter=f"inrange(datum[{json.dumps(column)}], {name}_domain)")
        for name, column, axis in (("x", mark.x, x), ("y", mark.y, y))
        if axis.domain and isinstance(mark, Points)  # clipping would cut a point on the edge in half
    ]


def _layer(mark: Mark, x: Axis, y: Axis) -> alt.UnitSpec:
    encoding: dict[str, Any] = {}
    for name, channel, column, end, axis in (
        ("x", alt.X, mark.x, mark.x2, x),
        ("y", alt.Y, mark.y, mark.y2, y),
    ):
        if column:
            encoding[name] = _position(channel, column, axis)
            if isinstance(mark, Band | Bars) and axis.scale != "names":
                encoding[name]["stack"] = None
        if end:
            encoding[name + "2"] = {"field": end}
    if isinstance(mark, Bars) and mark.x2 and mark.y and not mark.y2 and y.scale != "names":
        encoding["y2"] = {"datum": 0}  # else Vega-Lite lays the bar on its side
    shape, colour = _shape(mark), COLOURS[mark.colour]
    if isinstance(mark, Heat):
        title: Any = {"signal": "shade_title"}  # a legend takes only Vega's own form
        encoding["fill"] = (
            alt.Fill(field=str(mark.group), type="quantitative")
            .scale(range=[colour + "10", colour], interpolate="rgb")
            .legend(title=title, orient="bottom", offset=4, titleLimit=300, format=".3~g", gradientLength=220)
        )
    else:
        shape["color"] = colour
    if mark.group and not isinstance(mark, Heat):
        encoding["detail"] = alt.Detail(field=mark.group, type="nominal")
    if isinstance(mark, Points | Bars | Heat):
        shade = mark.group if isinstance(mark, Heat) else None
        encoding["tooltip"] = [
            alt.Tooltip(field=column, type="nominal")
            if axis.scale == "names"
            else alt.Tooltip(field=column, type="quantitative", format=".6~g")
            for column, axis in ((mark.x, x), (mark.y, y), (shade, Axis("")))
            if column
        ]
    return alt.UnitSpec(
        data=alt.NamedData(name=mark.table),
        mark=alt.MarkDef(**shape),
        encoding=alt.FacetedEncoding(**encoding),
        transform=_filters(mark, x, y),
    )


@lru_cache(maxsize=256)
def specification(marks: tuple[Mark, ...], x: Axis, y: Axis, height: int, margin: int) -> dict[str, Any]:
    """Each mark's `table` is the name of a data set here.

    `margin` is the room for the y axis. Titles and domains are read from parameters, which the caller adds:
    `x_title`, `x_domain`, the same for y, and `shade_title`.
    """
    entries = _entries(marks)
    legend = [_legend(entries, margin)] if entries else []
    # Not `LayerChart`, which copies each layer four times and takes on Altair's theme in place of the page's.
    spec = alt.LayerSpec(layer=[*legend, *(_layer(mark, x, y) for mark in marks)]).to_dict(validate=False)
    shaded = any(isinstance(mark, Heat) for mark in marks)
    spec |= _sized(list(entries), height, margin, _BOTTOM + _SHADE_LEGEND * shaded)
    # The page's theme would format a tooltip for every vertex of a line, and show only the first.
    spec["config"] = {"mark": {"tooltip": None}} | ({"axis": {"grid": False}} if shaded else {})
    # Streamlit would choose a canvas for many rows, and a canvas cannot be saved as SVG.
    spec["usermeta"] = {"embedOptions": {"renderer": "svg"}}
    return spec
