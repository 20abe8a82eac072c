"""Predictions from a table: long, with a row for each value, or wide, with axes across its columns."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oracle.ensembles.layout import parse, role
from oracle.ensembles.predictions import Predictions
from oracle.io.predictions import wide
from oracle.io.predictions.keys import AXES, RowKeys
from oracle.io.predictions.matching import Items
from oracle.io.predictions.names import Grid, class_name, in_words, numbered, numbers_in, positions
from oracle.io.predictions.roles import Roles, ask_about_weights, select, specification, weights_in
from oracle.io.tables import Table
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

_KINDS = {"probability": "probabilities", "logit": "logits", "mean": "means"}
_NO_MEMBER = re.compile(
    r"(ens(emble)?[_. -]?)?(mean|avg|average|median|std|sd|spread)|ensemble|blend|stack(ed|ing)?|combined|consensus"
    r"|(ground[_. -]?)?truth|y_true|label|target|obs(erved|ervations?)?|actual",
    re.I,
)


class Tabled:
    """The table as an array under `layout`. `names` has the names along each axis."""

    def __init__(
        self, table: Table, roles: Roles, layout: str | None, kind: str | None, members: Sequence[str]
    ) -> None:
        stated = parse(layout) if layout else ()
        ask_about_weights(roles, [name for name in roles.free if name in table.numeric_columns], table)
        self.table, self._keys = table, RowKeys(table, roles, stated)
        key_roles = {name: axis for axis, columns in self._keys.columns.items() for name in columns}
        roles, keys = replace(roles, assigned=roles.assigned | key_roles), self._keys.cells
        axes = list(dict.fromkeys(map(role, keys)))
        members_are_rows = bool(self._keys.columns.get("member")) and not wide.is_pattern(members)
        columns, across = wide.Columns(table, roles, axes, kind, stated).across(
            () if members_are_rows else members, self._keys.other_readings()
        )
        # Whatever its name, a column of predictions holds no labels.
        taken = {name: "value" for name in columns if name not in roles.of(*wide.VALUES)}
        self.roles = replace(roles, assigned=roles.assigned | taken)
        if list(across) == ["member"] and not stated:
            self._ask_about_bare_numbers(columns)
        if "member" not in (*axes, *across):
            self._keys.ask_about_members()
        self.kind = self._kind(columns, kind)
        if self.kind is None and axes == ["member", "item"] and not across:
            self._ask_about_spreads(columns)
        values = numbers_in(table, columns)
        table.ask_about_summaries(values)
        # Members' columns may all be for one class, as forest_p0 and boost_p0 are.
        ends = {re.sub(r".*[_. ](?=p[a-z]*(\d|_\w+)$)", "", name) for name in columns}
        self.lone_column = ends.pop() if len(ends) == 1 and "class" not in (*axes, *across) else None
        spreads = wide.variances(table, roles, columns) if self.kind == "means" else None

        if "class" in across:
            across["class"] = list(map(class_name, across["class"]))
        self._rows, self._width = Grid(keys, table.rows), len(columns)
        self._columns = Grid(across, np.arange(1, len(columns) + 1), "column") if across else None
        found = self._rows.names | (self._columns.names if self._columns else {})
        # A table may hold a single model, or a single item.
        found |= {axis: ["0"] for axis in ("member", "item") if axis not in map(role, found)}
        self.names = {axis: found[axis] for axis in AXES if axis in found}
        self._shape, self._order = tuple(map(len, found.values())), list(map(list(found).index, self.names))
        self.layout = " ".join(self.names)
        if stated and sorted(map(role, stated)) != sorted(map(role, self.names)):
            raise ValueError(f"The layout is {quoted(layout)}, but the table's columns give {self.layout!r}.")
        if stated and "draw" not in stated:
            self.layout = re.sub("chain|draw", "member", self.layout)

        self._kept: Array | None = None
        if members_are_rows and members:
            self._keep_members(members)
        self.array, self.rows = self._arranged(values), self._arranged(table.rows[:, None])
        if members_are_rows and not members:
            self._ask_about_summary_members()
        self.variances = self._arranged(spreads[0]) if spreads else None
        self.weights = self._weights()
        self.item_of_row = positions(keys["item"], self.names["item"]) if "item" in keys else None
        self.items = self._items(keys.get("item") or across.get("item"))
        self.notes = table.notes()
        if across:
            self.notes.append(
                f"Each of the columns {listed(columns)} was read as one {' and '.join(across)}."
            )
        used = {*columns, *(spreads[1] if spreads else ()), *self.items.ids, table.index}
        if left := [
            name for name in (*roles.free, *roles.of(*wide.VALUES, "variance", "sd")) if name not in used
        ]:
            self.notes.append(f"Left out, as they have no role: the columns {listed(left)}.")

    def _ask_about_bare_numbers(self, columns: list[str]) -> None:
        """With only the column names that pandas and R make up, a table is an array with two axes."""
        rows, width = len(self.table.rows), len(columns)
        made_up = [numbered(width), *([stem + number for number in numbered(width, 1)] for stem in "VX")]
        keys = {name for own in self._keys.columns.values() for name in own}
        has_items = keys - {self.table.index} or keys & set(self.roles.stated) or self.roles.of("label")
        if not has_items and (not self.table.header or columns in made_up):
            answers = {
                f"{rows:,} items, and a column for each of {width:,} members": {"layout": "item member"},
                f"{rows:,} members, and a column for each of {width:,} items": {"layout": "member item"},
            }
            raise Question("No name says what the rows and the columns are. What are the rows?", answers)

    def _ask_about_spreads(self, columns: list[str]) -> None:
        for name in self.roles.of("variance", "sd"):
            answers = {
                "Means of Gaussian members": {"role": self.roles.option("mean", *columns)},
                "Probabilities": {"role": self.roles.option("probability", *columns)},
            }
            raise Question(f"Beside {quoted(name)}, what are the values in {listed(columns)}?", answers)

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
        array = cells[self._rows.order].reshape(self._shape).transpose(self._order)
        return array if self._kept is None else array.take(self._kept, list(self.names).index("member"))

    def _keep_members(self, texts: Sequence[str]) -> None:
        names, chosen = self.names["member"], set[str]()
        for text in texts:
            if not (found := select(text, names)):
                raise ValueError(f"No member is {quoted(text)}. The rows name {listed(names, 20)}.")
            chosen.update(found)
        self.names["member"] = [name for name in names if name in chosen]
        self._kept = positions(self.names["member"], names)

    def _ask_about_summary_members(self) -> None:
        """A row's member may be the ensemble itself, or the truth."""
        names = self.names["member"]
        values = np.moveaxis(self.array, list(self.names).index("member"), -1).reshape(-1, len(names))
        doubtful = [*filter(_NO_MEMBER.fullmatch, names), *wide.summary_members(names, values)]
        if doubtful and (rest := [name for name in names if name not in doubtful]):
            answers = {
                f"The members are {listed(rest, 6)}": {"members": specification(rest, names)},
                f"All {len(names):,} are members": {"members": ["*"]},
            }
            raise Question(f"Is {quoted(doubtful[0])} a member, or a summary or the truth?", answers)

    def _weights(self) -> Array | None:
        if not (columns := self.roles.of("weight", "log_weight")):
            return None
        weights = self._arranged(weights_in(self.roles, numbers_in(self.table, columns))[:, None])
        members = weights.reshape(math.prod(weights.shape[: list(self.names).index("item")]), -1)
        if "member" not in map(role, self._rows.names) or (members != members[:, :1]).any():
            raise ValueError(f"Each member needs rows of its own, with one weight in {quoted(columns[0])}.")
        return members[:, 0]

    def _items(self, listing: list[str] | None) -> Items:
        names, key = self.names["item"], self._keys.columns.get("item")
        if key is None:
            return Items((len(names),), {"item" if listing else "": names}, listing or names)
        others = [
            name for name in (*self.roles.free, *self.roles.of("ignore")) if name not in self.roles.stated
        ]
        return Items.of_rows(self.table, names, key, listing or names, others)


class TabledPredictions(Predictions):
    """Its messages give the table's own rows and names."""

    def __init__(self, table: Tabled) -> None:
        self._table = table
        super().__init__(table.array, table.layout, table.kind or "probabilities")

    def place(self, member: int, item: int, column: int | None = None) -> str:
        at = (*map(int, np.unravel_index(member, self.member_shape)), item)
        at += () if column is None or self.binary else (column,)
        return f"line {self._table.rows[at].min()} ({in_words(self._table.names, at)})"
