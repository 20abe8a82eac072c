"""Which item each row of labels or inputs is for: by id, or by position where the order is beyond doubt."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from oracle.io.predictions.names import (
    are_distinct,
    are_integers,
    could_be_names,
    is_counter,
    names_in,
    numbered,
    ordered,
    positions,
    spelt,
)
from oracle.io.predictions.roles import Roles
from oracle.io.tables import Table
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

_ID = re.compile(r"[ _.](?i:id)$|[a-z]I[dD]$")


@dataclass(frozen=True)
class Items:
    """The items of some predictions, in the flat order of their array."""

    shape: tuple[int, ...]
    ids: Mapping[str, list[str]] = field(default_factory=dict)
    """Each item's id, under the name of every column that gives ids. The first are the items' names.

    Under "" stand numbers that only count the rows, as pandas' default index does. They identify nothing.
    """
    listing: Sequence[str] = ()
    """Their names as the file lists them: one for each row or column, so that a long table repeats them."""
    traits: Mapping[str, list[str]] = field(default_factory=dict)
    """The other columns that have one value for each item, such as its station or a covariate."""

    @classmethod
    def of_rows(
        cls, table: Table, names: list[str], key: Sequence[str], listing: list[str], others: Sequence[str]
    ) -> Self:
        """The columns `key` gave each row's item, in `listing`. Of the `others`, those that describe items are kept."""
        ids = {"" if len(key) == 1 and counts_rows(table, key[0]) else ", ".join(key): names}
        traits = {}
        for column in (name for name in (*others, *key) if name not in ids and not counts_rows(table, name)):
            if len(pairs := set(zip(listing, spelt(table, column), strict=True))) == len(names):
                traits[column] = list(map(dict(pairs).__getitem__, names))
        ids |= {
            name: own for name, own in traits.items() if are_distinct(own) and could_be_names(table, name)
        }
        return cls((len(names),), ids, listing, traits)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def names(self) -> list[str] | None:
        return next(iter(self.ids.values()), None)


def counts_rows(table: Table, column: str) -> bool:
    return column == table.index and is_counter(spelt(table, column))


class Match(NamedTuple):
    items: Array
    """The number of each row's item."""
    columns: Sequence[str]
    """Those that held ids."""
    note: str


def by_position(items: Items, count: int, how: str | None, what: str, ids: Sequence[str] = ()) -> Match:
    """For `count` rows, which may have `ids` that the predictions do not share, in a column or as their index."""
    own, theirs = list(dict.fromkeys(ids)), list(dict.fromkeys(items.listing))
    if (found := len(own) or count) != items.count:
        raise ValueError(f"There are {found:,} {what} for {items.count:,} items.")
    option = _option(what)
    if how is None:
        if own and theirs and not (is_counter(own) or is_counter(theirs)):
            stray = listed([name for name in own if name not in set(theirs)][:4], 3)
            raise Question(
                f"The {what} have ids, but not those of the items, {listed(theirs, 3)}: {stray}. Correct them.",
                {"Or match the two in the order of their files": {option: "position"}},
            )
        for whose, listing in (("predictions", items.listing), (what, ids)):
            if _is_shuffled(listing, with_gaps=whose == what):
                distinct = list(dict.fromkeys(listing))
                raise Question(
                    f"The {whose} list their items out of order, and the two files share no ids. In which order "
                    f"are the {'predictions' if whose == what else what}?",
                    {
                        f"As listed: {listed(distinct, 3)}": {option: "position"},
                        f"Sorted: {listed(sorted(distinct, key=_natural), 3)}": {option: "sorted"},
                    },
                )
    if how == "sorted":
        own, theirs = sorted(own, key=_natural), sorted(theirs, key=_natural)
    order = positions(theirs, items.names) if items.names else np.arange(items.count)
    note = f"The {what} were matched to the items by position" + (
        f": {listed(theirs, 4)}." if theirs else "."
    )
    return Match(order[positions(ids, own)] if own else order, (), note)


def _natural(name: str) -> list[str | int]:
    """A key that sorts img2 before img10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d{1,19})", name))]


def _is_shuffled(listing: Sequence[str], with_gaps: bool) -> bool:
    """Whether the sorted order is a second one that the other file might well follow.

    It is so for a run of numbers out of order, for a matrix listed by columns, and for a long table whose rows
    neither keep each item together nor repeat one order. Numbers `with_gaps` count only on request.
    """
    distinct = list(dict.fromkeys(listing))
    if distinct == sorted(distinct, key=_natural):
        return False
    runs = [name for at, name in enumerate(listing) if not at or name != listing[at - 1]]
    if runs != distinct * (len(runs) // len(distinct)):
        return True
    keys = list(map(_natural, distinct))
    if len({tuple(key[::2]) for key in keys}) > 1:
        return False
    axes = [set(map(int, axis)) for axis in zip(*(key[1::2] for key in keys), strict=True)]
    return with_gaps or math.prod(max(axis) - min(axis) + 1 for axis in axes) == len(distinct)


def match_rows(items: Items, table: Table, roles: Roles, spare: Sequence[str], how: str | None) -> Match:
    """`spare` are the columns with no role that may hold ids."""
    what = roles.table
    named = tuple(name for name in roles.of("item") if name in roles.stated or not counts_rows(table, name))
    keys = {named: names_in(table, *named)} if named else {}
    if not set(named) & set(roles.stated):
        passed_over = [name for name in roles.of("ignore") if name not in roles.stated]
        row_names = [name for name in roles.free if name == table.index]
        usable = (name for name in (*spare, *passed_over, *row_names) if could_be_names(table, name))
        keys |= {(name,): spelt(table, name) for name in usable if not counts_rows(table, name)}
    # A column that only counts says least, so it comes last.
    keys = dict(sorted(keys.items(), key=lambda key: is_counter(key[1])))
    for columns, cells in keys.items() if how is None else ():
        key = ", ".join(columns)
        is_item = columns == named and (key.lower() == "item" or columns[0] in roles.stated)
        if ids := _same_ids(items, "" if key == table.index else key, cells, columns == named, is_item):
            _ask_about_ranks(items, ids, roles, key, cells, is_known=columns in (named, (table.index,)))
            return _by_id(table, columns, cells, ids, what)
    if how is None and (match := _by_traits(items, table, roles)):
        return match

    own = [
        (columns, cells)
        for columns, cells in keys.items()
        if columns in (named, (table.index,)) or (are_distinct(cells) and _could_be_ids(columns[0], cells))
    ]
    if (len(set(own[0][1])) if own else len(table.rows)) != items.count:
        for (column, *_), cells in keys.items():
            if len(set(cells)) == items.count:
                raise Question(
                    f"There are {len(table.rows):,} {what} for {items.count:,} items.",
                    {f"{quoted(column)} names the items": {"role": roles.option("item", column)}},
                )
    columns, cells = own[0] if own else ((), [])
    found = by_position(items, len(table.rows), how, what, cells)
    return found._replace(columns=[name for columns, _ in own for name in columns])


def _same_ids(items: Items, key: str, cells: list[str], has_role: bool, is_item: bool) -> list[str] | None:
    """The items' ids of which these cells, under the name `key`, are some or all.

    Whole numbers agree by chance, so they must all agree, unless the column's name or the user says what it holds.
    Only a column that `is_item` in that way can give the numbers of items that have no ids.
    """
    seen, known = set(_unpadded(cells)), {name: _unpadded(ids) for name, ids in items.ids.items() if name}
    if is_item and not known:
        return next((ids for first in (0, 1) if seen == set(ids := numbered(items.count, first))), None)
    for name in sorted(known, key=lambda name: (name.lower() != key.lower(), is_counter(known[name]))):
        ids = known[name]
        is_meant = is_item or name.lower() == key.lower() or not are_integers(ids)
        if seen == set(ids) and (is_meant or has_role or len(seen) == len(cells)):
            return items.ids[name]
        is_meant |= are_distinct(cells) and not is_counter(ids) and 2 * len(seen & set(ids)) > len(seen)
        is_shifted = is_counter(cells) and len(cells) == len(ids)  # as from 1, beside items from 0
        if is_meant and seen & set(ids) and not is_shifted:
            return items.ids[name]
    return None


def _ask_about_ranks(
    items: Items, ids: list[str], roles: Roles, key: str, cells: list[str], is_known: bool
) -> None:
    """Any two orderings of the numbers 1 to n agree as sets, so only a name or a role shows both to be ids."""
    theirs = next((name for name, own in items.ids.items() if own is ids), key)
    if theirs.lower() == key.lower() or not is_counter(ordered(ids)) or set(cells) != set(ids):
        return
    if items.names and cells == [
        ids[at] for at in positions(list(dict.fromkeys(items.listing)), items.names)
    ]:
        return  # position gives the same
    for name, has_role, whose in (
        (key, is_known, roles),
        (theirs, ids is items.names, replace(roles, table="")),
    ):
        if not has_role and not _ID.search(name):
            raise Question(
                f"{quoted(key)} in the {roles.table} has the numbers of {quoted(theirs)}, in another order. "
                f"Does {quoted(name)} name the items?",
                {
                    "It names the items": {"role": whose.option("item", name)},
                    "It is something else, such as a rank": {"role": whose.option("ignore", name)},
                },
            )


def _unpadded(ids: list[str]) -> list[str]:
    """A spreadsheet saves 007 as 7."""
    bare = [str(int(each)) for each in ids] if are_integers(ids) else ids
    return bare if len(set(bare)) == len(set(ids)) else ids


def _by_traits(items: Items, table: Table, roles: Roles) -> Match | None:
    """By the columns that both files have, with the same values, if these rule out the order of the rows."""
    theirs = {name: spelt(table, name) for name in roles.free if name in items.traits}
    if not (shared := [name for name, cells in theirs.items() if set(cells) == set(items.traits[name])]):
        return None
    cells, ids = (
        list(map(", ".join, zip(*map(each.__getitem__, shared), strict=True)))
        for each in (theirs, items.traits)
    )
    if are_distinct(ids):
        match = _by_id(table, shared, cells, ids, roles.table)
        has_more = roles.of("label") or set(roles.free) - {*shared, table.index}
        return match if has_more else match._replace(columns=())  # one of them holds the labels
    if cells != ids and len(cells) == len(ids):
        raise Question(
            f"Both files have {listed(shared)}, in different orders, and they share no ids. Add ids to both.",
            {"Or match the two in the order of their files": {_option(roles.table): "position"}},
        )
    return None


def _option(what: str) -> str:
    return "match" if what == "labels" else f"match_{what}"


def _could_be_ids(column: str, cells: list[str]) -> bool:
    """Words, a run of whole numbers, or such as PassengerId. Other numbers that differ may be measurements."""
    if not are_integers(cells) or _ID.search(column):
        return True
    return len(cells) > 2 and np.ptp(list(map(int, cells))) == len(cells) - 1


def _by_id(table: Table, columns: Sequence[str], cells: list[str], ids: list[str], what: str) -> Match:
    if not set(cells) <= set(ids):
        cells, ids = _unpadded(cells), _unpadded(ids)
    known = set(ids)
    for at, cell in enumerate(cells):
        if cell not in known:
            place = f"Row {table.rows[at]}, column {listed(columns)}"
            raise ValueError(f"{place}: {quoted(cell)} is not among the predictions' items {listed(ids, 4)}.")
    which = "their index" if columns[0] == table.index else f"their column {listed(columns)}"
    return Match(positions(cells, ids), columns, f"The {what} were matched to the items by id, from {which}.")


def one_row_each(match: Match, items: Items, table: Table) -> Array:
    """The row for each item, where there must be exactly one."""
    counts = np.bincount(match.items, minlength=items.count)
    for item in np.flatnonzero(counts != 1)[:1]:
        name = quoted(items.names[item] if items.names else item)
        rows = f": rows {listed(table.rows[match.items == item].tolist(), 3)}" if counts[item] else ""
        raise ValueError(f"Each item needs one row, but item {name} has {counts[item]}{rows}.")
    return np.argsort(match.items)
