"""One model against a true process or real data."""

from oracle import ui
from oracle.experiments.explorer import EXPERIMENT, measured
from oracle.experiments.explorer.settings import OWN_KEYS
from oracle.scenarios.scenario import Scenario
from oracle.ui.growth_charts import GrowthCharts
from oracle.ui.numbers import numbers

DATA = ui.YourTable("explorer", experiment=EXPERIMENT, own=measured.OWN_DATA)


def main(scenario: Scenario) -> list[ui.Entry]:
    return [DATA] if scenario["source"] == "own" else ["n"] * (scenario["source"] == "process")


def figures(scenario: Scenario) -> None:
    report = DATA.run(scenario)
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
        ui.sentence(findings["log_loss"], findings.get("negative"), findings["source"])
        charts.split()
        charts.terms()
    numbers(report.quantities, scenario.unit.name)


ui.page("Is the “aleatoric” term the noise?")
ui.controls(
    EXPERIMENT,
    main=[main],
    drawers={
        "Data": ["source", lambda scenario: ["truth"] * (scenario["source"] == "process")],
        "Model and prior": ["model"],
        "Seed and units": ["seed", "measure", "unit"],
    },
    hidden=OWN_KEYS,
    figures=figures,
)
