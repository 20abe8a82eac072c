"""What every page begins with: its title, the sidebar and the shared style."""

from pathlib import Path

import streamlit as st

from oracle import experiments
from oracle.ui import component, state
from oracle.ui.colours import readable

_STYLE = Path(__file__).with_name("style.css").read_text(encoding="utf-8")

# A file's name is its page's address, so it never changes.
PAGES = {
    "The argument": {
        "app.py": "Start",
        "pages/Explorer.py": "Explorer",
        "pages/Regression.py": "Hypothesis class: curves",
        "pages/Classification.py": "Hypothesis class: labels",
        "pages/Likelihood.py": "Likelihood, or loss",
        "pages/Prior.py": "Prior",
        "pages/Reducible.py": "Is it reducible?",
        "pages/Out_of_distribution.py": "Out of distribution",
        "pages/Active_learning.py": "Active learning",
        "pages/Networks.py": "Networks",
    },
    "Your own work": {"pages/Testbed.py": "Testbed", "pages/Your_ensemble.py": "Your ensemble"},
    "Proofs": {"pages/Derivations.py": "Derivations", "pages/Checks.py": "Checks"},
}
PAGE_OF = {name: f"pages/{name.capitalize().replace('-', '_')}.py" for name in experiments.NAMES}
PAGE_OF |= {"start": "app.py", "ensemble": "pages/Your_ensemble.py"}


def page(question: str) -> None:
    state.kept("page").clear()
    st.set_page_config(
        page_title=f"{question} · Uncertainty Oracle", layout="wide", initial_sidebar_state=232
    )
    st.html(f"<style>{_STYLE}{readable()}</style>")
    state.kept("page")["begun"] = component.load(question)
    st.title(question, anchor=False)


def _query(file: str) -> dict[str, str] | None:
    """A link holds its page's settings. Were they added on arrival, Back would have two steps to take."""
    name = next((name for name in PAGE_OF if PAGE_OF[name] == file), None)
    return state.address(state.current(experiments.find(name))) if name else None


def sidebar(experiment: str = "") -> None:
    """The link to this experiment's own page holds no settings, as they would soon be old."""
    with st.sidebar.container(key="menu"):
        st.markdown("**Uncertainty Oracle**")
        for group, pages in PAGES.items():
            st.caption(group)
            for file, label in pages.items():
                st.page_link(
                    file, label=label, query_params=None if file == PAGE_OF.get(experiment) else _query(file)
                )


def link(address: str, label: str, blurb: str) -> None:
    file = f"pages/{address}.py"
    st.page_link(
        file, label=f"**{label}** {blurb}", icon=":material/arrow_forward:", query_params=_query(file)
    )


def redirect(experiment: str) -> None:
    """A link that figures.js follows. `st.switch_page` would leave Back the old page with the new one's settings."""
    file = PAGE_OF[experiment]
    st.container(key="redirect").page_link(file, label="Go to this file's page", query_params=_query(file))
