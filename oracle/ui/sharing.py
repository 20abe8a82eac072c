"""Taking a scenario away, as a link, a file or a script, and bringing a file back."""

from urllib.parse import urlencode

import streamlit as st

from oracle import experiments
from oracle.experiments.base import Experiment
from oracle.scenarios.scenario import LARGEST_FILE, Scenario
from oracle.ui import binding, state, words


def share(experiment: Experiment, scenario: Scenario) -> None:
    binding.bind("share", st.session_state.get("share", False), lambda _: state.pass_link(experiment.name))
    drawer = st.expander("Link, file and Python", key="share", on_change="rerun")
    if drawer.open:
        with drawer:
            _contents(experiment, scenario)


def _contents(experiment: Experiment, scenario: Scenario) -> None:
    if state.fits_link(scenario):
        st.caption("This link holds every setting.")
        st.code(f"{st.context.url or ''}?{urlencode(scenario.to_query())}", language=None)
    else:
        st.caption("Your data are too many for a link. The scenario file holds them.")
    st.download_button(
        "Save scenario file", scenario.to_json(), f"{experiment.name}.json", "application/json",
        on_click="ignore",
    )  # fmt: skip
    _open_file(experiment)
    st.caption("This in Python")
    st.code(experiment.script(scenario), language="python")


def _open_file(experiment: Experiment) -> None:
    widget = f"{experiment.name}/file"
    opened = state.kept("opened")

    def load() -> None:
        opened.clear()
        if file := st.session_state[widget]:
            try:
                scenario, problems = experiments.load(file.getvalue())
            except ValueError as error:
                opened["error"] = f"{error} Your settings are unchanged."
            else:
                state.load(scenario, problems)
                opened["for"] = scenario.experiment

    st.file_uploader(
        "Open a scenario file", type="json", key=widget, on_change=load, max_upload_size=LARGEST_FILE // 10**6
    )
    if "error" in opened:
        words.error(opened.pop("error"))
