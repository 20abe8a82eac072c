"""A user's file, on disk or uploaded, as arrays or as a table."""

import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

from oracle.io import tables
from oracle.io.predictions import arrays
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

LABELS = ("labels", "label_probabilities", "vote_counts")
VARIANCES = ("variances", "variance")
READING = tuple(each.name for each in fields(tables.Reading))


@dataclass(frozen=True)
class File:
    name: str
    source: arrays.Source = field(repr=False)
    largest: int
    """The most bytes that an array may take in memory."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """What the user said of a table's separator, header and so on."""

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def is_table(self) -> bool:
        return self.suffix not in (".npy", ".npz", ".nc")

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
        if self.suffix == ".nc":
            raise ValueError(f"{quoted(self.name)} is read only as a sampler's draws, under a likelihood.")
        keys = self.stored()
        if not key and len(likely := self.candidates()) == 1:
            key = likely[0]
        if not key:
            answers = {
                f"The predictions are {quoted(name)}": {"array": name} for name in self.candidates()[:8]
            }
            raise Question(f"{quoted(self.name)} holds the arrays {listed(keys)}. Name one.", answers)
        if key not in keys:
            raise ValueError(
                f"{quoted(self.name)} has no array {quoted(key)}. Its arrays are {listed(keys)}."
            )
        return key

    def table(self) -> tables.Table:
        return self._table

    def with_header(self, header: bool) -> Self:
        return replace(self, reading={**self.reading, "header": header})

    @contextmanager
    def reading_as(self, table: str) -> Iterator[None]:
        """Turns an answer about how to read this second table, such as header=True, into read="labels:header=yes"."""

        def addressed(answer: Mapping[str, object]) -> Mapping[str, object]:
            if not answer or not answer.keys() <= set(READING):
                return answer
            words = {
                name: {True: "yes", False: "no", ...: "…"}.get(value, value) for name, value in answer.items()
            }
            return {"read": [f"{table}:{name}={value}" for name, value in words.items()]}

        try:
            yield
        except Question as question:
            answers = {words: addressed(answer) for words, answer in question.answers.items()}
            raise Question(f"{quoted(self.name)}: {question}", answers) from None

    @cached_property
    def _table(self) -> tables.Table:
        if self.suffix in (".pt", ".pth", ".pkl", ".pickle", ".h5", ".mat", ".rds", ".safetensors"):
            raise ValueError(f"{quoted(self.name)} is not read here. Save the array with numpy.save.")
        with self.open() as file:
            content = file.read(tables.LARGEST_FILE + 1)
        return tables.read_table(content, self.name, **self.reading)


def stated_reading(texts: Sequence[str], table: str) -> dict[str, Any]:
    """What texts such as labels:header=yes say about how to read that table."""
    reading = {}
    for text in texts:
        parts = re.fullmatch(r"(labels|inputs):([\w-]+)=(.*)", text)
        if not parts or (name := parts[2].replace("-", "_")) not in READING:
            raise ValueError(
                f"Write such as labels:header=yes, with one of {', '.join(READING)}; not {quoted(text)}."
            )
        is_switch = name in ("header", "comments", "row_names")
        if is_switch and parts[3] not in ("yes", "no"):
            raise ValueError(f"In {quoted(text)}, the value must be yes or no.")
        if parts[1] == table:
            reading[name] = parts[3] == "yes" if is_switch else parts[3]
    return reading


def layout_question(shape: tuple[int, ...], likely: Sequence[str]) -> Question:
    """It offers those of the `likely` layouts that have as many axes as the array."""
    answers: dict[str, Mapping[str, object]] = {}
    for layout in (each for each in likely if len(each.split()) == len(shape)):
        plurals = [name + ("es" if name == "class" else "s") for name in layout.split()]
        answers[" × ".join(map("{:,} {}".format, shape, plurals))] = {"layout": layout}
    return Question(f"The array's shape is {shape}. Name its axes.", answers | {"Others": {"layout": ...}})
