"""A verdict on a visitor's own ensemble, its terms, and how far a finite ensemble falls short."""

from functools import partial

import streamlit as st

from oracle import ui
from oracle.experiments.base import Report
from oracle.experiments.ensemble import EXPERIMENT, digits, known, motorcycle, own
from oracle.experiments.ensemble.summary import parts_of
from oracle.measures import MEASURES
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number
from oracle.truths.verdict.chart import TERMS
from oracle.ui import own_ensemble


def view(scenario: Scenario) -> list[ui.Entry]:
    if scenario["view"] == "file":
        return [own_ensemble.ask]
    return ["members"] if scenario["view"] == "sampling" else ["view.example.outcomes"]


def answer(report: Report, frames: dict[float, str] | None = None) -> None:
    def defined(text: str) -> str:
        return text.replace("real error?", "real error, its divergence from the truth?")

    ui.finding(
        defined(report.findings["verdict"]),
        frames={stop: defined(text) for stop, text in (frames or {}).items()},
    )


def calibration(scenario: Scenario, report: Report, term: str) -> None:
    (claimed, measured, colour), unit = TERMS[term], parts_of(report, scenario).unit
    bins = report.tables[f"{term}_bins"]
    ui.chart(
        f"{claimed} against {measured.lower()}",
        [
            ui.Line(report.tables[f"{term}_diagonal"], "claimed", "estimate", "truth", "As claimed"),
            ui.ReferenceLine(bins, "claimed", "bottom", colour, "Measured", y2="top", size=3),
            ui.Points(bins, "claimed", "estimate", colour, size=70),
        ],
        x=ui.Axis(f"{claimed} ({unit})", zero=True),
        y=ui.Axis(measured, zero=True),
        height=210,
        heading=False,
    )


def evidence(scenario: Scenario, report: Report) -> None:
    """The charts behind a verdict, and what it rests on."""
    parts = parts_of(report, scenario)
    ui.columns(*(partial(calibration, scenario, report, term) for term in TERMS))
    bars = "the bounds" if report.quantities["true_entropy"] is None else "a 95% interval"
    ui.note(
        f"The claimed noise is the {parts.within_words}, and the claimed ignorance the {parts.between_words}. Items "
        f"are grouped by their claim. Each bar shows {bars} for a group, and a right claim has it cross the dashed line."
    )
    ui.sentence(report.findings.get("open_bars"), report.findings["basis"])
    table = report.tables["verdict"].assign(measure=scenario["measure"])
    ui.download("Verdict", table, "The verdict's table, as CSV", unit=parts.unit)


def closing(scenario: Scenario, report: Report, term: str) -> None:
    (_, measured, colour), unit = TERMS[term], parts_of(report, scenario).unit
    table, rows = report.tables["closing"], ("term", term)
    ui.chart(
        f"{measured} from more outcomes",
        [
            ui.Band(table, "outcomes", "low", "data", y2="high", where=rows),
            ui.Line(table, "outcomes", "claimed", colour, "Claimed", where=rows),
            ui.Line(table, "outcomes", "exact", "truth", "True", where=rows),
            ui.Line(table, "outcomes", "estimate", "error", "Measured", where=rows),
            ui.ReferenceLine(table, "outcomes", "low", "error", y2="high", where=rows, frame="outcomes"),
            ui.Points(table, "outcomes", "estimate", "error", where=rows, frame="outcomes", size=90),
        ],
        x=ui.Axis("Outcomes per item", scale="log"),
        y=ui.Axis(f"{measured} ({unit})"),
        frame=scenario["view.example.outcomes"],
        heading=False,
    )


def known_truth(scenario: Scenario, report: Report) -> None:
    answer(report, dict(report.tables["answers"].to_numpy()))
    ui.columns(*(partial(closing, scenario, report, term) for term in TERMS))
    ui.note(
        f"{report.findings['truth']} The band is a 95% interval, or the bounds where there is no estimate."
    )
    ui.heading("By the size of the claim")
    evidence(scenario, report)
    ui.caption(known.CREDIT)


def real_repeats(scenario: Scenario, report: Report) -> None:
    data, fit = report.tables["data"], report.tables["fit"]
    answer(report)
    ui.chart(
        "The fit and the repeats",
        [
            ui.Band(fit, "time_ms", "low", "total", y2="high"),
            ui.Line(fit, "time_ms", "mean", "total", "Prediction"),
            ui.Points(data, "time_ms", "accel_g", "data", "Fitted on", where=("held_out", False)),
            ui.Points(data, "time_ms", "accel_g", "a", "Repeats", where=("held_out", True)),
        ],
        x=ui.Axis("Time (ms)"),
        y=ui.Axis("Acceleration (g)"),
        caption="The band holds 95% of the prediction.",
        heading=False,
    )
    evidence(scenario, report)
    ui.caption(motorcycle.CREDIT)


def against_power(report: Report, term: str, title: str, colour: str) -> None:
    powers = report.tables["powers"]
    ui.chart(
        f"{title} against the power",
        [mark(powers, "power", term, colour) for mark in (ui.Line, ui.Points)],
        x=ui.Axis("Power of the prior", scale="log"),
        y=ui.Axis(title),
        height=210,
        heading=False,
    )


def ensemble(scenario: Scenario, report: Report) -> None:
    findings, tables, parts = report.findings, report.tables, parts_of(report, scenario)
    within, between, unit = parts.within, parts.between, parts.unit
    within_words, between_words = (
        words[0].upper() + words[1:] for words in (parts.within_words, parts.between_words)
    )
    within_axis, plotted = ui.Axis(f"{within_words} ({unit})", zero=True), tables["plotted"]

    if notes := [text for key, text in findings.items() if key.removeprefix("note_").isdigit()]:
        ui.warning("\n\n".join(notes))
    if "verdict" in findings:
        answer(report)
        evidence(scenario, report)
        ui.heading("What the members claim")
        ui.sentence(findings["answer"])
    else:
        ui.finding(findings["answer"])
    ui.chart(
        "Each item's two parts",
        [ui.Points(plotted, within, between, "total", opacity=0.55 if len(plotted) > 200 else 1)],
        x=within_axis,
        y=ui.Axis(f"{between_words} ({unit})", zero=True),
        caption=findings["plotted"],
        heading=False,
    )
    on_errors = [text for key, text in findings.items() if key.startswith("note_error")]
    ui.sentence(findings.get("negative"), findings["limits"], *on_errors, findings.get("log_loss"))
    items = tables["items"].assign(measure=scenario["measure"], unit=unit)
    items = items.assign(label_unit=scenario.unit.name) if "log_loss" in items else items
    ui.download("Terms for every item", items, "Every item's terms, as CSV")
    if "prior" in findings:
        ui.heading("How much the split owes to the prior")
        ui.sentence(findings["prior"])
        ui.columns(
            partial(against_power, report, within, f"{within_words} ({unit})", "expected_entropy"),
            partial(against_power, report, between, f"{between_words} ({unit})", "mutual_information"),
        )
        ui.note(
            "Means over the items, from the same draws reweighted. A power above 1 strengthens the prior."
        )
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
    if scenario["view"] == "file":
        ensemble(scenario, own_ensemble.report(scenario))
    else:
        draw = {"digits": ensemble, "known": known_truth, "motorcycle": real_repeats, None: sampling}
        draw[scenario.get("view.example")](scenario, ui.run(scenario))


ui.page("What does your ensemble say?")
ui.controls(
    EXPERIMENT,
    main=["view", view],
    drawers={
        "Settings": [lambda scenario: ["posterior" if scenario["view"] == "sampling" else "measure"]],
        "Seed and units": ["seed", "unit"],
    },
    hidden=[*own.BLANK, "view.example.outcomes"],
    figures=figures,
)
ui.link("Networks", "Watch networks do it.", "Deep ensembles trained here, against the exact answer.")
ui.link("Testbed", "Grade your own method.", "Against the exact posterior, in simulated worlds.")
