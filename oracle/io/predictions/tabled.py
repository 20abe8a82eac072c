"""Predictions from a table: long, with a row for each value, or wide, with one axis across its columns."""

import math
import re
from collections.abc import Sequence

import numpy as np

from oracle.ensembles.layout import parse, role
from oracle.ensembles.predictions import Predictions
from oracle.io.predictions.names import class_name, columns_of, names_in, numbered, ordered
from oracle.io.tables import Table
from oracle.messages import listed, quoted
from oracle.numerics import Array

_AXES = ("chain", "draw", "member", "item", "class")
_KINDS = {"probability": "probabilities", "logit": "logits", "value": None}
_SYNONYMS = {"item": ("id", "item_id", "index"), "label": ("labels", "y", "y_true", "target", "truth")}
_MOMENTS = {"mean": "mean|mu", "variance": "variance|var", "sd": "sd|std|stdev|sigma"}


def numbers_in(table: Table, column: str) -> tuple[Array, list[str]]:
    values, notes = table.read(column, observed=False)
    if (missing := np.flatnonzero(np.isnan(values))).size:
        row, cell = table.rows[missing[0]], table.cells(column)[missing[0]]
        if not cell:
            raise ValueError(f"Row {row} has nothing in column {quoted(column)}.")
        raise ValueError(f"Row {row}, column {quoted(column)}: {quoted(cell)} is not a number.")
    return values, notes


def _moments(columns: Sequence[str], words: str) -> dict[str, str]:
    """Columns such as mean, mean_1 or forest_mean, by what is left of the name."""
    pattern = re.compile(rf"(?:{words})(?:[ _.]+(.*)|(\d*))|(.*?)[ _.]+(?:{words})", re.I)
    return {"".join(match.groups("")): name for name in columns if (match := pattern.fullmatch(name))}


def _holds_ids(table: Table, column: str) -> bool:
    """Whether it is like a named index: all different, and words, or whole numbers that are not just 0 and 1."""
    cells = table.cells(column)
    whole = all(map(str.isdecimal, cells)) and len(cells) > 2 and not _moments([column], _MOMENTS["mean"])
    return table.header and len(set(cells)) == len(cells) and (whole or column not in table.numeric_columns)


class Tabled:
    """The table as an array. `names` has each axis's names; `listed_items` are the items in the file's order."""

    def __init__(self, table: Table, layout: str | None = None, kind: str | None = None) -> None:
        self.table, self.notes = table, table.notes()
        columns, stated = columns_of(table), parse(layout) if layout else ()
        if not any(role(name) == "member" for name in columns):
            for name, words in _SYNONYMS.items():
                if name not in columns and (word := next((w for w in words if w in columns), None)):
                    columns[name] = columns.pop(word)
        self.label = columns.pop("label", None)
        keys = {axis: names_in(table, columns.pop(axis)) for axis in _AXES if axis in columns}
        index = table.index
        if not keys and not index and _holds_ids(table, first := table.columns[0]):
            index = columns.pop(first.lower(), None)
            self.notes += [f"The column {quoted(first)} was read as the rows' names."] * bool(index)
        numeric = {*table.numeric_columns, *map(columns.get, _KINDS)}
        if text := [name for name in columns.values() if name not in numeric]:
            columns = {key: name for key, name in columns.items() if name in numeric}
            self.notes.append(f"Left out, as they hold no numbers: the columns {listed(text)}.")
        values, spreads, self.kind = self._value_columns(columns)
        across = self._axis_across(keys, stated) if len(values) > 1 else None
        bare = not keys
        if bare and across:  # each row is one item, or one member
            rows = names_in(table, index) if index else numbered(len(table.rows))
            keys = {"item" if across == "member" else stated[0]: rows}
        roles = [role(axis) for axis in (*keys, *filter(None, [across]))]
        if not values or not {"member", "item"} <= set(roles):
            raise ValueError(self._expected())
        numbers = self._numbers(list(values.values()))
        if bare and not (stated or kind or self.kind or ((numbers >= 0) & (numbers <= 1)).all()):
            raise ValueError(self._expected())

        if "class" in keys:
            keys["class"] = list(map(class_name, keys["class"]))
        self.names = {axis: ordered(cells) for axis, cells in keys.items()}
        self.item_of_row = keys.get("item")
        self.listed_items = list(dict.fromkeys(keys.get("item", values)))
        order = self._order(keys)
        shape = [len(names) for names in self.names.values()] + [len(values)] * bool(across)
        if across:
            self.names[across] = list(map(class_name, values)) if across == "class" else list(values)
            self.notes.append(
                f"Each of the columns {listed(list(values.values()))} was read as one {across}."
            )
        axes = sorted(range(len(shape)), key=lambda at: _AXES.index(list(self.names)[at]))

        def arranged(cells: Array) -> Array:
            return np.broadcast_to(cells, numbers.shape)[order].reshape(shape).transpose(axes)

        self.array, self.rows = arranged(numbers), arranged(table.rows[:, None])
        self.variances = arranged(self._variances(spreads)) if spreads else None
        self.names = {axis: self.names[axis] for axis in _AXES if axis in self.names}
        self.layout = " ".join(self.names)
        if stated and sorted(stated) != sorted(self.names):
            raise ValueError(f"The layout is {quoted(layout)}, but the table's columns give {self.layout!r}.")
        if kind and self.kind and kind != self.kind:
            raise ValueError(f"The values were said to be {kind}, but their column is named for {self.kind}.")

    def _expected(self) -> str:
        return (
            "A table of predictions has the columns member, item, class, and probability or logit; or member, "
            "item, mean and variance; or item and a column for each member. "
            f"This one's columns are {listed(self.table.columns)}."
        )

    def _value_columns(self, columns: dict[str, str]) -> tuple[dict[str, str], dict[str, bool], str | None]:
        """The columns of values by what they name, any of spreads with whether it is an sd, and the kind."""
        if named := [name for name in columns if name in _KINDS]:
            return {"": columns[named[0]]} if len(named) == 1 else {}, {}, _KINDS[named[0]]
        means, variances, sds = (_moments(list(columns.values()), words) for words in _MOMENTS.values())
        if not (means and (variances or sds)):
            kind = "means" if len(means) == len(columns) else None
            kind = "logits" if all("logit" in name for name in columns) else kind
            return {name: name for name in columns.values()}, {}, kind
        if lone := means.keys() ^ (spreads := sds | variances).keys():
            name = (means | spreads)[min(lone)]
            raise ValueError(f"Each mean needs its variance, but column {quoted(name)} has no partner.")
        return means, {spreads[key]: key not in variances for key in means}, "means"

    def _axis_across(self, keys: dict[str, list[str]], stated: tuple[str, ...]) -> str:
        if not keys:
            return stated[-1] if stated else "member"
        return next((axis for axis in ("member", "item") if axis not in map(role, keys)), "class")

    def _numbers(self, columns: list[str]) -> Array:
        read = [numbers_in(self.table, column) for column in columns]
        self.notes += [note for _, notes in read for note in notes][:1]
        return np.stack([values for values, _ in read], axis=1)

    def _variances(self, spreads: dict[str, bool]) -> Array:
        values = self._numbers(list(spreads))
        if (values < 0).any():
            row, column = np.argwhere(values < 0)[0]
            raise ValueError(
                f"Row {self.table.rows[row]}, column {quoted(list(spreads)[column])} is negative."
            )
        return values ** np.where(list(spreads.values()), 2, 1)

    def _order(self, keys: dict[str, list[str]]) -> Array:
        """The rows in the array's order. Each combination of names must have exactly one."""
        shape = tuple(map(len, self.names.values()))
        numbers = [{name: at for at, name in enumerate(names)} for names in self.names.values()]
        indices = [np.array([of[c] for c in cells]) for of, cells in zip(numbers, keys.values(), strict=True)]
        order = np.argsort(places := np.ravel_multi_index(indices, shape), kind="stable")
        places, rows = places[order], self.table.rows[order]
        if (twice := np.flatnonzero(np.diff(places) == 0)).size:
            words = self.words(np.unravel_index(places[twice[0]], shape))
            raise ValueError(f"Rows {rows[twice[0]]} and {rows[twice[0] + 1]} are both for {words}.")
        if len(places) < math.prod(shape):
            words = self.words(np.unravel_index(np.count_nonzero(places == np.arange(len(places))), shape))
            message = f"No row is for {words}. Every combination needs a row, zeros too."
            for (axis, names), own in zip(self.names.items(), indices, strict=True):
                if (lone := np.flatnonzero(np.bincount(own)[own] == 1)).size == 1:
                    name, row = quoted(names[own[lone[0]]]), self.table.rows[lone[0]]
                    message += f" The {axis} {name} is only in row {row}: is it misspelt?"
            raise ValueError(message)
        return order

    def words(self, at: Sequence[Array]) -> str:
        named = zip(self.names.items(), at, strict=False)
        return ", ".join(f"{axis} {quoted(names[index])}" for (axis, names), index in named)

    def label_rows(self) -> Array:
        """For each item, the index of a row that holds its label. The item's rows must agree."""
        if self.label is None or self.item_of_row is None:
            raise ValueError("A column of labels needs a row for each item. Put them in a separate file.")
        cells = list(map(class_name, self.table.cells(self.label)))
        first: dict[str, int] = {}
        for at, item in enumerate(self.item_of_row):
            if cells[first.setdefault(item, at)] != cells[at]:
                raise ValueError(
                    f"Rows {self.table.rows[first[item]]} and {self.table.rows[at]} give one item different "
                    "labels. Put several votes for an item in a separate file of labels."
                )
        return np.array([first[item] for item in self.names["item"]])


class TabledPredictions(Predictions):
    """Its messages give the table's own rows and names."""

    def __init__(self, table: Tabled, kind: str) -> None:
        self._table = table
        super().__init__(table.array, table.layout, kind)

    def place(self, member: int, item: int, column: int | None = None) -> str:
        at = (*np.unravel_index(member, self.member_shape), item)
        at += () if column is None or self.binary else (column,)
        return f"line {self._table.rows[at].min()} ({self._table.words(at)})"
