"""A scenario: the one value behind a preset, a link, a saved file, a cache key and `run`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from oracle.messages import quoted
from oracle.scenarios.fields import Choice, Field, as_text
from oracle.scenarios.units import Unit

VERSION = 3
LARGEST_FILE = 10_000_000  # bytes


def _bulky(value: object) -> bool:
    return isinstance(value, tuple) and len(value) > 1500


class Scenario(Mapping[str, Any]):
    """An experiment's name and every one of its settings, checked.

    A setting that exists only under a choice has a dotted key: "model" is "gamma-poisson", "model.shape" is 1.
    """

    def __init__(self, experiment: str, settings: Mapping[str, Any]) -> None:
        self.experiment = experiment
        self._settings = dict(settings)
        self._hash = hash((experiment, frozenset(self._settings.items())))

    def __getitem__(self, key: str) -> Any:
        return self._settings[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._settings)

    def __len__(self) -> int:
        return len(self._settings)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Scenario)
            and self.experiment == other.experiment
            and self._settings == other._settings
        )

    def __repr__(self) -> str:
        return f"Scenario({self.experiment!r}, {self._settings!r})"

    @property
    def unit(self) -> Unit:
        return Unit(self.get("unit", "nats"))

    @property
    def bulky(self) -> bool:
        return any(map(_bulky, self.values()))

    def under(self, choice: str) -> dict[str, Any]:
        """The settings that the chosen option of `choice` brought, by their own names."""
        prefix = choice + "."
        return {key.removeprefix(prefix): value for key, value in self.items() if key.startswith(prefix)}

    def to_query(self) -> dict[str, str]:
        """Every setting but bulk data: defaults too, so that a link keeps its meaning when one changes."""
        small = {key: as_text(value) for key, value in self.items() if not _bulky(value)}
        return {"version": str(VERSION)} | small

    def to_json(self) -> str:
        stored = {"version": VERSION, "experiment": self.experiment, "settings": self._settings}
        lengthy = any(isinstance(value, tuple) and len(value) > 20 for value in self.values())
        return json.dumps(stored, indent=None if lengthy else 2, ensure_ascii=False) + "\n"


def settle(
    experiment: str,
    fields: Sequence[Field],
    given: Mapping[str, Any],
    *,
    complete: bool = False,
    strict: bool = False,
    version: int = VERSION,
) -> tuple[Scenario, list[str]]:
    """The scenario that `given` describes, and a sentence for each value that had to fall back.

    What was stored is `complete`: a setting missing from it is a sign of damage, and is reported too,
    unless it came after the stored format `version`: it then takes the value that such scenarios meant.
    If `strict`, nothing falls back, and the problems are raised as a ValueError.
    """
    settings: dict[str, Any] = {}
    problems: list[str] = []

    def visit(fields: Sequence[Field], prefix: str) -> None:
        for field in fields:
            key = prefix + field.name
            settings[key] = field.read(field.default)
            fallback = "" if strict else f"; it fell back on {quoted(as_text(settings[key]))}"
            if key in given:
                try:
                    settings[key] = field.read(given[key])
                except ValueError as error:
                    problems.append(f"{key} {error}{fallback}.")
            elif field.since > version:
                settings[key] = field.read(field.before)
            elif complete:
                problems.append(f"{key} is missing{fallback}.")
            if isinstance(field, Choice):
                visit(field.options[settings[key]].fields, key + ".")

    visit(fields, "")
    if unknown := [quoted(key) for key in given if key not in settings]:
        problems.append(f"There is no setting {' or '.join(unknown[:10])} here.")
    if strict and problems:
        raise ValueError(" ".join(problems))
    return Scenario(experiment, settings), problems


def check_version(version: object) -> int:
    if as_text(version) not in map(str, range(1, VERSION + 1)):
        found = "names no format version" if version is None else f"has format version {quoted(version)}"
        raise ValueError(f"The scenario {found}, and this release reads versions 1 to {VERSION}.")
    return int(as_text(version))


def unpack(file: bytes) -> tuple[str, dict[str, Any], int]:
    """The experiment's name, the unchecked settings and the format version in a scenario file."""
    if len(file) > LARGEST_FILE:
        raise ValueError(f"A scenario file may hold at most {LARGEST_FILE // 10**6} MB.")
    try:
        stored = json.loads(file)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"This is not a scenario file, as it is not JSON: {error}") from None
    if not (
        isinstance(stored, dict)
        and isinstance(stored.get("experiment"), str)
        and isinstance(stored.get("settings"), dict)
    ):
        raise ValueError('This is not a scenario file: it needs "version", "experiment" and "settings".')
    return stored["experiment"], stored["settings"], check_version(stored.get("version"))
