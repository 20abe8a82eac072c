"""A sampler's variables, whatever file they came from, and the names of their entries."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from oracle.io.predictions.names import positions, spelling
from oracle.messages import listed, quoted
from oracle.numerics import Array

# Stan writes theta.2.1; R and Python write theta[2,1], which read.csv makes theta.2.1. with a last dot.
_INDEXED = re.compile(r"(.+?)(?:((?:\.\d{1,9})+)\.?|\[(.*)\])")
_GROUPS = ("posterior", "predictions")
EVERY = ("", ":")
"""Indices that take a whole axis."""


class Entry(NamedTuple):
    variable: str
    indices: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """The coordinates that ArviZ writes beside the index."""

    def __str__(self) -> str:
        return f"{self.variable}[{','.join(self.indices)}]" if self.indices else self.variable


def entry(name: str) -> Entry:
    """What a column holds. ArviZ writes such names as ('posterior', 'rate[0]', 'east')."""
    if name.startswith("('") and name.endswith(")"):
        parts = next(csv.reader([name[1:-1]], quotechar="'", skipinitialspace=True))
        group = parts.pop(0) if len(parts) > 1 and "[" not in parts[0] else _GROUPS[0]
        variable, index, _ = entry(parts[0])
        labels = [re.sub(r"np\.\w+\('?(.*?)'?\)", r"\1", part) for part in parts[1:]]
        variable = variable if group in _GROUPS else f"{group}.{variable}"
        return Entry(variable, index, tuple(labels) if len(labels) == len(index) else ())
    if not (match := _INDEXED.fullmatch(name)):
        return Entry(name)
    parts = match[2][1:].split(".") if match[2] else match[3].split(",")
    return Entry(match[1], tuple(spelling(part.strip().strip("'\"")) for part in parts))


@dataclass(frozen=True)
class Variable:
    values: Array
    """(chain, draw, *entries). The first two have length 1 if the values are the same in every draw."""
    axes: Sequence[Sequence[str]] = ()
    """The entries' names along each further axis. A bare array has none."""
    listing: Sequence[str] = ()
    """The entries' whole names in the file's order, where that is not the array's."""
    numbers: Sequence[Sequence[str]] = ()
    """The entries' indices, where `axes` holds their coordinates."""
    by_item: bool = False
    """Whether the first of the entries' axes is known to count items."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[2:]

    def at(self, wanted: Entry, lookups: Mapping[str, Sequence[str]], first: int) -> "Variable":
        """The entries under an index. A name in `lookups` gives an entry for each item, as in alpha[group].

        A bare array's entries count from `first`.
        """
        if not wanted.indices:
            return self
        skipped = len(self.shape) - len(wanted.indices)
        if skipped not in (0, self.by_item):
            raise ValueError(
                f"{quoted(wanted)} does not fit the variable, whose shape is {list(self.shape)}."
            )
        values, kept, item_axis = self.values, list(range(len(self.shape))), None
        for axis, text in reversed(list(enumerate(wanted.indices, skipped))):
            counted = [str(first + at) for at in range(self.shape[axis])]
            spellings = [each[axis] for each in (self.axes, self.numbers) if each] or [counted]
            if text in EVERY:
                continue
            is_lookup = text in lookups and item_axis is None and not any(text in each for each in spellings)
            cells = lookups[text] if is_lookup else [text]
            if not (names := next((each for each in spellings if set(cells) <= set(each)), None)):
                stray = next(cell for cell in cells if cell not in spellings[0])
                raise ValueError(
                    f"In {quoted(wanted)}, {quoted(stray)} is none of {listed(spellings[0], 6)}."
                )
            places = positions(cells, names)
            values = values.take(places if is_lookup else places[0], axis=2 + axis)
            if is_lookup:
                item_axis = axis
            else:
                kept.remove(axis)
        axes = [self.axes[axis] if self.axes and axis != item_axis else () for axis in kept]
        if item_axis is None:
            return Variable(values, axes if self.axes else (), by_item=self.by_item and 0 in kept)
        axes.insert(0, axes.pop(at := kept.index(item_axis)))
        return Variable(np.moveaxis(values, 2 + at, 2), axes, by_item=True)

    def draws(self, kept: slice) -> "Variable":
        return self if self.values.shape[1] == 1 else replace(self, values=self.values[:, kept])


@dataclass(frozen=True)
class Sample:
    variables: dict[str, Variable]
    shape: tuple[int, int]
    """The numbers of chains and draws."""
    weights: Array | None = None
    """(chain, draw)"""
    notes: list[str] = field(default_factory=list)
    item_column: str = "item"
    """The name under which labels and inputs would give the items' ids."""
    has_names: bool = True
    """Whether the file names the variables' entries, as a bare array does not."""


class Reader(Protocol):
    shapes: dict[str, tuple[int, ...]]
    """What a likelihood may name, with the shapes to show."""

    def read(self, names: Sequence[str]) -> Sample: ...


def stacked(chains: Sequence[Array]) -> Array:
    if len({chain.shape for chain in chains}) > 1:
        sizes = listed([" × ".join(map(str, chain.shape)) for chain in chains])
        raise ValueError(f"The chains must be of one length, but their sizes are {sizes}.")
    return np.stack(chains)
