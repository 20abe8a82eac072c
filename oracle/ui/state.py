"""Each visitor's current scenarios, kept across pages and mirrored in the address."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from oracle.experiments.base import Experiment
from oracle.scenarios.scenario import Scenario, check_version, settle

LONGEST_LINK = 6000  # characters; common proxies refuse a request line over 8,000
_DATA = "source"  # the choice under which a visitor's data lie
LOST = (
    "Your data were too many for the address, so they did not come back with it. Give them again, or open a "
    "saved scenario file."
)


def kept(name: str) -> dict[Any, Any]:
    """A dictionary that belongs to this visitor and outlives a change of page."""
    return st.session_state.setdefault(f"kept/{name}", {})


def typing() -> bool:
    """Whether this visitor has swapped the sliders for text boxes."""
    return kept("preferences").get("typed", False)


def current(experiment: Experiment) -> Scenario:
    scenarios = kept("scenarios")
    if experiment.name not in scenarios:
        scenarios[experiment.name] = experiment.scenario()
    return scenarios[experiment.name]


def _under(settings: Mapping[str, Any], choice: str) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key.startswith(choice + ".")}


def replace(scenario: Scenario, problems: list[str] | None = None) -> None:
    """The settings under an option that is left are kept, and come back when it is chosen again."""
    name = scenario.experiment
    before = kept("scenarios").get(name, {})
    for key, value in before.items():
        if scenario.get(key, value) != value and (left := _under(before, key)):
            kept("options")[name, key, value] = left
    kept("scenarios")[name], kept("problems")[name] = scenario, problems or []
    pass_link(name)


def _chosen(experiment: Experiment, key: str, value: Any) -> dict[str, Any]:
    """The settings that this visitor last had under an option."""
    now = current(experiment)
    if now.get(key) == value:
        return _under(now, key)
    return kept("options").get((experiment.name, key, value), {})


def change(experiment: Experiment, settings: Mapping[str, Any]) -> None:
    """Alter some settings."""
    merged = dict(current(experiment))
    for key in [key for key in settings if key in merged]:
        for left in _under(merged, key):
            del merged[left]
        merged |= _chosen(experiment, key, settings[key])
    replace(*settle(experiment.name, experiment.fields, merged | dict(settings)))


def pass_link(experiment: str) -> None:
    """The address that came with this change may be an old one, and is not to be followed."""
    kept("address")[experiment] = st.query_params.to_dict()


def follow_link(experiment: Experiment) -> None:
    """Take up the address, if it is not one that this visitor's page wrote."""
    query = st.query_params.to_dict()
    if query == kept("address").get(experiment.name):
        return
    if "version" not in query and not query.keys() & current(experiment).keys():
        return
    kept("written").pop(experiment.name, None)
    try:
        version = check_version(query.pop("version", None))
    except ValueError as error:
        replace(experiment.scenario(), [f"{error} It fell back on the first preset."])
        return
    scenario, problems = settle(experiment.name, experiment.fields, query, complete=True, version=version)
    if query.get(_DATA) == "own" and any(
        problem.startswith(f"{_DATA}.") and "is missing" in problem for problem in problems
    ):
        own = _chosen(experiment, _DATA, "own")
        rest = {key: value for key, value in scenario.items() if key not in _under(scenario, _DATA)}
        scenario = experiment.scenario(rest | own)
        problems = [problem for problem in problems if not problem.startswith(f"{_DATA}.")] + [LOST] * (
            not own
        )
    replace(scenario, problems)


def link(scenario: Scenario) -> dict[str, str]:
    """The scenario as an address's query. It holds a visitor's data whole, or not at all."""
    query = scenario.to_query()
    if scenario.bulky or len(urlencode(query)) > LONGEST_LINK:
        query = {key: text for key, text in query.items() if not key.startswith(f"{_DATA}.")}
    while len(urlencode(query)) > LONGEST_LINK:
        del query[max(query, key=lambda key: len(query[key]))]
    return query


def fits_link(scenario: Scenario) -> bool:
    return link(scenario).keys() >= scenario.keys()


def write_link(scenario: Scenario) -> None:
    """A request's address may already be right, and yet give way to the last one written, which it crossed."""
    query, written = link(scenario), kept("written")
    if not st.query_params.to_dict() == query == written.get(scenario.experiment, query):
        st.query_params.from_dict(query)
    written[scenario.experiment] = query
    pass_link(scenario.experiment)
