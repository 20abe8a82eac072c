"""Each visitor's current scenarios, kept across pages and mirrored in the address."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from oracle.experiments.base import Experiment
from oracle.scenarios.scenario import Scenario, check_version, settle

LONGEST_LINK = 6000  # characters; common proxies refuse a request line over 8,000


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


def replace(scenario: Scenario, problems: list[str] | None = None) -> None:
    kept("scenarios")[scenario.experiment] = scenario
    kept("problems")[scenario.experiment] = problems or []
    pass_link(scenario.experiment)


def change(experiment: Experiment, settings: Mapping[str, Any]) -> None:
    """Alter some settings. Those under an option that is left come back when it is chosen again."""
    before = current(experiment)
    merged = dict(before)
    for key, value in settings.items():
        if key in before and before[key] != value:
            left = {name: merged.pop(name) for name in list(merged) if name.startswith(key + ".")}
            if left:
                kept("options")[experiment.name, key, before[key]] = left
            merged |= kept("options").get((experiment.name, key, value), {})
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
    try:
        check_version(query.pop("version", None))
    except ValueError as error:
        replace(experiment.scenario(), [f"{error} It fell back on the first preset."])
    else:
        replace(*settle(experiment.name, experiment.fields, query, complete=True))


def link(scenario: Scenario) -> dict[str, str]:
    """The scenario as an address's query, without the data that are too many for one."""
    query = scenario.to_query()
    while len(urlencode(query)) > LONGEST_LINK:
        del query[max(query, key=lambda key: len(query[key]))]
    return query


def fits_link(scenario: Scenario) -> bool:
    return link(scenario).keys() >= scenario.keys()


def write_link(scenario: Scenario) -> bool:
    """Put the scenario in the address, and say whether all of it fitted."""
    query = link(scenario)
    if st.query_params.to_dict() != query:
        st.query_params.from_dict(query)
    kept("address")[scenario.experiment] = st.query_params.to_dict()
    return len(query) > len(scenario)
