"""The states that a visitor's data on one page have passed through, so that Back and Forward can find them."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from oracle.io.source import Source

MOST_STATES = 60
MOST_BYTES = 100_000_000  # beside the current state


@dataclass(eq=False)
class DataState:
    identity: str = ""
    """Its name in the address. It has none while there are no uploads, and the address holds all of the data."""
    sources: dict[str, Source] = field(default_factory=dict)
    """The files, their reading and their columns, by the key of the control that shows them."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The numbers that the scenario holds, with any clicked points."""
    gone: bool = False
    """Whether the address named a state that is no longer kept."""
    numbers_gone: bool = False
    """Whether, moreover, the address did not hold the numbers."""

    def sizes(self) -> Iterator[tuple[int, int]]:
        """The id and the rough size in bytes of each large object, which other states may share."""
        yield from (
            (id(value), 32 * len(value)) for value in self.settings.values() if isinstance(value, tuple)
        )
        for source in self.sources.values():
            yield from ((id(content), len(content)) for content in (source.text, *source.files.values()))
            if table := source.table:
                yield id(table), 16 * len(table.rows) * len(table.columns)


@dataclass
class History:
    now: DataState = field(default_factory=DataState)
    states: dict[str, DataState] = field(default_factory=dict)
    """By identity, those that have been in the address. The latest is last."""

    def advance(self, sources: dict[str, Source], settings: Mapping[str, Any], fits_link: bool) -> None:
        self.now = DataState(secrets.token_hex(4) if sources or not fits_link else "", sources, settings)

    def remember(self) -> None:
        """Keep the current state, and forget the oldest ones that are over the limits."""
        self.states.pop(self.now.identity, None)
        counted, total, kept = dict(self.now.sizes()), 0, [self.now]
        for state in list(reversed(self.states.values()))[: MOST_STATES - 1]:
            own = {key: size for key, size in state.sizes() if key not in counted}
            if (total := total + sum(own.values())) > MOST_BYTES:
                break
            counted |= own
            kept.append(state)
        self.states = {state.identity: state for state in reversed(kept)}

    def latest_first(self) -> list[DataState]:
        return [self.now, *reversed(self.states.values())]
