"""Altair charts of a learner's results, from their frames."""

import textwrap
from collections.abc import Sequence

import altair as alt
import pandas as pd

from oracle import plots
from oracle.colours import COLOURS
from oracle.measures import Measure

_MOST_LINES = 50


def tests_and_terms(frame: pd.DataFrame, measure: Measure, tests: list[str]) -> alt.VConcatChart:
    """Each test as a multiple of its tolerance, above the split."""
    ratios = frame[tests].div(frame["tolerance"], axis=0)
    rows, subtitle = plots.finite_rows(ratios, tests)
    failed = int((~frame["coherent"]).sum())
    where = f" at {failed:,} of {len(frame):,} inputs" if len(frame) > 1 else ""
    title = (
        f"Not coherent{where}: no posterior stands behind the terms"
        if failed
        else "The three tests are passed"
    )
    axis = alt.X(
        "value:Q", title="Multiples of the tolerance (dashed)", scale=alt.Scale(type="symlog", domainMin=0)
    )
    dots = alt.Chart(rows.melt("item", var_name="test")).mark_circle(size=70, color=COLOURS["error"])
    limit = alt.Chart(pd.DataFrame({"value": [1]})).mark_rule(color=COLOURS["truth"], strokeDash=[5, 4])
    top = alt.LayerChart(
        layer=[
            limit.encode(axis),
            dots.encode(axis, alt.Y("test:N", sort=tests, title=None), tooltip=["item:N", "value:Q"]),
        ],
        title=alt.Title(title, subtitle=subtitle),
        width=420,
    )
    return alt.VConcatChart(vconcat=[top, plots.split(frame, measure)]).resolve_scale(color="independent")


def against_horizon(frame: pd.DataFrame, measure: Measure, notes: Sequence[str]) -> alt.LayerChart:
    """A line for each input, in a band of two standard errors."""
    rows = frame.reset_index("horizon")
    rows = rows.assign(item=pd.factorize(rows.index)[0], error=2 * rows["standard_error"]).reset_index(
        drop=True
    )
    subtitle = [line for note in notes for line in textwrap.wrap(note, 80)]
    subtitle.append("The band is two standard errors.")
    if (inputs := rows["item"].nunique()) > _MOST_LINES:
        subtitle.append(f"The first {_MOST_LINES} of {inputs:,} inputs.")
    base = alt.Chart(rows[rows["item"] < _MOST_LINES]).encode(
        alt.X("horizon:Q", title="Imagined outcomes", scale=alt.Scale(type="log", nice=False)),
        alt.Y("between:Q", title=f"{measure.labels[2]} ({frame.attrs['unit']})"),
        detail="item:N",
        color=alt.value(COLOURS["mutual_information"]),
    )
    line = base.mark_line(point=True).encode(tooltip=["item:N", "horizon:Q", "between:Q", "standard_error:Q"])
    band = base.mark_errorband(opacity=0.2).encode(yError="error:Q")
    return alt.LayerChart(layer=[band, line], title=alt.Title("", subtitle=subtitle), width=420)
