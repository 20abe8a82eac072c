"""Methods graded against the exact terms, beside the usual indirect grades."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from oracle import ui

# isort: split
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.testbed import EXPERIMENT, REPEATS, networks, own, starter
from oracle.experiments.testbed.ranking import EXACT
from oracle.experiments.testbed.trial import METHODS
from oracle.io.source import Source
from oracle.scenarios.scenario import Scenario
from oracle.testbed import Evaluation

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
    def read(self, source: Source) -> Source:
        source = source.read()
        try:
            if source.table:
                own.read_runs(source.table)
        except ValueError as error:
            return source.refused(error)
        return source

    def head(self, source: Source) -> Mapping[str, list[Any]]:
        return super().head(source) if source.refusal else {}

    def use(self, source: Source | None, settings: Any = None) -> None:
        """The built-in methods turn to the same problems, if the page has them."""
        super().use(source)
        if source and (runs := runs_of(source)):
            chosen = source.columns.get("setting")
            setting = next((each for each in own.settings(runs) if str(each) == chosen), None)
            setting = setting or own.shown_setting(runs, ui.current(EXPERIMENT))
            ui.change(EXPERIMENT, own.to_compare(runs, setting, int(REPEATS.high)))

    def choices(self, source: Source) -> None:
        def take(now: Source, chosen: str | None) -> None:
            self.use(replace(now, columns={"setting": chosen}))

        if (runs := runs_of(source)) and len(held := own.settings(runs)) > 1:
            shown = own.shown_setting(runs, ui.current(EXPERIMENT), source.columns.get("setting"))
            self.menu("Task and size of your runs", list(map(str, held)), str(shown), take)


YOURS = YourRuns("testbed", "Your runs", paste=False)


def runs_of(source: Source) -> Evaluation | None:
    return own.read_runs(source.table) if source.table and not source.refusal else None


def table(frame: pd.DataFrame) -> None:
    ui.values(list(frame.columns), frame.replace(" ± ", "\u00a0±\u00a0", regex=True).to_numpy().tolist())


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
    marks: list[ui.Mark] = [
        ui.ReferenceLine(rows, f"{score}_low", "method", colour, x2=f"{score}_high", size=2),
        ui.Points(rows, score, "method", colour, size=70),
    ]
    ui.chart(title, marks, x=ui.Axis(""), y=ui.Axis("", scale="names"), height=60 + 22 * len(ranking))


def yours(report: Report) -> None:
    findings, errors, unit = report.findings, report.tables["errors"], report.quantities["unit"]
    ui.finding(findings["answer"])
    if findings["failures"]:
        ui.warning(findings["failures"])
    for key in findings:
        if key.startswith("method"):
            ui.sentence(findings[key])
            if key in report.tables:
                table(report.tables[key])
    if not len(errors):
        return
    ui.note(
        f"Means ± standard errors over seeds{f', in {unit}' if unit else ''}. The error is the distance from the exact "
        "term, input by input."
    )
    for term, colour in (("between", "mutual_information"), ("within", "expected_entropy")):
        if errors[f"{term}_error"].notna().any():
            title = f"Error in the {report.quantities[term]}{f' ({unit})' if unit else ''}"
            ranked(errors, f"{term}_error", title, colour)
    ui.sentence(findings.get("peers"), findings["ranking"])


def built_in(report: Report, unit: str) -> None:
    findings, ranking = report.findings, report.tables["ranking"]
    charts = [
        partial(ranked, ranking, "between_error", f"Error ({unit})", "mutual_information"),
        partial(ranked, ranking, "auroc", "Detection (AUROC)", "data"),
        partial(ranked, ranking, "log_loss", f"Log loss ({unit})", "error"),
    ]
    ui.columns(*charts)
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
    ui.sentence(findings["faults"], findings.get("priors"))
    ui.sentence(findings["truth"])


def figures(scenario: Scenario) -> None:
    report, unit, source = ui.run(scenario), scenario.unit, YOURS.source
    has_built_in = len(report.tables["runs"]) > 0
    if scenario["yours"] and source and (runs := runs_of(source)):
        setting = own.shown_setting(runs, scenario, source.columns.get("setting"))
        yours(own.graded(runs, setting, unit, report.tables["runs"]))
        if has_built_in:
            ui.heading(f"The built-in methods, on {own.Setting(scenario['task'], scenario['size'])}")
            ui.sentence(report.findings["answer"])
    else:
        ui.finding(report.findings["answer"])
    if "unsuited" in report.findings:
        ui.warning(report.findings["unsuited"])
    if has_built_in:
        built_in(report, unit.name)

    ui.heading("Networks, against the posterior of their own prior")
    standings = networks.standings(unit)
    ui.sentence(*standings.findings.values())
    table(standings.tables["errors"])
    ui.caption(
        f"The error in the mutual information, in {unit.name}: means ± standard errors over seeds, from stored runs. "
        "The posterior was sampled by NUTS. `exact-draws` is ten draws from it, and `claims-nothing` has its forecast "
        "but no mutual information."
    )
    ui.heading("Grade your own method")
    ui.prose(
        "Install the package with `pip install .` in a clone of this project, and run this program. Then turn on "
        "“Add your own runs” above, and upload the `runs.csv` that it writes."
    )
    ui.place(st.code, starter.program(scenario), wrap_lines=True)


ui.page("Which method gets the terms right?")
ui.prose(
    "On simulated tasks the exact Bayesian answer is known. This page measures how far each method's expected "
    "entropy and mutual information are from it."
)
ui.controls(
    EXPERIMENT,
    main=["task", "size", "yours", lambda scenario: [YOURS] * scenario["yours"]],
    drawers={"Methods": [*METHODS, "members"], "Seeds and units": ["seeds", "seed", "unit"]},
    figures=figures,
)
ui.link("Your_ensemble", "Check your own model.", "On real data, where no exact answer is known.")
ui.link("Networks", "Watch a network's two terms.", "How they move with its width, training and data.")
