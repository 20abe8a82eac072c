"""Each visitor's current scenarios, kept across pages and mirrored in the address."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from oracle.experiments.base import Experiment
from oracle.io.source import Source
from oracle.scenarios.scenario import Scenario, check_version, settle
from oracle.ui.history import DataState, History

LONGEST_LINK = 6000  # characters; common proxies refuse a request line over 8,000
_DATA = "source"  # the choice under which a visitor's data lie
_IDENTITY = "data"  # in the address, beside the settings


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


def history(experiment: str) -> History:
    return kept("histories").setdefault(experiment, History())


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
    if _under(scenario, _DATA) != history(name).now.settings:
        _advance(scenario)
    pass_link(name)


def load(scenario: Scenario, problems: list[str] | None = None) -> None:
    """A preset, a link or a file sets everything anew, even what was mistyped."""
    kept("mistyped").clear()
    replace(scenario, problems)
    _advance(scenario)  # it may be about other files than those held


def _advance(scenario: Scenario) -> None:
    past = history(scenario.experiment)
    past.advance(past.now.sources, _under(scenario, _DATA), fits_link(scenario))


def give(experiment: str, key: str, source: Source | None) -> None:
    """Put a visitor's source, or none, in the control with this key."""
    now, scenario = history(experiment).now, kept("scenarios").get(experiment)
    sources = {name: each for name, each in (now.sources | {key: source}).items() if each}
    history(experiment).advance(sources, now.settings, not scenario or fits_link(scenario))
    pass_link(experiment)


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
        load(experiment.scenario(), [f"{error} It fell back on the first preset."])
        return
    identity, past = query.pop(_IDENTITY, "")[:16], history(experiment.name)
    known = past.states.get(identity) if identity else None
    left_out = query.get(_DATA) == "own" and not _under(query, _DATA)
    given = {**query, **known.settings} if known and left_out else query
    scenario, problems = settle(experiment.name, experiment.fields, given, complete=True, version=version)
    load(scenario, [each for each in problems if not (left_out and each.startswith(f"{_DATA}."))])
    data = _under(scenario, _DATA)
    unknown = DataState(identity, {}, data, gone=bool(identity) or left_out, numbers_gone=left_out)
    if not (identity or left_out or fits_link(scenario)):  # a long address that somebody wrote by hand
        past.advance({}, data, fits_link=False)
        return
    past.now = known if known and known.settings == data else unknown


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


def address(scenario: Scenario) -> dict[str, str]:
    """The link for this visitor, who also has data that no link can hold."""
    query, data = link(scenario), history(scenario.experiment).now
    if data.numbers_gone:  # the address stays as it came, or Back would never get past it
        query = {key: text for key, text in query.items() if not key.startswith(f"{_DATA}.")}
    return query | {_IDENTITY: data.identity} if data.identity else query


def write_link(scenario: Scenario) -> None:
    """A request's address may already be right, and yet give way to the last one written, which it crossed."""
    query, written = address(scenario), kept("written")
    history(scenario.experiment).remember()
    if not st.query_params.to_dict() == query == written.get(scenario.experiment, query):
        st.query_params.from_dict(query)
    written[scenario.experiment] = query
    pass_link(scenario.experiment)
