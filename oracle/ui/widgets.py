"""A widget for each declared setting, and one for the presets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from oracle.experiments.base import Experiment, Preset
from oracle.io.tables import numerals
from oracle.scenarios.fields import Choice, Field, Flag, Number, Numbers, as_text
from oracle.scenarios.scenario import Scenario
from oracle.ui import binding, component, state, words


@dataclass(frozen=True)
class Widget:
    name: str
    value: Any
    take: Callable[[Any], object]
    element: Callable[..., object]
    remark: object = None
    """What else it shows that can change: a complaint, a lesson, a slider's value."""
    below: Callable[[], object] = lambda: None

    def draw(self, on_change: Callable[[], object] | None) -> None:
        binding.bind(self.name, self.value, self.take)
        self.element(key=self.name, on_change=on_change)
        self.below()

    def displaced(self) -> bool:
        return st.session_state.get(self.name) != self.value


class _Slider(Widget):
    def draw(self, on_change: Callable[[], object] | None) -> None:
        state.kept("listeners")[self.name] = self.take
        self.element()

    def displaced(self) -> bool:
        return False


def locate(experiment: Experiment, scenario: Scenario, key: str) -> tuple[Field, str]:
    """A setting's declaration, and a name for its widget that differs under each option."""
    parent, _, name = key.rpartition(".")
    fields, widget = experiment.fields, experiment.name
    if parent:
        choice, widget = locate(experiment, scenario, parent)
        assert isinstance(choice, Choice)
        fields, widget = choice.options[scenario[parent]].fields, f"{widget}/{scenario[parent]}"
    return next(field for field in fields if field.name == name), f"{widget}/{name}"


def for_setting(experiment: Experiment, key: str, elsewhere: Sequence[str]) -> Iterator[Widget]:
    """Its own widget, then those of the settings that its option brings."""
    scenario = state.current(experiment)
    if key not in scenario:
        return
    yield _widget(experiment, scenario, key)
    field, _ = locate(experiment, scenario, key)
    for inner in field.options[scenario[key]].fields if isinstance(field, Choice) else ():
        if (name := f"{key}.{inner.name}") not in elsewhere:
            yield from for_setting(experiment, name, elsewhere)


def _widget(experiment: Experiment, scenario: Scenario, key: str) -> Widget:
    field, name = locate(experiment, scenario, key)
    value, mistyped = scenario[key], state.kept("mistyped")

    def take(given: Any) -> None:
        now = state.current(experiment)
        if key not in now or locate(experiment, now, key)[1] != name:
            return  # its option was left a moment ago
        mistyped.pop(name, None)
        typed = isinstance(field, Number) and isinstance(given, str) and numerals.read(given.strip(), ".")
        try:
            state.change(experiment, {key: field.read(typed or given)})
        except ValueError as error:
            mistyped[name] = now[key], given, f"{field.label} {error}. It is still {as_text(now[key])}."
            state.pass_link(experiment.name)

    # The value is also the default, to which a browser falls back if it misses the run that set it.
    def element(kind: Callable[..., object], *arguments: object, **options: object) -> Callable[..., object]:
        return partial(kind, field.label, *arguments, help=field.help or None, **options)

    if isinstance(field, Number) and not state.typing():
        stops = sorted({*field.stops(), value})  # a typed value is an extra stop
        shown = {"name": name, "key": key, "label": field.label, "help": field.help, "value": value}
        shown |= {"stops": stops, "texts": list(map(_stop, stops))}
        return _Slider(name, value, take, partial(component.mount, "slider", f"{name}/slider", shown), value)
    if isinstance(field, Choice):
        labels = {choice: option.label for choice, option in field.options.items()}
        menu = partial(st.radio, horizontal=True) if len(labels) <= 3 else st.selectbox
        drawn = element(menu, labels, list(labels).index(value), format_func=labels.__getitem__)
        return Widget(name, value, take, drawn)
    if isinstance(field, Flag):
        return Widget(name, value, take, element(st.toggle, value))
    if name in mistyped and mistyped[name][0] == value:  # and no other control has changed it since
        _, text, message = mistyped[name]
        return Widget(name, text, take, element(st.text_input, text), message, partial(words.error, message))
    text = as_text(value).replace(",", ", ") if isinstance(field, Numbers) else as_text(value)
    return Widget(name, text, take, element(st.text_input, text))


def _stop(value: float) -> str:
    return f"{int(value):,}" if value % 1 == 0 and abs(value) <= 1e6 else f"{value:.15g}"


def for_presets(experiment: Experiment) -> Iterator[Widget]:
    """It shows the preset whose settings stand unchanged."""
    presets, now = {preset.title: preset for preset in experiment.presets}, state.current(experiment)
    standing = next((title for title in presets if _of_preset(experiment, presets[title]) == now), None)

    def take(title: str | None) -> None:
        if title:
            state.load(_of_preset(experiment, presets[title]))

    menu = partial(
        st.selectbox, "Preset", presets, index=None, placeholder="Your own settings", filter_mode=None
    )
    lesson = partial(words.lesson, presets[standing].lesson) if standing else st.empty
    yield Widget(f"{experiment.name}/preset", standing, take, menu, standing, lesson)


def _of_preset(experiment: Experiment, preset: Preset) -> Scenario:
    now = state.current(experiment)
    # A preset leaves alone the unit, and whether the visitor's own runs are shown.
    return experiment.scenario(
        {**preset.settings, **{key: now[key] for key in ("unit", "yours") if key in now}}
    )
