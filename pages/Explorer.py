"""One model against a true process or real data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from oracle import ui

# isort: split
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.explorer import EXPERIMENT, measured
from oracle.experiments.explorer.growth import PARTS, scored
from oracle.experiments.explorer.settings import OWN_KEYS
from oracle.experiments.explorer.simulated import BAND_UP_TO, REPEATS
from oracle.measures import MEASURES, Measure
from oracle.scenarios.scenario import Scenario
from oracle.ui.marks import Axis, Band, Bars, Line, Mark, Points, ReferenceLine, Steps

DATA = ui.YourTable("explorer", experiment=EXPERIMENT, own=measured.OWN_DATA)
AMOUNT = Axis("Observations, n", scale="count")
BANDS = f"Bands hold the middle 80% of {REPEATS} other data sets, as far as n = {BAND_UP_TO:,}."


@dataclass(frozen=True)
class Charts:
    """Of one model against one source of data."""

    scenario: Scenario
    report: Report

    @property
    def _known(self) -> bool:
        return "true_entropy" in self.report.quantities

    @property
    def _measure(self) -> Measure:
        return MEASURES[self.scenario.get("measure", "entropy")]

    @property
    def _axis(self) -> Axis:
        unit = self.scenario.unit.name if self._measure.in_nats else self._measure.unit
        return Axis(f"{scored(self._measure.name).title} ({unit})", zero=True)

    def _reference(self) -> tuple[str, str]:
        """The column and the label of what the "aleatoric" term is held against."""
        measure = scored(self._measure.name)
        if self._known:
            return f"true_{measure.key}", f"True {measure.noun}"
        return f"empirical_{measure.key}", f"Data's {measure.noun} (estimate)"

    def _drawn(self, column: str) -> bool:
        return self.report.quantities.get(column) is not None

    def _term(self, column: str, colour: str, label: str) -> list[Mark]:
        curve = self.report.tables["curve"]
        line = Line(curve, "n", column, colour, label)
        if not self._known:
            return [line]
        band = Band(curve, "n", f"{column}_low", colour, y2=f"{column}_high")
        return [band, line, Points(curve, "n", column, colour, frame="n", size=110, opacity=1)]

    def terms(self, *, heading: bool = True) -> None:
        curve, (reference, label) = self.report.tables["curve"], self._reference()
        _, within, between = PARTS[self._measure.name]
        marks = [
            *self._term(within, "expected_entropy", self._measure.labels[1]),
            *self._term(between, "mutual_information", self._measure.labels[2]),
        ]
        if self._drawn(reference):
            marks.append(Line(curve, "n", reference, "truth", label))
        if self._drawn(f"{reference}_low"):
            marks.insert(0, Band(curve, "n", f"{reference}_low", "truth", y2=f"{reference}_high"))
        caption = "The data come in an order shuffled by the seed." + (
            " The grey band is the estimate's 95% interval." if self._drawn(f"{reference}_low") else ""
        )
        if self._known:
            caption = f"Dots mark your n. {BANDS}"
            limit = f"limit_{scored(self._measure.name).key}"
            marks.append(Line(curve, "n", limit, "expected_entropy", dashed=True, size=1.2))
            if self._drawn(limit):
                caption += " The thin dashed line is the orange term's exact limit; the blue one's is 0."
        ui.chart(
            "The two terms as data grow", marks, x=AMOUNT, y=self._axis, caption=caption,
            frame=self.scenario["n"], heading=heading, height=250,
        )  # fmt: skip

    def split(self) -> None:
        bars, (reference, label) = self.report.tables["split"], self._reference()
        frame = "n" if self._known else None
        parts = zip(
            ("within", "between"),
            ("expected_entropy", "mutual_information"),
            self._measure.labels[1:],
            strict=True,
        )
        marks: list[Mark] = [
            Bars(bars, "start", "row", colour, name, x2="end", where=("part", part), frame=frame)
            for part, colour, name in parts
        ]
        if self._drawn(reference):
            line = pd.DataFrame({reference: [self.report.quantities[reference]]})
            marks.append(ReferenceLine(line, reference, None, "truth", label, size=3))
        ui.chart(
            "The split", marks, x=self._axis, y=Axis("", scale="names"), frame=self.scenario["n"], height=60,
            caption="End to end, the two parts make up the total."
            + " If the first were the noise, it would end at the dashed line." * self._drawn(reference),
        )  # fmt: skip

    def error(self) -> None:
        marks = [
            *self._term("mutual_information", "mutual_information", "Mutual information"),
            *self._term("divergence", "error", "Real error"),
        ]
        caption = f"The real error is KL(truth ‖ predictive): the log loss above the least possible. {BANDS}"
        curve = self.report.tables["curve"]
        marks.append(Line(curve, "n", "misspecification", "error", dashed=True, size=1.2))
        if self.report.quantities["misspecification"]:
            caption += " The thin dashed line is the error that no data remove."
        ui.chart(
            "Mutual information against the real error", marks, x=AMOUNT,
            y=Axis(f"Information ({self.scenario.unit.name})", scale="log"), caption=caption, frame=self.scenario["n"],
        )  # fmt: skip


def shapes(scenario: Scenario, tables: Mapping[str, Any]) -> None:
    rows = tables["shapes"]
    counts = "left" in rows
    marks: list[Mark]
    if "histogram" in tables:
        title = "The data and the predictive"
        marks = [Bars(tables["histogram"], "left", "height", "data", "Data", x2="right", opacity=0.6)]
        marks.append((Steps if counts else Line)(rows, "y", "predictive", "total", "Predictive"))
    else:
        title = "The truth and the predictive"
        marks = [
            Bars(rows, "left", "predictive", "total", "Predictive", x2="right", frame="n", opacity=0.6)
            if counts
            else Line(rows, "y", "predictive", "total", "Predictive", frame="n"),
            ReferenceLine(tables["spike"], "y", None, "truth", "Truth")
            if "spike" in tables
            else (Steps if counts else Line)(rows, "y", "truth", "truth", "Truth", frame="n"),
        ]
    ui.chart(
        title, marks, x=Axis("Outcome, y", whole=counts), y=Axis("Probability" if counts else "Density", zero=True),
        frame=scenario["n"], height=200,
        caption="The predictive is the model's forecast of the next outcome: its hypotheses, averaged.",
    )  # fmt: skip


def main(scenario: Scenario) -> list[ui.Entry]:
    return [DATA] if scenario["source"] == "own" else ["n"] * (scenario["source"] == "process")


def figures(scenario: Scenario) -> None:
    report = DATA.run(scenario)
    findings, charts = report.findings, Charts(scenario, report)

    if scenario["source"] == "process":
        ui.finding(findings["answer"], frames=dict(report.tables["answers"].to_numpy()))
        charts.terms(heading=False)
        ui.sentence(findings["limit"], findings.get("notes"), findings.get("left_out"))
        shapes(scenario, report.tables)
        charts.split()
        charts.error()
    else:
        ui.finding(findings["answer"])
        shapes(scenario, report.tables)
        ui.sentence(findings["log_loss"], findings.get("negative"), findings["source"])
        charts.split()
        charts.terms()
    ui.numbers(report.quantities, scenario.unit.name)


ui.page("Is the “aleatoric” term the noise?")
ui.controls(
    EXPERIMENT,
    main=[main],
    drawers={
        "Data": ["source", lambda scenario: ["truth"] * (scenario["source"] == "process")],
        "Model and prior": ["model"],
        "Measure, seed and units": ["measure", "seed", "unit"],
    },
    hidden=OWN_KEYS,
    figures=figures,
)
