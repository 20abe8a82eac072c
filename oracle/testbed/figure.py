"""The figure of a run. This module is imported only when it is asked for, as it needs Altair."""

import itertools
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from oracle.colours import COLOURS, SERIES
from oracle.measures import Measure
from oracle.testbed import columns

_COLOURS = [COLOURS[name] for name in (*SERIES, "data", "total", "error")]
_SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
_MOST_ACROSS = 5


def figure(table: pd.DataFrame, scores: list[str], measure: Measure) -> Any:
    """From a summary's table."""
    return (
        alt.vconcat(*(_panels(table, score, measure) for score in scores), spacing=24)
        .configure_view(stroke=None)
        .configure_axis(gridColor="#ececec", titleFontWeight="normal", labelFontSize=11, titleFontSize=11)
        .configure_legend(orient="bottom", columns=4, direction="horizontal", labelFontSize=12, labelLimit=0)
    )


def _panels(table: pd.DataFrame, score: str, measure: Measure) -> Any:
    """One for each task. Methods stand side by side, and differ in shape as well as colour, for print in grey."""
    methods, sizes = list(table["method"].unique()), sorted(table["size"].unique().tolist())
    mean, error = table[score], table[f"{score}_se"].fillna(0)
    aside = (table["method"].map(methods.index) - (len(methods) - 1) / 2) * min(0.1, 0.6 / len(methods))
    rows = table[["method", "size"]].assign(
        task=table["task"].astype(str) + np.where(table["right_model"], "", " (wrong model)"),
        place=table["size"].map(sizes.index) + aside,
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

    def by_method(values: Any) -> alt.Scale:
        return alt.Scale(domain=methods, range=list(itertools.islice(itertools.cycle(values), len(methods))))

    y: dict[str, Any] = {
        "title": columns.unit(score, measure) or None,
        "scale": alt.Scale(type="log" if logarithmic else "linear"),
        "axis": alt.Axis(tickCount=4, format="~g"),
    }
    ticks = alt.Axis(values=list(range(len(sizes))), labelExpr=f"{sizes}[datum.value]", grid=False)
    span = alt.Scale(domain=[-0.5, len(sizes) - 0.5], nice=False)
    base = alt.Chart(width=max(150, 10 * len(methods) * len(sizes)), height=120).encode(
        x=alt.X("place:Q", title="Training points", axis=ticks, scale=span),
        color=alt.Color("method:N", scale=by_method(_COLOURS), title=None),
    )
    layers = [
        base.mark_line(strokeWidth=1, strokeOpacity=0.35).encode(y=alt.Y("mean:Q", **y)),
        base.mark_rule().encode(y=alt.Y("low:Q", **y), y2="high:Q"),
        base.mark_point(filled=True, opacity=1, size=40).encode(
            y=alt.Y("mean:Q", **y), shape=alt.Shape("method:N", scale=by_method(_SHAPES), title=None)
        ),
    ]
    across = -(-len(tasks) // -(-len(tasks) // _MOST_ACROSS))
    subtitle = [columns.meaning(score, measure), "± one standard error over seeds"]
    if np.isinf(mean).any():
        subtitle[1] += "; infinite means are not drawn"
    header = alt.Header(labelFontSize=12)
    return (
        alt.layer(*layers, data=rows)
        .facet(alt.Facet("task:N", sort=tasks, title=None, header=header), columns=across)
        .resolve_scale(y="independent", x="independent")
        .properties(title=alt.Title(columns.heading(score), subtitle=subtitle, anchor="start", offset=10))
    )
