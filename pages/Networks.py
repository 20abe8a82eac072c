"""A deep ensemble and amortised inference, beside exact answers."""

from typing import Any

from oracle import ui
from oracle.experiments.bands import MEANING
from oracle.experiments.base import Report
from oracle.experiments.networks import EXPERIMENT
from oracle.experiments.networks.deep_ensemble import VARIED
from oracle.experiments.networks.imagining import rollouts
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number


def curves(rows: Any, x: str, *series: tuple[str, str, str]) -> list[ui.Mark]:
    """A line and its band for each (quantity, colour, label). Exact values are dashed."""
    marks: list[ui.Mark] = []
    for name, colour, label in series:
        where = "quantity", name
        marks.append(ui.Band(rows, x, "low", colour, y2="high", where=where))
        marks.append(ui.Line(rows, x, "mean", colour, label, where=where, dashed=label.startswith("Exact")))
    return marks


def deep_ensemble(report: Report, unit: str, vary: str) -> None:
    ui.caption(
        "A **deep ensemble** is several networks trained on the same data from different random starts. It "
        "stands in for a posterior, but nobody wrote its prior down: the choices of training take its place."
    )
    varied = ui.Axis(VARIED[vary], scale="log")
    ui.chart(
        "Mutual information against the real error",
        curves(
            report.tables["sweep"],
            "setting",
            ("divergence", "error", "Real error"),
            ("mutual_information", "mutual_information", "Mutual information"),
        ),
        x=varied,
        y=ui.Axis(f"Mean over inputs ({unit})", scale="log"),
        caption="Mutual information is how much the members disagree. The real error is the KL divergence "
        f"from the truth to their average. Each line is {MEANING}.",
    )
    ui.sentence(report.findings["ranking"])
    ui.chart(
        "Expected entropy against the true entropy",
        curves(
            report.tables["sweep"],
            "setting",
            ("true_entropy", "truth", "True entropy"),
            ("expected_entropy", "expected_entropy", "Expected entropy"),
        ),
        x=varied,
        y=ui.Axis(f"Mean over inputs ({unit})", zero=True),
        caption="Expected entropy is the noise that the members see, on average. The true entropy is the "
        "noise that is there.",
    )
    members = report.tables["members"]
    ui.chart(
        "The members, at your settings",
        [
            ui.Points(report.tables["data"], "x", "y", "data", "Training labels", size=18, opacity=0.5),
            ui.Line(members, "x", "probability", "a", "Members", group="member", size=1.4),
            ui.Line(members, "x", "truth", "truth", "Truth", where=("member", 1)),
        ],
        x=ui.Axis("Input, x"),
        y=ui.Axis("Probability of class 1", domain=(0, 1)),
        caption="The first seed, with at most 1,000 of its labels. Where all members make the same mistake, "
        "mutual information cannot see it.",
    )
    ui.sentence(report.findings["chosen"])


def amortised(report: Report, unit: str, horizon: int) -> None:
    ui.sentence(report.findings.get("prior"), report.findings["tests"])
    ui.caption(
        "**Amortised inference** trains one network on many simulated coins, each with a bias θ drawn from a "
        "Beta prior. It reads a data set's counts of ones and zeros, and returns the chance that the next "
        "flip is a 1."
    )
    flips = ui.Axis("Flips in the data set, n", scale="count")
    edges = report.tables["edges"]
    edge = ui.ReferenceLine(edges, "largest", None, "data", "End of the training range", size=1.5)
    ui.chart(
        "The total, learnt without a posterior",
        [
            edge,
            *curves(
                report.tables["sizes"],
                "n",
                ("network_total", "a", "The network's total"),
                ("total", "total", "Exact total"),
            ),
        ],
        x=flips,
        y=ui.Axis(f"Total entropy ({unit})", zero=True),
        caption=f"Values are averaged exactly over all test data sets. Each line is {MEANING}.",
    )
    ui.chart(
        "Disagreement is not the mutual information",
        [
            edge,
            *curves(
                report.tables["sizes"],
                "n",
                ("network_error", "error", "The network's real error"),
                ("disagreement", "a", "Ensemble disagreement"),
                ("mutual_information", "mutual_information", "Exact mutual information"),
            ),
        ],
        x=flips,
        y=ui.Axis(f"Information ({unit})", scale="log"),
        caption="Disagreement is the sample-based mutual information of networks that differ only in their "
        "random start. They all aim at the same predictive, so it measures their training, not doubt about "
        "the coin's bias θ. The real error is the KL divergence from the exact predictive to the network's.",
    )
    ui.sentence(report.findings["disagreement"])

    ui.heading("A prediction holds no split")
    ui.sentence(report.findings["split"])
    splits = report.tables["splits"]
    ui.chart(
        "A prediction holds no split",
        [
            ui.Bars(
                splits, "total", "belief", "mutual_information", "Mutual information", x2="expected_entropy"
            ),
            ui.Bars(splits, "expected_entropy", "belief", "expected_entropy", "Expected entropy"),
        ],
        x=ui.Axis(f"Entropy ({unit})", zero=True),
        y=ui.Axis("", scale="names"),
        caption="Four Beta distributions of θ, each with the network's prediction as its mean.",
        height=200,
        heading=False,
    )
    ui.chart(
        "What imagined outcomes recover",
        [
            ui.ReferenceLine(
                edges[edges.imagined > 0], "imagined", None, "data", "End of the training range", size=1.5
            ),
            *curves(
                report.tables["recovery"],
                "imagined",
                ("recovered", "a", "From the network"),
                ("recoverable", "total", "Exact predictive"),
                ("mutual_information", "mutual_information", "Exact mutual information"),
            ),
        ],
        x=ui.Axis("Imagined outcomes", scale="log"),
        y=ui.Axis(f"Information recovered ({unit})", zero=True),
        caption="Draw the next flip from the network, add it to the data, and repeat. How far the prediction "
        "then scatters says how much was left to learn. Each network is followed on "
        f"{rollouts(horizon):,} paths, and ± is the standard error that this leaves.",
    )
    ui.sentence(report.findings["recovery"])
    coherence(report, flips, edge)


def coherence(report: Report, flips: ui.Axis, edge: ui.Mark) -> None:
    ui.heading("Is the network Bayesian?")
    ui.caption(
        "Imagine one flip and ask again. A Bayesian learner expects its forecast to stay (no **drift**), finds two "
        "flips as probable in either order (no **asymmetry**), and ignores the order of its history (no **order "
        "effect**). For a coin the first two are equal, and a network that reads counts cannot fail the third."
    )
    tests = report.tables["tests"]
    ui.values(
        ("Repeat", "Drift", "Asymmetry", "Order effect", "Tolerance", "Verdict"),
        (
            (str(repeat), *(number(each, 2) for each in values), "passes" if coherent else "fails")
            for repeat, (*values, coherent) in enumerate(tests.itertuples(index=False), 1)
        ),
    )
    ui.chart(
        "Drift against the length of the history",
        [
            edge,
            *curves(
                report.tables["coherence"], "n", ("drift", "a", "Drift"), ("tolerance", "total", "Tolerance")
            ),
        ],
        x=flips,
        y=ui.Axis("Probability", scale="log"),
        caption="In each history, three flips in four are ones. The tolerance is 1% of the share of the Brier score that the "
        f"network expects to learn away. Each line is {MEANING}.",
    )


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
    ui.finding(report.findings["answer"])
    if scenario["study"] == "ensemble":
        deep_ensemble(report, scenario.unit.name, scenario["study.vary"])
    else:
        amortised(report, scenario.unit.name, scenario["study.imagined"])


ui.page("What do a neural network's two terms measure?")
ui.controls(
    EXPERIMENT,
    main=["study.vary", "study.test"],
    drawers={"Networks and their data": ["study"], "Seeds and units": ["seeds", "seed", "unit"]},
    figures=figures,
)
ui.link("Your_ensemble", "Check your own model.", "Its predictions and real labels give a verdict.")
ui.link("Testbed", "Grade your own method.", "Against the exact posterior, in simulated worlds.")
