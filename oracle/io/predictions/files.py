"""A file of predictions, and perhaps one of labels, made ready to decompose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oracle.ensembles.categorical import Ensemble
from oracle.ensembles.labels import Votes
from oracle.ensembles.predictions import Predictions
from oracle.io.predictions.labels import Matching
from oracle.io.predictions.source import LABELS, VARIANCES, File
from oracle.io.predictions.streaming import StreamedPredictions
from oracle.io.predictions.tabled import Tabled, TabledPredictions
from oracle.messages import Refusal, quoted
from oracle.numerics import Array

__all__ = ["File", "Loaded", "inspect", "labels_of", "load"]


@dataclass(frozen=True)
class Loaded:
    posterior: Any
    """An `Ensemble` of classes, or `Draws`."""
    labels: Any = None
    """`Votes` for classes, and observed values otherwise."""
    items: list[str] | None = None
    """The items' names, if the file gave any."""
    notes: tuple[str, ...] = ()


def inspect(file: File, key: str = "") -> tuple[tuple[int, ...], str | None, str | None]:
    """The shape, and the layout and the kind if the file states them."""
    if file.is_table:
        table = Tabled(file.table())
        return table.array.shape, table.layout, table.kind
    return file.shape(key), None, "means" if set(VARIANCES) & set(file.stored()) else None


def load(
    file: File,
    layout: str | None,
    kind: str | None,
    *,
    key: str = "",
    labels: File | None = None,
    counted: bool = False,
    soft: bool = False,
    ignore_label: object = None,
    classes: Sequence[str] | None = None,
    variances: File | str | float = "",
    streamed: bool = False,
) -> Loaded:
    """A table's columns state its layout. Labels stored beside the predictions serve if no others are given.

    kind: "probabilities", "logits" or "means"; None where the user said nothing.
    counted, soft: `labels` holds vote counts, or label probabilities.
    classes: their names, in the order in which numbered labels count them.
    variances: of Gaussian members: a file, the name of an array beside the means, or one number.
    streamed: a .npy on disk is read a part at a time, and the ensemble can only be split.
    """
    if key and file.suffix != ".npz":
        raise ValueError(f"Only a .npz holds named arrays, so {quoted(file.name)} has no {quoted(key)}.")
    if variances != "":
        if kind == "logits":
            raise ValueError("The values were said to be logits, but variances go with means.")
        kind = "means"
    table = Tabled(file.table(), layout, kind) if file.is_table else None
    if table:
        layout, kind = table.layout, kind or table.kind
    elif file.suffix == ".npz":
        kind = kind or inspect(file, key)[2]
    if layout is None:
        shape = file.shape(key)
        raise Refusal(f"The array's shape is {shape}. Name its axes, as in 'member item class'.", layout=...)

    posterior: Any
    if kind == "means":
        from oracle.ensembles.draws import Draws  # it loads scipy.stats

        spreads = table.variances if table and variances == "" else None
        means = table.array if table else file.array(key)
        posterior = Draws.gaussian(means, _variances(file, variances) if spreads is None else spreads, layout)
    elif table:
        posterior = Ensemble.of(TabledPredictions(table, kind or "probabilities"))
    elif streamed and file.suffix == ".npy" and isinstance(file.source, Path):
        posterior = Ensemble.of(StreamedPredictions(file.source, layout, kind or "probabilities"))
    else:
        posterior = Ensemble.of(Predictions(file.array(key), layout, kind or "probabilities"))
    if not posterior.arranged.items:
        raise ValueError(f"There are no items: the array's shape is {posterior.arranged.array.shape}.")

    names = table.names if table else {}
    listed = table.listed_items if table else None
    matching = Matching(
        posterior.arranged, names.get("item"), listed, names.get("class"), classes, ignore_label
    )
    form = "observed" if kind == "means" else LABELS[2 if counted else soft]
    if form == "observed" and (counted or soft or classes or ignore_label is not None):
        raise ValueError("Gaussian members have no classes. Their labels are the values that were observed.")
    given = _labels(matching, file, table, labels, form)
    if (classes or ignore_label is not None) and "labels" not in given:
        raise ValueError("A label to ignore, or the classes' names, need labels that name a class.")
    found = given.get(form) if form == "observed" or not given else Votes(posterior.arranged, **given)
    notes = (*(table.notes if table else ()), *matching.notes)
    return Loaded(posterior, found, names.get("item"), notes)


def _variances(file: File, given: File | str | float) -> Array:
    if isinstance(given, File):
        if file.is_table or given.is_table:
            raise ValueError("In a table, the variances stand in columns beside the means.")
        return given.array()
    if not isinstance(given, str):
        return given
    if not (key := given or next((name for name in VARIANCES if name in file.stored()), "")):
        raise Refusal(
            "Means need their variances: a column variance, or an array named variances.", variances=...
        )
    if file.suffix != ".npz":
        raise ValueError(f"The variances {quoted(key)} are not a number, a .npy file or an array in a .npz.")
    return file.array(key)


def _labels(
    matching: Matching, file: File, table: Tabled | None, labels: File | None, form: str
) -> dict[str, Any]:
    stored = [name for name in LABELS if name in file.stored()][-1:]
    own = table.label if table else stored[0] if stored else None
    if labels is not None:
        if own:
            matching.notes.append(
                f"The labels are those of {quoted(labels.name)}, not the file's own {quoted(own)}."
            )
        return labels_of(matching, labels, form)
    if own is None:
        return {}
    if table:
        return matching.from_own_column(table, form if form == "observed" else "labels")
    return matching.from_array(file.array(own, words=True), form if form == "observed" else own)


def labels_of(matching: Matching, file: File, form: str) -> dict[str, Any]:
    if file.is_table:
        return matching.from_table(file, form)
    key = next((name for name in (form, "labels") if name in file.stored()), "")
    if not key and len(file.stored()) > 1:
        raise ValueError(f"{quoted(file.name)} holds several arrays, and none is named labels.")
    return matching.from_array(file.array(key, words=form == "labels"), form)
