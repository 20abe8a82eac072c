"""Each number by two routes, with the residual beside its tolerance."""

import streamlit as st

from oracle import ui

# isort: split
import pandas as pd

from oracle import experiments
from oracle.checks import published
from oracle.checks.families import IDENTITY_DIGITS, STANDARD_ERRORS
from oracle.checks.result import FAULT, Check, verdict
from oracle.experiments.checks import CHECKERS
from oracle.scenarios.scenario import Scenario
from oracle.ui import checks
from oracle.ui.figures import Figures
from oracle.ui.frame import PAGE_OF, PAGES, sidebar

LABELS = {file: label for group in PAGES.values() for file, label in group.items()}


def figures(scenario: Scenario) -> None:
    own, standing = checks.own(scenario, fault), checks.standing(fault)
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
    checks.show(own, opened=1)
    ui.caption(
        "First and Second are the two routes that a check names, with entropies in nats. *exact* is the derivation, "
        "evaluated to many digits; *decompose* is the fast float64 code behind every page. Monte Carlo is shown "
        f"± its standard error, and is allowed {STANDARD_ERRORS} of them. *Three forms* are the three ways to write "
        "mutual information, each integrated on its own. Where a term is a series, the identity is tested to "
        f"{IDENTITY_DIGITS} digits instead of proved."
    )

    ui.heading("Every family, and the models with an input")
    checks.show(standing)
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
