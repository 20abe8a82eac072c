"""Marks into a Vega-Lite specification. It holds no data, so a browser keeps the chart and swaps the rows."""

import json
from functools import lru_cache
from itertools import accumulate
from typing import Any

from oracle.colours import COLOURS
from oracle.ui.marks import Axis, Band, Bars, Heat, Line, Mark, Points, ReferenceLine, Steps

Spec = dict[str, Any]

# d3's own formats would print 1e-7 as "100n" or as "0.0".
_LABEL = (
    "datum.label === '' ? '' : datum.value == 0 ? '0' : "
    "replace(format(datum.value, abs(datum.value) > 1e5 || abs(datum.value) < 1e-3 ? '.9~e' : ',.9~r'), '+', '')"
)
_LINEAR_LABEL = f"abs(datum.value) < 1e4 ? replace({_LABEL}, ',', '') : {_LABEL}"  # it may be a year
_BOTTOM, _LEGEND_ROW, _SHADE_LEGEND = 48, 21, 62  # pixels
_DECADES = [0, *(10**power for power in range(10))]
# The page's own colour of text, in any theme.
_TEXT = {"labelColor": "currentColor", "titleColor": "currentColor", "labelFontSize": 12, "titleFontSize": 14,
         "titleFontWeight": "normal", "labelOpacity": 0.8, "titleOpacity": 0.8}  # fmt: skip


def _position(name: str, column: str, axis: Axis) -> Spec:
    ticks: Spec = {"title": {"expr": f"{name}_title"} if axis.title else None}
    if axis.scale == "names":
        ticks |= {"labelAngle": 0, "labelLimit": 0, "labelOverlap": False, "labelPadding": 11}
        return {"field": column, "type": "nominal", "sort": None, "axis": ticks}
    scale: Spec = {"type": {"count": "symlog"}.get(axis.scale, axis.scale), "nice": name == "y"}
    ticks |= {"labelExpr": _LABEL, "labelOverlap": "greedy", "labelSeparation": 6, "tickCount": 6}
    if axis.scale == "linear":
        scale["zero"], ticks["labelExpr"] = axis.zero, _LINEAR_LABEL
    if axis.scale == "log":
        ticks["gridOpacity"] = {"expr": "datum.label === '' ? 0 : 1"}
    if axis.scale == "count":
        ticks |= {"values": _DECADES, "tickCount": len(_DECADES)}
    if axis.domain:
        scale |= {"domain": {"expr": f"{name}_domain"}, "nice": False}
    if axis.whole:
        ticks |= {"tickMinStep": 1, "labelExpr": f"datum.value % 1 ? '' : {ticks['labelExpr']}"}
        ticks["gridOpacity"] = {"expr": "datum.value % 1 ? 0 : 1"}
    return {"field": column, "type": "quantitative", "scale": scale, "axis": ticks}


def _dashed(mark: Mark) -> bool:
    return mark.dashed or (mark.colour == "truth" and isinstance(mark, Line | Steps | ReferenceLine))


def _shape(mark: Mark) -> Spec:
    stroke = {"strokeWidth": mark.size or 2.2} | ({"strokeDash": [6, 4]} if _dashed(mark) else {})
    shapes: dict[type[Mark], Spec] = {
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


def _legend(entries: dict[str, Mark], margin: int) -> Spec:
    """A layer with no rows. Marks draw sooner with a colour of their own than with one from a scale."""
    symbols = {Points: "circle", Band: "square", Bars: "square"}

    def by_label(values: list[Any]) -> Spec:
        return {"expr": f"{json.dumps(values)}[indexof({json.dumps(list(entries))}, datum.value)]"}

    legend = {
        "title": None, "orient": "none", "direction": "horizontal", "legendX": 2 - margin, "padding": 0,
        "legendY": {"expr": "2 - above"}, "columns": {"expr": "across"}, "rowPadding": 7,
        "labelLimit": 300, "labelFontSize": 13, "symbolStrokeWidth": 2.5, "symbolOpacity": 0.9, "symbolSize": 110,
        "symbolType": by_label([symbols.get(type(mark), "stroke") for mark in entries.values()]),
        "symbolDash": by_label([[4, 3] if _dashed(mark) else [1, 0] for mark in entries.values()]),
        "symbolStrokeColor": {"expr": "scale('color', datum.value)"},
    }  # fmt: skip
    scale = {"domain": list(entries), "range": [COLOURS[mark.colour] for mark in entries.values()]}
    return {
        "data": {"sequence": {"start": 0, "stop": 0}},
        "mark": {"type": "circle", "aria": False},
        "encoding": {"color": {"field": "series", "type": "nominal", "scale": scale, "legend": legend}},
    }


def _layer(mark: Mark, x: Axis, y: Axis) -> Spec:
    encoding: Spec = {}
    filters, tooltip = [], list[Spec]()
    for name, column, end, axis in (("x", mark.x, mark.x2, x), ("y", mark.y, mark.y2, y)):
        if end:
            encoding[name + "2"] = {"field": end}
        if not column:
            continue
        encoding[name] = _position(name, column, axis)
        style = {"type": "nominal"} if axis.scale == "names" else {"type": "quantitative", "format": ".6~g"}
        tooltip.append({"field": column, **style})
        if isinstance(mark, Band | Bars) and axis.scale != "names":
            encoding[name]["stack"] = None
        if axis.domain and isinstance(mark, Points):  # clipping would cut a point on the edge in half
            filters.append({"filter": f"inrange(datum[{json.dumps(column)}], {name}_domain)"})
    if isinstance(mark, Bars) and mark.x2 and mark.y and not mark.y2 and y.scale != "names":
        encoding["y2"] = {"datum": 0}  # else Vega-Lite lays the bar on its side
    shape, colour = _shape(mark), COLOURS[mark.colour]
    if isinstance(mark, Heat):
        shade = {"field": mark.group, "type": "quantitative"}
        tooltip.append(shade | {"format": ".6~g"})
        encoding["fill"] = shade | {
            "scale": {"range": [colour + "10", colour], "interpolate": "rgb"},
            "legend": {"title": {"signal": "shade_title"}, "orient": "bottom", "offset": 4, "titleLimit": 300,
                       "format": ".3~g", "gradientLength": 220},
        }  # fmt: skip
    else:
        shape["color"] = colour
        if mark.group:
            encoding["detail"] = {"field": mark.group, "type": "nominal"}
    if isinstance(mark, Points | Bars | Heat):
        encoding["tooltip"] = tooltip
    return {"data": {"name": mark.table}, "mark": shape, "encoding": encoding, "transform": filters}


@lru_cache(maxsize=256)
def specification(marks: tuple[Mark, ...], x: Axis, y: Axis, height: int, margin: int) -> str:
    """As JSON. Each mark's `table` is the name of a data set here, and `margin` is the room for the y axis.

    The browser adds the parameters `room`, which is its width, `x_title`, `x_domain`, the same for y, and
    `shade_title`. Margins are fixed, as Vega then redraws in half the time, and charts line up.
    """
    entries = {mark.label: mark for mark in marks if mark.label and not isinstance(mark, Heat)}
    shaded = any(isinstance(mark, Heat) for mark in marks)
    needs = list(accumulate(sorted((6.2 * len(label) + 34 for label in entries), reverse=True)))
    bottom = _BOTTOM + _SHADE_LEGEND * shaded
    axes = {"domain": False, "ticks": False, "gridColor": "#80848f33", "labelPadding": 6, "titlePadding": 8}
    spec = {
        "layer": [*([_legend(entries, margin)] if entries else []), *(_layer(mark, x, y) for mark in marks)],
        "height": height,
        "autosize": {"type": "none"},
        "padding": {"expr": f"{{left: {margin}, right: 8, top: above, bottom: {bottom}}}"},
        "params": [
            {"name": "across", "expr": " + ".join(["1", *(f"(room >= {need:.0f})" for need in needs[1:])])},
            {"name": "above", "expr": f"14 + {_LEGEND_ROW} * ceil({len(entries)} / across)"},
        ],
        "config": {
            "background": "transparent",
            "view": {"stroke": None},
            "axis": _TEXT | axes,
            "axisX": {"grid": False},
            "axisY": {"grid": not shaded and y.scale != "names"},
            "legend": _TEXT,
        },
    }
    return json.dumps(spec)
