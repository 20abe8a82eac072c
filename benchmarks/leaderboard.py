"""Draws docs/leaderboard.svg from the stored runs of the suite "networks"."""

from pathlib import Path

import altair as alt

from oracle.colours import COLOURS
from oracle.testbed import leaderboard

FIGURE = Path(__file__).parents[1] / "docs/leaderboard.svg"
SIZE = 100


def main() -> None:
    runs = leaderboard.stored().runs
    shown = (
        (runs["size"] == SIZE) & runs["failure"].isna() & ~runs["method"].isin(["exact", "claims-nothing"])
    )
    shares = runs[shown].assign(share=runs["between_error"] / runs["exact_between"])
    rows = (
        shares.groupby(["task", "method"], sort=False)["share"].agg(error="mean", spread="sem").reset_index()
    )
    rows = rows.assign(low=rows["error"] - rows["spread"], high=rows["error"] + rows["spread"])
    order = list(rows.groupby("method")["error"].median().sort_values().index)

    axis = alt.Axis(values=[0.1, 0.3, 1, 3], format="~g", title=None)
    scale = alt.Scale(type="log", domain=[rows["low"].min() / 1.2, rows["high"].max() * 1.2], nice=False)
    base = alt.Chart(width=130, height=190).encode(y=alt.Y("method:N", sort=order, title=None))
    blue, grey = COLOURS["mutual_information"], COLOURS["truth"]
    layers = [
        base.mark_rule(color=blue).encode(x=alt.X("low:Q", scale=scale, axis=axis), x2="high:Q"),
        base.mark_circle(color=blue, opacity=1, size=45).encode(x="error:Q"),
        alt.Chart().mark_rule(color=grey, strokeDash=[4, 3]).encode(x=alt.datum(1)),
    ]
    subtitle = (
        f"As a multiple of the reference's, at {SIZE} points, ± one standard error over seeds. "
        "Left of the dashed line is better than claiming none."
    )
    title = alt.Title("Error in the mutual information", subtitle=subtitle, anchor="start", offset=12)
    facet = alt.Column("task:N", sort=list(rows["task"].unique()), title=None, header={"labelFontSize": 12})
    chart = alt.layer(*layers, data=rows).facet(column=facet, title=title, spacing=12)
    chart.configure_axis(gridColor="#ececec", labelFontSize=12).configure_axisY(grid=True).save(FIGURE)


if __name__ == "__main__":
    main()
