"""A likelihood's arguments from the variables and inputs that it names, with their items and classes lined up."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from oracle.io.predictions import matching
from oracle.io.predictions.draws.likelihood import Likelihood
from oracle.io.predictions.draws.variables import EVERY, Entry, Sample, Variable
from oracle.io.predictions.matching import Items
from oracle.io.predictions.names import (
    Grid,
    are_distinct,
    could_be_names,
    names_in,
    numbered,
    numbers_in,
    positions,
    spelt,
)
from oracle.io.predictions.options import Options
from oracle.io.predictions.roles import INPUTS, StatedRoles
from oracle.io.predictions.source import File
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array


class Arguments:
    """`items` and `classes` are those of the variables, or else of the inputs. `width` is the number of classes."""

    def __init__(
        self,
        likelihood: Likelihood,
        sample: Sample,
        layout: Sequence[str],
        options: Options,
        inputs: File | None,
        stated: StatedRoles,
    ) -> None:
        self._likelihood, self._sample, self._layout = likelihood, sample, layout
        self.notes: list[str] = []
        self.classes: list[str] | None = None
        self.width = 1
        self._values: dict[str, Array] = {}
        self._source: Entry | None = None
        self.items = Items((1,), {"": ["1"]}, ["1"]) if sample.has_names else Items((1,))

        columns = inputs.table().columns if inputs else ()
        references = likelihood.references
        indices = {text for each in references.values() for text in each.indices if text in columns}
        lookups = {name: spelt(inputs.table(), name) for name in indices} if inputs else {}
        first = self._first_index(options, lookups)
        later = {symbol: each for symbol, each in references.items() if set(each.indices) & indices}
        later |= {
            symbol: each for symbol, each in references.items() if each.variable not in sample.variables
        }
        for symbol, wanted in references.items():
            if symbol not in later:
                self._add(symbol, wanted, sample.variables[wanted.variable].at(wanted, {}, first))
        if not inputs:
            return
        if not later:
            raise ValueError(f"The likelihood names none of the inputs' columns, {listed(columns)}.")
        with inputs.reading_as("inputs"):
            rows = self._rows(
                inputs, stated, options, {*indices, *(each.variable for each in later.values())}
            )
            lookups = {name: [cells[row] for row in rows] for name, cells in lookups.items()}
            for symbol, wanted in later.items():
                if wanted.variable in sample.variables:
                    variable = sample.variables[wanted.variable]
                else:
                    values = numbers_in(inputs.table(), [wanted.variable])[rows, 0]
                    variable = Variable(values[None, None], by_item=True)
                self._add(symbol, wanted, variable.at(wanted, lookups, first))

    def values(self, part: slice) -> dict[str, Array]:
        """Each argument for these items, with the axes chain, draw, item and class, of which any may have length 1."""
        chosen = {
            name: each if each.shape[2] == 1 else each[:, :, part] for name, each in self._values.items()
        }
        found = self._likelihood.parameters(chosen)
        return {name: np.array(each, float, copy=None, ndmin=4) for name, each in found.items()}

    def _first_index(self, options: Options, lookups: dict[str, list[str]]) -> int:
        """From which number a bare array's entries are counted: NumPy's 0 or Stan's 1."""
        used = [
            (str(wanted), cell, str(length))
            for wanted in self._likelihood.references.values()
            if (variable := self._sample.variables.get(wanted.variable)) and not variable.axes
            for text, length in zip(wanted.indices, variable.shape, strict=False)
            for cell in (() if text in EVERY else set(lookups.get(text, [text])))
        ]
        if options.indices_from is not None or not used or any(cell == "0" for _, cell, _ in used):
            return options.indices_from or 0
        if any(cell == length for _, cell, length in used):
            return 1
        raise Question(
            f"An array does not say from which number {quoted(used[0][0])} counts.",
            {"From 0, as in Python": {"indices_from": 0}, "From 1, as in Stan and R": {"indices_from": 1}},
        )

    def _rows(self, inputs: File, stated: StatedRoles, options: Options, used: set[str]) -> Array:
        """The inputs' row for each item."""
        table = inputs.table()
        roles = stated.assign(table.columns, INPUTS, "inputs")
        self.notes += [f"{quoted(inputs.name)}: {note}" for note in table.notes()]
        spare = [name for name in roles.free if name not in used and name != table.index]
        if self.items.count > 1:
            shared = [name for name in roles.free if name in self.items.ids and name in used]
            match = matching.match_rows(self.items, table, roles, shared + spare, options.match_inputs)
            self.notes.append(match.note)
            return matching.one_row_each(match, self.items, table)
        words = [n for n in spare if n not in table.numeric_columns and could_be_names(table, n)]
        distinct = [name for name in (*words, table.index) if name and are_distinct(spelt(table, name))]
        key = roles.of("item") or distinct[:1]
        names = names_in(table, *key) if key else numbered(len(table.rows))
        Grid({"item": names}, table.rows)  # refuses two rows for one item
        items = Items.of_rows(table, names, key, names, table.columns)
        ids = {name: own for name, own in items.ids.items() if name in key or name not in used}
        self.items = replace(items, ids=ids)
        self._source = Entry("the inputs")
        return np.arange(len(names))

    def _add(self, symbol: str, wanted: Entry, variable: Variable) -> None:
        values, axes = variable.values, list(variable.axes) or [()] * len(variable.shape)
        if symbol in self._likelihood.vectors and len(axes) > variable.by_item:
            at = self._class_axis(wanted, variable)
            values, names = np.moveaxis(values, 2 + at, -1), list(axes.pop(at))
            if 1 not in (self.width, values.shape[-1]) and (
                self.width != values.shape[-1] or {*names} != {*(self.classes or names)}
            ):
                raise ValueError(f"{quoted(wanted)} has other classes than the variables before it.")
            if names and self.classes:
                values = values[..., positions(self.classes, names)]
            self.width = max(self.width, values.shape[-1])
            if self._likelihood.name != "ordered_logistic":  # whose entries are cutpoints
                self.classes = self.classes or names or None
            variable = replace(variable, listing=())
        else:
            values = values[..., None]
        shape = values.shape[2:-1]
        values = values.reshape(*values.shape[:2], -1, values.shape[-1])
        names = list(map(".".join, product(*axes))) if axes and all(axes) else []
        if math.prod(shape) > 1 and self._source and self.items.count > 1:
            own = self.items.names if names else None
            if (
                math.prod(shape) != self.items.count
                or (own and set(own) != set(names))
                or (not own and len(shape) > 1 and shape != self.items.shape)
            ):
                raise ValueError(
                    f"Each variable needs one value a draw, or one for each item, but {quoted(self._source)} has "
                    f"{self.items.count:,} and {quoted(wanted)} has {math.prod(shape):,}"
                    + (f": {listed(own, 3)} against {listed(names, 3)}." if own else ".")
                )
            values = values[:, :, positions(own, names)] if own else values
        elif shape and (self._source is None or math.prod(shape) > 1):
            ids = {self._sample.item_column: names} if names else {}
            self.items, self._source = Items(shape, ids, variable.listing or names), wanted
        self._values[symbol] = values

    def _class_axis(self, wanted: Entry, variable: Variable) -> int:
        """Among the entries' axes. Probabilities show theirs by their sums, which `Ensemble` checks."""
        last = len(variable.shape) - 1
        if last == variable.by_item or (
            self._likelihood.name == "categorical" and "class" not in self._layout
        ):
            return last
        entries = [name for name in self._layout if name in ("item", "class")]
        if "class" in entries and len(entries) == len(variable.shape):
            return entries.index("class")
        items = ["item"] * last
        raise Question(
            f"Which axis of {quoted(wanted)}, of shape {list(variable.shape)}, counts the classes?",
            {
                f"The last, of {variable.shape[-1]:,}": {
                    "layout": " ".join(["chain", "draw", *items, "class"])
                },
                f"The first, of {variable.shape[0]:,}": {
                    "layout": " ".join(["chain", "draw", "class", *items])
                },
            },
        )
