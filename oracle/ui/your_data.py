"""The one control for a visitor's own data.

The widgets own nothing. The uploader hands its file over and is emptied, and all others show the `Source`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from oracle.experiments.base import Experiment, Report
from oracle.experiments.own_data import OwnData
from oracle.io import tables
from oracle.io.source import Source
from oracle.scenarios.scenario import Scenario
from oracle.ui import binding, running, scene, state, words

_HEADERS = {True: "Yes", False: "No"}
_SHOWN_COLUMNS, _SHOWN_CHARACTERS = 12, 30


@dataclass
class _Held:
    source: Source | None = None
    earlier: tuple[Source, Mapping[str, Any]] | None = None
    """The source that was displaced last, with its settings."""
    turn: int = 0
    """Part of each widget's name, so that no widget outlives the source that it showed."""


@dataclass(frozen=True)
class YourData:
    """Takes files or pasted text, shows what was read, and lets the visitor overrule or clear it."""

    key: str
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

    def owned(self) -> Mapping[str, Any]:
        """The settings that go and come back with the source."""
        return {}

    def use(self, source: Source | None, settings: Mapping[str, Any] | None = None) -> None:
        """Every change passes through here. `settings` are those of a source that is brought back."""
        self._held.source = source

    def give(self, source: Source | None, settings: Mapping[str, Any] | None = None) -> None:
        """Put another source in use. The one that it displaces can be brought back, unless it was refused."""
        held = self._held
        if held.source and not held.source.refusal:
            held.earlier = held.source, self.owned()
        elif settings is not None:
            held.earlier = None
        held.turn += not (source and source.text and settings is None)  # typing goes on in the same box
        self.use(source, settings)

    def menu(
        self,
        name: str,
        label: str,
        options: Any,
        value: Any,
        take: Callable[[Source, Any], object],
        **rest: Any,
    ) -> None:
        """A menu that shows `value`, or its placeholder for None. A late choice for another source is dropped."""
        held, turn = self._held, self._held.turn
        widget = f"{self.key}/{name}/{turn}-{abs(hash(tuple(options)))}"
        binding.bind(
            widget, value, lambda chosen: held.turn == turn and held.source and take(held.source, chosen)
        )
        st.selectbox(label, options, index=None, key=widget, filter_mode=None, **rest)

    def __call__(self) -> Sequence[str] | None:
        with st.container(border=True, key=f"data/{self.key}"):
            source, (left, right) = self.source, st.columns(2)
            with left:
                self._inbox()
            with right:
                self._status()
                if source and source.table:
                    head = list(source.table.head(5).items())[:_SHOWN_COLUMNS]
                    rows = zip(
                        *([str(cell)[:_SHOWN_CHARACTERS] for cell in cells] for _, cells in head), strict=True
                    )
                    words.values([name[:_SHOWN_CHARACTERS] for name, _ in head], rows)
            if source:
                with st.container(horizontal=True):
                    self.choices(source)
                self.remarks(source)
        return None

    def _inbox(self) -> None:
        name = f"{self.key}/%s/{self._held.turn}"
        label = f"{self.title}: upload {'files' if self.several else 'a file'}"
        given: Any = st.file_uploader(
            label, list(self.types), self.several, name % "upload", self.help, max_upload_size=self.megabytes
        )
        if given:
            files = {file.name: file.getvalue() for file in (given if self.several else [given])}
            self.give(Source(", ".join(files), files).read())
            st.rerun()
        if self.paste:
            binding.bind(name % "pasted", self.source.text if self.source else "", self._pasted)
            st.text_area("Or paste a table or a list of numbers", key=name % "pasted", height=90)

    def _pasted(self, text: str) -> None:
        before = self.source or Source("")
        corrected = before.text.splitlines()[:1] == text.splitlines()[:1]
        self.give(
            Source("pasted text", text=text).read(**before.reading if corrected else {})
            if text.strip()
            else None
        )

    def _status(self) -> None:
        source, earlier = self.source, self._held.earlier
        words.sentence(f"In use: {source.name[:200]}." if source else "Nothing is given yet.")
        with st.container(horizontal=True):
            if source:
                st.button("Clear", f"{self.key}/clear", on_click=self.give, args=(None,))
            if earlier:
                label = words.plain(f"Bring back: {earlier[0].name[:40]}")
                st.button(label, f"{self.key}/back", on_click=self.give, args=earlier, type="tertiary")

    def choices(self, source: Source) -> None:
        def overrule(name: str, label: str, options: Mapping[Any, str], found: Any) -> None:
            self.menu(
                name, label, options, source.reading.get(name), lambda now, value: self.use(now.read(**{name: value})),
                format_func=options.__getitem__, placeholder=f"Auto: {options[found]}" if found in options else "Auto",
            )  # fmt: skip

        table = source.table
        if source.sheets:
            overrule("sheet", "Sheet", {name: name for name in source.sheets}, table and table.sheet)
        elif source.is_table:
            overrule(
                "separator",
                "Separator",
                {name: name for name in tables.SEPARATORS},
                table and table.separator,
            )
        if source.is_table:
            overrule("header", "Header row", _HEADERS, table and table.header)

    def remarks(self, source: Source) -> None:
        if source.notes:
            words.note(source.notes[0])
        if source.notes[1:]:
            words.warning(" ".join(source.notes[1:]))
        if source.refusal:
            words.error(source.refusal)


@dataclass(frozen=True, kw_only=True)
class YourTable(YourData):
    """Columns of a table as an experiment's data. What is refused leaves the scenario with none."""

    experiment: Experiment
    own: OwnData = field(repr=False)

    def owned(self) -> Mapping[str, Any]:
        now = state.current(self.experiment)
        return {key: now[key] for key in self.own.empty if key in now}

    def use(self, source: Source | None, settings: Mapping[str, Any] | None = None) -> None:
        if source and settings is None:
            source = self.own.select(source, self.source)
        super().use(source)
        state.change(self.experiment, {"source": "own"})
        if settings is not None or not self.own.describes(source, state.current(self.experiment)):
            state.change(
                self.experiment, {**self.own.empty, **(source.settings if source else {}), **(settings or {})}
            )

    def run(self, scenario: Scenario) -> Report:
        """The scenario's report. After a refusal, which the control shows, the page ends here."""
        if scenario["source"] == "own" and self.source and self.source.refusal:
            scene.end()
        return running.run(scenario)

    def __call__(self) -> None:
        held, scenario = self._held, state.current(self.experiment)
        if not self.own.describes(held.source, scenario):  # a link, a file or Back brought other data
            known = (
                held.earlier and held.earlier[0].settings and self.own.describes(held.earlier[0], scenario)
            )
            source = held.earlier[0] if held.earlier and known else self.own.recovered(scenario)
            if held.source and held.source.settings:
                held.earlier = held.source, {}
            held.source, held.turn = source, held.turn + 1
        super().__call__()

    def choices(self, source: Source) -> None:
        def take(role: str, now: Source, column: str | None) -> None:
            if now.table and column in (None, *now.table.columns):
                self.use(replace(now, columns={role: column}))

        for role, column in self.own.columns(source).items() if source.table else ():
            each = self.own.roles[role]
            self.menu(
                role, each.label, source.table.columns if source.table else (), column, partial(take, role),
                placeholder=each.without or "Choose one", help=each.help or None,
            )  # fmt: skip
        super().choices(source)

    def remarks(self, source: Source) -> None:
        super().remarks(source)
        if source.settings and not state.fits_link(state.current(self.experiment)):
            words.warning(
                "These data are too many for the address, so a reload or a shared link will not have them. "
                "To keep them, save the scenario file, under “Link, file and Python”."
            )
