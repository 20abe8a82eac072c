"""The hypothesis class in regression."""

from functools import partial

import streamlit as st

from oracle import ui
from oracle.experiments.base import Report
from oracle.experiments.regression import EXPERIMENT, fitting, measured
from oracle.experiments.regression.settings import BULK, MOST_ADDED
from oracle.scenarios.scenario import Scenario
from oracle.ui.numbers import numbers
from oracle.ui.regression_charts import RegressionCharts

DATA = ui.YourTable("regression", experiment=EXPERIMENT, own=measured.OWN_DATA)


def add_point(report: Report, x: float, y: float) -> None:
    now, point = ui.current(EXPERIMENT), fitting.nearest(report.tables["canvas"], x, y)
    if len(now["source.added_x"]) < MOST_ADDED:
        ui.change(EXPERIMENT, {f"source.added_{k}": (*now[f"source.added_{k}"], point[k]) for k in "xy"})


def keep_points(count: int) -> None:
    now = ui.current(EXPERIMENT)
    ui.change(EXPERIMENT, {f"source.added_{k}": now[f"source.added_{k}"][:count] for k in "xy"})


def undoing() -> None:
    st.button("Undo the last point", on_click=keep_points, args=(-1,))
    st.button("Remove added points", on_click=keep_points, args=(0,))


def data(scenario: Scenario) -> list[ui.Entry]:
    return [
        *[undoing] * bool(scenario["source.added_x"] or scenario["source.added_y"]),
        *["mean", "noise", "inputs"] * (scenario["source"] == "simulated"),
    ]


def main(scenario: Scenario) -> list[ui.Entry]:
    return [DATA] if scenario["source"] == "own" else ["n"] * (scenario["source"] == "simulated")


def assumptions(scenario: Scenario) -> list[str]:
    return ["learn_noise"] * (scenario["model"] != "gaussian-process") + ["noise_sd", "prior_sd"]


def figures(scenario: Scenario) -> None:
    report = DATA.run(scenario)
    findings, charts, growth = (
        report.findings,
        RegressionCharts(scenario, report),
        report.tables.get("growth"),
    )

    ui.finding(
        findings["answer"], frames=None if growth is None else dict(growth[["n", "finding"]].to_numpy())
    )
    charts.fit(on_click=partial(add_point, report))
    charts.entropy()
    charts.error()
    ui.sentence(*(findings.get(name) for name in ("poles", "limit", "added", "credit")))
    if growth is not None:
        charts.growth()
    numbers(report.quantities, scenario.unit.name, digits=7)


ui.page("Is it noise, or a curve the model cannot draw?")
ui.controls(
    EXPERIMENT,
    main=[main],
    drawers={"Model": ["model", assumptions], "Data": ["source", data], "Seed and units": ["seed", "unit"]},
    hidden=BULK,
    figures=figures,
)
