"""A file of predictions, and perhaps one of labels, made ready to decompose."""

from dataclasses import dataclass, field
from pathlib import Path

from oracle.ensembles.labels import Votes
from oracle.ensembles.layout import parse
from oracle.ensembles.predictions import Predictions
from oracle.io import tables
from oracle.io.predictions import arrays
from oracle.io.predictions.arrays import Source
from oracle.io.predictions.long_table import LongTable, TabledPredictions, labels_in
from oracle.messages import quoted
from oracle.numerics import Array

LABELS = ("labels", "vote_counts")  # arrays with these names in a .npz are not predictions


@dataclass(frozen=True)
class File:
    name: str
    source: Source = field(repr=False)
    largest: int
    """The most bytes that an array may take in memory."""

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def is_table(self) -> bool:
        return self.suffix not in (".npy", ".npz")

    def stored(self) -> list[str]:
        """The names of the arrays in a .npz."""
        return arrays.names(self.source, self.name) if self.suffix == ".npz" else []

    def candidates(self) -> list[str]:
        keys = self.stored()
        return [key for key in keys if key not in LABELS] or keys

    def shape(self, key: str = "") -> tuple[int, ...]:
        return arrays.shape(self.source, self.name, self._key(key), self.largest)

    def array(self, key: str = "") -> Array:
        return arrays.read(self.source, self.name, self._key(key), self.largest)

    def _key(self, key: str) -> str | None:
        if self.suffix == ".npy":
            return None
        keys = self.stored()
        if not key and len(likely := self.candidates()) == 1:
            key = likely[0]
        if key not in keys:
            listed = ", ".join(map(quoted, keys[:10]))
            cause = f"has no array {quoted(key)}" if key else "holds several arrays, so name one (--array)"
            raise ValueError(f"{quoted(self.name)} {cause}. Its arrays are {listed}.")
        return key

    def table(self) -> tables.Table:
        if self.suffix in (".pt", ".pth", ".pkl", ".pickle", ".h5", ".mat", ".safetensors"):
            raise ValueError(f"{quoted(self.name)} is not read here. Save the array with numpy.save.")
        if not isinstance(self.source, Path):
            return tables.read_table(self.source, self.name)
        with self.source.open("rb") as file:
            return tables.read_table(file.read(tables.LARGEST_FILE + 1), self.name)


@dataclass(frozen=True)
class Ensemble:
    predictions: Predictions
    votes: Votes | None = None
    items: list[str] | None = None
    """The items' names, if the file gave any."""
    notes: tuple[str, ...] = ()


def load(
    file: File,
    layout: str | None,
    kind: str | None,
    *,
    key: str = "",
    labels: File | None = None,
    counted: bool = False,
) -> Ensemble:
    """`kind` is None where the caller said nothing, and `counted` says that `labels` holds vote counts.

    A table's columns state its layout. Labels stored beside the predictions serve if no others are given.
    """
    if key and file.suffix != ".npz":
        raise ValueError(f"Only a .npz holds named arrays, so {quoted(file.name)} has no {quoted(key)}.")
    names: dict[str, list[str]] = {}
    notes: list[str] = []
    given: dict[str, Array | None] = {}
    predictions: Predictions
    if file.is_table:
        long = LongTable(file.table())
        if layout is not None and sorted(parse(layout)) != sorted(parse(long.layout)):
            raise ValueError(f"The layout is {quoted(layout)}, but the table's columns give {long.layout!r}.")
        if kind and long.kind and kind != long.kind:
            raise ValueError(f"The values were said to be {kind}, but their column is named for {long.kind}.")
        predictions = TabledPredictions(long, kind or long.kind or "probabilities")
        names, notes, given = long.names, list(long.notes), {"labels": long.labels}
    else:
        array = file.array(key)
        if layout is None:
            raise ValueError(
                f"The array's shape is {array.shape}. Name its axes, as in --layout 'member item class'."
            )
        predictions = Predictions(array, layout, kind or "probabilities")
        if labels is None:
            stored = [name for name in LABELS if name in file.stored()]
            given = {name: file.array(name) for name in stored[-1:]}
    if not predictions.items:
        raise ValueError(f"There are no items: the array's shape is {predictions.array.shape}.")

    if labels is not None and not labels.is_table:
        name = LABELS[counted]
        given = {name: labels.array(name if name in labels.stored() else "")}
    elif labels is not None:
        if counted:
            raise ValueError("Vote counts must be a .npy or .npz file. In a table, give each vote a row.")
        table = labels.table()
        items = names.get("item") or _numbered(predictions.items)
        classes = names.get("class") or _numbered(predictions.classes)
        found, counted = labels_in(table, items, classes)
        given = {LABELS[counted]: found.reshape(predictions.item_shape + found.shape[1:])}
        notes += table.notes()
    labelled = any(values is not None for values in given.values())
    votes = Votes(predictions, *map(given.get, LABELS)) if labelled else None
    return Ensemble(predictions, votes, names.get("item"), tuple(notes))


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(count)]
