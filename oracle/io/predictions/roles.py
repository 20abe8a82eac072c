"""The role of each column: from what the user said, or else from a documented name. Nothing else gives one."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from oracle.io.tables import Table
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

Names = Mapping[str, str | None]
"""The roles that a kind of table has, each with a regular expression for the names that give it."""

_ROW_NAMES = r"unnamed: 0(\.\d)?"  # an index that pandas read and saved again
_ITEM = f"item|item_id|id|index|{_ROW_NAMES}"
_RATER = "rater|annotator|voter|coder|judge|worker"
RATER_COLUMN = rf"(?:{_RATER}|repeat|rep)[ _.]?\d+|(?:{_RATER})[ _.][a-z]"
_LABEL = f"labels?|y|y_true|target|truth|{RATER_COLUMN}"
MOMENTS = {"mean": "mean|mu", "variance": "variance|var", "sd": "sd|std|stdev|sigma"}

PREDICTIONS: Names = {
    "item": _ITEM, "member": "member", "chain": "chain", "draw": "draw", "class": "class",
    "probability": "probability|prob", "logit": "logit", "value": "value",
    **{role: rf"(?:{words})(?:[ _.]+.*|\d*)|.*[ _.](?:{words})" for role, words in MOMENTS.items()},
    "label": _LABEL, "weight": None, "log_weight": None, "ignore": None,
}  # fmt: skip
DRAWS: Names = {
    "item": "item", "chain": r"\.chain|chain__|chain", "draw": r"\.draw|draw__|draw|\.iteration|iter__|iteration",
    "weight": r"\.weight|weight__", "log_weight": r"\.log_weight|log_weight__",
    "warmup": r"\.warmup|warmup__|warmup", "ignore": None,
}  # fmt: skip
SAMPLERS_OWN: Names = {role: f"{role}__" if pattern else None for role, pattern in DRAWS.items()}
"""In Stan's own output, a column such as draw is a variable of the model."""
ARRAYS: Names = {role: DRAWS[role] for role in ("weight", "log_weight", "ignore")}
LABELS: Names = {
    "item": _ITEM, "label": f"{_LABEL}|answer", "rater": f"(?:{_RATER})(?:_id)?", "count": None,
    "probability": None, "ignore": None,
}  # fmt: skip
INPUTS: Names = {"item": _ITEM, "ignore": None}

_WEIGHT_LIKE = re.compile(r"(.*[ _.])?(log)?(weights?|wts?)_*|(log[_.]?|l)?w|.*importance.*", re.I)
_SINGLE = ("item", "chain", "draw", "warmup", "weight", "log_weight")


@dataclass(frozen=True)
class Roles:
    columns: Sequence[str]
    assigned: dict[str, str]
    """The role of each column that has one."""
    stated: Collection[str]
    """The columns whose role the user gave."""
    table: str = ""
    """"labels" or "inputs", or nothing for the predictions or draws."""

    def of(self, *roles: str) -> list[str]:
        return [name for name in self.columns if self.assigned.get(name) in roles]

    @property
    def free(self) -> list[str]:
        """The columns with no role."""
        return [name for name in self.columns if name not in self.assigned]

    def option(self, role: str, *columns: str) -> list[str]:
        """What a user would say to give these columns that role."""
        prefix = f"{role}={self.table}:" if self.table else f"{role}="
        return [prefix + each for each in specification(columns, self.columns)]


class StatedRoles:
    """The user's ROLE=COLUMN. Each goes to the first table that has the column, or to one named as in labels:id.

    `tables` names those that will be read, in order, as `Roles.table` does.
    """

    def __init__(self, texts: Sequence[str], tables: Sequence[str]) -> None:
        self._last = tables[-1] if tables else None
        self._waiting: list[tuple[str, str | None, str]] = []
        for text in texts:
            parts = re.fullmatch(r"\s*([\w-]+)\s*=\s*(?:(labels|inputs):)?(.+)", text)
            if not parts:
                raise ValueError(f"A role is given as ROLE=COLUMN, such as item=image, not {quoted(text)}.")
            if not tables or parts[2] not in (None, *tables):
                raise ValueError(f"There is no table for the role {quoted(text)}.")
            self._waiting.append((parts[1].lower().replace("-", "_"), parts[2], parts[3].strip()))

    def assign(self, columns: Sequence[str], names: Names, table: str = "") -> Roles:
        """Of several columns that name the items, say, the user's counts, or else that with the first name."""
        named = {
            column: role
            for role, pattern in reversed(list(names.items()))
            for column in columns
            if pattern and re.fullmatch(pattern, column, re.I)
        }
        stated: dict[str, str] = {}
        for entry in [each for each in self._waiting if each[1] in (None, table)]:
            role, meant, text = entry
            found = select(text, columns, named)
            if not (found and role in names) and meant is None and table != self._last:
                continue
            if role not in names:
                raise ValueError(f"{quoted(role)} is not a role here. The roles are {', '.join(names)}.")
            if not found:
                raise ValueError(f"No column is {quoted(text)}. The columns are {listed(columns, 20)}.")
            stated |= dict.fromkeys(found, role)
            self._waiting.remove(entry)
        named = {column: role for column, role in named.items() if column not in stated}
        for role in names:
            rivals = [column for column in columns if named.get(column) == role]
            if role in stated.values():
                named |= dict.fromkeys(rivals, "ignore")
            elif role in _SINGLE:
                rivals.sort(key=lambda column: _rank(column, str(names[role])))
                named |= dict.fromkeys(rivals[1:], "ignore")
        return Roles(columns, named | stated, stated.keys(), table)


def ask_about_weights(roles: Roles, columns: Sequence[str], table: Table | None = None) -> None:
    """A column such as weight may weigh the members, or be a measurement."""
    for name in filter(_WEIGHT_LIKE.fullmatch, () if roles.of("weight", "log_weight") else columns):
        readings = {"weight": "Their weights", "log_weight": "The logarithms of their weights"}
        if table and any(cell.startswith("-") for cell in table.cells(name)):
            del readings["weight"]
        order = sorted(
            readings, key=lambda role: role.startswith("l") != bool(re.search("^l|log", name, re.I))
        )
        answers = {readings[role]: {"role": roles.option(role, name)} for role in order}
        raise Question(
            f"Does {quoted(name)} weigh the members or draws?",
            answers | {"Leave it out": {"role": roles.option("ignore", name)}},
        )


def weights_in(roles: Roles, values: Array) -> Array:
    """The weights from their column, which is on the last axis of `values`."""
    columns, weights = roles.of("weight", "log_weight"), values[..., 0]
    if len(columns) > 1:
        answers = {f"Leave out {quoted(name)}": {"role": roles.option("ignore", name)} for name in columns}
        raise Question(f"Both {listed(columns)} hold weights.", answers)
    with np.errstate(invalid="ignore"):
        return np.exp(weights - weights.max()) if roles.of("log_weight") else weights


def _rank(column: str, pattern: str) -> int:
    return next(at for at, word in enumerate(pattern.split("|")) if re.fullmatch(word, column, re.I))


def select(text: str, columns: Sequence[str], taken: Collection[str] = ()) -> list[str]:
    """The column of that name, or those of several names and globs between commas; none if one finds nothing.

    A glob passes over the columns that are `taken`, unless it matches no others.
    """
    if text in columns:
        return [text]
    found = []
    for part in map(str.strip, text.split(",")):
        matches = [name for name in columns if name == part] or [
            name for name in columns if fnmatchcase(name.lower(), part.lower())
        ]
        if not matches:
            return []
        found += [name for name in matches if name not in taken] or matches
    return list(dict.fromkeys(found))


def specification(chosen: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Short texts that `select` these columns."""
    if len(chosen) > 2 and is_series(chosen):
        glob = "*".join(series_stem(chosen[0]) or ())
        if select(glob, columns) == list(chosen):
            return [glob]
    return list(chosen) if any("," in name for name in chosen) else [",".join(chosen)]


def series_stem(name: str) -> tuple[str, str] | None:
    """What stands before and after the name's last number."""
    parts = re.fullmatch(r"(.*\D|)\d{1,9}(\D*)", name)
    return (parts[1], parts[2]) if parts else None


def is_series(columns: Sequence[str]) -> bool:
    """Whether the names differ only in a number that leaves no gap: m0, m1, m2, but not the quantiles q10, q50."""
    stems = set(map(series_stem, columns))
    if len(stems) != 1 or None in stems:
        return False
    numbers = sorted(int(re.findall(r"\d+", name)[-1]) for name in columns)
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))
