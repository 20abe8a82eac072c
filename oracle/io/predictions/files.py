"""A file of predictions, and perhaps one of labels, made ready to decompose."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oracle.ensembles import Ensemble
from oracle.ensembles.labels import Labels
from oracle.ensembles.members import Members
from oracle.ensembles.predictions import Predictions
from oracle.io.predictions.labels import Keywords, LabelReader
from oracle.io.predictions.matching import Items
from oracle.io.predictions.options import UNSTATED, Options
from oracle.io.predictions.roles import PREDICTIONS, StatedRoles
from oracle.io.predictions.source import LABELS, VARIANCES, File, layout_question
from oracle.io.predictions.streaming import StreamedPredictions
from oracle.io.predictions.tabled import Tabled, TabledPredictions
from oracle.messages import Question, quoted
from oracle.numerics import Array

__all__ = ["File", "Loaded", "labelled", "load"]


@dataclass(frozen=True)
class Loaded:
    posterior: Members
    labels: Labels | None = None
    items: list[str] | None = None
    """The items' names, if the file gave any."""
    notes: tuple[str, ...] = ()
    """What was read."""
    log_prior: Array | None = None
    """Of each draw, in the shape of the member axes."""
    classes: list[str] | None = None
    """The classes' names, if the file gave any."""


def load(
    file: File,
    layout: str | None = None,
    kind: str | None = None,
    options: Options = UNSTATED,
    *,
    labels: File | None = None,
    variances: File | str | float = "",
    streamed: bool = False,
) -> Loaded:
    """A table's columns state its layout. Labels stored beside the predictions serve if no others are given.

    kind: "probabilities", "logits" or "means"; None where the user said nothing.
    variances: of Gaussian members: a file, the name of an array beside the means, or one number.
    streamed: a .npy on disk is read a part at a time.
    """
    if options.array and file.suffix != ".npz":
        raise ValueError(
            f"Only a .npz holds named arrays, so {quoted(file.name)} has no {quoted(options.array)}."
        )
    if options.members and not file.is_table:
        raise ValueError("Only a table has members with names. An array has a layout.")
    if variances != "" or set(VARIANCES) & set(file.stored()):
        if kind == "logits":
            raise ValueError("The values were said to be logits, but variances go with means.")
        kind = "means"
    tables = [name for name, each in (("", file), ("labels", labels)) if each and each.is_table]
    stated, table = StatedRoles(options.role, tables), None
    if file.is_table:
        table = Tabled(
            file.table(), stated.assign(file.table().columns, PREDICTIONS), layout, kind, options.members
        )
        layout, kind = table.layout, table.kind
    elif layout is None:
        shape, last = file.shape(options.array), "" if kind == "means" else " class"
        likely = ["member", "member item", "item member", f"member item{last}", f"item member{last}"]
        raise layout_question(shape, likely)

    posterior: Members
    weights = table.weights if table else None
    if kind == "means":
        from oracle.ensembles.draws import Draws  # it loads scipy.stats

        spreads = table.variances if table and variances == "" else None
        means = table.array if table else file.array(options.array)
        posterior = Draws.gaussian(
            means, _variances(file, variances) if spreads is None else spreads, layout, weights
        )
    elif table:
        if (
            kind is None
            and "class" not in table.names
            and not ((table.array >= 0) & (table.array <= 1)).all()
        ):
            _ask_about_range(table)
        predictions = TabledPredictions(table)
        predictions.rows(slice(0, predictions.items))  # a bad value is refused here, with its line
        posterior = Ensemble.of(predictions, weights)
    elif streamed and file.suffix == ".npy" and isinstance(file.source, Path):
        posterior = Ensemble.of(StreamedPredictions(file.source, layout, kind or "probabilities"))
    else:
        posterior = Ensemble.of(Predictions(file.array(options.array), layout, kind or "probabilities"))
    items = table.items if table else Items(posterior.batch_shape)
    if not items.count:
        raise ValueError(f"There are no items: the array's shape is {file.shape(options.array)}.")
    if options.items:
        posterior = posterior.take(np.arange(items.count)[options.item_range(items.count)])

    reader = (
        LabelReader(posterior, items, table.names.get("class"), options, table.notes, table.lone_column)
        if table
        else LabelReader(posterior, items, None, options)
    )
    own = table.roles.of("label") if table else [name for name in LABELS if name in file.stored()][-1:]
    keywords = None
    if labels:
        if own:
            reader.notes.append(
                f"The labels are those of {quoted(labels.name)}, not the file's own {quoted(own[0])}."
            )
        keywords = reader.from_file(labels, stated)
    elif own and table:
        keywords = reader.from_own_columns(table.table, table.roles, table.item_of_row)
    elif own:
        form = own[0] if own[0] != "labels" else options.label_form
        keywords = reader.from_array(file, own[0], form)
    return labelled(posterior, reader, keywords)


def labelled(
    posterior: Members, reader: LabelReader, keywords: Keywords | None, log_prior: Array | None = None
) -> Loaded:
    options, names, count = reader.options, reader.items.names, reader.items.count
    if keywords is None and (options.classes or options.ignore_label is not None):
        raise ValueError("A label to ignore, or the classes' names, need labels that name a class.")
    if options.items:
        part = options.item_range(count)
        names = names[part] if names else list(map(str, range(count)[part]))
        reader.notes.append(f"Of the {count:,} items, only numbers {options.items} are taken.")
    try:
        labels = Labels(posterior, **keywords) if keywords else None
    except Question as question:  # such as whether they are one-hot, which the same file then answers
        answers = {
            words: {
                name: reader.path if name in LABELS and reader.path else value for name, value in each.items()
            }
            for words, each in question.answers.items()
        }
        raise Question(str(question), answers) from None
    return Loaded(posterior, labels, names, tuple(reader.notes), log_prior, reader.classes)


def _ask_about_range(table: Tabled) -> None:
    """Values outside 0 to 1 are no probabilities. One alone is likelier a mistake, which the ensemble names."""
    if np.count_nonzero(outside := (table.array < -1e-6) | (table.array > 1 + 1e-6)) > 1:
        raise Question(
            f"Row {table.rows[outside].min()} and others have values outside 0 to 1, so these are no probabilities.",
            {
                "They are logits of a binary outcome": {"kind": "logits"},
                "They are point forecasts": {"variances": 0, "measure": "crps"},
                "They are means, with this variance": {"variances": ...},
            },
        )


def _variances(file: File, given: File | str | float) -> Array | float:
    if isinstance(given, File):
        if file.is_table or given.is_table:
            raise ValueError("In a table, the variances stand in columns beside the means.")
        return given.array()
    if not isinstance(given, str):
        return given
    if not (key := given or next((name for name in VARIANCES if name in file.stored()), "")):
        raise Question(
            "Means need their variances: a column variance, or an array named variances.",
            {
                "They are point forecasts": {"variances": 0, "measure": "crps"},
                "Their variance": {"variances": ...},
            },
        )
    if file.suffix != ".npz":
        raise ValueError(f"The variances {quoted(key)} are not a number, a .npy file or an array in a .npz.")
    return file.array(key)
