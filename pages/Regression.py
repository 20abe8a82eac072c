"""The hypothesis class in regression."""

from functools import partial

import streamlit as st

from oracle import ui
from oracle.experiments.base import Report
from oracle.experiments.regression import EXPERIMENT, fitting, measured
from oracle.experiments.regression.settings import BULK
from oracle.scenarios.scenario import Scenario
from oracle.ui.numbers import numbers
from oracle.ui.regression_charts import RegressionCharts


def add_point(report: Report, x: float, y: float) -> None:
    now, point = ui.current(EXPERIMENT), fitting.nearest(report.tables["canvas"], x, y)
    ui.change(EXPERIMENT, {f"source.added_{k}": (*now[f"source.added_{k}"], point[k]) for k in "xy"})


def keep_points(count: int) -> None:
    now = ui.current(EXPERIMENT)
    ui.change(EXPERIMENT, {f"source.added_{k}": now[f"source.added_{k}"][:count] for k in "xy"})


def undoing() -> None:
    st.button("Undo the last point", on_click=keep_points, args=(-1,))
    st.button("Remove added points", on_click=keep_points, args=(0,))


def data(scenario: Scenario) -> list[ui.Entry]:
    return [
        *[own_data] * (scenario["source"] == "own"),
        *[undoing] * bool(scenario["source.added_x"] or scenario["source.added_y"]),
        *["mean", "noise", "inputs"] * (scenario["source"] == "simulated"),
    ]


def own_data() -> None:
    if (table := ui.own_table("regression")) is None:
        return
    if len(columns := table.numeric_columns) < 2:
        ui.error("The table needs two columns of numbers: one for x and one for y.")
        return
    x, y = st.selectbox("Column for x", columns), st.selectbox("Column for y", columns, index=1)
    try:
        for note in table.notes(x, y):
            ui.warning(note)
        if ui.kept("regression").get("taken") != (table, x, y):
            ui.change(EXPERIMENT, measured.own_settings(table, x, y))
            ui.kept("regression")["taken"] = table, x, y
            st.rerun()
    except ValueError as error:
        ui.error(error)


def assumptions(scenario: Scenario) -> list[str]:
    return ["learn_noise"] * (scenario["model"] != "gaussian-process") + ["noise_sd", "prior_sd"]


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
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
    main=[lambda scenario: ["n"] if scenario["source"] == "simulated" else []],
    drawers={"Model": ["model", assumptions], "Data": ["source", data], "Seed and units": ["seed", "unit"]},
    hidden=BULK,
    figures=figures,
)
