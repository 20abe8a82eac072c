"""A .npy file of any size, by plain reads. A memory map would count against a limit on address space."""

import threading
from functools import lru_cache
from pathlib import Path

import numpy as np

from oracle.ensembles.predictions import Predictions
from oracle.io.predictions import arrays
from oracle.numerics import Array

_WINDOW = 2**21  # values
_MOST_ITEMS = 2**16  # in a window, as each has several terms to write


def window(values: int) -> int:
    """How many items of so many values to hold at once: a power of two, as the library's blocks are."""
    return min(1 << max((_WINDOW // values).bit_length() - 1, 0), _MOST_ITEMS)


class StreamedPredictions(Predictions):
    """Its `array` is a stand-in with the right shape, and holds no values."""

    def __init__(self, path: Path, layout: str, kind: str) -> None:
        self._path, self._header = path, arrays.header(path, path.name)
        # Small blocks are cut from larger windows, or a file with its items last would take a read a value.
        self._window, self._lock = lru_cache(2)(self._read_window), threading.Lock()
        super().__init__(np.broadcast_to(np.zeros((), self._header.dtype), self._header.shape), layout, kind)

    def part(self, index: tuple[slice, ...]) -> Array:
        return arrays.read_part(self._path, self._header, index)

    def read(self, items: slice) -> Array:
        (start, stop, _), size = items.indices(self.items), window(self.members * self.width)
        first = start - start % size
        if stop > first + size:
            return super().read(items)
        with self._lock:
            return self._window(first, first + size)[:, start - first : stop - first]

    def _read_window(self, start: int, stop: int) -> Array:
        return super().read(slice(start, stop))

    def gather(self, index: Array) -> Array:
        flat, size = np.ravel(index), window(self.members * self.width)
        found = np.empty((self.members, flat.size, self.width), self._header.dtype)
        for start in np.unique(flat - flat % size).tolist():
            inside = (flat >= start) & (flat < start + size)
            found[:, inside] = self.read(slice(start, start + size))[:, flat[inside] - start]
        return found.reshape(*self.member_shape, *np.shape(index), *([] if self.binary else [self.width]))
