"""What more data are promised to remove, and what they do remove."""

from dataclasses import dataclass

import streamlit as st

from oracle import ui
from oracle.experiments.reducible import EXPERIMENT, other_models
from oracle.scenarios.scenario import Scenario


def figures(scenario: Scenario) -> None:
    report = ui.run(scenario)
    findings, curve, unit = report.findings, report.tables["curve"], scenario.unit.name
    more = ui.Axis("More observations", scale="count")
    here = ui.ReferenceLine(curve[["more"]], "more", None, "data", frame="more", size=1)
    levels = curve.head(1)

    ui.finding(findings["answer"], frames=dict(report.tables["answers"].to_numpy()))
    ui.chart(
        "Promised and delivered",
        [
            here,
            ui.ReferenceLine(
                levels,
                None,
                "mutual_information",
                "mutual_information",
                "Mutual information",
                dashed=True,
                size=1.5,
            ),
            ui.Line(curve, "more", "promised", "mutual_information", "Promised", size=7, opacity=0.55),
            ui.Band(curve, "more", "delivered_low", "total", y2="delivered_high"),
            ui.Line(curve, "more", "delivered", "total", "Delivered"),
            ui.Band(curve, "more", "divergence_fall_low", "error", y2="divergence_fall_high"),
            ui.Line(curve, "more", "divergence_fall", "error", "Fall in real error", dashed=True),
        ],
        x=more,
        y=ui.Axis(f"Fall ({unit})", zero=True),
        frame=scenario["more"],
        height=300,
        heading=False,
        caption="Promised is the mean fall in total entropy if the new data come from the model itself, and delivered "
        f"is that if they come from the truth. Below 0 is a rise. {findings['method']}",
    )
    ui.sentence(findings["verdict"])

    ui.chart(
        "The entropy that is left",
        [
            here,
            ui.ReferenceLine(
                levels, None, "expected_entropy", "expected_entropy", "Expected entropy", size=1.5
            ),
            ui.ReferenceLine(levels, None, "true_entropy", "truth", "True entropy"),
            ui.Line(curve, "more", "total_promised", "mutual_information", "Promised", size=7, opacity=0.55),
            ui.Band(curve, "more", "total_delivered_high", "total", y2="total_delivered_low"),
            ui.Line(curve, "more", "total_delivered", "total", "Delivered"),
        ],
        x=more,
        y=ui.Axis(f"Total entropy ({unit})"),
        frame=scenario["more"],
    )
    ui.sentence(findings["now"])

    ui.heading("Why the promise is mutual information")
    ui.prose(
        "With $q$ the prediction now and $q_m$ that after $m$ more observations, the promise is what they would say "
        "about the next outcome, $Y$. Endless data would reveal the hypothesis, $\\Theta$:"
    )
    ui.prose(
        "$H(q) - \\mathbb{E}\\,H(q_m) = I(Y; Y_1, \\dots, Y_m) \\;\\nearrow\\; "
        + ui.tex("mutual_information", r"I(Y; \Theta)")
        + "$"
    )
    ui.prose(
        "That mean is over data that the model itself imagines. The truth plays no part in it, so mutual information "
        "is the model's forecast of what is reducible, and a forecast can be wrong."
    )


@dataclass(frozen=True)
class Offer:
    """A button for each model. It is a value, so that the page redraws the buttons when the models change."""

    titles: dict[str, str]

    def __call__(self) -> None:
        with st.container(horizontal=True):
            for name, title in self.titles.items():
                st.button(f"Use {title}", on_click=ui.change, args=(EXPERIMENT, {"model": name}))


def way_forward(scenario: Scenario) -> list[ui.Entry]:
    return [Offer(titles)] if (titles := other_models(scenario)) else []


ui.page("Is it reducible?")
ui.controls(
    EXPERIMENT,
    main=["more", way_forward],
    drawers={"Truth": ["truth"], "Model and prior": ["model", "n"], "Seed and units": ["seed", "unit"]},
    figures=figures,
)
