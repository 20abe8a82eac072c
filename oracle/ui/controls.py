"""A control for each declared setting."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from oracle.experiments.base import Experiment, Preset
from oracle.fields import Choice, Field, Flag, Number, Numbers, as_text
from oracle.scenario import Scenario
from oracle.ui import sharing, state, words
from oracle.ui.figures import Figures, refill, show

Item = str | Callable[[Scenario], object]
"""A setting's key, or a function that draws controls of its own or returns a list of names."""


def controls(
    experiment: Experiment,
    *,
    main: Sequence[Item] = (),
    drawers: Mapping[str, Sequence[Item]] | None = None,
    hidden: Sequence[str] = (),
    figures: Figures | None = None,
    ahead: str | None = None,
) -> Scenario:
    """The presets and `main` controls in place, the `drawers` beside the page, and the scenario they set.

    A choice brings the controls of its option's settings, except for the dotted keys that are `hidden` or
    listed in a place of their own.

    `figures` draws the rest of the page, with `ui`'s elements alone, and a slider then reruns little else.
    `ahead` names a setting whose slider they follow as it is dragged, though the report holds no frames of it.
    """
    state.follow_link(experiment)
    scenario = state.current(experiment)
    listed = [item for items in (main, *(drawers or {}).values()) for item in items if isinstance(item, str)]

    def draw(item: Item) -> None:
        if callable(item):
            names = item(scenario)
            for name in names if isinstance(names, list) else ():
                draw(name)
        elif item in scenario:
            _control(experiment, scenario, item, [*hidden, *listed])

    refills = state.kept("page")["refills"] = bool(figures) and _quick(experiment)
    # What comes and goes leaves an empty place, or all below would be rebuilt. A container is slower.
    if problems := state.kept("problems").get(experiment.name):
        words.warning("Not all of these settings could be used. " + " ".join(problems))
    else:
        st.empty()
    if len(experiment.presets) > 1:
        (_following_presets if refills else _presets)(experiment)
    with st.container(key="main"):
        for item in main:
            draw(item)
    if drawers:
        st.html('<a class="to-settings" href="#settings">All settings, and sharing ↓</a>')
    with st.container(key="settings" if drawers else "sharing"):
        if drawers:
            st.html('<span id="settings"></span>')
        for index, (title, items) in enumerate((drawers or {}).items()):
            with st.expander(title, expanded=index < 2):
                for item in items:
                    draw(item)
        shared = sharing.share(experiment, scenario)
        if drawers:
            _synced("typed", state.typing())
            st.toggle("Type exact values", key="typed", on_change=_remember_typed)
    if figures:
        state.kept("page")["whole"] = problems or shared
        field = _locate(experiment, scenario, ahead)[0] if ahead else None
        show(experiment, figures, field if isinstance(field, Number) else None)
    return scenario


def _quick(experiment: Experiment) -> bool:
    """A control inside a fragment cannot interrupt the script, so it would wait for long work to end."""
    return experiment.queue(state.current(experiment)) != "long"


def _remember_typed() -> None:
    state.kept("preferences")["typed"] = st.session_state["typed"]


def _synced(widget: str, value: Any) -> None:
    # Only when it differs: a value sent to the browser would undo a drag that is under way.
    if widget not in st.session_state or st.session_state[widget] != value:
        st.session_state[widget] = value


def _of_preset(experiment: Experiment, preset: Preset) -> Scenario:
    now = state.current(experiment)
    return experiment.scenario({**preset.settings, "unit": now["unit"]} if "unit" in now else preset.settings)


def _standing(experiment: Experiment) -> str | None:
    """The preset whose settings stand unchanged."""
    now = state.current(experiment)
    return next(
        (preset.title for preset in experiment.presets if _of_preset(experiment, preset) == now), None
    )


def _presets(experiment: Experiment) -> None:
    presets = {preset.title: preset for preset in experiment.presets}
    widget, standing = f"{experiment.name}/preset", _standing(experiment)

    def choose() -> None:
        if title := st.session_state[widget]:
            state.replace(_of_preset(experiment, presets[title]))
            state.kept("mistyped").clear()
            st.rerun()  # the whole page, not only this fragment

    _synced(widget, standing)
    st.selectbox(
        "Preset", presets, index=None, key=widget, on_change=choose, placeholder="Your own settings",
        filter_mode=None,
    )  # fmt: skip
    if standing:
        words.caption(presets[standing].lesson)
    else:
        st.empty()


_following_presets = st.fragment(_presets, key="presets")


def _locate(experiment: Experiment, scenario: Scenario, key: str) -> tuple[Field, str]:
    """A setting's declaration, and a name for its widget that differs under each option."""
    parent, _, name = key.rpartition(".")
    fields, widget = experiment.fields, experiment.name
    if parent:
        choice, widget = _locate(experiment, scenario, parent)
        assert isinstance(choice, Choice)
        fields, widget = choice.options[scenario[parent]].fields, f"{widget}/{scenario[parent]}"
    return next(field for field in fields if field.name == name), f"{widget}/{name}"


def _control(experiment: Experiment, scenario: Scenario, key: str, elsewhere: Sequence[str]) -> None:
    field, widget = _locate(experiment, scenario, key)
    value = scenario[key]
    if isinstance(field, Number) and not state.typing():
        alone = state.kept("page")["refills"]
        (_lone_slider if alone else _slider)(experiment, key, field, f"{widget}/slider", alone)
        return
    mistyped = state.kept("mistyped")

    def changed() -> None:
        mistyped.pop(widget, None)
        try:
            state.change(experiment, {key: field.read(st.session_state[widget])})
        except ValueError as error:
            mistyped[widget] = (
                st.session_state[widget],
                f"{field.label} {error}. It is still {as_text(value)}.",
            )

    shared: dict[str, Any] = {"key": widget, "on_change": changed, "help": field.help or None}
    if isinstance(field, Choice):
        _synced(widget, value)
        labels = {name: option.label for name, option in field.options.items()}
        if len(labels) <= 3:
            st.radio(field.label, labels, format_func=labels.__getitem__, horizontal=True, **shared)
        else:
            st.selectbox(field.label, labels, format_func=labels.__getitem__, **shared)
        for inner in field.options[value].fields:
            if (name := f"{key}.{inner.name}") not in elsewhere:
                _control(experiment, scenario, name, elsewhere)
    elif isinstance(field, Flag):
        _synced(widget, value)
        st.toggle(field.label, **shared)
    else:
        text, message = mistyped.get(widget, (None, None))
        spaced = as_text(value).replace(",", ", ") if isinstance(field, Numbers) else as_text(value)
        _synced(widget, spaced if text is None else text)
        st.text_input(field.label, **shared)
        if message:
            words.error(message)


def _slider(experiment: Experiment, key: str, field: Number, widget: str, alone: bool) -> None:
    value = state.current(experiment).get(key)
    if value is None:  # its option was left a moment ago
        st.rerun()

    def slid() -> None:
        state.change(experiment, {key: field.read(st.session_state[widget])})
        # A typed value is an extra stop, which must leave the slider again.
        if alone and value in field.stops() and _quick(experiment):
            standing = _standing(experiment)
            refill(*["presets"] * (st.session_state.get(f"{experiment.name}/preset", standing) != standing))
        if alone:
            st.rerun()

    _synced(widget, value)
    stops = sorted({*field.stops(), value})
    st.select_slider(
        field.label, stops, format_func=_stop, key=widget, on_change=slid, help=field.help or None
    )


# Outside a fragment it would begin a rerun of the whole page, which voids the download buttons.
_lone_slider = st.fragment(_slider)


def _stop(value: float) -> str:
    return f"{int(value):,}" if value % 1 == 0 and abs(value) <= 1e6 else f"{value:.15g}"
