"""The derivation, for a family or a typed pair."""

import html
import math
from typing import Any

import streamlit as st

from oracle import ui
from oracle.experiments.derivations import EXPERIMENT
from oracle.experiments.derivations.settings import MODEL, TYPED, typed_pair
from oracle.io import isolation
from oracle.io.formulas import syntax
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number
from oracle.ui.words import painted_html

EXPORTS = {
    "latex": ("LaTeX", "latex", "derivation.tex"),
    "numpy": ("NumPy and SciPy", "python", "decompose.py"),
    "mpmath": ("mpmath", "python", "decompose.py"),
}
HOW_TO_TYPE = f"""
- **Densities** must integrate or sum to 1. Use `+ - * / ^`, `y!`, `|y|`, `pi`, `e`, and
  {", ".join(f"`{name}`" for name in (*syntax.FUNCTIONS, "ln"))}. Write every product with `*`.
- **Supports**: `y in [0, inf)`, `y in (0, 1)`, `y in reals`; for counts, `y in 0..inf` or `y in 0..n`.
- **Any other name** is a hyperparameter. It stays a symbol in the working, and takes a number in Values.
- **Limits**: {syntax.LONGEST} characters, nesting {syntax.DEEPEST} deep, exponents up to
  {syntax.LARGEST_EXPONENT}, {isolation.LIMITS.seconds} seconds and {isolation.LIMITS.megabytes} MB.
"""
FORMULAS = ["model.likelihood", "model.outcome", "model.prior", "model.parameter", "model.values"]


def hyperparameters(scenario: Scenario) -> list[str]:
    return [] if scenario["model"] == TYPED else [f"model.{name}" for name in scenario.under("model")]


def how_to_type() -> None:
    st.popover("How to type a pair").markdown(HOW_TO_TYPE)


def flowing(aligned: str) -> str:
    """An aligned block as inline formulas, which the browser breaks wherever the page ends."""
    inside = aligned.removeprefix("\\begin{aligned}").removesuffix("\\end{aligned}")
    lines = inside.replace("\\\\\n&\\qquad {}", "").replace("&\\quad", "").replace("&", "").split("\\\\\n")
    return "\n>\n".join(rf"> $\displaystyle {' '.join(line.split())}$" for line in lines)


def show_steps(rows: list[list[str]]) -> None:
    """Each formula is sent in two layouts, and the page's width picks one."""
    with st.container(key="board"):
        for index, (title, rule, latex) in enumerate(rows, 1):
            st.html(f'<p class="sentence"><b>{index}. {painted_html(title)}.</b> {html.escape(rule)}</p>')
            st.markdown(f"$$\n{latex}\n$$\n\n{flowing(latex)}")


def digits(table: Any, unit: str) -> None:
    """Each exact value above its quadrature, so that the eye can follow the digits."""
    items = []
    for row in table.itertuples():
        items += [f"<dt>{painted_html(row.term)}{unit and f' ({unit})'}</dt>"]
        items += [f"<dd>exact</dd><dd><code>{row.exact.replace('inf', '∞')}</code></dd>"]
        if not math.isnan(row.quadrature):
            difference = f"differs by {number(abs(row.difference), 1)}".replace(" ", "&nbsp;")
            items += [f"<dd>quadrature</dd><dd><code>{row.quadrature:#.15g}</code> &nbsp; {difference}</dd>"]
    ui.text("dl", 'class="digits"', "".join(items))


def exports(texts: dict[str, str]) -> None:
    for tab, (name, (_, language, file)) in zip(
        st.tabs([label for label, _, _ in EXPORTS.values()]), EXPORTS.items(), strict=True
    ):
        tab.code(texts[name], language=language, height=360)
        tab.download_button(f"Save {file}", texts[name], file, key=f"save-{name}", on_click="ignore")


def figures(scenario: Scenario) -> None:
    if scenario["model"] == TYPED:
        try:
            typed_pair(scenario).parse()
        except syntax.FormulaError as error:
            ui.error(error)
            ui.place(st.code, error.pointer, language=None)
            return

    report = ui.run(scenario)
    ui.finding(report.findings["answer"])
    if "problem" in report.findings:
        ui.warning(report.findings["problem"])

    ui.heading("The working")
    ui.caption(
        "Nothing here is stored: each step is derived from the first. Logarithms are natural, Γ is the gamma "
        "function, ψ the derivative of log Γ, and B the beta function."
    )
    ui.place(show_steps, report.tables["steps"][["title", "rule", "latex"]].to_numpy().tolist())

    if "numbers" in report.tables:
        ui.heading("With the numbers in")
        digits(report.tables["numbers"], report.quantities["terms_unit"])
        ui.sentence(report.findings["check"], report.findings.get("limits"))
        ui.download("Exact values", report.tables["numbers"])

    ui.heading("Take it with you")
    ui.place(exports, report.tables["exports"].iloc[0].to_dict())


ui.page("Where do the formulas come from?")
ui.controls(
    EXPERIMENT,
    main=["model", *FORMULAS, lambda scenario: [how_to_type] if scenario["model"] == TYPED else []],
    drawers={"Put numbers in": [hyperparameters, "digits"], "Measure and unit": ["measure", "unit"]},
    hidden=[f"model.{field.name}" for option in MODEL.options.values() for field in option.fields],
    figures=figures,
)
