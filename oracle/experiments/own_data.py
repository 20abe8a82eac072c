"""How columns of a user's table become an experiment's settings, and back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from oracle.io.source import Source
from oracle.io.tables import Table
from oracle.messages import Question, quoted
from oracle.scenarios.fields import Field, as_text
from oracle.scenarios.scenario import Scenario

_EDITABLE = 50_000  # characters of stored data that are offered as text to edit


class Role(NamedTuple):
    """What a column may stand for. `without` says what it means to have none, if that is allowed."""

    label: str
    without: str = ""
    help: str = ""
    name: str = ""
    """A column of this name states its own role."""


@dataclass(frozen=True, eq=False)
class OwnData:
    """The scenario owns the numbers. A source describes it only while the source's settings are its own."""

    fields: Sequence[Field]
    """The settings under source=own. Their defaults mean no data."""
    roles: Mapping[str, Role]
    settings: Callable[..., dict[str, Any]] = field(repr=False)
    """From a table and a column for each role, by keyword. Raises ValueError if they cannot be used."""
    stored: Callable[[Scenario], Mapping[str, tuple[str, Sequence[float]]]] = field(repr=False)
    """For each role, the name of its column and the numbers that a scenario holds."""
    attached: Sequence[Field] = ()
    """Settings that belong to these very data and go with them, such as added points."""

    @property
    def empty(self) -> dict[str, Any]:
        return {f"source.{each.name}": each.default for each in (*self.fields, *self.attached)}

    def columns(self, source: Source) -> dict[str, str | None]:
        """The user's choices, and for a role that needs a column, the only one that can be meant."""
        columns, table = {role: source.columns.get(role) for role in self.roles}, source.table
        needed = [role for role, each in self.roles.items() if not each.without]
        if not table or table.may_be_frequencies or len(table.numeric_columns) != len(needed):
            return columns
        named = {self.roles[role].name: role for role in needed}
        if named.keys() == set(table.numeric_columns) and not any(columns.values()):
            return columns | {role: name for name, role in named.items()}
        left = [name for name in table.numeric_columns if name not in columns.values()]
        open_roles = [role for role in needed if not columns[role]]
        return columns | {open_roles[0]: left[0]} if len(open_roles) == len(left) == 1 else columns

    def _question(self, table: Table) -> Question | None:
        """Where no column is chosen yet and there are only two ways to choose, each is one answer."""
        (first, role), *others = self.roles.items()
        if table.may_be_frequencies and not role.name:
            return table.frequency_question(first, "counts" if "counts" in self.roles else None)
        if role.name and len(names := table.numeric_columns) == 2:
            second, other = others[0]
            answers = {
                f"{role.name} is {quoted(a)}, {other.name} is {quoted(b)}": {first: a, second: b}
                for a, b in (names, names[::-1])
            }
            return Question(f"Which column is {role.name}, and which is {other.name}?", answers)
        return None

    def select(self, source: Source, before: Source | None) -> Source:
        """`source` with the settings that its columns give. Choices last only while the header is as `before`."""
        if not (table := source.table):
            return replace(source, columns={}, settings={})
        same = before and before.table and before.table.columns == table.columns
        chosen = {**before.columns, **source.columns} if before and same else {}
        blank: dict[str, Any] = {"settings": {}, "refusal": "", "question": None, "recovered": False}
        source = replace(source, columns=chosen, notes=tuple(table.notes()), **blank)
        columns = self.columns(source)
        names = [name for name in columns.values() if name]
        try:
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(
                    f"Column {quoted(twice[0])} is chosen twice. Choose another for one of them."
                )
            if needed := [
                each.label for role, each in self.roles.items() if not (columns[role] or each.without)
            ]:
                if len(table.columns) < len(names) + len(needed):
                    raise ValueError(f"The table has no column left for “{needed[-1]}”. Check the separator.")
                return source if names else replace(source, question=self._question(table))
            return replace(source, settings=self.settings(table, **columns), notes=tuple(table.notes(*names)))
        except ValueError as error:
            return source.refused(error)

    def describes(self, source: Source | None, scenario: Scenario) -> bool:
        """Whether `source` gives the very numbers that the scenario holds, or neither has any."""
        if source and source.settings:
            return all(scenario[key] == value for key, value in source.settings.items())
        return not any(numbers for _, numbers in self.stored(scenario).values())

    def recovered(self, scenario: Scenario) -> Source | None:
        """The numbers that came with a link or a scenario file, as a table of their own."""
        stored = {role: column for role, column in self.stored(scenario).items() if column[1]}
        if not stored:
            return None
        cells = [
            pd.Series(map(as_text, numbers), name=name or role) for role, (name, numbers) in stored.items()
        ]
        text = pd.concat(cells, axis=1).to_csv(index=False, lineterminator="\n")
        given: dict[str, Any] = {"text": text} if len(text) < _EDITABLE else {"files": {"": text.encode()}}
        source = Source("from the link or scenario file", **given).read(separator="comma", header=True)
        columns = dict(zip(stored, source.table.columns if source.table else (), strict=False))
        settings = {f"source.{each.name}": scenario[f"source.{each.name}"] for each in self.fields}
        return replace(source, columns=columns, settings=settings, notes=(), refusal="", recovered=True)

    def as_shown(self, source: Source | None, scenario: Scenario) -> Scenario:
        """A link keeps the row numbers of a file that did not come with it. Messages name the rows on the page."""
        if not (source and source.recovered and source.table and "source.rows" in scenario):
            return scenario
        rows = tuple(map(float, source.table.rows[: len(scenario["source.rows"])]))
        return Scenario(scenario.experiment, {**scenario, "source.rows": rows})
