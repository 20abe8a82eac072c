"""The terms of a visitor's own ensemble, and how far a finite ensemble falls short."""

import streamlit as st

from oracle import ui
from oracle.experiments.base import Report
from oracle.experiments.ensemble import EXPERIMENT, digits, own
from oracle.experiments.ensemble.summary import parts_of
from oracle.measures import MEASURES
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number
from oracle.ui import own_ensemble


def view(scenario: Scenario) -> list[ui.Entry]:
    if scenario["view"] == "file":
        return [own_ensemble.ask]
    return ["members"] if scenario["view"] == "sampling" else []


def ensemble(scenario: Scenario, report: Report) -> None:
    findings, tables, parts = report.findings, report.tables, parts_of(report, scenario)
    within, between, unit = parts.within, parts.between, parts.unit
    within_words, between_words = (
        words[0].upper() + words[1:] for words in (parts.within_words, parts.between_words)
    )
    within_axis, plotted = ui.Axis(f"{within_words} ({unit})", zero=True), tables["plotted"]

    if notes := [text for key, text in findings.items() if key.startswith("note") and "read" not in key]:
        ui.warning("\n\n".join(notes))
    ui.finding(findings["answer"])
    ui.chart(
        "Each item's two parts",
        [ui.Points(plotted, within, between, "total", opacity=0.55 if len(plotted) > 200 else 1)],
        x=within_axis,
        y=ui.Axis(f"{between_words} ({unit})", zero=True),
        caption=findings["plotted"],
        heading=False,
    )
    ui.sentence(findings.get("negative"), findings["limits"], findings.get("log_loss"))
    items = tables["items"].assign(measure=scenario["measure"], unit=unit)
    items = items.assign(label_unit=scenario.unit.name) if "log_loss" in items else items
    ui.download("Terms for every item", items, "Every item's terms, as CSV")
    if "votes" in findings and MEASURES[scenario["measure"]].in_nats:
        ui.chart(
            "Against the votes",
            [
                ui.Points(plotted, "vote_entropy", within, "expected_entropy", "Item", opacity=0.55),
                ui.Line(plotted, "vote_entropy", "vote_entropy", "data", "Equal", dashed=True),
            ],
            x=ui.Axis(f"Entropy of the item's votes ({scenario.unit.name})", zero=True),
            y=within_axis,
        )
    ui.sentence(findings.get("votes"))
    if (sizes := tables.get("sizes")) is not None:
        ui.chart(
            "With fewer members",
            [
                mark(sizes, "members", column, colour, label)
                for column, colour, label in (
                    ("total", "total", "Total"),
                    (within, "expected_entropy", within_words),
                    (between, "mutual_information", between_words),
                )
                for mark in (ui.Line, ui.Points)
            ],
            x=ui.Axis("Members, M", scale="log"),
            y=ui.Axis(f"Mean over items ({unit})", zero=True),
            caption="Means over random subsets of the members. The part between members grows with their number.",
        )
    ui.heading("The extreme items")
    extremes = tables["extremes"]
    headings = {within: within_words, between: between_words, "total": "Total", "log_loss": "Log loss"}
    columns = {"": extremes["extreme"], "Item": [str(item)[:60] for item in extremes["item"]]}
    columns |= {heading: extremes[name].map(number) for name, heading in headings.items() if name in extremes}
    ui.values(list(columns), zip(*columns.values(), strict=True))
    ui.caption("Items count from 0, unless a table names them.")
    if scenario["view"] == "digits":
        ui.caption(digits.CREDIT)
        ui.place(save_digits)


def save_digits() -> None:
    """As an argument of `ui.place`, the file would be hashed for every frame."""
    st.download_button(
        "This ensemble, as a .npz file", digits.FILE.read_bytes(), "digits.npz", on_click="ignore"
    )


def sampling(scenario: Scenario, report: Report) -> None:
    curve, ceiling = report.tables["curve"], report.tables["ceiling"]
    ui.finding(report.findings["answer"], frames=dict(report.tables["answers"].to_numpy()))
    ui.chart(
        "Sampled estimates against the exact value",
        [
            ui.Band(curve, "members", "low", "mutual_information", y2="high"),
            *[ui.Line(ceiling, "members", "ceiling", "b", "Ceiling, log M")] * (len(ceiling) > 1),
            ui.Line(curve, "members", "exact", "truth", "Exact"),
            ui.Line(curve, "members", "corrected", "a", "With the jackknife"),
            ui.Line(curve, "members", "mean", "mutual_information", "Mean estimate"),
            ui.Points(curve, "members", "mean", "mutual_information", frame="members", size=90),
        ],
        x=ui.Axis("Members, M", scale="log"),
        y=ui.Axis(f"Mutual information ({scenario.unit.name})", zero=True),
        frame=scenario["members"],
        caption="Many ensembles are drawn at each size. The band holds the middle 80% of their estimates.",
        height=320,
        heading=False,
    )
    ui.prose(
        "The jackknife leaves out each member in turn, and extrapolates from M − 1 and M members to "
        "infinitely many. To test your own estimator on draws like these, and on hard inputs:"
    )
    ui.place(
        st.code, 'assert oracle.audit(your_function, layout="item member class").passed', wrap_lines=True
    )


def figures(scenario: Scenario) -> None:
    if scenario["view"] == "sampling":
        sampling(scenario, ui.run(scenario))
    else:
        ensemble(scenario, own_ensemble.report(scenario) if scenario["view"] == "file" else ui.run(scenario))


ui.page("What does your ensemble say?")
ui.controls(
    EXPERIMENT,
    main=["view", view],
    drawers={
        "Settings": [lambda scenario: ["posterior" if scenario["view"] == "sampling" else "measure"]],
        "Seed and units": ["seed", "unit"],
    },
    hidden=list(own.BLANK),
    figures=figures,
)
