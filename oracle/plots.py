"""Altair charts for notebooks. A result's `plot()` imports this, and hands it the result's `to_frame()`."""

import altair as alt
import numpy as np
import pandas as pd

from oracle.colours import COLOURS
from oracle.measures import Measure

_MOST_BARS = 40
_MOST_POINTS = 2000  # Altair embeds the data, and refuses over 5,000 rows


def finite_rows(table: pd.DataFrame, names: list[str]) -> tuple[pd.DataFrame, str]:
    """The finite rows of these columns, thinned if they are many, and a subtitle that says so."""
    frame = table[names]
    try:
        frame = frame.astype(float)
    except TypeError:
        raise ValueError("plot() needs numbers, and these terms are formulas") from None
    finite = frame[np.isfinite(frame).all(axis=1)]
    if finite.empty:
        raise ValueError("no item has finite values to plot")
    shown = finite.sample(_MOST_POINTS, random_state=0) if len(finite) > _MOST_POINTS else finite
    words = []
    if len(finite) < len(frame):
        words.append(f"{len(frame) - len(finite):,} items with an infinite value are left out.")
    if len(shown) < len(finite):
        words.append(f"A random {len(shown):,} of {len(finite):,} items.")
    return shown.reset_index(drop=True).assign(item=list(map(str, shown.index))), " ".join(words)


def term_colours(colours: dict[str, str]) -> alt.Color:
    """Colours the column `term`, given the key in COLOURS of each of its values."""
    scale = alt.Scale(domain=list(colours), range=[COLOURS[key] for key in colours.values()])
    return alt.Color("term:N", scale=scale, legend=alt.Legend(title=None, orient="top", labelLimit=300))


def split(table: pd.DataFrame, measure: Measure) -> alt.Chart:
    """A bar for each item, with its two parts end to end; for many items, one part against the other."""
    frame, subtitle = finite_rows(table, ["within", "between"])
    (_, within, between), unit = measure.labels, table.attrs["unit"]
    if len(frame) > _MOST_BARS:
        return (
            alt.Chart(frame, title=alt.Title("", subtitle=subtitle))
            .mark_circle(color=COLOURS["total"], opacity=0.5)
            .encode(
                alt.X("within:Q", title=f"{within} ({unit})", scale=alt.Scale(zero=False)),
                alt.Y("between:Q", title=f"{between} ({unit})"),
                tooltip=["item:N", "within:Q", "between:Q"],
            )
        )
    bars = frame.rename(columns={"within": within, "between": between}).melt("item", var_name="term")
    return (
        alt.Chart(
            bars.assign(order=bars["term"] == between), title=alt.Title("", subtitle=subtitle), width=420
        )
        .mark_bar()
        .encode(
            alt.X("value:Q", title=f"{measure.title} ({unit})"),
            alt.Y("item:N", sort=None, axis=alt.Axis(title="Item") if len(frame) > 1 else None),
            term_colours({within: "expected_entropy", between: "mutual_information"}),
            alt.Order("order:N"),
            tooltip=["item:N", "term:N", "value:Q"],
        )
    )


def comparison(table: pd.DataFrame, measure: Measure) -> alt.LayerChart:
    """Each term beside what it is taken for: as bars for one item, and for many as points about the diagonal."""
    frame, subtitle = finite_rows(table, ["within", "between", "true_entropy", "divergence"])
    (_, within, between), unit = measure.labels, table.attrs["unit"]
    true, title = f"True {measure.noun}", alt.Title("", subtitle=subtitle)
    colours = {
        within: "expected_entropy",
        true: "truth",
        between: "mutual_information",
        "Divergence": "error",
    }
    if len(frame) == 1:
        values = frame.loc[0, ["within", "true_entropy", "between", "divergence"]].tolist()
        base = alt.Chart(pd.DataFrame({"term": list(colours), "value": values})).encode(
            alt.X("value:Q", title=f"{measure.title} ({unit})"),
            alt.Y("term:N", sort=None, title=None, axis=alt.Axis(labelLimit=300)),
        )
        bars = base.mark_bar().encode(term_colours(colours).legend(None))
        numbers = base.mark_text(align="left", dx=4).encode(alt.Text("value:Q", format=".3g"))
        return alt.LayerChart(layer=[bars, numbers], title=title, width=420)
    pairs = {f"{within}, against the true {measure.noun}": ("within", "true_entropy")}
    pairs[f"{between}, against the divergence"] = ("between", "divergence")
    points = pd.concat(
        frame.assign(term=term, model=frame[own], truth=frame[real])[["item", "term", "model", "truth"]]
        for term, (own, real) in pairs.items()
    )
    ends = points[["model", "truth"]].stack().agg(["min", "max"])
    axes = (
        alt.X("truth:Q", title=f"Against the truth ({unit})"),
        alt.Y("model:Q", title=f"The model's term ({unit})"),
    )
    diagonal = alt.Chart(pd.DataFrame({"truth": ends, "model": ends})).mark_line(
        color=COLOURS["truth"], strokeDash=[5, 4]
    )
    dots = alt.Chart(points).mark_circle(opacity=0.6, size=45)
    colour = term_colours(dict(zip(pairs, ("expected_entropy", "mutual_information"), strict=True)))
    colour = colour.legend(title=None, orient="top", direction="vertical", labelLimit=500)
    tooltip = ["item:N", "model:Q", "truth:Q"]
    return alt.LayerChart(
        layer=[diagonal.encode(*axes), dots.encode(*axes, colour, tooltip=tooltip)], title=title
    )


def reduction(frame: pd.DataFrame) -> alt.LayerChart:
    """Each fall against the amount of data, a line for each model, with bars of two standard errors."""
    falls = {
        "Promised": ("promised", "", "mutual_information"),
        "Delivered": ("delivered", "standard_error", "total"),
        "Fall in real error": ("divergence_fall", "divergence_standard_error", "error"),
    }
    falls = {term: each for term, each in falls.items() if each[0] in frame}
    points = pd.concat(
        frame[["amount", "mutual_information"]].assign(
            term=term, fall=frame[name], error=2 * frame.get(error, 0)
        )
        for term, (name, error, _) in falls.items()
    )
    base = alt.Chart(points.reset_index(drop=True)).encode(
        alt.X("amount:Q", title="More observations", scale=alt.Scale(type="symlog")),
        alt.Y("fall:Q", title=f"Fall ({frame.attrs['unit']})"),
        term_colours({term: colour for term, (*_, colour) in falls.items()}),
    )
    lines = base.mark_line(point=True).encode(
        detail="mutual_information:N", tooltip=["term:N", "amount:Q", "fall:Q"]
    )
    return alt.LayerChart(layer=[base.mark_errorbar().encode(yError="error:Q"), lines], width=420)
