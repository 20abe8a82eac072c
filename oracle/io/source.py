"""Files or pasted text as a user gave them, and what came of reading them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from oracle.io.tables import Table, read_pasted, read_table, sheet_names
from oracle.messages import Question


@dataclass(frozen=True, eq=False)
class Source:
    """One value, so that a table, its column choices and the numbers taken from it cannot drift apart."""

    name: str
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    text: str = field(default="", repr=False)
    """What was pasted, if there are no files."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """What the user stated about the table, as keywords of `read_table`."""
    table: Table | None = None
    sheets: tuple[str, ...] = ()
    columns: Mapping[str, str | None] = field(default_factory=dict)
    """The column that the user chose for each role."""
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The numbers in those columns, as a scenario holds them."""
    recovered: bool = False
    """Whether the table was written from those numbers, which came in a link or a scenario file."""
    notes: tuple[str, ...] = ()
    refusal: str = ""
    question: Question | None = None
    """What the user must answer before there is a result."""

    @cached_property
    def digest(self) -> str:
        """It tells these files from others, whatever they are called."""
        contents = self.files.values() or [self.text.encode(errors="replace")]
        digests = sorted(hashlib.blake2b(content).digest() for content in contents)
        return hashlib.blake2b(b"".join(digests), digest_size=8).hexdigest()

    @property
    def has_arrays(self) -> bool:
        return any(name.lower().endswith((".npy", ".npz")) for name in self.files)

    def refused(self, error: ValueError) -> Self:
        # A copy, since a traceback would keep every row that was read alive.
        question = Question(str(error), error.answers) if isinstance(error, Question) else None
        return replace(self, refusal=str(error), question=question)

    def read(self, **reading: Any) -> Self:
        """The same source with its table, or else the refusal. Of several files the first is read, and no array."""
        new = replace(
            self, reading={**self.reading, **reading}, table=None, notes=(), refusal="", question=None
        )
        if self.has_arrays:
            return new
        try:
            if new.files:
                name, content = next(iter(new.files.items()))
                new = replace(new, sheets=tuple(sheet_names(content, name)))
                table = read_table(content, name, **new.reading)
            else:
                table = read_pasted(new.text, **new.reading)
            return replace(new, table=table, notes=tuple(table.notes()))
        except ValueError as error:
            return new.refused(error)
