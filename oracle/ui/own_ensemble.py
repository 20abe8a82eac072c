"""A visitor's own predictions: the questions about the files, and a report for that visitor alone."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from oracle.experiments.base import Queue, Report
from oracle.experiments.ensemble import EXPERIMENT, own, study
from oracle.io.source import Source
from oracle.scenarios.scenario import Scenario
from oracle.ui import running, scene, state, widgets, words
from oracle.ui.your_data import Settings, YourData

_FILES: dict[str, Any] = {
    "types": ("npy", "npz", *YourData.types),
    "megabytes": study.LARGEST_UPLOAD,
    "paste": False,
}
_NOT_KEPT = (
    "Your files stay in this session. After a reload or from a link, give them again, and the settings apply."
)
_now = partial(state.current, EXPERIMENT)


def _say(settings: Settings) -> None:
    state.change(EXPERIMENT, {"view": "file", **settings})


def _remembered(name: str, inputs: Hashable, work: Callable[[], Any], queue: Queue = "short") -> Any:
    """What `work` gave, or its complaint as text. It is done again only when `inputs` change."""
    kept = state.kept("ensemble")
    if kept.get(name, (None,))[0] != inputs:
        try:
            kept[name] = inputs, running.working(work, queue)
        except ValueError as error:
            kept[name] = inputs, own.complaint(error)
    return kept[name][1]


def _needed(*arguments: Any) -> Any:
    """As `_remembered`, but a complaint ends the page."""
    if isinstance(result := _remembered(*arguments), str):
        words.error(result)
        scene.end()
    return result


def _ask(*keys: str) -> None:
    for key in keys:
        next(widgets.for_setting(EXPERIMENT, key, ())).draw(None)


class _Files(YourData):
    def read(self, source: Source) -> Source:
        return own.read(source)


class _Labels(_Files):
    def use(self, source: Source | None, settings: Settings | None = None) -> None:
        replaced = self.source and not (source and source.digest == self.source.digest)
        _say({key: own.BLANK[key] for key in own.OF_LABELS if replaced})
        super().use(source)


def _labels(predictions: Source) -> YourData:
    """Each set of predictions has a place of its own for labels."""
    return _Labels(f"labels-{predictions.digest}", "Labels", own.LABEL_FORMS, **_FILES)


class _Predictions(_Files):
    def describes(self, source: Source | None) -> bool:
        if source:
            return source.digest == _now()["view.file"]
        return not any(map(self.describes, self._held.recent))

    def owned(self) -> Settings:
        return {key: value for key, value in _now().items() if key in own.BLANK}

    def use(self, source: Source | None, settings: Settings | None = None) -> None:
        super().use(source)
        _say({})
        _say(settings or own.settings_for(source, _now()))
        held, wanted = state.kept("data"), [_labels(each).key for each in (source, self.earlier) if each]
        for key in [key for key in held if key.startswith("labels-") and key not in wanted]:
            del held[key]

    def head(self, source: Source) -> Mapping[str, list[Any]]:
        if source.table or source.refusal:
            return super().head(source)
        array = _now()["view.array"]
        found = _remembered("head", (source, array), partial(own.head, source, array))
        return {} if isinstance(found, str) else found

    def choices(self, source: Source) -> None:
        file, kind = own.files(source)[0], _now()["view.kind"]
        _ask("view.kind", *{"means": ["view.variances"], "draws": ["view.likelihood"]}.get(kind, []))
        _ask(*["view.layout"] * (file.is_table != (kind == "draws")))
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


PREDICTIONS = _Predictions("ensemble", "Predictions", study.LIMITS, several=True, **_FILES)


def ask() -> None:
    PREDICTIONS()
    if not (source := PREDICTIONS.source):
        (words.warning if _now()["view.file"] else words.note)(_NOT_KEPT)
        words.caption(own.FORMS)
        return
    labels = _labels(source)
    with st.expander("Labels, if you have them", expanded=bool(labels.source)):
        labels()
        if _now()["view.kind"] in ("probabilities", "logits"):
            with st.container(horizontal=True):
                _ask(*own.OF_LABELS[not labels.source :])


def report(scenario: Scenario) -> Report:
    """The page ends here until the files can be read and every question about them has its answer."""
    source = PREDICTIONS.source
    labels = source and _labels(source).source
    if not source or source.refusal or (labels and labels.refusal):
        scene.end()
    if question := own.question(source, scenario):
        words.sentence(question)
        scene.end()
    inputs, measure = (source, labels, *scenario.under("view").values()), scenario["measure"]
    loaded = _needed("loaded", inputs, partial(own.loaded, source, labels, scenario))
    split = _needed("split", (inputs, measure), partial(study.split, loaded, measure), study.queue(loaded))
    result = _needed("report", (inputs, scenario), partial(study.study, loaded, scenario, known=split))
    words.sentence(
        *(text for key, text in result.findings.items() if "read" in key and text not in source.notes)
    )
    return result
