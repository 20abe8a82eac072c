"""One model against a true process or real data."""

import streamlit as st

from oracle import ui
from oracle.experiments.explorer import EXPERIMENT, measured
from oracle.experiments.explorer.settings import OWN_KEYS
from oracle.scenarios.scenario import Scenario
from oracle.ui.growth_charts import GrowthCharts
from oracle.ui.numbers import numbers


def source(scenario: Scenario) -> list[ui.Entry]:
    if scenario["source"] == "own":
        return [own_data]
    return ["truth"] if scenario["source"] == "process" else []


def own_data() -> None:
    if (table := ui.own_table("explorer")) is None:
        return
    column = st.selectbox("Column of values", table.numeric_columns or table.columns)
    others = [name for name in table.numeric_columns if name != column]
    counts = st.selectbox(
        "Column of counts", others, index=None, placeholder="None: each row is one observation"
    )
    try:
        for note in table.notes(column, counts):
            ui.warning(note)
        empty = not ui.current(EXPERIMENT)["source.values"]
        if empty or ui.kept("explorer").get("taken") != (table, column, counts):
            ui.change(EXPERIMENT, measured.own_settings(column, table.observations(column, counts)))
            ui.kept("explorer")["taken"] = table, column, counts
            st.rerun()
    except ValueError as error:
        ui.error(error)


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
    findings, charts = report.findings, GrowthCharts(scenario, report)

    if scenario["source"] == "process":
        ui.finding(findings["answer"], frames=dict(report.tables["answers"].to_numpy()))
        charts.terms(heading=False)
        ui.sentence(findings["limit"], findings.get("notes"), findings.get("left_out"))
        charts.shapes()
        charts.split()
        charts.error()
    else:
        ui.finding(findings["answer"])
        charts.shapes()
        ui.sentence(findings["log_loss"], findings["source"])
        charts.split()
        charts.terms()
    numbers(report.quantities, scenario.unit.name)


ui.page("Is the “aleatoric” term the noise?")
ui.controls(
    EXPERIMENT,
    main=[lambda scenario: ["n"] if scenario["source"] == "process" else []],
    drawers={
        "Data": ["source", source],
        "Model and prior": ["model"],
        "Seed and units": ["seed", "measure", "unit"],
    },
    hidden=OWN_KEYS,
    figures=figures,
)
