"""A user's file, on disk or uploaded, as arrays or as a table."""

import io
import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from oracle.io import tables
from oracle.io.predictions import arrays
from oracle.messages import Refusal, listed, quoted
from oracle.numerics import Array

LABELS = ("labels", "label_probabilities", "vote_counts")
VARIANCES = ("variances", "variance")


@dataclass(frozen=True)
class File:
    name: str
    source: arrays.Source = field(repr=False)
    largest: int
    """The most bytes that an array may take in memory."""
    separator: str | None = None
    header: bool | None = None
    sheet: str | None = None

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def is_table(self) -> bool:
        return self.suffix not in (".npy", ".npz")

    def open(self) -> IO[bytes]:
        return self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source)

    def stored(self) -> list[str]:
        """The names of the arrays in a .npz."""
        return arrays.names(self.source, self.name) if self.suffix == ".npz" else []

    def candidates(self) -> list[str]:
        """Those that may be the predictions."""
        keys = self.stored()
        return [key for key in keys if key not in (*LABELS, *VARIANCES)] or keys

    def shape(self, key: str = "") -> tuple[int, ...]:
        mapped = self.suffix == ".npy" and isinstance(self.source, Path)
        largest = math.inf if mapped else self.largest
        return arrays.header(self.source, self.name, self._key(key), largest).shape

    def array(self, key: str = "", *, words: bool = False) -> Array:
        return arrays.read(self.source, self.name, self._key(key), self.largest, words)

    def _key(self, key: str) -> str | None:
        if self.suffix == ".npy":
            return None
        keys = self.stored()
        if not key and len(likely := self.candidates()) == 1:
            key = likely[0]
        if not key:
            raise Refusal(f"{quoted(self.name)} holds the arrays {listed(keys)}. Name one.", array=...)
        if key not in keys:
            raise ValueError(
                f"{quoted(self.name)} has no array {quoted(key)}. Its arrays are {listed(keys)}."
            )
        return key

    def table(self) -> tables.Table:
        return self._table

    @cached_property
    def _table(self) -> tables.Table:
        if self.suffix in (".pt", ".pth", ".pkl", ".pickle", ".h5", ".nc", ".mat", ".rds", ".safetensors"):
            raise ValueError(f"{quoted(self.name)} is not read here. Save the array with numpy.save.")
        with self.open() as file:
            content = file.read(tables.LARGEST_FILE + 1)
        return tables.read_table(
            content, self.name, separator=self.separator, header=self.header, sheet=self.sheet
        )
