"""Predictions from a table: long, with a row for each value, or wide, with axes across its columns."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, permutations

import numpy as np

from oracle.ensembles.layout import parse, role
from oracle.ensembles.predictions import Predictions
from oracle.io.predictions import wide
from oracle.io.predictions.matching import Items
from oracle.io.predictions.names import (
    Grid,
    are_distinct,
    class_name,
    could_be_names,
    in_words,
    is_counter,
    names_in,
    numbered,
    numbers_in,
    positions,
    spelt,
)
from oracle.io.predictions.roles import Roles, ask_about_weights, weights_in
from oracle.io.tables import Table
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

_AXES = ("chain", "draw", "member", "item", "class")
_KINDS = {"probability": "probabilities", "logit": "logits", "mean": "means"}
# These only put a likely answer first, or make a question of what would be read as the items' names.
_MEMBER_LIKE = re.compile(r"model|seed|fold|run|net|method|tree|rep|ens", re.I)


class Tabled:
    """The table as an array under `layout`. `names` has the names along each axis."""

    def __init__(
        self, table: Table, roles: Roles, layout: str | None, kind: str | None, members: Sequence[str]
    ) -> None:
        self.table, self.roles, self.notes = table, roles, table.notes()
        stated = parse(layout) if layout else ()
        ask_about_weights(roles, [name for name in roles.free if name in table.numeric_columns])
        self._key_columns = self._keys(stated)
        keys = {
            axis: names_in(table, *columns) if columns else numbered(len(table.rows))
            for axis, columns in self._key_columns.items()
        }
        if "class" in keys:
            keys["class"] = list(map(class_name, keys["class"]))
        self._ask_about_repeats(keys)

        axes = list(dict.fromkeys(map(role, keys)))
        others = dict(self._long_readings({})) if "member" not in axes and len(axes) == 1 else {}
        spare = [name for name in roles.free if name not in self._used_as_keys]
        view = Roles(roles.columns, roles.assigned | dict.fromkeys(self._used_as_keys, "key"), roles.stated)
        columns, across = wide.Columns(table, view, axes, kind, stated).across(members, others)
        self._ask_about_bare_numbers(columns, across, stated)
        self.kind = self._kind(columns, kind)
        values = numbers_in(table, columns)
        spreads = wide.variances(table, roles, columns) if self.kind == "means" else None

        if "class" in across:
            across["class"] = list(map(class_name, across["class"]))
        self._rows = Grid(keys, table.rows)
        self._columns = Grid(across, np.arange(1, len(columns) + 1), "column") if across else None
        found = self._rows.names | (self._columns.names if self._columns else {})
        # A table may hold a single model, or a single item.
        found |= {axis: ["0"] for axis in ("member", "item") if axis not in map(role, found)}
        self._order = [list(found).index(axis) for axis in _AXES if axis in found]
        self._shape = tuple(map(len, found.values()))
        self.names = {axis: found[axis] for axis in _AXES if axis in found}
        self.layout = " ".join(self.names)
        if stated and sorted(map(role, stated)) != sorted(map(role, self.names)):
            raise ValueError(f"The layout is {quoted(layout)}, but the table's columns give {self.layout!r}.")
        if stated and "draw" not in stated:
            self.layout = re.sub("chain|draw", "member", self.layout)

        self._width = len(columns)
        self.array, self.rows = self._arranged(values), self._arranged(table.rows[:, None])
        self.variances = self._arranged(spreads[0]) if spreads else None
        self.weights = self._weights()
        self.item_of_row = positions(keys["item"], self.names["item"]) if "item" in keys else None
        self.items = self._items(keys.get("item") or across.get("item"), columns)
        if across:
            self.notes.append(
                f"Each of the columns {listed(columns)} was read as one {' and '.join(across)}."
            )
        used = {*columns, *(spreads[1] if spreads else ()), *self.items.ids, table.index}
        if left := [name for name in (*spare, *roles.of(*wide.VALUES, "variance", "sd")) if name not in used]:
            self.notes.append(f"Left out, as they have no role: the columns {listed(left)}.")

    @property
    def _used_as_keys(self) -> list[str]:
        return [name for columns in self._key_columns.values() for name in columns]

    def _keys(self, stated: Sequence[str]) -> dict[str, list[str]]:
        """The columns that name each axis of the rows. With none, the rows are counted."""
        table, roles = self.table, self.roles
        keys = {axis: columns for axis in _AXES if (columns := roles.of(axis))}
        for name in roles.of("member"):
            if not could_be_names(table, name) and "" not in table.cells(name) and len(keys["member"]) > 1:
                answer = {"The members' columns, by names or a glob": {"members": ...}}
                raise Question(
                    f"The role member is for a column of names, but {quoted(name)} has values.", answer
                )
        # Beside several members, an id that never repeats is the row's own and not its item's.
        members, named = roles.of("chain", "draw", "member"), keys.get("item", [])
        is_row_id = len(named) == 1 and named[0] not in roles.stated and named[0].lower() != "item"
        if (
            is_row_id
            and members
            and are_distinct(spelt(table, *named))
            and len(set(names_in(table, *members))) > 1
        ):
            del keys["item"]
        row_names = [table.index] if table.index in roles.free and table.index else []
        if keys:
            is_repeated = row_names and not are_distinct(spelt(table, row_names[0]))
            return keys | {"item": row_names} if is_repeated and "item" not in keys else keys
        words = [
            name
            for name in roles.free
            if name not in table.numeric_columns and name not in row_names
            if could_be_names(table, name) and are_distinct(spelt(table, name))
        ]
        column = (words + row_names)[:1]
        if stated and role(stated[0]) == "member" and len(stated) == 2:
            return {stated[0]: column}
        if column and _MEMBER_LIKE.fullmatch(column[0]):
            answers = {
                f"They are {axis}s": {"role": roles.option(axis, *column)} for axis in ("member", "item")
            }
            raise Question(f"Are the rows, which {quoted(column[0])} names, members or items?", answers)
        if column:
            self.notes.append(f"The column {quoted(column[0])} was read as the rows' names.")
        return {"item": column}

    def _ask_about_repeats(self, keys: Mapping[str, list[str]]) -> None:
        """Rows with the same keys need another column to tell them apart."""
        if "class" in keys and "class" not in self.roles.stated and len(set(keys["class"])) > 1:
            others = [cells for axis, cells in keys.items() if axis != "class"]
            if "item" in keys and are_distinct(*others):
                column = self._key_columns["class"]
                answers = {
                    "It holds the labels": {"role": self.roles.option("label", *column)},
                    "Leave it out": {"role": self.roles.option("ignore", *column)},
                }
                raise Question(f"No item has a row for each class. What is {quoted(column[0])}?", answers)
        if not are_distinct(*keys.values()) and (answers := dict(self._long_readings(keys))):
            raise Question(
                f"Several rows have the same {' and '.join(keys)}. What tells them apart?", answers
            )

    def _long_readings(self, keys: Mapping[str, list[str]]) -> Iterator[tuple[str, Mapping[str, object]]]:
        """Roles for columns that have none, under which every combination of names has exactly one row."""
        table, count = self.table, len(self.table.rows)
        spare = (name for name in self.roles.free if could_be_names(table, name))
        cells = dict(islice(((n, own) for n in spare if len(set(own := spelt(table, n))) < count), 6))
        lacking = [axis for axis in ("member", "item", "class") if axis not in map(role, keys)]
        readings = []
        for chosen in (each for size in (1, 2, 3) for each in combinations(cells, size)):
            every = [*keys.values(), *(cells[name] for name in chosen)]
            if math.prod(len(set(each)) for each in every) != count or not are_distinct(*every):
                continue
            readings += [dict(zip(axes, chosen, strict=True)) for axes in permutations(lacking, len(chosen))]
            if len(chosen) == 1 and "item" in keys:
                readings.append({"item": ",".join([*self._key_columns["item"], *chosen])})
        readings.sort(key=lambda each: (not _MEMBER_LIKE.match(each.get("member", "")), "class" in each))
        for reading in readings[:6]:
            words = ", and ".join(f"{quoted(name)} names the {axis}" for axis, name in reading.items())
            yield words, {"role": [f"{axis}={name}" for axis, name in reading.items()]}

    def _ask_about_bare_numbers(
        self, columns: list[str], across: Mapping[str, list[str]], stated: Sequence[str]
    ) -> None:
        """With no names on its rows or columns, a table is an array with two axes."""
        key = self._key_columns.get("item")
        has_ids = key is None or (
            key and (key != [self.table.index] or not is_counter(spelt(self.table, *key)))
        )
        is_bare = not self.table.header or columns == numbered(len(columns))
        if is_bare and not (stated or has_ids) and list(across) == ["member"]:
            rows, width = len(self.table.rows), len(columns)
            answers = {
                f"{rows:,} items, and a column for each of {width:,} members": {"layout": "item member"},
                f"{rows:,} members, and a column for each of {width:,} items": {"layout": "member item"},
            }
            raise Question("Neither the rows nor the columns have names. What are the rows?", answers)

    def _kind(self, columns: list[str], said: str | None) -> str | None:
        kinds = {_KINDS.get(self.roles.assigned.get(name, "")) for name in columns}
        if all("logit" in name.lower() for name in columns):
            kinds = {"logits"}
        elif set(self.roles.of("variance", "sd")) & set(self.roles.stated):
            kinds = {"means"}
        named = kinds.pop() if len(kinds) == 1 else None
        if said and named and said != named:
            raise ValueError(f"The values were said to be {said}, but their column is named for {named}.")
        return said or named

    def _arranged(self, cells: Array) -> Array:
        """From (row, column) to the layout's axes."""
        cells = np.broadcast_to(cells, (len(cells), self._width))
        cells = cells[:, self._columns.order] if self._columns else cells
        return cells[self._rows.order].reshape(self._shape).transpose(self._order)

    def _weights(self) -> Array | None:
        if not (columns := self.roles.of("weight", "log_weight")):
            return None
        weights = self._arranged(weights_in(self.roles, numbers_in(self.table, columns))[:, None])
        members = weights.reshape(math.prod(weights.shape[: list(self.names).index("item")]), -1)
        if "member" not in map(role, self._rows.names) or (members != members[:, :1]).any():
            raise ValueError(f"Each member needs rows of its own, with one weight in {quoted(columns[0])}.")
        return members[:, 0]

    def _items(self, listing: list[str] | None, values: Sequence[str]) -> Items:
        names, key = self.names["item"], self._key_columns.get("item")
        if key is None:
            return Items((len(names),), {"item": names} if listing else {"": names}, listing or names)
        others = [
            name for name in (*self.roles.free, *self.roles.of("ignore")) if name not in (*values, *key)
        ]
        others = [name for name in others if name not in self.roles.stated]
        return Items.of_rows(self.table, names, key, listing or names, others)


class TabledPredictions(Predictions):
    """Its messages give the table's own rows and names."""

    def __init__(self, table: Tabled) -> None:
        self._table = table
        super().__init__(table.array, table.layout, table.kind or "probabilities")

    def place(self, member: int, item: int, column: int | None = None) -> str:
        at = (*np.unravel_index(member, self.member_shape), item)
        at += () if column is None or self.binary else (column,)
        return f"line {self._table.rows[at].min()} ({in_words(self._table.names, at)})"
