"""Where a page's controls stand, and how little has to rerun when one of them changes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from oracle.experiments.base import Experiment
from oracle.scenarios.fields import Field, Number, Text
from oracle.scenarios.scenario import Scenario
from oracle.ui import binding, frame, sharing, state, widgets, words
from oracle.ui.figures import Figures
from oracle.ui.widgets import Widget

Entry = str | Callable[[], object]
"""A setting's key, or a function that draws controls of its own."""
Item = str | Callable[[Scenario], Sequence[Entry]]
"""A setting's key, or a function that says, without drawing anything, which entries belong in its place."""


def controls(
    experiment: Experiment,
    *,
    main: Sequence[Item] = (),
    drawers: Mapping[str, Sequence[Item]] | None = None,
    hidden: Sequence[str] = (),
    figures: Callable[[Scenario], object] = lambda _: None,
    ahead: Sequence[str] = (),
) -> Scenario:
    """The presets and `main` controls in place, the `drawers` beside the page, and the scenario they set.

    A choice brings the controls of its option's settings, except for the dotted keys that are `hidden` or
    listed in a place of their own.

    `figures` draws the rest of the page, with `ui`'s elements alone, and a control then reruns little else.
    While the first `main` slider is dragged, what has frames follows it and the rest is dimmed. `ahead` names cheap
    settings whose frames are worked out beforehand, so that all of the figures follow their sliders.
    """
    binding.take_up()
    if binding.from_page() and experiment.name in state.kept("address"):
        state.pass_link(experiment.name)
    state.follow_link(experiment)
    scenario = state.current(experiment)
    frame.sidebar(experiment.name)
    state.write_link(scenario)
    items = [item for items in (main, *(drawers or {}).values()) for item in items]
    panel = _Panel(experiment, main, items, [*hidden, *(item for item in items if isinstance(item, str))])
    panel.outline = panel.quick_outline()

    # What comes and goes leaves an empty place, or all below would be rebuilt. A container is slower.
    if (opened := state.kept("opened").pop("for", experiment.name)) != experiment.name:
        frame.redirect(opened)
    elif problems := state.kept("problems").get(experiment.name):
        words.warning(" ".join(["Not all of these settings could be used.", *problems]))
    else:
        st.empty()
    if len(experiment.presets) > 1:
        panel.part("presets", partial(widgets.for_presets, experiment))
    with st.container(key="main"):
        panel.draw(main)
    if drawers:
        st.html('<a class="to-settings" href="#settings">All settings, and sharing ↓</a>')
    with st.container(key="settings" if drawers else "sharing"):
        if drawers:
            st.html('<span id="settings"></span>')
        for index, (title, inside) in enumerate((drawers or {}).items()):
            with st.expander(title, expanded=index < 2):
                panel.draw(inside)
        sharing.share(experiment, scenario)
        if drawers:
            binding.bind("typed", state.typing(), lambda typed: state.kept("preferences").update(typed=typed))
            st.toggle(
                "Type exact values",
                state.typing(),
                key="typed",
                on_change=state.pass_link,
                args=(experiment.name,),
            )
    numbers = (key for key in _entries(main, scenario) if isinstance(panel.declared(key), Number))
    slider = next(map(str, numbers), None)
    quick = panel.outline is not None
    Figures(experiment, figures, slider, ahead if quick else (), panel.changed if quick else None).show()
    return scenario


def _entries(items: Sequence[Item], scenario: Scenario) -> list[Entry]:
    entries = [entry for item in items for entry in (item(scenario) if callable(item) else [item])]
    return [entry for entry in entries if callable(entry) or entry in scenario]


def _form(shown: Iterable[Widget]) -> object:
    return [(widget.name, widget.remark) for widget in shown]


@dataclass
class _Panel:
    """Each item is a fragment, so that a change reruns only those that it outdates."""

    experiment: Experiment
    main: Sequence[Item]
    items: Sequence[Item]
    elsewhere: Sequence[str]
    outline: Sequence[object] | None = None
    """As it was drawn, or None if each change reruns the whole page. If it changes, so does the layout."""
    parts: dict[str, tuple[Callable[[], Iterable[Widget]], object]] = field(default_factory=dict)

    def declared(self, entry: Entry) -> Field | None:
        scenario = state.current(self.experiment)
        return None if callable(entry) else widgets.locate(self.experiment, scenario, entry)[0]

    def quick_outline(self) -> Sequence[object] | None:
        """A fragment cannot interrupt long work or a typed formula, nor redraw a warning or the open link."""
        scenario = state.current(self.experiment)
        entries = _entries(self.items, scenario)
        whole = (
            self.experiment.queue(scenario) == "long"
            or any(isinstance(self.declared(entry), Text) for entry in entries)
            or state.kept("problems").get(self.experiment.name)
            or st.session_state.get("share")
        )
        outline = [*_entries(self.main, scenario), *filter(callable, entries), state.fits_link(scenario)]
        return None if whole else outline

    def draw(self, items: Sequence[Item]) -> None:
        for item in items:
            for entry in _entries([item], state.current(self.experiment)):
                if callable(entry):
                    entry()
            self.part(f"item/{self.items.index(item)}", partial(self._settings, item))

    def _settings(self, item: Item) -> Iterator[Widget]:
        for entry in _entries([item], state.current(self.experiment)):
            if isinstance(entry, str):
                yield from widgets.for_setting(self.experiment, entry, self.elsewhere)

    def part(self, key: str, wanted: Callable[[], Iterable[Widget]]) -> None:
        def draw() -> None:
            shown = list(wanted())
            for widget in shown:
                widget.draw(None if self.outline is None else self.changed)
            self.parts[key] = wanted, _form(shown)

        if self.outline is None:
            with st.container():  # as a fragment has, so that the controls stay in place
                draw()
        else:
            st.fragment(draw, key=key)()

    def changed(self) -> None:
        binding.take_up()
        # AppTest has no address, and would forget all that lies outside the fragments.
        if self.quick_outline() == self.outline and "drawn" in state.kept("page") and st.context.url:
            st.rerun([*filter(self._stale, self.parts), "figures"])
        st.rerun()

    def _stale(self, key: str) -> bool:
        wanted, drawn = self.parts[key]
        shown = list(wanted())
        return _form(shown) != drawn or any(each.displaced() for each in shown)
