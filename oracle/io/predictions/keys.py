"""Which columns of a table of predictions say what each row is for: its member, its item and its class."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import combinations, islice, permutations

import numpy as np

from oracle.ensembles.layout import role
from oracle.ensembles.predictions import LIMIT
from oracle.io.predictions.names import (
    are_distinct,
    class_name,
    could_be_names,
    names_in,
    numbered,
    ordered,
    positions,
    spelt,
)
from oracle.io.predictions.roles import Roles
from oracle.io.tables import Table
from oracle.io.tables.summaries import loose_numbers
from oracle.messages import Question, quoted

AXES = ("chain", "draw", "member", "item", "class")
Answers = dict[str, Mapping[str, object]]
# These only put a likely answer first, or make a question of what would be read as the items' names.
MEMBER_LIKE = re.compile(
    r"(member|model|seed|fold|run|net|network|method|tree|rep|ens|ensemble|algorithm|estimator|classifier|learner)"
    r"s?[ _.-]?(name|id|\d*)",
    re.I,
)
_MOST_OFFERED = 6


class RowKeys:
    """For each axis that the rows run along, its `columns` and each row's name in `cells`.

    An axis with no column counts the rows.
    """

    def __init__(self, table: Table, roles: Roles, layout: Sequence[str]) -> None:
        self._table, self._roles = table, roles
        self.columns = self._by_role() or self._by_row_names(layout)
        self.cells = {
            axis: names_in(table, *columns) if columns else numbered(len(table.rows))
            for axis, columns in self.columns.items()
        }
        if "class" in self.cells:
            self.cells["class"] = list(map(class_name, self.cells["class"]))
            self._ask_about_lone_classes()
        if not are_distinct(*self.cells.values()) and (answers := self._readings(self.cells)):
            same = " and ".join(self.cells)
            raise Question(f"Several rows have the same {same}. What tells them apart?", answers)
        if "item" not in self.cells and not are_distinct(*self.cells.values()):
            same = " and ".join(self.cells)
            raise ValueError(f"Several rows have the same {same}. Add a column item, or give one that role.")

    def other_readings(self) -> Answers:
        """Those of a long table, where each row was taken for an item though other columns make a whole grid."""
        return self._readings({}) if list(self.cells) == ["item"] else {}

    def ask_about_members(self) -> None:
        """For a table read as one model's: a column such as model may show it to be several, one below another."""
        for name in filter(MEMBER_LIKE.fullmatch, self._roles.free):
            if 1 < len(set(self._table.cells(name))) < len(self._table.rows):
                answers = {
                    "It names the members": {"role": self._roles.option("member", name)},
                    "There is one model, and each row is an item": {
                        "role": self._roles.option("ignore", name)
                    },
                }
                raise Question(f"What is {quoted(name)}?", answers)

    def _by_role(self) -> dict[str, list[str]]:
        table, roles = self._table, self._roles
        keys = {axis: columns for axis in AXES if (columns := roles.of(axis))}
        if len(named := roles.of("member")) > 1 and not all(could_be_names(table, name) for name in named):
            answers = {"Columns of members, by names or a glob": {"members": ...}}
            raise Question("The role member is for a column that names each row's member.", answers)
        # Beside several members, an id that never repeats is the row's own and not its item's.
        members, items = roles.of("chain", "draw", "member"), roles.of("item")
        is_id = len(items) == 1 and items[0] not in roles.stated and items[0].lower() != "item"
        if (
            is_id
            and members
            and are_distinct(spelt(table, *items))
            and len(set(names_in(table, *members))) > 1
        ):
            del keys["item"]
        has_row_names = keys and "item" not in keys and table.index in roles.free
        if has_row_names and table.index and not are_distinct(spelt(table, table.index)):
            keys["item"] = [table.index]
        return keys

    def _by_row_names(self, layout: Sequence[str]) -> dict[str, list[str]]:
        """A column of distinct words, or else the names that pandas and R write."""
        table, roles = self._table, self._roles
        texts = (name for name in roles.free if name not in (*table.numeric_columns, table.index))
        words = [name for name in texts if could_be_names(table, name) and are_distinct(spelt(table, name))]
        column = (words + [name for name in roles.free if name == table.index])[:1]
        if len(layout) == 2 and role(layout[0]) == "member":
            return {layout[0]: column}
        if column and (
            MEMBER_LIKE.fullmatch(column[0]) or all(map(MEMBER_LIKE.fullmatch, table.cells(column[0])))
        ):
            answers = {
                f"They are {axis}s": {"role": roles.option(axis, *column)} for axis in ("member", "item")
            }
            raise Question(f"Are the rows, which {quoted(column[0])} names, members or items?", answers)
        return {"item": column}

    def _ask_about_lone_classes(self) -> None:
        """A column named class may hold each item's true class."""
        column, others = (
            self.columns["class"],
            [cells for axis, cells in self.cells.items() if axis != "class"],
        )
        is_open = column[0] not in self._roles.stated and len(set(self.cells["class"])) > 1
        if is_open and "item" in self.cells and are_distinct(*others):
            answers = {
                "It holds the labels": {"role": self._roles.option("label", *column)},
                "Leave it out": {"role": self._roles.option("ignore", *column)},
            }
            raise Question(f"No item has a row for each class. What is {quoted(column[0])}?", answers)

    def _may_sum_to_one(self, keys: Sequence[list[str]]) -> bool:
        """Whether a column does so over the rows that agree in these keys, or holds no probabilities."""
        table, rows = self._table, [", ".join(each) for each in zip(*keys, strict=True)]
        groups = positions(rows, ordered(rows))
        columns = [name for name in table.numeric_columns if not could_be_names(table, name)]
        return not (columns and rows) or any(
            ((values < 0) | (values > 1)).any() or np.median(np.abs(np.bincount(groups, values) - 1)) <= LIMIT
            for values in (loose_numbers(table.cells(name)) for name in columns)
        )

    def _readings(self, keys: Mapping[str, list[str]]) -> Answers:
        """Roles for columns that have none, under which every combination of names has exactly one row."""
        table, count = self._table, len(self._table.rows)
        spare = ((name, spelt(table, name)) for name in self._roles.free if could_be_names(table, name))
        repeating = dict(islice(((name, own) for name, own in spare if len(set(own)) < count), _MOST_OFFERED))
        lacking = [axis for axis in ("member", "item", "class") if axis not in map(role, keys)]
        readings = []
        for chosen in (each for size in (1, 2, 3) for each in combinations(repeating, size)):
            every = [*keys.values(), *map(repeating.__getitem__, chosen)]
            if math.prod(len(set(each)) for each in every) != count or not are_distinct(*every):
                continue
            options = (dict(zip(axes, chosen, strict=True)) for axes in permutations(lacking, len(chosen)))
            for each in options:
                others = [
                    *keys.values(),
                    *(repeating[name] for axis, name in each.items() if axis != "class"),
                ]
                if (keys or "item" in each) and ("class" not in each or self._may_sum_to_one(others)):
                    readings.append(each)
            if "item" in keys or not keys:
                readings.append({"item": ",".join([*(self.columns["item"] if keys else ()), *chosen])})
        readings.sort(key=lambda each: (not MEMBER_LIKE.match(each.get("member", "")), "class" in each))
        return {
            ", and ".join(f"{quoted(name)} names the {axis}" for axis, name in each.items()): {
                "role": [f"{axis}={name}" for axis, name in each.items()]
            }
            for each in readings[:_MOST_OFFERED]
        }
