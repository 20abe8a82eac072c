"""Acquisition functions, scored by the real error."""

from oracle import ui
from oracle.experiments.active_learning import EXPERIMENT
from oracle.experiments.active_learning.learners import ACQUISITIONS
from oracle.experiments.bands import MEANING
from oracle.scenarios.scenario import Scenario


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
    answers = report.tables["answers"]
    ui.finding(report.findings["answer"], frames=dict(zip(answers.labels, answers.answer, strict=True)))
    ui.caption(
        "**BALD** buys the label with the largest mutual information: the one that says most about the model's "
        "parameters. **EPIG** buys the one that says most about the labels of the target inputs, where the error "
        "is measured. Every strategy draws on the same pool, and the posterior is exact."
    )
    if scenario["batch"] > 1:
        ui.caption(
            "In a batch, each of those buys the top of one ranking. **BatchBALD** (Kirsch et al. 2019) builds the "
            "batch one pick at a time, for the largest joint information between its labels and the parameters."
        )

    colours = {"bald": "mutual_information", "batchbald": "c", "total": "total", "epig": "a", "random": "b"}
    regression, shown = scenario["task"] == "regression", scenario["shown"]
    fit, bought, errors = (report.tables[name] for name in ("fit", "bought", "errors"))
    ui.chart(
        f"The picks, one by one: {ACQUISITIONS[shown]}",
        [
            ui.ReferenceLine(
                report.tables["target_range"], "x", None, "data", "Edges of the targets", size=1.5
            ),
            ui.Band(fit, "x", "low", colours[shown], y2="high", frame="labels"),
            ui.Line(report.tables["truth"], "x", "truth", "truth", "Truth"),
            ui.Line(fit, "x", "mean", colours[shown], "Prediction", frame="labels"),
            ui.Points(bought, "x", "y", "data", "Labels bought", frame="labels", up_to=True),
            ui.Points(bought, "x", "y", "d", "Latest pick", frame="labels", size=130),
        ],
        x=ui.Axis("Input, x"),
        y=ui.Axis("Label, y") if regression else ui.Axis("Probability of class 1", domain=(0, 1)),
        frame=scenario["picks"],
        caption="Drag the slider to step through the first seed's picks. The band is two standard deviations of "
        "the model's doubt about the curve.",
    )
    ui.sentence(report.findings.get("batches"), report.findings.get("outliers"))

    marks: list[ui.Mark] = [
        ui.ReferenceLine(answers[["labels"]], "labels", None, "data", frame="labels", size=1)
    ]
    for acquisition in errors["rule"].unique():
        where, name = ("rule", acquisition), ACQUISITIONS[acquisition]
        marks.append(
            ui.Band(errors, "labels", "low", colours[acquisition], y2="high", where=where, opacity=0.13)
        )
        marks.append(
            ui.Line(
                errors,
                "labels",
                "mean",
                colours[acquisition],
                name,
                where=where,
                dashed=acquisition == "total",
            )
        )
    ui.chart(
        "Real error on the targets",
        marks,
        x=ui.Axis("Labels bought"),
        y=ui.Axis(f"Real error ({scenario.unit.name})", scale="log"),
        frame=scenario["picks"],
        caption=f"The KL divergence from the truth to the prediction. Each line is {MEANING}. One strategy is said "
        "to beat another when its mean is lower and a sign test over the seeds agrees, at the 5% level.",
        height=320,
    )
    ui.sentence(report.findings["total"])

    relabelled = report.tables["relabelled"]
    ui.chart(
        "Does BALD read the labels?",
        [
            ui.Points(
                relabelled, "pick", "x", "mutual_information", "With the real labels", size=110, opacity=0.45
            ),
            ui.Points(relabelled, "pick", "x_with_nonsense", "d", "With nonsense labels", size=16),
        ],
        x=ui.Axis("Pick number"),
        y=ui.Axis("Input picked, x"),
        caption="The first seed, run twice. A small dot inside a large one is the same pick.",
    )
    ui.sentence(report.findings["labels"])


ui.page("Does mutual information pick the best labels?")
ui.controls(
    EXPERIMENT,
    main=["picks"],
    drawers={
        "Truth and model": ["shown", "task"],
        "Batches": ["batch", "copies"],
        "Pool and targets": ["outliers", "reach", "candidates", "targets"],
        "Seeds and units": ["seeds", "seed", "unit"],
    },
    figures=figures,
)
