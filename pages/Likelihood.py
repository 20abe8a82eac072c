"""The same data under four losses."""

from oracle import ui
from oracle.experiments.likelihood import EXPERIMENT
from oracle.experiments.likelihood.settings import LIKELIHOODS, OWN_DATA
from oracle.scenarios.scenario import Scenario
from oracle.ui.split_chart import split_chart

DATA = ui.YourTable("likelihood", experiment=EXPERIMENT, own=OWN_DATA)


def figures(scenario: Scenario) -> None:
    report = DATA.run(scenario)
    findings, tables, unit = report.findings, report.tables, scenario.unit.name

    def lines(table: str, x: str) -> list[ui.Mark]:
        return [
            ui.Line(tables[table], x, key, colour, label)
            for (key, label), colour in zip(LIKELIHOODS.items(), ui.SERIES, strict=False)
        ]

    ui.finding(findings["answer"])
    split_chart(tables["split"], tables.get("truth"), unit)
    ui.sentence(findings.get("negative"), findings.get("outliers"), findings.get("source"))
    ui.sentence(findings["information"])
    ui.chart(
        "One data set, four predictives",
        [
            ui.Bars(tables["histogram"], "left", "height", "data", "Data", x2="right", opacity=0.45),
            *lines("predictives", "y"),
            *([ui.Line(tables["predictives"], "y", "truth", "truth", "Truth")] if "truth" in tables else []),
        ],
        x=ui.Axis("Outcome, y"), y=ui.Axis("Density", zero=True), height=320,
        caption="Each model's forecast of the next outcome. All the data are used, even any too far out to draw.",
    )  # fmt: skip
    ui.chart(
        "A loss is a likelihood", lines("losses", "residual"), x=ui.Axis("Residual, y − μ"),
        y=ui.Axis(f"Loss ({unit})", domain=(0, 10)),
        caption=r"Each model says $y = \mu + \sigma z$, with its own law for $z$. Its loss is "
        r"$-\log p(y \mid \mu, \sigma)$, drawn from 0 at the fitted $\sigma$. The steeper the loss, the more an "
        "outlier counts.",
    )  # fmt: skip
    ui.heading("How far to trust these numbers")
    ui.sentence(findings["check"])


ui.page("Does the noise depend on your loss?")
ui.controls(
    EXPERIMENT,
    main=["source", lambda scenario: [DATA] * (scenario["source"] == "own")],
    drawers={
        "Likelihoods": ["noise", "df"],
        "Data and units": [
            lambda scenario: ["truth", "n", "seed"] * (scenario["source"] == "process"),
            "unit",
        ],
        "The prior, the same for all": ["mean", "kappa", "shape", "scale"],
    },
    hidden=list(OWN_DATA.empty),
    figures=figures,
    ahead=["n"],
)
