"""The Altair chart of a sensitivity analysis, from its frame."""

import altair as alt
import numpy as np
import pandas as pd

from oracle.colours import COLOURS
from oracle.measures import Measure

_SHAPES = {"prior": "circle", "likelihood": "diamond"}


def against_power(frame: pd.DataFrame, measure: Measure) -> alt.HConcatChart:
    """Each term's mean over the items, with a line for each component. One item's `between` has error bars."""
    groups = frame.groupby(["component", "power"], sort=False)
    rows, items = groups.mean().replace(np.inf, np.nan).reset_index(), groups.size().max()
    rows = rows.assign(error=2 * rows["standard_error"])
    components = list(rows["component"].unique())
    subtitle = [f"Means over {items:,} items." if items > 1 else "Bars are two standard errors."]
    if rows["between"].isna().any():
        subtitle.append("Powers that the draws cannot support are left out.")
    base = alt.Chart(rows, width=260, height=220).encode(
        alt.X(
            "power:Q",
            title=f"Power of the {' or the '.join(components)}",
            scale=alt.Scale(type="log", nice=False, padding=12),
            axis=alt.Axis(values=sorted(rows["power"].unique()), format="~g"),
        )
    )
    shape = alt.Shape(
        "component:N",
        scale=alt.Scale(domain=components, range=[_SHAPES[each] for each in components]),
        legend=alt.Legend(title=None, orient="top") if len(components) > 1 else None,
    )

    def panel(term: str, label: str, colour: str) -> alt.LayerChart:
        y = alt.Y(f"{term}:Q", title=f"{label} ({frame.attrs['unit']})", scale=alt.Scale(zero=False))
        chart = base.encode(y, detail="component:N", color=alt.value(COLOURS[colour]))
        points = chart.mark_point(filled=True, size=70, opacity=1)
        layers = [
            chart.mark_line(),
            points.encode(shape, tooltip=["component:N", "power:Q", f"{term}:Q", "pareto_k:Q"]),
        ]
        if term == "between" and items == 1:
            layers.append(chart.mark_errorbar().encode(yError="error:Q"))
        return alt.LayerChart(layer=layers)

    return alt.HConcatChart(
        hconcat=[
            panel("within", measure.labels[1], "expected_entropy"),
            panel("between", measure.labels[2], "mutual_information"),
        ],
        title=alt.Title("Both terms against the power", anchor="start", subtitle=subtitle),
    )
