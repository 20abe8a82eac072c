"""The hypothesis class in classification."""

from oracle import ui

# isort: split
import pandas as pd

from oracle.experiments.classification import EXPERIMENT, MOST_DRAWN
from oracle.scenarios.scenario import Scenario

TERMS = {"expected_entropy": "Expected entropy", "mutual_information": "Mutual information"}


def sweep(table: pd.DataFrame, along: str, here: pd.DataFrame, frame: str | None = None) -> list[ui.Mark]:
    lines = [(name, name, label) for name, label in TERMS.items()] + [("divergence", "error", "Real error")]
    marks: list[ui.Mark] = [ui.Line(table, along, *line) for line in lines]
    marks.append(ui.Line(table, along, "true_entropy", "truth", "True entropy"))
    return marks + [ui.Points(here, along, *line[:2], frame=frame, size=110) for line in lines]


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
    model, truth, points, by_cells = (
        report.tables[name] for name in ("model", "truth", "points", "by_cells")
    )
    finer, by_n = by_cells.drop(columns="finding"), report.tables["by_n"]
    classes, cells = range(scenario["classes"]), scenario["cells"]
    inputs, entropy = (
        ui.Axis("Input, x", domain=(0, 1)),
        ui.Axis(f"Entropy ({scenario.unit.name})", zero=True),
    )

    ui.finding(report.findings["answer"], frames=dict(by_cells[["cells", "finding"]].to_numpy()))
    ui.chart(
        "The labels and the fit",
        [
            *(
                ui.Band(
                    model,
                    "x",
                    f"floor_{k}",
                    "total",
                    "Predictive",
                    y2=f"lane_{k}",
                    frame="cells",
                    opacity=0.4,
                )
                for k in classes
            ),
            *(ui.Line(truth, "x", f"lane_{k}", "truth", "Truth", size=1.4) for k in classes),
            ui.Points(points, "x", "label", "data", "Data", size=22),
        ],
        x=inputs,
        y=ui.Axis("Class", whole=True, domain=(-0.15, len(classes) - 0.1)),
        caption="Each class has a lane, with its points along the floor. The height within a lane is the class's "
        f"probability, from 0 to 1. At most {MOST_DRAWN} points are drawn.",
        frame=cells,
        heading=False,
        height=110 + 45 * len(classes),
    )
    ui.chart(
        "The two terms at each input",
        [
            *(
                ui.Line(model, "x", name, name, label, frame="cells", size=1.6)
                for name, label in TERMS.items()
            ),
            ui.Line(truth, "x", "true_entropy", "truth", "True entropy"),
        ],
        x=inputs,
        y=entropy,
        caption="Each cell has its own Dirichlet-categorical model, which learns from that cell's labels alone.",
        frame=cells,
        height=190,
    )
    ui.chart(
        "The same data, cut more finely",
        sweep(finer, "cells", finer, frame="cells"),
        x=ui.Axis("Cells", scale="log"),
        y=entropy,
        caption="Averages over x. Only the hypothesis class changes along this chart. The real error is "
        "KL(truth ‖ predictive): the log loss above the least possible.",
        frame=cells,
        height=230,
    )
    ui.sentence(report.findings["limit"])
    ui.chart(
        "The same cells, with more data",
        sweep(by_n, "n", by_n[by_n["n"] == scenario["n"]]),
        x=ui.Axis("Observations, n", scale="count"),
        y=entropy,
        caption="Averages over x. Dots mark your settings.",
        height=230,
    )
    ui.numbers(report.quantities, scenario.unit.name)


ui.page("Is it noise, or detail the model cannot see?")
ui.controls(
    EXPERIMENT,
    main=["cells"],
    drawers={
        "Data": ["truth", "classes", "noise", "n"],
        "Prior": ["concentration"],
        "Seed and units": ["seed", "unit"],
    },
    figures=figures,
    ahead=("cells", "n"),
)
