"""Seeded data from a single truth. Saved links rest on these streams, so a seed's draws must never change."""

from collections.abc import Sequence

import numpy as np

from oracle.distributions import Normal
from oracle.numerics import Array
from oracle.truths.components import Component, Table
from oracle.truths.truth import Truth

_SLICES = 4096
_BLOCK = 2**15  # draws in one pass, so that the temporaries stay in cache
_MOST_LISTED = 20_000  # counts of one component


class Sampler:
    """Counts that can be listed are drawn by their inverse CDF, ten times faster than by a gamma and a Poisson."""

    def __init__(self, truth: Truth) -> None:
        self._truth, self._guide = truth, None
        listed = [values for each in truth.components if (values := _listed(each)) is not None]
        if len(listed) == len(truth.components):
            self._values = np.unique(np.concatenate(listed))
            weights = np.exp(truth.log_prob(self._values))
            self._below = np.cumsum(weights)[:-1] / weights.sum()
            # Most slices of [0, 1) lie within one value's share, and need no search.
            ends = self._search(np.arange(_SLICES + 1) / _SLICES)
            self._guide = np.where(ends[:-1] == ends[1:], ends[:-1], np.nan)

    def __call__(self, n: int, seed: int | Sequence[int]) -> Array:
        """The first n of an endless stream of draws, so that raising n extends the same sample."""
        generator = np.random.default_rng(seed)
        return (
            self._by_component(n, generator)
            if self._guide is None
            else self._by_table(n, generator, self._guide)
        )

    def _search(self, uniforms: Array) -> Array:
        return self._values[np.searchsorted(self._below, uniforms, side="right")]

    def _by_table(self, n: int, generator: np.random.Generator, guide: Array) -> Array:
        draws = np.empty(n)
        for start in range(0, n, _BLOCK):
            block = draws[start : start + _BLOCK]
            uniforms = generator.random(len(block))
            guide.take((uniforms * _SLICES).astype(np.intp), out=block, mode="clip")
            unsure = np.flatnonzero(np.isnan(block))
            block[unsure] = self._search(uniforms[unsure])
        return draws

    def _by_component(self, n: int, generator: np.random.Generator) -> Array:
        blocks, drawn, weights = [np.empty(0)], 0, self._truth.weights
        while drawn < n:
            size = min(max(1024, 3 * drawn), 2**17)
            block = np.empty(size)
            picked = generator.choice(len(weights), size, p=weights) if len(weights) > 1 else np.zeros(size)
            for index, part in enumerate(self._truth.components):
                count = (mine := picked == index).sum()
                is_normal = isinstance(part.standard, Normal)
                z = generator.standard_normal(count) if is_normal else part.standard.rvs(count, generator)
                block[mine] = part.location + part.scale * z
            blocks.append(block)
            drawn += size
        return np.concatenate(blocks)[:n]


def _listed(part: Component) -> Array | None:
    """The values that hold all but a negligible tail, unless they are too many."""
    if part.kind == "reals":
        return None
    if isinstance(part.standard, Table):
        return part.location + part.standard.values
    low, high = float(part.low), float(part.high)
    if high - low > _MOST_LISTED:
        mode = float(part.standard.mode())
        low, high = mode - _reach(part, mode, -1, mode - low), mode + _reach(part, mode, 1, high - mode)
    return part.location + np.arange(low, high + 1) if high - low <= _MOST_LISTED else None


def _reach(part: Component, mode: float, direction: int, room: float) -> float:
    """How far from the mode, in steps of √e, the second moment has fallen to 1e-20 of its peak."""
    if room < np.inf and part.log_prob_of_z(np.array(mode + direction * room)) > -92:
        return room
    u = np.arange(3, 10, 0.5)
    neighbours = np.round(mode + direction * np.minimum(np.exp(u), room)) + direction * np.arange(16)[:, None]
    log_p = part.log_prob_of_z(neighbours).max(axis=0)  # in case some counts never occur
    gone = ((log_p < -700) | (log_p + 3 * u < np.maximum.accumulate(log_p + 3 * u) - 46)) & (u >= 4)
    return min(np.ceil(np.exp(u[gone.argmax()])), room) if gone.any() else room
