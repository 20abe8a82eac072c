"""The one control for a visitor's own data.

The widgets own nothing. The uploader hands its file over and is emptied, and all others show the `Source`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

from oracle.experiments.base import Experiment, Report
from oracle.experiments.own_data import OwnData
from oracle.io import tables
from oracle.io.source import Source
from oracle.scenarios.scenario import Scenario
from oracle.ui import binding, running, scene, state, words

Settings = Mapping[str, Any]
_SHOWN_COLUMNS, _SHOWN_CHARACTERS = 12, 30


@dataclass
class _Held:
    source: Source | None = None
    earlier: tuple[Source, Settings] | None = None
    """The source that was displaced last, with its settings."""
    recent: Sequence[Source] = ()
    """Those two as they were lately read and chosen from, for Back to find. The latest is first."""
    turn: int = 0
    """Part of each widget's name, so that no widget outlives the source that it showed."""


@dataclass(frozen=True)
class YourData:
    """Takes files or pasted text, shows what was read, and lets the visitor overrule or clear it.

    Calling it draws it. A subclass ties the source to settings, through the methods up to `remarks`.
    """

    key: str
    """The experiment's name, for a page's main data."""
    title: str = "Your data"
    help: str = tables.LIMITS
    types: Sequence[str] = ("csv", "tsv", "txt", "xlsx")
    megabytes: int = tables.LARGEST_FILE // 10**6
    several: bool = False
    paste: bool = True

    @property
    def _held(self) -> _Held:
        return state.kept("data").setdefault(self.key, _Held())

    @property
    def source(self) -> Source | None:
        return self._held.source

    @property
    def earlier(self) -> Source | None:
        return self._held.earlier[0] if self._held.earlier else None

    def use(self, source: Source | None, settings: Settings | None = None) -> None:
        """Every change passes through here. `settings` are those of a source that is brought back."""
        held, digests = self._held, [each.digest for each in (source, self.earlier) if each]
        usable = [each for each in (source, *held.recent) if each and not each.refusal]
        held.source, held.recent = source, [each for each in usable if each.digest in digests][:10]
        state.pass_link(self.key)

    def owned(self) -> Settings:
        """The settings that go and come back with the source."""
        return {}

    def describes(self, source: Source | None) -> bool:
        """Whether the scenario is about this source."""
        return True

    def recovered(self) -> Source | None:
        """The data that the scenario itself holds."""
        return None

    def read(self, source: Source) -> Source:
        return source.read()

    def head(self, source: Source) -> Mapping[str, list[Any]]:
        return source.table.head() if source.table else {}

    def choices(self, source: Source) -> None:
        """Draws the questions about the source."""

    def remarks(self, source: Source) -> None:
        if source.notes:
            words.note(source.notes[0])
        if source.notes[1:]:
            words.warning(" ".join(source.notes[1:]))
        if source.refusal:
            words.error(source.refusal)

    def menu(
        self, label: str, options: Any, value: Any, take: Callable[[Source, Any], object], **rest: Any
    ) -> None:
        """It shows `value`, or its placeholder for None. A late choice for another source is dropped."""
        held, turn = self._held, self._held.turn
        widget = f"{self.key}/{turn}/{scene.digest((label, list(options)))}"
        binding.bind(
            widget, value, lambda chosen: held.turn == turn and held.source and take(held.source, chosen)
        )
        st.selectbox(label, options, index=None, key=widget, filter_mode=None, **rest)

    def __call__(self) -> None:
        held = self._held
        if not self.describes(held.source):  # a link, a scenario file or Back brought other data
            source = next(filter(self.describes, held.recent), None) or self.recovered()
            if not (source and held.source and source.digest == held.source.digest):
                self._set_aside({})
            held.source, held.turn = source, held.turn + 1
        with st.container(border=True, key=f"data/{self.key}"):
            source, (left, right) = held.source, st.columns(2)
            with left:
                self._inbox()
                if source and (source.table or source.refusal) and not source.has_arrays:
                    with st.container(horizontal=True):
                        self._overrules(source)
            with right:
                self._status()
                if head := list(self.head(source).items())[:_SHOWN_COLUMNS] if source else []:
                    columns = (
                        [str(cell)[:_SHOWN_CHARACTERS] for cell in (name, *cells)] for name, cells in head
                    )
                    names, *rows = zip(*columns, strict=True)
                    words.values(names, rows)
            if source:
                with st.container(horizontal=True):
                    self.choices(source)
                self.remarks(source)

    def _set_aside(self, settings: Settings) -> None:
        """The source in use can be brought back later, unless it was refused."""
        if self.source and not self.source.refusal:
            self._held.earlier = self.source, settings

    def _give(self, source: Source | None, settings: Settings | None = None) -> None:
        self._set_aside(self.owned())
        self._held.turn += not (source and source.text and settings is None)  # typing goes on in one box
        self.use(source, settings)

    def _inbox(self) -> None:
        name, label = f"{self.key}/{self._held.turn}", f"{self.title}: upload a file"
        given: Any = st.file_uploader(
            label, list(self.types), self.several, f"{name}/upload", self.help, max_upload_size=self.megabytes
        )
        if given:
            files = {file.name: file.getvalue() for file in (given if self.several else [given])}
            self._give(self.read(Source(", ".join(files), files)))
            st.rerun()
        if self.paste:
            binding.bind(f"{name}/pasted", text := self.source.text if self.source else "", self._pasted)
            st.text_area("Or paste a table or a list of numbers", text, key=f"{name}/pasted", height=90)

    def _pasted(self, text: str) -> None:
        before = self.source or Source("")
        reading = before.reading if before.text.splitlines()[:1] == text.splitlines()[:1] else {}
        self._give(Source("pasted text", text=text).read(**reading) if text.strip() else None)

    def _overrules(self, source: Source) -> None:
        def overrule(name: str, label: str, options: Mapping[Any, str]) -> None:
            def take(now: Source, value: Any) -> None:
                self.use(self.read(replace(now, reading={**now.reading, name: value})))

            found = options.get(getattr(source.table, name, None))
            shown = {"format_func": options.get, "placeholder": f"Auto: {found}" if found else "Auto"}
            self.menu(label, options, source.reading.get(name), take, **shown)

        if source.sheets:
            overrule("sheet", "Sheet", {name: name for name in source.sheets})
        else:
            overrule("separator", "Separator", {name: name for name in tables.SEPARATORS})
        overrule("header", "Header row", {True: "yes", False: "no"})

    def _status(self) -> None:
        source, earlier = self.source, self._held.earlier
        with st.container(horizontal=True, vertical_alignment="center"):
            status = "Refused" if source and source.refusal else "In use"
            words.sentence(f"{status}: {source.name[:200]}" if source else "Nothing is given yet.")
            if source:
                st.button("Clear", f"{self.key}/clear", on_click=self._give, args=(None,))
        if earlier and earlier[0] is not source:
            label = words.plain(f"Bring back: {earlier[0].name[:40]}")
            st.button(
                label,
                f"{self.key}/back",
                on_click=self._give,
                args=earlier,
                type="tertiary",
                icon=":material/undo:",
            )


@dataclass(frozen=True, kw_only=True)
class YourTable(YourData):
    """Columns of a table as an experiment's data. What is refused leaves the scenario with none."""

    experiment: Experiment
    own: OwnData

    def use(self, source: Source | None, settings: Settings | None = None) -> None:
        if source and settings is None:
            source = self.own.select(source, self.source)
        super().use(source)
        state.change(self.experiment, {"source": "own"})
        if settings or not self.describes(source):
            state.change(
                self.experiment, {**self.own.empty, **(settings or (source.settings if source else {}))}
            )

    def owned(self) -> Settings:
        return {key: value for key, value in state.current(self.experiment).items() if key in self.own.empty}

    def describes(self, source: Source | None) -> bool:
        return self.own.describes(source, state.current(self.experiment))

    def recovered(self) -> Source | None:
        return self.own.recovered(state.current(self.experiment))

    def choices(self, source: Source) -> None:
        def take(role: str, now: Source, column: str | None) -> None:
            if now.table and column in (None, *now.table.columns):
                self.use(replace(now, columns={role: column}))

        if source.table:
            for role, column in self.own.columns(source).items():
                label, without, help = self.own.roles[role]
                shown = {"placeholder": without or "Choose one", "help": help or None}
                self.menu(label, source.table.columns, column, partial(take, role), **shown)

    def remarks(self, source: Source) -> None:
        super().remarks(source)
        if not state.fits_link(state.current(self.experiment)):
            words.warning(
                "These data are too many for the address, so a reload or a shared link will not have them. "
                "To keep them, save the scenario file, under “Link, file and Python”."
            )

    def run(self, scenario: Scenario) -> Report:
        """The scenario's report. After a refusal, which the control shows, the page ends here."""
        if scenario["source"] == "own" and self.source and self.source.refusal:
            scene.end()
        return running.run(scenario)
