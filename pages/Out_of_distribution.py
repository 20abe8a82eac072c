"""Exact scores as detectors of outsiders."""

from functools import partial

from oracle import ui
from oracle.experiments.bands import MEANING
from oracle.experiments.base import Report
from oracle.experiments.detection import EXPERIMENT, line, plane
from oracle.scenarios.scenario import Scenario

INPUTS = ui.Axis("Input, x")


def outsiders(report: Report, low: float, high: float) -> ui.Mark:
    zones = report.tables["outsiders"].assign(low=low, high=high)
    return ui.Bars(zones, "start", "low", "truth", "Outsiders", x2="end", y2="high", opacity=0.15)


def regressions(report: Report, unit: str) -> None:
    picture, data = report.tables["picture"], report.tables["data"]

    def lines(column: str) -> list[ui.Mark]:
        return [
            ui.Line(picture, "x", column, colour, model, where=("model", model))
            for model, colour in zip(line.BASES, ui.SERIES, strict=False)
        ]

    ui.chart(
        "Exact mutual information, three ways",
        [outsiders(report, 1e-6, 30), *lines("mutual_information")],
        x=INPUTS,
        y=ui.Axis(f"Mutual information ({unit})", scale="log", domain=(1e-6, 30)),
        caption="The first seed. Training inputs lie between −1 and 1. A quintic grows without bound, nine "
        "Gaussian bumps die away, and a Fourier basis repeats itself with period 4.",
    )
    ui.chart(
        "The three fits",
        [
            outsiders(report, -3, 3),
            ui.Points(data, "x", "y", "data", "Training data", size=12, opacity=0.5),
            ui.Line(picture, "x", "truth", "truth", "Truth, sin 2x", where=("model", "Quintic")),
            *lines("prediction"),
        ],
        x=INPUTS,
        y=ui.Axis("Predicted y", domain=(-3, 3)),
        caption="Beyond the data, each model does what its basis dictates.",
    )


def maps(report: Report, unit: str) -> None:
    picture, data = report.tables["picture"], report.tables["data"]
    captions = {
        "RBF": "Doubt grows with distance from the data, and then levels off.",
        "Periodic": "Every shift of the data by one period looks like the data.",
        "ReLU": "One infinitely wide hidden layer. Far from the origin, its doubt never levels off.",
    }
    across, up = (ui.Axis(title, domain=(-plane.EDGE, plane.EDGE)) for title in ("x₁", "x₂"))
    for kernel, caption in captions.items():
        heat = ui.Heat(
            picture, "left", "bottom", "mutual_information", f"Mutual information ({unit})",
            x2="right", y2="top", group=kernel.lower(),
        )  # fmt: skip
        marks = [heat, ui.Points(data, "x1", "x2", "b", size=20)]
        ui.columns(
            partial(ui.chart, f"{kernel} kernel", marks, x=across, y=up, caption=caption, height=380),
            width=480,
        )
    ui.caption(
        "Gaussian processes on the first seed's training inputs (the dots), whose two clusters are labelled "
        "−1 and 1, with noise. Outsiders are spread evenly over the rest of the square."
    )


def cells(report: Report, unit: str) -> None:
    picture = report.tables["picture"]
    ui.chart(
        "The three scores, cell by cell",
        [
            outsiders(report, 0, float(picture.total.max())),
            ui.Steps(picture, "x", "total", "total", "Total"),
            ui.Steps(picture, "x", "expected_entropy", "expected_entropy", "Expected entropy"),
            ui.Steps(picture, "x", "mutual_information", "mutual_information", "Mutual information"),
        ],
        x=INPUTS,
        y=ui.Axis(f"Entropy ({unit})", zero=True),
        caption="The first seed. Each cell has its own Beta-Bernoulli model. Training inputs lie between −1 "
        "and 1, so the cells beyond keep their prior.",
    )


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
    ui.finding(report.findings["answer"])
    ui.caption(
        "Insiders are new inputs like the training inputs; outsiders lie elsewhere. AUROC is the chance that a "
        "random outsider scores above a random insider: 1 is perfect, 0.5 is guessing and 0 is backwards."
    )
    unit = scenario.unit.name

    {"line": regressions, "plane": maps, "cells": cells}[scenario["view"]](report, unit)

    aurocs = report.tables["auroc"]
    colours = {name: name for name in ("mutual_information", "expected_entropy", "total")} | {
        "distance": "data"
    }
    ui.chart(
        "Detection by each score",
        [
            mark
            for score, colour in colours.items()
            for mark in (
                ui.ReferenceLine(aurocs, "low", "name", colour, x2="high", where=("score", score)),
                ui.Points(aurocs, "mean", "name", colour, where=("score", score), size=90),
            )
        ],
        x=ui.Axis("AUROC", domain=(0, 1)),
        y=ui.Axis("", scale="names"),
        caption=f"Each dot is {MEANING}. A tie counts a half.",
        height=70 + 26 * len(aurocs),
    )
    ui.sentence(report.findings["scores"])

    distortions = report.tables["distortions"]
    ui.chart(
        "Wrong values detect just as well",
        [
            ui.Points(distortions, "median_inside", "name", "a", "Median insider", size=140),
            ui.Points(distortions, "median_outside", "name", "b", "Median outsider", size=50),
        ],
        x=ui.Axis(f"Reported score ({unit})", scale="log"),
        y=ui.Axis("", scale="names"),
        caption="AUROC sees only the order of the scores, so no increasing distortion can change it. Each row's "
        "AUROC is computed afresh from the distorted scores.",
    )
    ui.sentence(report.findings["distortion"])


ui.page("Does detecting outsiders show that uncertainty is right?")
ui.controls(
    EXPERIMENT,
    main=["view.near", "view.shape", "view.signal"],
    drawers={"Data and models": ["view", "n"], "Seeds and units": ["seeds", "seed", "unit"]},
    figures=figures,
    ahead=("view.near", "view.signal", "n"),
)
