"""Each number by two routes, with the residual beside its tolerance."""

import html
from collections.abc import Sequence
from itertools import groupby

import streamlit as st

from oracle import ui

# isort: split
import pandas as pd

from oracle import experiments
from oracle.checks import published
from oracle.checks.families import IDENTITY_DIGITS, STANDARD_ERRORS
from oracle.checks.result import FAULT, Check, Finding, verdict
from oracle.experiments.checks import CHECKERS, check_scenario, standing_checks
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number
from oracle.ui.figures import Figures
from oracle.ui.frame import PAGE_OF, PAGES, sidebar
from oracle.ui.running import once

LABELS = {file: label for group in PAGES.values() for file, label in group.items()}
HEAD = "".join(f"<th>{title}</th>" for title in ("Check", "First", "Second", "Residual", "Tolerance"))


def mark(passed: bool) -> str:
    kind, sign = ("holds", "✓") if passed else ("fails", "✗")
    return f'<b class="{kind}" role="img" aria-label="{kind}">{sign}</b>'


def row(check: Check) -> str:
    value = number(check.value, 12)
    if check.standard_error is not None:
        value = f"{number(check.value, 5)} ± {number(check.standard_error, 2)}"
    cells = (
        f"{mark(check.passed)} {html.escape(check.name)}",
        value,
        number(check.reference, 12),
        *(f"{size:.1e}".replace("-", "−") if size else "0" for size in (check.residual, check.tolerance)),
    )
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"


def drawers(checks: Sequence[Check], opened: int) -> str:
    parts = []
    for index, (title, members) in enumerate(groupby(checks, lambda check: check.group)):
        group = list(members)
        failed = sum(not check.passed for check in group)
        tally = f"{failed} of {len(group)} fail" if failed else f"all {len(group)} hold"
        parts.append(
            f"<details{' open' * (index < opened)}><summary>{mark(not failed)} {html.escape(title)} "
            f"<small>{tally}</small></summary><table><tr>{HEAD}</tr>{''.join(map(row, group))}</table></details>"
        )
    return "".join(parts)


def show(findings: Sequence[Finding], opened: int = 0) -> None:
    """A drawer for each group of checks, the first `opened` of them open, then what had to be left out."""
    if checks := [each for each in findings if isinstance(each, Check)]:
        ui.text("div", 'class="checks"', drawers(checks, opened))
    for reason in dict.fromkeys(each for each in findings if isinstance(each, str)):
        ui.note(reason)


def figures(scenario: Scenario) -> None:
    own = once(("checks", name, fault), scenario, lambda: check_scenario(scenario, fault), "short")
    standing = once(("checks", fault), None, lambda: standing_checks(fault), "long")
    made = [each for each in own + standing if isinstance(each, Check)]
    ui.finding(verdict(own + standing, fault), failed=not all(check.passed for check in made))
    ui.prose(
        "SymPy derives each term from the model's two densities. Each check reaches the same number by two separate "
        "routes, and holds if the **residual**, their difference, is within its **tolerance**."
    )

    if scenario == experiment.scenario():
        ui.heading("That page's default scenario")
        ui.note(
            "To check settings of your own, set them on that page and come here by the sidebar. A reload of this "
            "page forgets them; that page's link or scenario file brings them back."
        )
    else:
        ui.heading("Your scenario")
    show(own, opened=1)
    ui.caption(
        "First and Second are the two routes that a check names, with entropies in nats. *exact* is the derivation, "
        "evaluated to many digits; *decompose* is the fast float64 code behind every page. Monte Carlo is shown "
        f"± its standard error, and is allowed {STANDARD_ERRORS} of them. *Three forms* are the three ways to write "
        "mutual information, each integrated on its own. Where a term is a series, the identity is tested to "
        f"{IDENTITY_DIGITS} digits instead of proved."
    )

    ui.heading("Every family, and the models with an input")
    show(standing)
    ui.caption(
        "Each family is checked at its default prior after seven observations. `uncertainty-oracle check` runs "
        "this list from the command line."
    )
    ui.download(
        "Checks", lambda: pd.DataFrame(check.row() for check in made), "All checks as CSV", unit="nats"
    )

    ui.heading("Six published cases")
    ui.prose(
        "Wimmer et al. (UAI 2023, Figure 2) split the entropy of a coin under six distributions of its bias $p$. "
        "Here they are recomputed, in bits."
    )
    figure = published.table(fault)
    ui.values(
        list(figure), ([title, *(f"{bits:.6f}" for bits in terms)] for title, *terms in figure.to_numpy())
    )
    ui.note(
        "The paper's figure prints a total of 0.80 for the third and 0.97 for the fifth. These are the values of the "
        "distributions as it names them."
    )
    ui.download("Wimmer et al. Figure 2", figure, unit="bits")


ui.page("Can you trust these numbers?")
sidebar()
with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    name = st.selectbox(
        "Check the settings on the page", CHECKERS, format_func=lambda name: LABELS[PAGE_OF[name]], width=320,
        key="checks/page", persist_state="session",
    )  # fmt: skip
    fault = st.toggle(
        "Plant a fault", key="checks/fault", persist_state="session",
        help=f"For you alone, {FAULT}. The checks that depend on it should turn red.",
    )  # fmt: skip
experiment = experiments.find(name)
Figures(experiment, figures).show()
