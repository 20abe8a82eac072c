"""The outcomes of some items, and the estimates of each item's true noise that they give."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from oracle.distributions import Kind
from oracle.measures import BRIER, CRPS, VARIANCE, Measure
from oracle.numerics import Array


@dataclass(frozen=True)
class Tally:
    """An entry for each distinct outcome of each item, sorted by item and then by outcome.

    Every estimate has one value for each item, which is NaN where the item has too few outcomes.
    """

    items: int
    item: Array
    value: Array
    count: Array

    @classmethod
    def of_rows(cls, rows: Array) -> Self:
        """From a row of outcomes for each item, with gaps as NaN."""
        rows = np.sort(rows, axis=1)
        present = ~np.isnan(rows)
        return cls.of_sorted(len(rows), np.nonzero(present)[0], rows[present])

    @classmethod
    def of_list(cls, items: int, item: Array, value: Array) -> Self:
        """From outcomes in any order, each with its item's number."""
        order = np.lexsort((value, item))
        order = order[~np.isnan(value[order])]
        return cls.of_sorted(items, item[order], value[order])

    @classmethod
    def of_sorted(cls, items: int, item: Array, value: Array) -> Self:
        is_new = np.ones(len(item), bool)
        is_new[1:] = (item[1:] != item[:-1]) | (value[1:] != value[:-1])
        first = np.flatnonzero(is_new)
        return cls(items, item[first], value[first], np.diff(first, append=len(item)).astype(float))

    @classmethod
    def of_counts(cls, counts: Array, values: Array | None = None) -> Self:
        """From each item's count of each of `values`, which are 0, 1, 2, … unless they are given."""
        values = np.arange(counts.shape[1]) if values is None else values
        if (np.diff(values) < 0).any():
            counts, values = counts[:, np.argsort(values)], np.sort(values)
        item, column = np.nonzero(counts)
        return cls(len(counts), item, values[column].astype(float), counts[item, column].astype(float))

    def take(self, positions: Array) -> "Tally":
        """Of the items at these positions."""
        starts, lengths = self._starts[positions], self.distinct[positions]
        item = np.repeat(np.arange(len(positions)), lengths)
        entries = np.arange(len(item)) + (starts - np.cumsum(lengths) + lengths)[item]
        return Tally(len(positions), item, self.value[entries], self.count[entries])

    @cached_property
    def size(self) -> Array:
        """Each item's number of outcomes."""
        return np.bincount(self.item, self.count, self.items)

    @cached_property
    def distinct(self) -> Array:
        """Each item's number of entries."""
        return np.bincount(self.item, minlength=self.items)

    @cached_property
    def _starts(self) -> Array:
        return np.cumsum(self.distinct) - self.distinct

    def sum(self, values: Array) -> Array:
        """Over each item's outcomes, of a value for each entry."""
        return np.bincount(self.item, self.count * values, self.items)

    def mean(self, values: Array) -> Array:
        return self.sum(values) / np.where(self.size > 0, self.size, np.nan)

    def pair_mean(self, measure: Measure, kind: Kind) -> Array:
        """The mean of a `PairScore`'s k over distinct pairs of outcomes, which estimates G(p*) without bias."""
        pair_sum = PAIR_SUMS[BRIER if (measure, kind) == (VARIANCE, "classes") else measure]
        return pair_sum(self) / np.where(self.size > 1, self.size * (self.size - 1), np.nan)

    def entropy_lower_bound(self) -> Array:
        """Σ (c/n)(ψ(n) − ψ(c)), whose mean is the first n − 1 terms of a series for the entropy (Zhang 2012)."""
        return self.mean(special.digamma(self.size[self.item]) - special.digamma(self.count))

    def plug_in_entropy(self) -> Array:
        """The entropy of the outcomes' shares."""
        return self.mean(np.log1p((self.size[self.item] - self.count) / self.count))

    def plug_in_bias(self) -> Array:
        """Miller and Madow's first-order estimate of `plug_in_entropy` less the true entropy."""
        return (1 - self.distinct) / np.where(self.size > 0, 2 * self.size, np.nan)


def _disagreements(tally: Tally) -> Array:
    return tally.sum(tally.size[tally.item] - tally.count)


def _squared_distances(tally: Tally) -> Array:
    return tally.size * tally.sum(np.square(tally.value - tally.mean(tally.value)[tally.item]))


def _distances(tally: Tally) -> Array:
    """The gap after each outcome lies between the two of a pair that has one outcome up to it and one beyond."""
    up_to = np.cumsum(tally.count) - (np.cumsum(tally.size) - tally.size)[tally.item]
    beyond = tally.size[tally.item] - up_to
    return np.bincount(tally.item, np.diff(tally.value, append=0) * up_to * beyond, tally.items)


PAIR_SUMS: dict[Measure, Callable[[Tally], Array]] = {
    BRIER: _disagreements,
    VARIANCE: _squared_distances,
    CRPS: _distances,
}
"""Σ k over ordered pairs of an item's outcomes, in one pass over them."""
