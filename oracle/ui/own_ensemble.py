"""A visitor's own predictions: the uploads, their layout, and a report for that visitor alone."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import streamlit as st

from oracle.ensembles.layout import AXES
from oracle.experiments.base import Queue, Report
from oracle.experiments.ensemble import EXPERIMENT, study
from oracle.io import tables
from oracle.io.predictions.files import File, load
from oracle.io.predictions.long_table import LongTable
from oracle.scenarios.scenario import Scenario
from oracle.ui import binding, running, scene, state, words

HIDDEN = ("view.layout", "view.kind", "view.labels")
_PREDICTIONS = (
    "An array saved by `numpy.save` or `numpy.savez`, or a CSV with the columns member, item, class and "
    f"probability (or logit). {study.LIMITS} A CSV may have {tables.MOST_ROWS:,} rows."
)
_LABELS = (
    "An array with a class number for each item, or with one more axis for several votes; or a CSV with the "
    "columns item and label, one row a vote."
)


def _own() -> dict[str, Any]:
    return state.kept("ensemble")


def _remembered(name: str, inputs: Hashable, work: Callable[[], Any], queue: Queue = "short") -> Any:
    """What `work` gave, or its complaint as text. It is done again only when `inputs` change."""
    if _own().get(name, (None,))[0] != inputs:
        try:
            _own()[name] = inputs, running.working(work, queue)
        except ValueError as error:
            _own()[name] = inputs, str(error)[0].upper() + str(error)[1:]
    return _own()[name][1]


def _upload(role: str, label: str, help: str) -> None:
    """The file is kept apart from its widget, which forgets it when the visitor looks at something else."""
    widget = f"ensemble/{role}"

    def keep(upload: Any) -> None:
        _own()[role] = upload and File(upload.name, upload.getvalue(), study.LARGEST_ARRAY)
        for derived in ("found", "report") if role == "predictions" else ("report",):
            _own().pop(derived, None)

    upload = st.file_uploader(
        label, type=["npy", "npz", "csv", "tsv", "xlsx"], key=widget, help=help,
        max_upload_size=study.LARGEST_UPLOAD, on_change=lambda: keep(st.session_state[widget]),
    )  # fmt: skip
    if not upload and (file := _own().get(role)):
        st.button(words.plain(f"Remove {file.name}"), key=f"{widget}/remove", on_click=keep, args=(None,))


def _inspect(file: File, key: str) -> tuple[tuple[int, ...], str | None, str | None]:
    """The shape, and the layout and kind if the file states them."""
    if file.is_table:
        table = LongTable(file.table())
        return table.array.shape, table.layout, table.kind
    shape = file.shape(key)
    if not 0 < len(shape) <= study.MOST_AXES:
        raise ValueError(f"The array has {len(shape)} axes. The page takes from 1 to {study.MOST_AXES}.")
    return shape, None, None


def _ask_layout(scenario: Scenario, shape: tuple[int, ...]) -> str | None:
    stored = scenario["view.layout"].split()
    chosen = [
        stored[axis] if len(stored) == len(shape) and stored[axis] in AXES else None
        for axis in range(len(shape))
    ]

    def take(axis: int, name: str | None) -> None:
        chosen[axis] = name
        state.change(EXPERIMENT, {"view.layout": " ".join(each or "?" for each in chosen)})

    with st.container(horizontal=True):
        for axis, length in enumerate(shape):
            binding.bind(widget := f"ensemble/axis{axis}", chosen[axis], partial(take, axis))
            st.selectbox(
                f"Axis {axis}, of length {length:,}", AXES, index=None, key=widget,
                placeholder="What does it count?", width=200, filter_mode=None,
            )  # fmt: skip
    return " ".join(stored) if all(chosen) else None


def ask() -> list[str]:
    """Draws the uploads and the questions about them. Returns the settings that apply to these files."""
    scenario = state.current(EXPERIMENT)
    _own()["reading"] = None
    left, right = st.columns(2)
    with left:
        _upload("predictions", "Predictions", _PREDICTIONS)
    with right:
        _upload("labels", "Labels, if you have them", _LABELS)
    if not (file := _own().get("predictions")):
        words.caption(f"{_PREDICTIONS} Your files stay in your session: links hold only the settings.")
        return []
    try:
        keys = file.candidates()
    except ValueError as error:
        words.error(error)
        return []
    key = st.selectbox("Array of predictions", keys) if len(keys) > 1 else ""
    found = _remembered("found", key, lambda: _inspect(file, key), "short" if file.is_table else None)
    if isinstance(found, str):
        words.error(found)
        return []
    shape, layout, kind = found
    if layout:
        words.sentence(f"The table has shape {shape}, by its columns: {layout}.")
    else:
        words.sentence(
            f"The array has shape {shape}. Say what each axis counts. A binary model with a single output "
            "has no class axis."
        )
        layout = _ask_layout(scenario, shape)
    _own()["reading"] = layout and (layout, kind or scenario["view.kind"], key)
    labels = _own().get("labels")
    return ["view.kind"] * (kind is None) + ["view.labels"] * bool(labels and not labels.is_table)


def report(scenario: Scenario) -> Report:
    """The page ends here until there is a file that can be read with a stated layout."""
    if not (reading := _own().get("reading")):
        scene.end()
    layout, kind, key = reading
    labels = _own().get("labels")
    counted = bool(labels and not labels.is_table and scenario["view.labels"] == "counts")

    def work() -> Report:
        ensemble = load(_own()["predictions"], layout, kind, key=key, labels=labels, counted=counted)
        return study.study(ensemble, scenario)

    result = _remembered("report", (scenario, key), work)
    if isinstance(result, str):
        words.error(result)
        scene.end()
    return result
