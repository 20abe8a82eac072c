"""The same data under several priors."""

from collections.abc import Callable

from oracle import ui
from oracle.experiments.base import Report
from oracle.experiments.prior import EXPERIMENT
from oracle.experiments.prior.settings import PRIORS, SETUPS
from oracle.experiments.prior.tables import BINS, unit_of
from oracle.measures import MEASURES
from oracle.scenarios.scenario import Scenario
from oracle.ui.split_chart import split_chart

AMOUNT = ui.Axis("Observations, n", scale="count")
NAMES = {key: f"Prior {key.upper()}" for key in PRIORS}


def by_view(otherwise: list[str], **keys: list[str]) -> Callable[[Scenario], list[str]]:
    return lambda scenario: keys.get(scenario["view"], otherwise)


def three_priors(scenario: Scenario, report: Report) -> None:
    findings, tables = report.findings, report.tables
    setup, n, unit = SETUPS[scenario["model"]], scenario["n"], scenario.unit.name
    split_chart(tables["split"], tables["truth"], unit, frame=("n", n))
    ui.sentence(findings.get("same_predictive"), findings["agreement"])
    beliefs = [ui.Steps(tables["beliefs"], "theta", key, key, name, frame="n") for key, name in NAMES.items()]
    ui.chart(
        "What each prior leads the model to believe",
        [*beliefs, ui.ReferenceLine(tables["truth"], "theta", None, "truth", "Truth")],
        x=ui.Axis(setup.theta_label, zero=True), y=ui.Axis("Probability", zero=True), frame=n, height=240,
        caption=f"The posterior, in {BINS} slices of the range shown. Mutual information measures how much "
        "these hypotheses disagree with one another, not how far they are from the truth.",
    )  # fmt: skip

    (x, across), (y, up) = setup.parameters.items()
    cells, marked = tables["map"], tables["priors"]
    span = cells[f"{x}_from"].min(), cells[f"{x}_to"].max()
    heat = ui.Heat(
        cells, f"{x}_from", f"{y}_from", "mutual_information", f"Mutual information ({unit})",
        x2=f"{x}_to", y2=f"{y}_to", group="mutual_information",
    )  # fmt: skip
    dots = [
        ui.Points(marked, x, y, key, name, where=("prior", key.upper()), size=200, opacity=1)
        for key, name in NAMES.items()
    ]
    ui.chart(
        "Mutual information for every prior", [heat, *dots], height=440,
        x=ui.Axis(f"The prior's {across}", scale="log", domain=span),
        y=ui.Axis(f"The prior's {up}", scale="log", domain=span),
        caption=f"Each cell is a {setup.law} prior, updated on the same data. The truth is the same in all.",
    )  # fmt: skip


def as_data_grow(scenario: Scenario, report: Report) -> None:
    findings, tables, n, unit = report.findings, report.tables, scenario["n"], scenario.unit.name

    def curves(title: str, column: str, caption: str) -> None:
        marks: list[ui.Mark] = []
        for key in PRIORS:
            own = ("prior", key.upper())
            marks.append(ui.Line(tables["curve"], "n", column, key, NAMES[key], where=own))
            marks.append(
                ui.Points(tables["curve"], "n", column, key, where=own, frame="n", size=110, opacity=1)
            )
        y = ui.Axis(f"{title} ({unit})", scale="log")
        ui.chart(title, marks, x=AMOUNT, y=y, frame=n, height=240, caption=caption)

    ui.sentence(findings["agreement"])
    curves("Mutual information", "mutual_information", "How unsure each model says it is. Dots mark your n.")
    curves(
        "Real error", "divergence", "How wrong each model is: KL(truth ‖ predictive). Sharp dips are luck."
    )
    gap = tables["disagreement"]
    ui.chart(
        "Until the priors agree",
        [
            ui.Line(gap, "n", "disagreement", "data", "Widest gap between priors"),
            ui.Line(gap, "n", "tolerance", "d", "Your tolerance", size=1.2),
            ui.Points(gap, "n", "disagreement", "data", frame="n", size=110, opacity=1),
        ],
        x=AMOUNT, y=ui.Axis("Gap (% of the larger value)", zero=True), frame=n, height=220,
        caption="The widest of the gaps in expected entropy, mutual information and the predictive's mean.",
    )  # fmt: skip


def dial(scenario: Scenario, report: Report) -> None:
    tables, unit = report.tables, scenario.unit.name
    curve, share = tables["dial"], scenario["share"]
    split_chart(curve, None, unit, frame=("share", share))
    ui.chart(
        "What this prior believes",
        [ui.Bars(tables["beliefs"], "left", "probability", "a", x2="right", frame="share")],
        x=ui.Axis("The coin's probability of 1"), y=ui.Axis("Probability", zero=True), frame=share, height=200,
        caption=f"In {BINS} slices. The mean is the predictive, and stays put. Only the spread moves.",
    )  # fmt: skip
    ui.chart(
        "The prior's strength sets the split",
        [
            ui.Line(curve, "strength", "total", "total", "Total"),
            ui.Line(curve, "strength", "expected_entropy", "expected_entropy", "Expected entropy"),
            ui.Line(curve, "strength", "mutual_information", "mutual_information", "Mutual information"),
            ui.Points(curve, "strength", "mutual_information", "mutual_information", frame="share", size=110),
        ],
        x=ui.Axis("Strength, α + β", scale="log"), y=ui.Axis(f"Entropy ({unit})", zero=True), frame=share,
        caption="Beta(α, β) counts as α + β flips seen before. No data and no truth enter here.",
    )  # fmt: skip


def by_each_measure(scenario: Scenario, report: Report) -> None:
    table = report.tables["measures"]
    dots = [
        ui.Points(
            table,
            "share",
            "measure",
            key,
            f"Posterior {key.upper()}",
            where=("prior", key.upper()),
            size=size,
            opacity=0.9,
        )
        for key, size in zip(PRIORS, (320, 170, 70), strict=True)
    ]
    ui.chart(
        "Which posterior is the most uncertain?", dots,
        x=ui.Axis("% of the largest", domain=(0, 105)), y=ui.Axis("", scale="names"), height=300,
        caption="A measure is a way to score a forecast, and each gives its own split. The units differ, so each row "
        "is scaled to put its most uncertain posterior at 100%.",
    )  # fmt: skip
    ui.sentence(report.findings["posteriors"], report.findings.get("left_out"))


def wider_class(scenario: Scenario, report: Report) -> None:
    table, measure = report.tables["split"], MEASURES[scenario["view.measure"]]
    unit, (_, within, between) = unit_of(measure, scenario.unit).name, measure.labels
    if len(table):
        ui.chart(
            "The split",
            [
                ui.Bars(table, "within", "row", "expected_entropy", within, x2="zero"),
                ui.Bars(table, "inside_models", "row", "mutual_information", between, x2="within"),
                ui.Bars(table, "total", "row", "a", "…between families", x2="inside_models"),
            ],
            x=ui.Axis(f"{measure.title} ({unit})" if unit else measure.title, zero=True), y=ui.Axis("", scale="names"),
            heading=False, height=190,
            caption="All three have seen the same data. The average weighs each family by how well it foresaw them.",
        )  # fmt: skip
    ui.sentence(report.findings["weights"], report.findings["priors"])
    curve = report.tables["weights"]
    ui.chart(
        "How the data weigh the two families",
        [
            ui.Line(curve, "n", "poisson", "b", "Probability of the Poisson family"),
            ui.Points(curve, "n", "poisson", "b", frame="n", size=110, opacity=1),
        ],
        x=AMOUNT, y=ui.Axis("Probability", domain=(0, 1)), frame=scenario["n"], height=220,
        caption="As one family wins, the part between the families vanishes. The dot marks your n.",
    )  # fmt: skip


VIEWS = {
    "split": three_priors,
    "growth": as_data_grow,
    "dial": dial,
    "measures": by_each_measure,
    "wider": wider_class,
}


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
    answers = report.tables.get("answers")
    ui.finding(report.findings["answer"], frames=None if answers is None else dict(answers.to_numpy()))
    VIEWS[scenario["view"]](scenario, report)


ui.page("How much of the split is just the prior?")
ui.controls(
    EXPERIMENT,
    main=["view", by_view(["n"], dial=["share"])],
    drawers={
        "Truth and priors": [
            by_view(["model"], dial=["forecast"], wider=["view.truth", "view.mean", "view.weight"])
        ],
        "More": [by_view(["tolerance", "seed"], dial=[], measures=["seed"], wider=["seed"]), "unit"],
    },
    hidden=["view.truth", "view.mean", "view.weight"],
    figures=figures,
    ahead=["n"],
)
