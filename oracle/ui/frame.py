"""What every page begins with: its title, the sidebar and the shared style."""

from pathlib import Path

import streamlit as st

from oracle import experiments
from oracle.ui import state

_STYLE = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
_SCRIPT = "".join(file.read_text(encoding="utf-8") for file in sorted(Path(__file__).parent.glob("*.js")))

# A file's name is its page's address, so it never changes.
PAGES = {
    "The argument": {
        "app.py": "Start",
        "pages/Explorer.py": "Explorer",
        "pages/Regression.py": "Hypothesis class: curves",
        "pages/Classification.py": "Hypothesis class: labels",
        "pages/Likelihood.py": "Likelihood, or loss",
        "pages/Prior.py": "Prior",
        "pages/Out_of_distribution.py": "Out of distribution",
        "pages/Active_learning.py": "Active learning",
        "pages/Networks.py": "Networks",
    },
    "Your own work": {"pages/Your_ensemble.py": "Your ensemble"},
    "Proofs": {"pages/Derivations.py": "Derivations", "pages/Checks.py": "Checks"},
}
PAGE_OF = {
    "start": "app.py",
    "explorer": "pages/Explorer.py",
    "regression": "pages/Regression.py",
    "classification": "pages/Classification.py",
    "likelihood": "pages/Likelihood.py",
    "prior": "pages/Prior.py",
    "out-of-distribution": "pages/Out_of_distribution.py",
    "active-learning": "pages/Active_learning.py",
    "networks": "pages/Networks.py",
    "ensemble": "pages/Your_ensemble.py",
    "derivations": "pages/Derivations.py",
}


def page(question: str) -> None:
    state.kept("page").clear()
    st.set_page_config(
        page_title=f"{question} · Uncertainty Oracle", layout="wide", initial_sidebar_state=232
    )
    with st.sidebar:
        st.markdown("**Uncertainty Oracle**")
        for group, pages in PAGES.items():
            st.caption(group)
            for file, label in pages.items():
                st.page_link(file, label=label)
    st.html(f"<style>{_STYLE}</style>")
    st.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
    st.title(question, anchor=False)


def link(address: str, label: str, blurb: str) -> None:
    st.page_link(f"pages/{address}.py", label=f"**{label}** {blurb}", icon=":material/arrow_forward:")


def go_to(experiment: str) -> None:
    """Leave for this experiment's page."""
    st.switch_page(PAGE_OF[experiment], query_params=state.link(state.current(experiments.find(experiment))))
