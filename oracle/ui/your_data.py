"""The one control for a visitor's own data.

The widgets own nothing. The uploader hands its file over and is emptied, and all others show the `Source`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from oracle.experiments.base import Experiment, Report
from oracle.experiments.own_data import OwnData
from oracle.io import tables
from oracle.io.source import Source
from oracle.scenarios.scenario import Scenario
from oracle.ui import binding, questions, running, scene, state, words

Settings = Mapping[str, Any]
_SHOWN_COLUMNS, _SHOWN_CHARACTERS = 12, 30
_GONE = (
    "The data that this address stood for did not come back with it: they are kept only for a while, and only "
    "until a reload. Give them again, or open a saved scenario file."
)
_YES_OR_NO = {True: "yes", False: "no"}


@dataclass
class _Held:
    shown: Source | None = None
    """The source that the control last had."""
    earlier: tuple[Source, Settings] | None = None
    """The source that was displaced last, with its settings."""
    turn: int = 0
    """Part of each widget's name, so that no widget outlives the source that it showed."""


@dataclass(frozen=True)
class YourData:
    """Takes files or pasted text, shows what was read, and lets the visitor overrule or clear it.

    Calling it draws it. A subclass ties the source to settings, through the methods up to `remarks`.
    """

    key: str
    """The experiment's name; for a page's further data, such as labels, 'ensemble/labels'."""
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
        return state.history(self._page).now.sources.get(self.key)

    @property
    def _page(self) -> str:
        return self.key.partition("/")[0]

    @property
    def recent(self) -> list[Source]:
        """The sources that Back can still find, the latest first."""
        sources = (each.sources.get(self.key) for each in state.history(self._page).latest_first())
        return [source for source in sources if source and not source.refusal]

    def use(self, source: Source | None, settings: Settings | None = None) -> None:
        """Every change passes through here. `settings` are those of a source that is brought back."""
        self._held.shown = source
        state.give(self._page, self.key, source)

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
        if source.question:
            questions.ask(source.question, f"{self.key}/{self._held.turn}", self._for_source(self.answer))
        elif source.refusal:
            words.error(source.refusal)

    def answer(self, source: Source, options: Mapping[str, Any]) -> None:
        """Read the source again with these options. Row numbers belong to one sheet."""
        kept = {} if "sheet" in options else source.reading
        stated = {name: value for name, value in {**kept, **options}.items() if value not in (None, "")}
        self.use(self.read(replace(source, reading=stated)))

    def _for_source(self, take: Callable[[Source, Any], object]) -> Callable[[Any], object]:
        """`take` with the current source. A late choice for another source is dropped."""
        held, turn = self._held, self._held.turn
        return lambda chosen: held.turn == turn and self.source and take(self.source, chosen)

    def menu(
        self, label: str, options: Any, value: Any, take: Callable[[Source, Any], object], **rest: Any
    ) -> None:
        """It shows `value`, or its placeholder for None."""
        widget = f"{self.key}/{self._held.turn}/{scene.digest((label, list(options)))}"
        binding.bind(widget, value, self._for_source(take))
        st.selectbox(label, options, index=None, key=widget, filter_mode=None, **rest)

    def __call__(self) -> None:
        held, source, now = self._held, self.source, state.history(self._page).now
        if not self.describes(source):  # a link or a scenario file brought other data
            source = next(filter(self.describes, self.recent), None) or self.recovered()
            now.sources = {key: each for key, each in (now.sources | {self.key: source}).items() if each}
        if source is not held.shown:
            if not (source and held.shown and source.digest == held.shown.digest):
                self._set_aside({})
            held.shown, held.turn = source, held.turn + 1
        with st.container(border=True, key=f"data/{self.key}"):
            left, right = st.columns(2)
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
            elif now.gone:
                words.warning(_GONE)

    def _set_aside(self, settings: Settings) -> None:
        """The source in use can be brought back later, unless it was refused."""
        if (shown := self._held.shown) and not shown.refusal:
            self._held.earlier = shown, settings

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
            files: dict[str, bytes] = {}
            for place, file in enumerate(given if self.several else [given], 1):
                path, content = PurePath(file.name), file.getvalue()  # two folders' chains may share a name
                taken = files.get(file.name, content) != content
                files[f"{path.stem} ({place}){path.suffix}" if taken else file.name] = content
            self._give(self.read(Source(", ".join(files), files)))
            st.rerun()
        if self.paste:
            binding.bind(f"{name}/pasted", text := self.source.text if self.source else "", self._pasted)
            st.text_area("Or paste a table or a list of numbers", text, key=f"{name}/pasted", height=90)

    def _pasted(self, text: str) -> None:
        before = self.source or Source("")
        same = before.text.splitlines()[:1] == text.splitlines()[:1]
        reading = {name: value for name, value in before.reading.items() if same and name != "rows"}
        self._give(Source("pasted text", text=text).read(**reading) if text.strip() else None)

    def _overrules(self, source: Source) -> None:
        def taking(name: str) -> Callable[[Source, Any], None]:
            return lambda now, value: self.answer(now, {name: value})

        def overrule(name: str, label: str, options: Mapping[Any, str]) -> None:
            found = options.get(getattr(source.table, name, None))
            shown = {"format_func": options.get, "placeholder": f"Auto: {found}" if found else "Auto"}
            self.menu(label, options, source.reading.get(name), taking(name), **shown)

        if source.sheets:
            overrule("sheet", "Sheet", {name: name for name in source.sheets})
        else:
            overrule("separator", "Separator", {name: name for name in tables.SEPARATORS})
        overrule("header", "Header row", _YES_OR_NO)
        widget = f"{self.key}/{self._held.turn}/rows"
        binding.bind(widget, source.reading.get("rows", ""), self._for_source(taking("rows")))
        st.text_input("Rows of data", key=widget, placeholder="Auto", help="Such as 2-5,7 or 3-.")
        # These are set by answering a question, and can then be changed.
        for name, label, options in (
            ("decimal", "Decimal mark", {name: name for name in tables.DECIMALS}),
            ("comments", "Rows with # are comments", _YES_OR_NO),
            ("row_names", "Row names", _YES_OR_NO),
        ):
            if name in source.reading:
                overrule(name, label, options)

    def _status(self) -> None:
        source, earlier = self.source, self._held.earlier
        with st.container(horizontal=True, vertical_alignment="center"):
            status = (
                "In use" if not (source and source.refusal) else "Waiting" if source.question else "Refused"
            )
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

    def answer(self, source: Source, options: Mapping[str, Any]) -> None:
        """Another reading or other columns. Points that were added to these very numbers come back with them."""
        if options.keys() <= self.own.roles.keys():
            self.use(replace(source, columns=options))
        else:
            super().answer(source, options)
        if self.source and (numbers := self.source.settings):
            past = (each.settings for each in state.history(self.key).latest_first()[1:])
            state.change(
                self.experiment, next((each for each in past if numbers.items() <= each.items()), {})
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
                self.answer(now, {role: column})

        if source.table:
            for role, column in self.own.columns(source).items():
                label, without, help, _ = self.own.roles[role]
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
        return running.run(self.own.as_shown(self.source, scenario))
