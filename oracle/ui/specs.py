"""Marks into a Vega-Lite specification. It holds no data, so a browser keeps the chart and swaps the rows."""

import json
from functools import lru_cache
from typing import Any

import altair as alt

from oracle.ui.colours import COLOURS
from oracle.ui.marks import Axis, Band, Bars, Heat, Line, Mark, Points, Rule, Steps

# Checking each object against the schema as it is made costs 30 ms a layer. The tests check whole charts.
alt.utils.schemapi.disable_debug_mode()

_DASH = [6, 4]
# d3's own formats would print 1e-7 as "100n" or as "0.0".
_LABEL = (
    "datum.label === '' ? '' : datum.value == 0 ? '0' : "
    "replace(format(datum.value, abs(datum.value) > 1e5 || abs(datum.value) < 1e-3 ? '.9~e' : ',.9~r'), '+', '')"
)
_DECADES = [0, *(10**power for power in range(10))]


def _position(channel: type[alt.X] | type[alt.Y], column: str, axis: Axis) -> Any:
    if axis.scale == "names":
        names = channel(field=column, type="nominal", title=axis.title or None, sort=None)
        return names.axis(labelAngle=0, labelLimit=170, labelOverlap=False)
    scale: dict[str, Any] = {
        "type": {"count": "symlog"}.get(axis.scale, axis.scale),
        "nice": channel is alt.Y,
    }
    ticks: dict[str, Any] = {
        "labelExpr": _LABEL,
        "labelOverlap": "greedy",
        "labelSeparation": 6,
        "tickCount": 6,
    }
    if axis.scale == "linear":
        scale["zero"] = axis.zero
    if axis.scale == "count":
        ticks |= {"values": _DECADES, "tickCount": len(_DECADES)}
    if axis.domain:
        scale |= {"domain": [float(end) for end in axis.domain], "nice": False}
    if channel is alt.Y:
        ticks["labelFlush"] = False  # else the end labels move inwards and crowd their neighbours out
    if axis.whole:
        ticks["tickMinStep"] = 1
    return channel(field=column, type="quantitative", title=axis.title).scale(**scale).axis(**ticks)


def _dashed(mark: Mark) -> bool:
    return mark.dashed or (mark.colour == "truth" and isinstance(mark, Line | Steps | Rule))


def _shape(mark: Mark) -> dict[str, Any]:
    stroke = {"strokeWidth": mark.size or 2.2, "strokeDash": _DASH if _dashed(mark) else []}
    shapes: dict[type[Mark], dict[str, Any]] = {
        Line: {"type": "line", "invalid": "break-paths-filter-domains", **stroke},
        Steps: {"type": "line", "interpolate": "step", "invalid": "break-paths-filter-domains", **stroke},
        Rule: {"type": "rule", **stroke},
        Band: {"type": "area", "opacity": 0.22, "invalid": "break-paths-filter-domains"},
        Bars: {"type": "rect" if mark.x2 and (mark.y2 or not mark.y) else "bar", "opacity": 0.8},
        Points: {"type": "circle", "size": mark.size or 36, "opacity": 0.85},
        Heat: {"type": "rect"},
    }
    opacity = {} if mark.opacity is None else {"opacity": mark.opacity}
    return shapes[type(mark)] | opacity | {"clip": not isinstance(mark, Points), "aria": False}


def _legend(marks: tuple[Mark, ...]) -> alt.Color:
    entries = {mark.label: mark for mark in marks if mark.label and not isinstance(mark, Heat)}
    symbols = {Points: "circle", Band: "square", Bars: "square"}

    def by_label(values: list[Any]) -> alt.ExprRef:
        return alt.ExprRef(expr=f"{json.dumps(values)}[indexof({json.dumps(list(entries))}, datum.value)]")

    widest = 6.5 * max(map(len, entries), default=0) + 40
    return alt.Color(
        field="series",
        type="nominal",
        scale=alt.Scale(domain=list(entries), range=[COLOURS[mark.colour] for mark in entries.values()]),
        legend=alt.Legend(
            title=None,
            orient="top",
            labelLimit=300,
            labelFontSize=13,
            columns=alt.ExprRef(expr=f"max(1, floor(((containerSize()[0] || 600) - 30) / {widest}))"),
            symbolType=by_label([symbols.get(type(mark), "stroke") for mark in entries.values()]),
            symbolDash=by_label([[4, 3] if _dashed(mark) else [1, 0] for mark in entries.values()]),
            symbolStrokeColor=alt.ExprRef(expr="scale('color', datum.value)"),
            symbolStrokeWidth=2.5,
            symbolOpacity=0.9,
            symbolSize=150,
        ),
    )


def _filters(mark: Mark, x: Axis, y: Axis) -> list[str]:
    tests = [
        f"inrange(datum[{json.dumps(column)}], {[float(end) for end in axis.domain]})"
        for column, axis in ((mark.x, x), (mark.y, y))
        if axis.domain and isinstance(mark, Points)  # clipping would cut a point on the edge in half
    ]
    if mark.where:
        tests.append(f"datum[{json.dumps(mark.where[0])}] == {json.dumps(mark.where[1])}")
    if mark.frame:
        tests.append(f"frame === '' ? datum.current : datum[{json.dumps(mark.frame)}] == toNumber(frame)")
    return tests


def _layer(mark: Mark, x: Axis, y: Axis, legend: alt.Color) -> alt.Chart:
    encoding: dict[str, Any] = {}
    for name, channel, column, end, axis in (
        ("x", alt.X, mark.x, mark.x2, x),
        ("y", alt.Y, mark.y, mark.y2, y),
    ):
        if column:
            encoding[name] = _position(channel, column, axis)
            if isinstance(mark, Band | Bars) and axis.scale != "names":
                encoding[name] = encoding[name].stack(None)
        if end:
            encoding[name + "2"] = {"field": end}
    if isinstance(mark, Bars) and mark.x2 and mark.y and not mark.y2 and y.scale != "names":
        encoding["y2"] = {"datum": 0}  # else Vega-Lite lays the bar on its side
    transform: list[Any] = [alt.FilterTransform(filter=test) for test in _filters(mark, x, y)]
    shape, colour = _shape(mark), COLOURS[mark.colour]
    if isinstance(mark, Heat):
        encoding["fill"] = (
            alt.Fill(field=str(mark.group), type="quantitative")
            .scale(range=[colour + "10", colour], interpolate="rgb")
            .legend(title=mark.label, orient="bottom", titleLimit=300, format=".3~g", gradientLength=220)
        )
    elif mark.label:
        transform.append({"calculate": json.dumps(mark.label), "as": "series"})
        encoding["color"] = legend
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
    return alt.Chart(
        alt.NamedData(name=mark.table),
        mark=alt.MarkDef(**shape),
        encoding=alt.FacetedEncoding(**encoding),
        transform=transform,
    )


@lru_cache(maxsize=256)
def specification(marks: tuple[Mark, ...], x: Axis, y: Axis, height: int, clickable: bool) -> dict[str, Any]:
    """Each mark's `table` is the name of a data set here. Clicks select a row of the last mark."""
    legend = _legend(marks)
    chart = alt.LayerChart(
        layer=[_layer(mark, x, y, legend) for mark in marks],
        height=height,
        autosize=alt.AutoSizeParams(type="fit-x", contains="padding"),
    )
    # Not as a top-level chart, which would take on Altair's theme in place of the page's.
    spec = chart.to_dict(validate=False, context={"top_level": False})
    if y.scale == "names":  # the names leave little room on a phone, so the legend reaches back over them
        spec["config"] = {"legend": {"layout": {"anchor": "end"}}}
    if clickable:
        fields = [marks[-1].x, marks[-1].y]
        spec["layer"][-1]["params"] = [{"name": "click", "select": {"type": "point", "fields": fields}}]
    if any(mark.frame for mark in marks):
        spec["params"] = [{"name": "frame", "value": "", "bind": {"input": "text"}}]
    return spec
