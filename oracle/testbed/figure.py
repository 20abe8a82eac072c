"""The figure of a run. This module is imported only when it is asked for, as it needs Altair."""

import itertools
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from oracle.colours import COLOURS, SERIES
from oracle.measures import Measure
from oracle.testbed import columns

_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
_MOST_ACROSS = 5


def figure(table: pd.DataFrame, scores: list[str], measure: Measure) -> Any:
    """From a summary's table. Methods differ in shape as well as colour, for print in grey."""
    methods = list(table["method"].unique())

    def scale(values: Any) -> alt.Scale:
        return alt.Scale(domain=methods, range=list(itertools.islice(itertools.cycle(values), len(methods))))

    colour = alt.Color("method:N", scale=scale(COLOURS[name] for name in (*SERIES, "data")), title=None)
    shape = alt.Shape("method:N", scale=scale(_SHAPES), title=None)
    panels = [_panels(table, score, measure, colour, shape, methods) for score in scores]
    return (
        alt.vconcat(*panels, spacing=24)
        .configure_view(stroke=None)
        .configure_axis(gridColor="#ececec", titleFontWeight="normal", labelFontSize=11, titleFontSize=11)
        .configure_legend(orient="bottom", columns=4, direction="horizontal", labelFontSize=12, labelLimit=0)
    )


def _panels(
    table: pd.DataFrame, score: str, measure: Measure, colour: Any, shape: Any, methods: list[str]
) -> Any:
    mean, error = table[score], table[f"{score}_se"].fillna(0)
    rows = table[["method", "size"]].assign(
        task=table["task"].astype(str) + np.where(table["right_model"], "", " (wrong model)"),
        mean=mean,
        low=mean - error,
        high=mean + error,
    )
    tasks = list(rows["task"].unique())
    rows = rows[np.isfinite(mean)]
    # Where one method is far off, a linear axis would flatten all the others.
    logarithmic = len(rows) and rows["mean"].min() > 1e-9 and rows["mean"].max() > 100 * rows["mean"].min()
    if logarithmic:
        rows = rows.assign(low=np.maximum(rows["low"], rows["mean"] / 10))
    y: dict[str, Any] = {
        "title": columns.unit(score, measure) or None,
        "scale": alt.Scale(type="log" if logarithmic else "linear"),
        "axis": alt.Axis(tickCount=4, format="~g"),
    }
    base = alt.Chart(width=max(120, 14 * len(methods) * table["size"].nunique() // 2), height=120).encode(
        x=alt.X(
            "size:O", title="Training points", axis=alt.Axis(labelAngle=0), scale=alt.Scale(paddingInner=0.3)
        ),
        xOffset=alt.XOffset("method:N", scale=alt.Scale(domain=methods)),
        color=colour,
    )
    layers = [
        base.mark_rule().encode(y=alt.Y("low:Q", **y), y2="high:Q"),
        base.mark_point(filled=True, opacity=1, size=40).encode(y=alt.Y("mean:Q", **y), shape=shape),
    ]
    across = -(-len(tasks) // -(-len(tasks) // _MOST_ACROSS))
    subtitle = f"{columns.meaning(score, measure)}; ± one standard error over seeds"
    if np.isinf(mean).any():
        subtitle += "; infinite means are not drawn"
    return (
        alt.layer(*layers, data=rows)
        .facet(
            alt.Facet("task:N", sort=tasks, title=None, header=alt.Header(labelFontSize=12)), columns=across
        )
        .resolve_scale(y="independent", x="independent")
        .properties(title=alt.Title(columns.heading(score), subtitle=subtitle, anchor="start"))
    )
