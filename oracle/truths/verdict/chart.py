"""The verdict as an Altair chart: second-order calibration (Johnson, Tarlow, Duvenaud and Maddison 2024)."""

import altair as alt
import numpy as np
import pandas as pd

from oracle.colours import COLOURS

TERMS = {
    "true_entropy": ("Claimed noise", "True noise", "expected_entropy"),
    "divergence": ("Claimed ignorance", "Real error", "mutual_information"),
}
"""For each measured term: the titles of the claim and of the measurement, and the claim's colour."""


def drawable(bins: pd.DataFrame, term: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One term's bins, with their bars' `bottom` and `top` kept within the chart, and the two ends of the diagonal."""
    rows = bins[(bins["term"] == term) & np.isfinite(bins["claimed"])].drop(columns="standard_error")
    values = rows[["claimed", "estimate", "low", "high"]].to_numpy()
    least, most = values[np.isfinite(values)].min(initial=0), values[np.isfinite(values)].max(initial=0)
    margin = (most - least) / 5 or 1.0
    bottom, top = (rows[end].clip(least - margin, most + margin) for end in ("low", "high"))
    ends = [
        rows["claimed"].to_numpy().min(initial=0),
        1.05 * rows["claimed"].to_numpy().max(initial=0) or most,
    ]
    return rows.assign(bottom=bottom, top=top), pd.DataFrame({"claimed": ends, "estimate": ends})


def calibration(bins: pd.DataFrame, unit: str) -> alt.HConcatChart:
    """A panel for each term. A right claim lies on the diagonal."""
    panels = []
    for term, (claimed, measured, colour) in TERMS.items():
        rows, ends = drawable(bins, term)
        x, y = alt.X("claimed:Q", title=f"{claimed} ({unit})"), f"{measured} ({unit})"
        diagonal = alt.Chart(ends).mark_line(color=COLOURS["truth"], strokeDash=[5, 4])
        base = alt.Chart(rows).encode(x, tooltip=["items:Q", "claimed:Q", "estimate:Q", "low:Q", "high:Q"])
        bars = "Bars: 95% intervals" if rows["estimate"].notna().any() else "Bars: bounds, with their error"
        is_open = np.isinf(rows[["low", "high"]]).any(axis=None)
        layers = [
            diagonal.encode(x, alt.Y("estimate:Q", title=y)),
            base.mark_rule(color=COLOURS[colour], strokeWidth=2).encode(
                alt.Y("bottom:Q", title=y), y2="top:Q"
            ),
            base.mark_circle(color=COLOURS[colour], size=60, opacity=1).encode(alt.Y("estimate:Q", title=y)),
        ]
        subtitle = f"{bars}. One that runs to the edge has no limit." if is_open else f"{bars}."
        panels.append(
            alt.LayerChart(
                layer=layers,
                title=alt.Title(subtitle, fontSize=11, fontWeight="normal"),
                width=280,
                height=280,
            )
        )
    return alt.hconcat(*panels)
