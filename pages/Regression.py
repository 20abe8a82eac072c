"""The hypothesis class in regression."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from oracle import ui

# isort: split
import numpy as np

from oracle.experiments.base import Report
from oracle.experiments.regression import EXPERIMENT, fitting, measured
from oracle.experiments.regression.fitting import DRAWS, MOST_DRAWN
from oracle.experiments.regression.settings import BULK, MOST_ADDED
from oracle.messages import NEGATIVE_ENTROPY
from oracle.scenarios.scenario import Scenario

DATA = ui.YourTable("regression", experiment=EXPERIMENT, own=measured.OWN_DATA)
TITLES = {"simulated": ("Input, x", "Outcome, y"), "mcycle": ("Time (ms)", "Acceleration (g)")}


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


def known(report: Report) -> bool:
    return "truth" in report.tables


def frame_of(report: Report) -> str | None:
    return "n" if known(report) else None


def span(report: Report, name: str) -> tuple[float, float]:
    values = report.tables["canvas"][name].to_numpy()
    return values.min(), values.max()


def axis(scenario: Scenario, report: Report, name: str) -> ui.Axis:
    usual = TITLES.get(scenario["source"], TITLES["simulated"])[name == "y"]
    return ui.Axis(scenario.get(f"source.{name}_name", usual), domain=span(report, name))


def curve(report: Report, column: str, colour: str, label: str = "", **style: Any) -> ui.Line:
    return ui.Line(report.tables["curves"], "x", column, colour, label, frame=frame_of(report), **style)


def limit(report: Report, column: str, colour: str) -> ui.ReferenceLine:
    return ui.ReferenceLine(report.tables["limits"], None, column, colour, dashed=True, size=1.2)


def gaps(report: Report) -> list[ui.Mark]:
    if not known(report):
        return []
    table = report.tables["gaps"].assign(term="No inputs (x, end)")
    return [ui.Bars(table, "x", None, "truth", x2="end", opacity=0.09)]


def fit(scenario: Scenario, report: Report, chart: Callable[..., None]) -> None:
    tables, frame = report.tables, frame_of(report)
    marks = [
        *gaps(report),
        ui.Band(tables["curves"], "x", "low", "total", y2="high", frame=frame),
        ui.Points(tables["points"], "x", "y", "data", "Data", frame=frame, up_to=True, size=22, opacity=0.8),
        *(curve(report, one, "mutual_information", "Posterior draws", size=1, opacity=0.7) for one in DRAWS),
        curve(report, "mean", "total", "Predictive"),
    ]
    room = len(tables["added"]) < MOST_ADDED
    caption = "Click to add a point, shown in red." if room else f"You can add up to {MOST_ADDED} points."
    caption += " The green band holds 95% of the predictive."
    if known(report):
        marks += [
            ui.Line(tables["truth"], "x", edge, "truth", group="branch", size=0.8) for edge in ("low", "high")
        ]
        marks.append(ui.Line(tables["truth"], "x", "mean", "truth", "Truth", group="branch"))
        caption += " Thin dashed lines hold 95% of the true noise. No inputs fall in the grey stretches."
    if report.quantities["n"] > MOST_DRAWN:
        caption += f" Only {MOST_DRAWN:,} of the points are drawn."
    if not tables["points"]["y"].between(*span(report, "y")).all():
        caption += " As n grows, some points fall beyond the chart's edge."
    marks.append(ui.Points(tables["added"].assign(term="Added point (y)"), "x", "y", "d", size=90, opacity=1))
    chart(
        "The data and the fit", marks, y=axis(scenario, report, "y"), caption=caption, height=290,
        heading=False, on_click=partial(add_point, report) if room else None,
    )  # fmt: skip


def entropy(scenario: Scenario, report: Report, chart: Callable[..., None]) -> None:
    tables = report.tables
    marks = [*gaps(report), curve(report, "expected_entropy", "expected_entropy", "Expected entropy")]
    if known(report):
        title = "Expected entropy against the true entropy"
        caption = "If the orange line were the noise, it would lie on the grey one."
        marks.append(curve(report, "true_entropy", "truth", "True entropy"))
        marks.append(limit(report, "limit_entropy", "expected_entropy"))
        if report.quantities["limit_entropy"] is not None:
            caption += " Thin orange dashes mark its limit as data grow."
        marks.append(ui.ReferenceLine(tables["poles"], "x", None, "data", size=1))
        if len(tables["poles"]):
            caption += " At each upright line, the true entropy is −∞."
    else:
        title = "Expected entropy against the residuals"
        caption = "Each dashed stretch is the entropy of Normal noise as large as the residuals there."
        marks.append(
            ui.ReferenceLine(tables["stretches"], "x", "entropy", "truth", "Residuals (estimate)", x2="end")
        )
    y = ui.Axis(f"Entropy ({scenario.unit.name})", zero=known(report))
    chart(title, marks, y=y, caption=caption, height=190)


def error(scenario: Scenario, report: Report, chart: Callable[..., None]) -> None:
    title, columns = "Mutual information", ["mutual_information"]
    marks = [*gaps(report), curve(report, "mutual_information", "mutual_information", title)]
    caption = "Mutual information is how much the hypotheses still in play disagree about y at x."
    if known(report):
        title, columns = f"{title} against the real error", [*columns, "divergence"]
        marks.append(curve(report, "divergence", "error", "Real error"))
        caption += " The real error is KL(truth ‖ predictive) there: the log loss above the least possible."
    # The axis spans the decades that any frame reaches, so that it stands still during a drag.
    values = report.tables["curves"][columns].to_numpy()
    decades = np.log10(np.maximum(values[np.isfinite(values)], 1e-7))
    domain = 10 ** np.floor(decades.min()), 10 ** np.floor(decades.max() + 1)
    y = ui.Axis(f"Information ({scenario.unit.name})", scale="log", domain=domain)
    chart(title, marks, y=y, caption=caption, height=210)


def growth(scenario: Scenario, report: Report) -> None:
    growth, marks = report.tables["growth"].drop(columns="finding"), []
    for column, colour, label in (
        ("mutual_information", "mutual_information", "Mutual information"),
        ("divergence", "error", "Real error"),
    ):
        marks += [
            ui.Line(growth, "n", column, colour, label),
            ui.Points(growth, "n", column, colour, frame="n", size=110),
        ]
    caption = "Averages over the inputs. Dots mark your n."
    marks.append(limit(report, "misspecification", "error"))
    if report.quantities["misspecification"]:
        caption += (
            " The thin dashed line is the real error of the class's nearest member, one curve for all x."
        )
    ui.chart(
        "As data grow", marks, x=ui.Axis("Observations, n", scale="count"), caption=caption, height=210,
        y=ui.Axis(f"Information ({scenario.unit.name})", scale="log"), frame=scenario["n"],
    )  # fmt: skip


def figures(scenario: Scenario) -> None:
    report = DATA.run(scenario)
    findings, growing = report.findings, report.tables.get("growth")
    frames = None if growing is None else dict(growing[["n", "finding"]].to_numpy())
    ui.finding(findings["answer"], frames=frames)
    for draw in (fit, entropy, error):
        draw(scenario, report, partial(ui.chart, x=axis(scenario, report, "x"), frame=scenario["n"]))
    negative = any((report.quantities.get(name) or 0) < 0 for name in ("expected_entropy", "true_entropy"))
    ui.sentence(NEGATIVE_ENTROPY * negative, *map(findings.get, ("poles", "limit", "added", "credit")))
    if growing is not None:
        growth(scenario, report)
    ui.numbers(report.quantities, scenario.unit.name, digits=7)


ui.page("Is it noise, or a curve the model cannot draw?")
ui.controls(
    EXPERIMENT,
    main=[main],
    drawers={"Model": ["model", assumptions], "Data": ["source", data], "Seed and units": ["seed", "unit"]},
    hidden=BULK,
    figures=figures,
)
