"""The point in one minute, and the way through the other pages."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from oracle import ui
from oracle.experiments.base import Report
from oracle.experiments.explorer.simulated import BAND_UP_TO, REPEATS
from oracle.experiments.start import DRAWS, EXPERIMENT
from oracle.scenarios.scenario import Scenario


def table(header: Sequence[str], rows: list[Sequence[str]]) -> None:
    ui.prose("\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)))


def growth(report: Report, n: int) -> None:
    curve, marks = report.tables["curve"], list[ui.Mark]()
    for column, colour, label in (
        ("expected_entropy", "expected_entropy", "Expected entropy"),
        ("mutual_information", "mutual_information", "Mutual information"),
        ("divergence", "error", "Real error"),
    ):
        marks += [
            ui.Band(curve, "n", f"{column}_low", colour, y2=f"{column}_high"),
            ui.Line(curve, "n", column, colour, label),
            ui.Points(curve, "n", column, colour, frame="n", size=110, opacity=1),
        ]
    ui.chart(
        "The two terms as data grow", [*marks, ui.Line(curve, "n", "true_entropy", "truth", "True entropy")],
        x=ui.Axis("Observations, n", scale="count"), y=ui.Axis("Entropy (nats)", zero=True), frame=n,
        heading=False, height=215,
        caption=f"Dots mark your n. Bands hold the middle 80% of {REPEATS} other data sets, up to n = {BAND_UP_TO:,}.",
    )  # fmt: skip


def identity() -> None:
    ui.place(st.header, "The identity is exact", anchor=False)
    ui.prose(
        r"A model holds *hypotheses* $p(y\mid\theta)$ about the next outcome $y$, and weighs them: by a *prior* at "
        r"first, by a *posterior* once it has seen data. Their weighted average is its *predictive*, $q(y)$. "
        "The predictive's total entropy splits in two. (A nat is entropy's unit under natural logarithms: 1.44 bits.)"
    )
    ui.place(
        st.latex,
        ui.tex("total", r"\underbrace{H(q)}_{\text{total}}")
        + "="
        + ui.tex(
            "expected_entropy",
            r"\underbrace{\mathbb{E}_\theta\,H\big(p(\cdot\mid\theta)\big)}_{\text{expected entropy}}",
        )
        + "+"
        + ui.tex(
            "mutual_information", r"\underbrace{I(Y;\Theta)}_{\substack{\text{mutual}\\\text{information}}}"
        ),
    )
    ui.prose(
        "The true process $p^*$ appears nowhere in it. A forecast is scored by its *log loss*, the average of "
        r"$-\log q(y)$ over new outcomes. The least possible log loss is the true entropy, $H(p^*)$. What the "
        r"model loses on top of that is its real error, $\mathrm{KL}(p^*\,\|\,q)$. No model can see either."
    )


def hypotheses(report: Report, moment: str, title: str) -> None:
    draws = report.tables[moment]
    ui.chart(
        title,
        [
            ui.Line(
                draws,
                "y",
                "hypothesis",
                "mutual_information",
                f"{DRAWS} hypotheses",
                group="draw",
                size=1.2,
                opacity=0.6,
            ),
            ui.Line(draws, "y", "predictive", "total", "Predictive", where=("draw", 0), size=3),
        ],
        x=ui.Axis("Outcome, y", whole=True),
        y=ui.Axis("Probability", zero=True),
        height=170,
        caption=report.findings[moment],
    )


def disagreement(report: Report) -> None:
    ui.place(st.header, "Mutual information is disagreement", anchor=False)
    ui.columns(
        partial(hypotheses, report, "few", "With little data"),
        partial(hypotheses, report, "now", "At your n"),
    )
    ui.prose(
        "Each thin line is a hypothesis drawn from the posterior. Mutual information measures how far they stray "
        "from their average, whether or not any of them is right. It has three forms:"
    )
    table(
        ("Form", "Formula"),
        [
            ("How much y and θ depend on each other", r"$\mathrm{KL}(p(y,\theta)\,\Vert\,q(y)\,p(\theta))$"),
            (
                "How far a hypothesis is from the predictive",
                r"$\mathbb{E}_\theta\,\mathrm{KL}(p(\cdot\mid\theta)\,\Vert\,q)$",
            ),
            ("What is left of the total", r"$H(q)-\mathbb{E}_\theta\,H(p(\cdot\mid\theta))$"),
        ],
    )
    ui.sentence(report.findings["forms"])


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
    ui.finding(report.findings["answer"], frames=dict(report.tables["answers"].to_numpy()))
    growth(report, scenario["n"])
    ui.prose(
        "Expected entropy is the noise that the model assumes. Mutual information is how much its hypotheses "
        "disagree, and is often mistaken for the real error."
    )
    ui.sentence(report.findings["limit"])
    identity()
    disagreement(report)


ui.page("Is “aleatoric uncertainty” the noise in your data?")
ui.prose(
    "Not unless the model is right. Here a Poisson model learns from counts that vary more than any Poisson's do. "
    "Drag the slider."
)
with st.container(key="ways"):
    ui.link("Explorer", "See the argument", "Any truth against any model, with exact numbers.")
    ui.link("Your_ensemble", "Check my model on my data", "Are my ensemble's two terms any good?")
    ui.link("Testbed", "Grade my method", "On tasks whose right answers are known.")
ui.controls(EXPERIMENT, main=["n"], figures=figures, ahead=["n"])

st.header("Three choices make both numbers", anchor=False)
ui.prose("Keep the data, change one choice, and the terms move while the truth does not.")
ui.link("Regression", "The hypothesis class.", "What a model cannot fit, it books as noise.")
ui.link("Classification", "The same, for labels.", "“Irreducible” noise goes when the model looks closer.")
ui.link("Likelihood", "The likelihood, or loss.", "One data set, four “aleatoric” values.")
ui.link("Prior", "The prior.", "The very same predictions, with opposite splits.")
ui.prose("The usual tests of uncertainty do not settle the matter, and networks are no exception.")
ui.link("Reducible", "More data.", "What a model promises to lose, beside what it does lose.")
ui.link("Out_of_distribution", "Out-of-distribution detection.", "Exact answers can fail it.")
ui.link("Active_learning", "Active learning.", "Exact mutual information can lose to chance.")
ui.link("Networks", "Neural networks.", "Width, decay and training time act as an unstated prior.")
ui.link("Explorer", "Now try your own.", "Any truth against any model, or your own data.")

st.header("What the terms mean", anchor=False)
table(
    ("Term", "It is", "It is not"),
    [
        (
            "Expected entropy, called “aleatoric”",
            "The noise that the model's hypotheses assume, on average",
            "The noise in the process, or a floor that no other model could go below",
        ),
        (
            "Mutual information, called “epistemic”",
            "How much those hypotheses disagree about the next outcome",
            "How wrong the model is, or how much it has left to learn about the truth",
        ),
        ("Total entropy", "The log loss that the model expects", "The log loss that it suffers"),
    ],
)
ui.prose(
    "**The labels hold in one limit.** If the truth is one of the model's hypotheses, the prior does not "
    "rule it out, and the data grow without end, then expected entropy goes to the true entropy, and mutual "
    "information and the real error both go to 0."
)
