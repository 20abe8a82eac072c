"""Draws from a table of values by its inverse CDF, ten times faster than from a Gamma and then a Poisson."""

import numpy as np

from oracle.numerics import Array

_SLICES = 4096
_BLOCK = 2**15  # draws in one pass, so that the temporaries stay in cache


class Lookup:
    def __init__(self, values: Array, weights: Array) -> None:
        order = np.argsort(values, kind="stable")
        self._values, self._below = values[order], np.cumsum(weights[order])[:-1] / weights.sum()
        # Most slices of [0, 1) lie within one value's share, and need no search.
        ends = self._search(np.arange(_SLICES + 1) / _SLICES)
        self._guide = np.where(ends[:-1] == ends[1:], ends[:-1], np.nan)

    def _search(self, uniforms: Array) -> Array:
        return self._values[np.searchsorted(self._below, uniforms, side="right")]

    def draw(self, n: int, generator: np.random.Generator) -> Array:
        draws = np.empty(n)
        for start in range(0, n, _BLOCK):
            block = draws[start : start + _BLOCK]
            uniforms = generator.random(len(block))
            self._guide.take((uniforms * _SLICES).astype(np.intp), out=block, mode="clip")
            unsure = np.flatnonzero(np.isnan(block))
            block[unsure] = self._search(uniforms[unsure])
        return draws
