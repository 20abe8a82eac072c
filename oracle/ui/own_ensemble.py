"""A visitor's own predictions: the questions about the files, and a report for that visitor alone."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from oracle.experiments.base import Queue, Report
from oracle.experiments.ensemble import EXPERIMENT, own, study
from oracle.io.predictions.source import READING, stated_reading
from oracle.io.source import Source
from oracle.messages import Question
from oracle.scenarios.scenario import Scenario
from oracle.ui import questions, running, scene, state, widgets, words
from oracle.ui.your_data import Settings, YourData

_ARRAYS = ("npy", "npz", *YourData.types)
_FILES: dict[str, Any] = {"megabytes": study.LARGEST_UPLOAD, "paste": False}
_MOST_ROLES = 24  # menus; the members of a wider table are named by a glob
_NOT_KEPT = (
    "Your files stay in this session. After a reload or from a link, give them again, and the settings apply."
)
_now = partial(state.current, EXPERIMENT)


def _say(settings: Settings) -> None:
    state.change(EXPERIMENT, {"view": "file", **settings})


def _remembered(name: str, inputs: Hashable, work: Callable[[], Any], queue: Queue = "short") -> Any:
    """What `work` gave, its `Question`, or its complaint as text. It is done again only when `inputs` change."""
    kept = state.kept("ensemble")
    if kept.get(name, (None,))[0] != inputs:
        try:
            kept[name] = inputs, running.working(work, queue)
        except ValueError as error:
            kept[name] = inputs, own.complaint(error) if name in ("head", "variables") else own.asked(error)
    return kept[name][1]


def _needed(*arguments: Any) -> Any:
    """As `_remembered`, but a question or a complaint ends the page."""
    result = _remembered(*arguments)
    if isinstance(result, Question):
        questions.ask(result, "ensemble/question", _answer)
        scene.end()
    if isinstance(result, str):
        words.error(result)
        scene.end()
    return result


def _answer(options: Mapping[str, Any]) -> None:
    for control in (PREDICTIONS, _LABELS, _INPUTS):
        reading = stated_reading(options.get("read", ()), control.table)
        reading |= {name: options[name] for name in READING if name in options and control is PREDICTIONS}
        if reading and control.source:
            control.answer(control.source, reading)
    _say({})
    _say(own.answered(options, _now()))


def _ask(*keys: str) -> None:
    for key in keys:
        next(widgets.for_setting(EXPERIMENT, key, ())).draw(None)


def _ask_if_answered(*keys: str) -> None:
    """These are set by answering a question, and can then be changed."""
    _ask(*(key for key in keys if _now()[key] != own.BLANK[key]))


@dataclass(frozen=True)
class _Files(YourData):
    table: str = ""
    """"labels" or "inputs", or nothing for the predictions."""

    def read(self, source: Source) -> Source:
        return own.read(source)

    def answer(self, source: Source, options: Mapping[str, Any]) -> None:
        super().answer(source, options)
        before, after = (each and each.table and each.table.columns for each in (source, self.source))
        if before and before != after:
            _say(own.without_roles(_now(), self.table))

    def choices(self, source: Source) -> None:
        """A menu of roles for each column."""
        found = own.roles_in(source, self.table, _now())
        if not found.columns:
            return
        with st.container(horizontal=True, vertical_alignment="bottom"):
            for column in own.role_columns(found, _now())[:_MOST_ROLES]:
                role, is_stated = found.assigned.get(column), column in found.stated
                self.menu(
                    words.plain(f"Role of {column[:40]}"),
                    list(own.role_names(self.table, _now())),
                    role if is_stated else None,
                    partial(self._take_role, column),
                    placeholder=f"Auto: {role}" if role and not is_stated else "Auto",
                    width=155,
                )
            if own.has_roles(_now(), self.table):
                st.button(
                    "Reset the roles", f"{self.key}/roles", icon=":material/undo:",
                    on_click=lambda: _say(own.without_roles(_now(), self.table)),
                )  # fmt: skip

    def _take_role(self, column: str, source: Source, role: str | None) -> None:
        _say({})
        _say(own.with_role(own.roles_in(source, self.table, _now()), column, role, _now()))


class _Companion(_Files):
    """Labels or inputs. What was said of one file of them does not apply to the next."""

    def use(self, source: Source | None, settings: Settings | None = None) -> None:
        _say({})
        if self.source and not (source and source.digest == self.source.digest):
            blank = {key: own.BLANK[key] for key in own.OF_TABLE[self.table]}
            _say(blank | own.without_roles(_now(), self.table))
        super().use(source)


_LABELS = _Companion("ensemble/labels", "Labels", own.LABEL_FORMS, _ARRAYS, table="labels", **_FILES)
_INPUTS = _Companion("ensemble/inputs", "Inputs", own.INPUT_FORMS, table="inputs", **_FILES)


class _Predictions(_Files):
    def describes(self, source: Source | None) -> bool:
        if source:
            return source.digest == _now()["view.file"]
        return not any(map(self.describes, self.recent))

    def owned(self) -> Settings:
        return {key: value for key, value in _now().items() if key in own.BLANK}

    def use(self, source: Source | None, settings: Settings | None = None) -> None:
        """Labels and inputs belong to one set of predictions, and come back with it."""
        past = (each.sources for each in state.history("ensemble").latest_first())
        same = (
            each for each in past if source and self.key in each and each[self.key].digest == source.digest
        )
        is_known = settings is not None or (source and self.source and source.digest == self.source.digest)
        companions = next(same, {}) if is_known else {}
        super().use(source)
        for control in (_LABELS, _INPUTS):
            state.give("ensemble", control.key, companions.get(control.key))
        _say({})
        _say(settings or own.settings_for(source, _now()))

    def head(self, source: Source) -> Mapping[str, list[Any]]:
        if source.table or source.refusal:
            return super().head(source)
        array = _now()["view.array"]
        found = _remembered("head", (source, array), partial(own.head, source, array))
        return {} if isinstance(found, str) else found

    def choices(self, source: Source) -> None:
        with st.container():
            super().choices(source)
            with st.container(horizontal=True):
                self._meaning(source)
            if _now()["view.kind"] == "draws":
                _ask("view.likelihood")

    def _meaning(self, source: Source) -> None:
        """What the values are, and what their axes count."""
        file, kind = own.files(source)[0], _now()["view.kind"]
        _ask("view.kind")
        if kind == "draws":
            _ask("view.log_prior")
            _ask_if_answered("view.warmup", "view.thin", "view.indices_from")
        else:
            _ask(
                *(["view.variances"] if kind == "means" else []), *(["view.members"] if file.is_table else [])
            )
        if (file.suffix == ".npz") if kind == "draws" else file.is_table:
            _ask("view.layout")
        elif kind == "draws":
            _ask_if_answered("view.layout")
        _ask_if_answered("view.items")
        with suppress(ValueError):  # the figures say why
            if kind != "draws" and len(names := file.candidates()) > 1:
                chosen = next((name for name in names if name == _now()["view.array"]), None)
                self.menu(
                    "Array of predictions",
                    names,
                    chosen,
                    lambda _, name: _say({"view.array": name or "", "view.layout": ""}),
                )
            for axis, (length, name) in enumerate(own.axes(source, _now())):
                label, take = f"Axis {axis}, of length {length:,}", partial(self._take_axis, axis)
                self.menu(label, own.AXIS_NAMES, name, take, placeholder="What it counts")

    def _take_axis(self, axis: int, source: Source, name: str | None) -> None:
        _say({})
        with suppress(ValueError):  # no array is chosen any more
            names = [
                name if at == axis else before for at, (_, before) in enumerate(own.axes(source, _now()))
            ]
            _say({"view.layout": " ".join(each or "?" for each in names)})

    def remarks(self, source: Source) -> None:
        if _now()["view.kind"] == "draws" and not source.refusal:
            words.note(_remembered("variables", source, partial(own.variables_in, source)))
        super().remarks(source)
        words.note(_NOT_KEPT)


PREDICTIONS = _Predictions("ensemble", "Predictions", study.LIMITS, ("nc", *_ARRAYS), several=True, **_FILES)


def ask() -> None:
    PREDICTIONS()
    if not PREDICTIONS.source:
        is_said = state.history("ensemble").now.gone  # by the control
        (words.warning if _now()["view.file"] and not is_said else words.note)(_NOT_KEPT)
        words.caption(own.FORMS)
        return
    if _now()["view.kind"] == "draws":
        with st.expander("Inputs, if the likelihood has covariates", expanded=bool(_INPUTS.source)):
            _INPUTS()
            _ask_if_answered("view.match_inputs")
    with st.expander("Labels, if you have them", expanded=bool(_LABELS.source)):
        _LABELS()
        with st.container(horizontal=True):
            if _now()["view.kind"] != "means":
                (_ask if _LABELS.source else _ask_if_answered)("view.labels")
                _ask("view.classes")
            _ask("view.ignore_label")
            _ask_if_answered("view.match", "view.labels_from")


def report(scenario: Scenario) -> Report:
    """The page ends here until the files can be read and every question about them has its answer."""
    source, labels = PREDICTIONS.source, _LABELS.source
    covariates = _INPUTS.source if scenario["view.kind"] == "draws" else None
    if not source or any(each and each.refusal for each in (source, labels, covariates)):
        scene.end()
    if question := own.question(source, scenario):
        words.sentence(question)
        scene.end()
    inputs, measure = (source, labels, covariates, *scenario.under("view").values()), scenario["measure"]
    loaded = _needed("loaded", inputs, partial(own.loaded, source, labels, covariates, scenario))
    split = _needed("split", (inputs, measure), partial(study.split, loaded, measure), study.queue(loaded))
    result = _needed("report", (inputs, scenario), partial(study.study, loaded, scenario, known=split))
    words.sentence(
        *(text for key, text in result.findings.items() if "read" in key and text not in source.notes)
    )
    return result
