"""Methods graded against the exact terms, beside the usual indirect grades."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from oracle import ui

# isort: split
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.testbed import EXPERIMENT
from oracle.experiments.testbed.own import nearest, read_runs
from oracle.experiments.testbed.ranking import EXACT, run
from oracle.experiments.testbed.trial import METHODS
from oracle.io.source import Source
from oracle.scenarios.scenario import Scenario

# A colour for each method; its close relative has the same one, dashed.
STYLES = {
    "Exact draws": ("a", False),
    "Bootstrap": ("b", False),
    "Random forest": ("c", False),
    "Deep ensemble": ("d", False),
    "Randomised priors": ("d", True),
    "Laplace": ("e", False),
    "Mean field": ("e", True),
}


class YourRuns(ui.YourData):
    def use(self, source: Source | None, settings: Any = None) -> None:
        """The page turns to a task and a size that the runs have."""
        super().use(source)
        if source and source.table:
            with suppress(ValueError):  # `report_of` says why
                ui.change(EXPERIMENT, nearest(read_runs(source.table), ui.current(EXPERIMENT)))


YOURS = YourRuns("testbed", "Your runs", paste=False)


def report_of(scenario: Scenario) -> Report:
    report, source = ui.run(scenario), YOURS.source
    if scenario["yours"] and source and source.table:
        try:
            return run(scenario, read_runs(source.table))
        except ValueError as error:
            ui.error(error)
    return report


def term(report: Report, column: str, title: str, unit: str, truth: tuple[str, str], caption: str) -> None:
    along, inputs = report.tables["along"], report.tables["inputs"]
    exact = "method", EXACT
    marks: list[ui.Mark] = [ui.Line(along, "x", column, column, "Exact", where=exact, size=6, opacity=0.55)]
    marks += [
        ui.Line(along, "x", column, colour, name, where=("method", name), dashed=dashed, size=1.6)
        for name, (colour, dashed) in STYLES.items()
        if name in along["method"].to_numpy()
    ]
    marks.append(ui.Line(along, "x", truth[0], "truth", truth[1], where=exact))
    if column == "mutual_information":
        marks.append(ui.Points(inputs, "x", "zero", "data", size=22, opacity=0.6))
    x = "Input, x" if inputs["dimensions"][0] == 1 else "First input, with the others at their means"
    ui.chart(title, marks, x=ui.Axis(x), y=ui.Axis(f"{title} ({unit})"), caption=caption, height=240)


def ranked(ranking: pd.DataFrame, score: str, title: str, colour: str) -> None:
    rows = ranking.dropna(subset=score).sort_values(score, ascending=score != "auroc", kind="stable")
    ui.chart(
        title,
        [
            ui.ReferenceLine(rows, f"{score}_low", "method", colour, x2=f"{score}_high", size=2),
            ui.Points(rows, score, "method", colour, size=70),
        ],
        x=ui.Axis(""),
        y=ui.Axis("", scale="names"),
        height=60 + 22 * len(ranking),
    )


def figures(scenario: Scenario) -> None:
    report, unit = report_of(scenario), scenario.unit.name
    findings, ranking = report.findings, report.tables["ranking"]
    for key in ("own", "unsuited"):
        if key in findings:
            ui.warning(findings[key])
    ui.finding(findings["answer"])
    charts = [
        partial(ranked, ranking, "between_error", f"Error ({unit})", "mutual_information"),
        partial(ranked, ranking, "auroc", "Detection (AUROC)", "data"),
        partial(ranked, ranking, "log_loss", f"Log loss ({unit})", "error"),
    ]
    for row in [charts] if ranking["method"].str.len().max() <= 20 else [[chart] for chart in charts]:
        ui.columns(*row)
    ui.caption(
        "Three rankings, with the best on top; a bar is one standard error over the repeats. **Error** is the mean "
        "distance from the exact mutual information at 100 test inputs. **Detection** is the chance that a method's "
        "mutual information is higher beyond the range of the inputs than within it. **Log loss** is shown less the "
        "exact posterior's."
    )
    if "undrawn" in findings:
        ui.note(findings["undrawn"])
    ui.sentence(findings["auroc"])
    ui.sentence(findings["log_loss"])
    term(
        report, "mutual_information", "Mutual information", unit, ("divergence", "Real error"),
        "The first repeat. The broad line is the exact answer, from the task's own model and prior. The real error "
        "is the KL divergence from the truth to its prediction. Dots mark the training inputs.",
    )  # fmt: skip
    term(
        report, "expected_entropy", "Expected entropy", unit, ("true_entropy", "True entropy"),
        "The noise that each method sees, over the noise that is there.",
    )  # fmt: skip
    ui.sentence(findings["faults"])
    ui.sentence(findings["truth"])
    ui.heading("Grade your own method")
    ui.prose("Save its runs, turn on “Add your own runs” above, and upload the file.")
    call = f'tasks="{scenario["task"]}", sizes=[{scenario["size"]}], seeds={scenario["seed"] + scenario["seeds"]}'
    code = (
        f'result = oracle.evaluate({{"mine": method}}, {call})\nresult.runs.to_csv("runs.csv", index=False)'
    )
    ui.place(st.code, code, wrap_lines=True)


ui.page("Which method gets the terms right?")
ui.controls(
    EXPERIMENT,
    main=["task", "size", "yours", lambda scenario: [YOURS] * scenario["yours"]],
    drawers={"Methods": [*METHODS, "members"], "Seeds and units": ["seeds", "seed", "unit"]},
    figures=figures,
)
