"""Labels from a file: matched to the items and to the classes, with a note that says how."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oracle.ensembles.layout import Arranged
from oracle.io.predictions.names import class_name, columns_of, names_in, numbered
from oracle.io.predictions.source import File
from oracle.io.predictions.tabled import Tabled, numbers_in
from oracle.io.tables import Table, numerals
from oracle.messages import Refusal, listed, quoted
from oracle.numerics import Array

_PADDING, _IGNORED = -1, -2
_MOST_VOTES = 20_000_000  # items × the most votes for one


@dataclass
class Matching:
    """Each method gives what `Votes` takes, or observed values, and adds to `notes`."""

    arranged: Arranged
    items: list[str] | None = None
    """The items' ids in the array's order, if the predictions have any."""
    listed_items: list[str] | None = None
    """The same in the file's order."""
    classes: list[str] | None = None
    """The predictions' own names for the classes."""
    stated_classes: Sequence[str] | None = None
    """The user's, in the order in which numbered labels count them."""
    ignored: object = None
    notes: list[str] = field(default_factory=list)

    def from_array(self, array: Array, form: str) -> dict[str, Any]:
        if self.items is not None:
            array = np.atleast_1d(array)
            array = array[self._by_order(len(array))]
        if form != "labels":
            self.notes += self._columns_in_order() if form != "observed" else []
            return {form: array}
        if self.classes is None:
            return {form: array, "ignore_label": self.ignored, "classes": self._stated(array)}
        votes = array.ndim > 1
        codes = self._codes(array.astype(str).ravel().tolist(), lambda at: f"Label {at}", padded=votes)
        return self._coded(codes.reshape(array.shape))

    def from_own_column(self, own: Tabled, form: str) -> dict[str, Any]:
        return self._from_rows(own.table, str(own.label), own.label_rows()[:, None], form)

    def from_table(self, file: File, form: str) -> dict[str, Any]:
        table = self._table(file)
        self.notes += [f"{quoted(file.name)}: {note}" for note in table.notes()]
        columns, key = columns_of(table), self._id_column(table, form)
        others = [name for name in columns.values() if name not in (key, columns.get("id"))]
        rows = self._by_order(len(table.rows))[:, None] if key is None else self._by_id(table, key)
        if form != "labels" and rows.shape[1] > 1:
            raise ValueError(
                "Each item needs one row in this table. Only votes for a class may have several."
            )
        if form in ("labels", "observed"):
            if "label" not in columns and len(others) != 1:
                raise ValueError(
                    "A table of labels has a column label, and perhaps a column item. "
                    f"This one's columns are {listed(table.columns)}."
                )
            return self._from_rows(table, columns.get("label") or others[0], rows, form)
        by_name = {class_name(name): name for name in others}
        if sorted(by_name) == sorted(classes := self.classes or self.stated_classes or ()):
            others = [by_name[name] for name in classes]
        else:
            self.notes += self._columns_in_order()
        shares = np.stack([numbers_in(table, name)[0] for name in others], axis=1)[rows[:, 0]]
        return {form: shares.reshape(self.arranged.item_shape + shares.shape[1:] * (len(others) > 1))}

    def _table(self, file: File) -> Table:
        """The number of items settles whether a top row such as 0, or cat, is a header."""
        table = file.table()
        surplus = len(table.rows) - self.arranged.items
        if file.header is None and len(table.columns) == 1:
            cells = table.cells(name := table.columns[0])
            if (surplus, table.header, cells[0]) == (1, False, "0"):
                return replace(file, header=True).table()
            if (surplus, table.header) == (-1, True) and name.lower() != "label":
                return replace(file, header=False).table()
        return table

    def _id_column(self, table: Table, form: str) -> str | None:
        """A column item; or one that holds the items' ids, as a first column may unless it merely counts rows."""
        columns, count = columns_of(table), len(table.rows)
        if count < self.arranged.items and self.items is None:
            raise ValueError(f"There are {count:,} labels for {self.arranged.items:,} items.")
        if "item" in columns:
            return columns["item"]
        items = set(self.items or numbered(self.arranged.items))
        leads = (
            form in ("labels", "observed") and len(columns) > 1 and table.columns[0] != columns.get("label")
        )
        first = table.columns[0] if leads else None
        earlier = (
            "Unnamed: 0" if "Unnamed: 0" in table.columns else None
        )  # an index that was read and saved again
        for name in filter(None, (columns.get("id"), earlier, table.index, first)):
            ids = names_in(table, name)
            counting = ids in (numbered(count), numbered(count, 1)) and name != columns.get("id")
            partly = self.items and items & set(ids)
            if set(ids) == items or (partly and not counting):
                return name
        return None

    def _by_order(self, count: int) -> Array:
        if count != self.arranged.items:
            raise ValueError(f"There are {count:,} labels for {self.arranged.items:,} items.")
        listing = self.listed_items or self.items
        order = f", in the order in which the predictions' file lists them: {listed(listing or (), 4)}"
        self.notes.append(f"The labels were matched to the items by position{order * bool(listing)}.")
        places = {item: at for at, item in enumerate(listing or ())}
        return np.array([places[item] for item in self.items]) if self.items else np.arange(count)

    def _by_id(self, table: Table, column: str) -> Array:
        """Each item's rows, padded with -1."""
        rows: dict[str, list[int]] = {item: [] for item in self.items or numbered(self.arranged.items)}
        for at, item in enumerate(names_in(table, column)):
            if item not in rows:
                place = f"Row {table.rows[at]}, column {quoted(column)}"
                raise ValueError(
                    f"{place}: {quoted(item)} is not among the predictions' {listed(list(rows), 4)}."
                )
            rows[item].append(at)
        if lacking := [item for item, own in rows.items() if not own]:
            raise ValueError(f"The labels have no row for item {quoted(lacking[0])}.")
        if len(rows) * (most := max(map(len, rows.values()))) > _MOST_VOTES:
            raise Refusal(f"One item has {most:,} votes. Count them for each class instead.", vote_counts=...)
        which = "their index" if column == table.index else f"their column {quoted(column)}"
        self.notes.append(f"The labels were matched to the items by id, from {which}.")
        # A further column of padding keeps votes from looking one-hot.
        return np.array(
            [own + [_PADDING] * (most + (most > 1) - len(own)) for own in rows.values()], np.int32
        )

    def _from_rows(self, table: Table, column: str, rows: Array, form: str) -> dict[str, Any]:
        shape = self.arranged.item_shape + rows.shape[1:] * (rows.shape[1] > 1)
        if form == "observed":
            return {form: numbers_in(table, column)[0][rows].reshape(shape)}
        codes = self._codes(table.cells(column), lambda at: f"Row {table.rows[at]}, column {quoted(column)}")
        return self._coded(np.where(rows == _PADDING, _PADDING, codes[rows]).reshape(shape))

    def _coded(self, codes: Array) -> dict[str, Any]:
        return {"labels": codes, "ignore_label": None if self.ignored is None else _IGNORED}

    def _stated(self, labels: Array) -> Any:
        """The user's names for the classes, as numbers if the labels are."""
        if self.stated_classes and labels.dtype.kind not in "US":
            with suppress(ValueError):
                return [float(name) for name in self.stated_classes]
        return self.stated_classes

    def _columns_in_order(self) -> list[str]:
        said = f"The labels' columns were taken to be the classes {listed(self.classes or ())}."
        return [said] * bool(self.classes)

    def _readings(self, seen: set[str]) -> list[tuple[dict[str, int], str]]:
        """The ways in which labels may stand for classes, likeliest first, each with what must be said of it."""
        count = self.arranged.width if "class" in self.arranged.names else 2
        own, stated = self.classes or numbered(count), list(map(class_name, self.stated_classes or ()))
        if stated and not len(stated) == len(set(stated)) == count:
            raise ValueError(f"There are {count:,} classes, but they were named {listed(stated)}.")
        order = stated if set(stated) == set(own) else own
        spellings = [(own, own, "")] * (not stated or order is stated) + [(stated, order, "")] * bool(stated)
        advice = (
            "" if stated else " If they count otherwise, the log loss is wrong: name the classes in order."
        )
        spellings += [(numbered(count, first), order, advice or " ") for first in (0, 1)]
        if count == 2 and seen == {"-1", "1"}:
            spellings.append((["-1", "1"], order, " If -1 marks items to leave out, say so."))
        if self.classes is None and len(seen) == count and not any(map(numerals.is_value, seen)):
            spellings.append((sorted(seen), own, advice or " "))
        readings = []
        for labels, classes, say in spellings:
            pairs = list(zip(labels, classes, strict=True))
            shown = ", ".join(f"{quoted(label)} as class {quoted(name)}" for label, name in pairs[:10])
            places = {name: at for at, name in enumerate(own)}
            note = f"The labels were read so: {shown}{', …' * (count > 10)}.{say}".strip()
            readings.append(({label: places[name] for label, name in pairs}, note if say else ""))
        return readings

    def _codes(self, cells: list[str], place: Callable[[int], str], padded: bool = False) -> Array:
        """Each label's place along the class axis."""
        names = {cell: class_name(cell) for cell in set(cells)}
        special = {"-1": _PADDING} if padded else {}
        if self.ignored is not None:
            ignored = class_name(self.ignored)
            alike = filter(numerals.is_missing, names.values()) if numerals.is_missing(ignored) else ()
            special |= dict.fromkeys((ignored, *alike), _IGNORED)
        seen = set(names.values()) - special.keys()
        codes, note = min(self._readings(seen), key=lambda reading: len(seen - reading[0].keys()))
        if unknown := seen - codes.keys():
            at = next(at for at, cell in enumerate(cells) if names[cell] in unknown)
            problem = f"{place(at)}: {quoted(cells[at])} is not among the classes {listed(list(codes), 5)}."
            if unknown == seen and len(seen) > 1:
                raise Refusal(f"{problem} Name the classes in their order.", classes=...)
            mark = names[cells[at]] or "NA"
            raise Refusal(f"{problem} If it marks items to leave out, say so.", ignore_label=mark)
        self.notes += filter(None, [note])
        codes |= special
        return np.array([codes[names[cell]] for cell in cells])
