"""Draws from tables: a row for each draw, or for each draw and item."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from oracle import progress
from oracle.io.predictions.draws import stan
from oracle.io.predictions.draws.variables import Entry, Sample, Variable, entry, stacked
from oracle.io.predictions.names import (
    Grid,
    are_distinct,
    could_be_names,
    names_in,
    numbers_in,
    ordered,
    positions,
    spelt,
)
from oracle.io.predictions.options import Options
from oracle.io.predictions.roles import DRAWS, SAMPLERS_OWN, StatedRoles, ask_about_weights, weights_in
from oracle.io.predictions.source import File
from oracle.io.tables import Table
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

_KEYS = ("chain", "draw", "item")
_WARMUP_LIKE = re.compile(r"(is[_.]?)?(warm[ _.-]?up|burn[ _.-]?in|tune|tuning)", re.I)


def columns_of(file: File) -> Sequence[str]:
    return stan.column_names(file) if stan.is_stan(file) else file.table().columns


class TableReader:
    def __init__(self, files: Sequence[File], stated: StatedRoles, options: Options) -> None:
        self._files, self._options = files, options
        names = SAMPLERS_OWN if stan.has_settings(files[0]) else DRAWS
        self._roles = stated.assign(columns_of(files[0]), names)
        self._entries: dict[str, dict[str, Entry]] = defaultdict(dict)
        row_names = None if stan.is_stan(files[0]) else files[0].table().index
        for column in self._roles.columns:
            if column != row_names and (column not in self._roles.stated or column in self._roles.of("item")):
                self._entries[entry(column).variable][column] = entry(column)
        self.shapes = {
            name: tuple(
                len(set(axis)) for axis in zip(*(each.indices for each in own.values()), strict=False)
            )
            for name, own in self._entries.items()
            if not own.keys() & self._roles.assigned.keys() or name in self._roles.of("item")
        }

    def read(self, names: Sequence[str]) -> Sample:
        columns = [column for name in names for column in self._entries[name]]
        unused = [name for name in self._roles.free if name in self._entries and name not in names]
        if not stan.has_settings(self._files[0]):  # in Stan's own output, all are the model's variables
            self._ask_about(unused)
        keys = {role: self._roles.of(role) for role in _KEYS}
        if not stan.is_stan(self._files[0]):
            keys = self._keys(self._files[0].table(), keys, unused)
        weights = self._roles.of("weight", "log_weight")
        chains: list[Array] = []
        items: list[str] = []
        listing: list[str] = []
        notes: list[str] = []
        for number, file in enumerate(self._files):
            progress.report(number / len(self._files), "Reading the chains")
            own = {column for column in columns_of(file) if entry(column).variable in names}
            others = {*weights, *(column for each in keys.values() for column in each)}
            if own != set(columns) or not others <= set(columns_of(file)):
                raise ValueError(
                    f"{quoted(file.name)} and {quoted(self._files[0].name)} differ in their columns."
                )
            values, cells, rows, said = self._rows(file, columns + weights, keys)
            notes += said
            listing = listing or cells.get("item", [])
            items = items or ordered(listing)
            chains += _chains(values, cells, rows, items)
        values = stacked(chains)  # chain, draw, item, column
        variables = {}
        for name in names:
            places = positions(list(self._entries[name]), columns)
            variables[name] = _variable(
                name, list(self._entries[name].values()), values[..., places], items, listing
            )
        shares = None
        if weights:
            if (values[..., len(columns) :] != values[:, :, :1, len(columns) :]).any():
                raise ValueError(f"The rows of one draw differ in their weight, {quoted(weights[0])}.")
            shares = weights_in(self._roles, values[:, :, 0, len(columns) :])
            notes.append(f"The draws are weighted by {quoted(weights[0])}.")
        if items:
            notes.append(f"The table is long: {listed(keys['item'])} names its {len(items):,} items.")
        return Sample(variables, values.shape[:2], shares, notes, ", ".join(keys["item"]) or "item")

    def _ask_about(self, unused: list[str]) -> None:
        ask_about_weights(
            self._roles, unused, None if stan.is_stan(self._files[0]) else self._files[0].table()
        )
        for name in () if self._roles.of("warmup") else filter(_WARMUP_LIKE.fullmatch, unused):
            answers = {
                "It is 1 or true in the warm-up": {"role": self._roles.option("warmup", name)},
                "Leave it out": {"role": self._roles.option("ignore", name)},
            }
            raise Question(f"Does {quoted(name)} mark the warm-up?", answers)

    def _keys(self, table: Table, keys: dict[str, list[str]], unused: list[str]) -> dict[str, list[str]]:
        """With the column of items, if the table is long. A repeated draw is never a further draw."""
        # tidybayes leaves .chain empty where the draws have none.
        keys = {role: [n for n in own if set(table.cells(n)) - {"", "NA"}] for role, own in keys.items()}
        known = [spelt(table, column) for own in keys.values() for column in own]
        known += [table.cells(column) for column in self._roles.of("warmup")]
        if keys["draw"] and are_distinct(*known):
            return keys
        spare = [name for name in unused if not name.endswith("__") and "" not in table.cells(name)]
        cells = {name: own for name in spare if 1 < len(set(own := spelt(table, name))) < len(own)}
        if keys["draw"]:
            cells = {name: own for name, own in cells.items() if are_distinct(*known, own)}
        else:
            # Items and chains have equally many rows, or come in order. A discrete parameter's values do neither.
            cells = {
                name: own
                for name, own in cells.items()
                if _is_even(own)
                or name not in table.numeric_columns
                or (could_be_names(table, name) and _is_in_order(own))
            }
        if len(cells) == 1 and keys["chain"] and keys["draw"]:
            for name, own in cells.items():
                if any(map(_WARMUP_LIKE.fullmatch, set(own))):
                    raise ValueError(f"{quoted(name)} marks the warm-up. Make it a column warmup of 1 and 0.")
            return keys | {"item": [*keys["item"], *cells]}
        answers = {
            f"{quoted(name)} names the {role}s": {"role": self._roles.option(role, *keys[role], name)}
            for name in [name for name in cells if keys["draw"] or _is_even(cells[name])][:4]
            for role in ("item", "chain", *["draw"] * (not keys["draw"] and name in table.numeric_columns))
            if role != "draw" or len(cells) > 1 or are_distinct(*known, cells[name])
        }
        if answers and keys["draw"]:
            raise Question("Several rows are for the same draw. What tells them apart?", answers)
        if cells:
            remedy = "" if answers else " If so, rows are missing: each needs as many as the others."
            raise Question(
                f"The rows fall into groups by {listed(list(cells))}. Are these items, or chains?{remedy}",
                answers | {"Neither: each row is a draw": {"role": self._roles.option("ignore", *cells)}},
            )
        return keys

    def _rows(
        self, file: File, columns: list[str], keys: dict[str, list[str]]
    ) -> tuple[Array, dict[str, list[str]], Array, list[str]]:
        """After the warm-up: the values, (row, column); each key's cells; the rows' numbers; and notes."""
        known = columns_of(file)
        marks = [name for name in (*self._roles.of("warmup"), "divergent__") if name in known]
        if stan.is_stan(file):
            named = [column for own in keys.values() for column in own]
            found, rows, notes = stan.read(file, columns + marks + named, self._options.warmup is not None)
            texts = dict(
                zip(named, found[:, len(columns + marks) :].T.astype(np.int64).astype(str), strict=True)
            )
            cells = {
                role: list(map(", ".join, zip(*map(texts.get, own), strict=True)))
                for role, own in keys.items()
            }
        else:
            table = file.table()
            found, rows = numbers_in(table, columns + marks), table.rows
            table.ask_about_summaries(found[:, : len(columns)])
            cells = {role: names_in(table, *own) for role, own in keys.items() if own}
            notes = [f"{quoted(file.name)}: {note}" for note in table.notes()]
        flags, kept = dict(zip(marks, found[:, len(columns) :].T, strict=False)), np.ones(len(rows), bool)
        for name in self._roles.of("warmup"):
            if name not in flags or not np.isin(flags[name], (0, 1)).all():
                raise ValueError(
                    f"{quoted(name)} must be 1 in the warm-up and 0 after it, in {quoted(file.name)}."
                )
            kept = flags[name] == 0
            if not kept.all():
                notes.append(f"Left out of {quoted(file.name)}: {np.count_nonzero(~kept):,} rows of warm-up.")
        if not kept.any():
            raise ValueError(f"{quoted(file.name)} holds no draws after its warm-up.")
        if "divergent__" in flags and (count := np.count_nonzero(flags["divergent__"][kept])):
            notes.append(
                f"In {quoted(file.name)}, {count:,} transitions diverged, so the draws may be biased."
            )
        cells = {role: np.array(own)[kept].tolist() for role, own in cells.items() if own}
        return found[kept, : len(columns)], cells, rows[kept], notes


def _is_even(cells: list[str]) -> bool:
    return len(set(Counter(cells).values())) == 1


def _is_in_order(cells: list[str]) -> bool:
    """Whether each name's rows stand together, or the names take turns, though some rows may be missing."""
    names = list(dict.fromkeys(cells))
    steps = np.diff(positions(cells, names)) % len(names)
    return bool(np.count_nonzero(steps) == len(names) - 1 or np.mean(steps == 1) >= 0.8)


def _chains(values: Array, keys: dict[str, list[str]], rows: Array, items: list[str]) -> list[Array]:
    """Each chain of one file, (draw, item, column), with the draws in the order of their numbers."""
    places: dict[str, list[int]] = defaultdict(list)
    for at, chain in enumerate(keys.get("chain") or [""] * len(rows)):
        places[chain].append(at)
    chains = []
    for chain in ordered(list(places)):
        own: dict[str, list[str]] = {
            role: [keys[role][at] for at in places[chain]] for role in ("draw", "item") if role in keys
        }
        if "draw" not in own:  # each item's rows are in the order of the draws
            seen: Counter[str] = Counter()
            numbers = []
            for item in own.get("item") or [""] * len(places[chain]):
                seen[item] += 1
                numbers.append(str(seen[item]))
            own = {"draw": numbers} | own
        grid = Grid(own, rows[places[chain]])
        found = grid.arrange(values[places[chain]])
        if items and set(grid.names["item"]) != set(items):
            raise ValueError(
                f"The chains differ in their items: {listed(sorted({*items} ^ {*own['item']}), 4)}."
            )
        chains.append(found[:, positions(items, grid.names["item"])] if items else found[:, None])
    return chains


def _variable(
    name: str, entries: list[Entry], values: Array, items: list[str], listing: list[str]
) -> Variable:
    """From the values of its columns, (chain, draw, item, column)."""
    indices = [each.indices for each in entries]
    numbers = [ordered(axis) for axis in zip(*indices, strict=False)]
    shape = tuple(map(len, numbers))
    if len(set(map(len, indices))) > 1 or not len(indices) == len(set(indices)) == math.prod(shape):
        raise ValueError(f"The columns of {quoted(name)} do not make a whole array.")
    axes = numbers
    if shape:
        places = [positions(*each) for each in zip(zip(*indices, strict=True), numbers, strict=True)]
        values = values[..., np.argsort(np.ravel_multi_index(places, shape))]
    if all(each.labels for each in entries):
        coordinates = [{each.indices[at]: each.labels[at] for each in entries} for at in range(len(shape))]
        axes = [[own[number] for number in axis] for own, axis in zip(coordinates, numbers, strict=True)]
    values = values.reshape(*values.shape[:3], *shape)
    if items:
        return Variable(values, [items, *axes], () if shape else listing, [items, *numbers], by_item=True)
    return Variable(
        values[:, :, 0], axes, [".".join(each.labels or each.indices) for each in entries], numbers
    )
