"""The split under each of several modelling choices, as stacked bars."""

from functools import partial
from typing import Any

from oracle.ui.charts import chart
from oracle.ui.marks import Axis, Bars, Mark, ReferenceLine


def split_chart(table: Any, truth: Any, unit: str, *, frame: tuple[str, float] | None = None) -> None:
    """A bar for each name in the table's column "row". `frame` is the main slider's column and its value."""
    column, value = frame or (None, None)
    bars = partial(Bars, table, y="row", frame=column)
    marks: list[Mark] = [
        bars(x="expected_entropy", x2="zero", colour="expected_entropy", label="Expected entropy"),
        bars(x="total", x2="expected_entropy", colour="mutual_information", label="Mutual information"),
    ]
    caption = "Expected entropy (“aleatoric”) and mutual information (“epistemic”) add up to the total."
    if truth is not None:
        marks.append(ReferenceLine(truth, "true_entropy", None, "truth", "True entropy", size=3))
        caption += " If the first were the noise, it would end at the dashed line."
    chart(
        "The split", marks, x=Axis(f"Entropy ({unit})", zero=True), y=Axis("", scale="names"), caption=caption,
        frame=value, heading=False, height=90 + 26 * table["row"].nunique(),
    )  # fmt: skip
