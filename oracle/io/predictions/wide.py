"""Which columns of a table of predictions hold the values, and which axes run across them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from oracle.ensembles.predictions import LIMIT
from oracle.io.predictions.keys import MEMBER_LIKE, Answers
from oracle.io.predictions.names import class_name, could_be_names, numbered, numbers_in
from oracle.io.predictions.roles import MOMENTS, Roles, is_series, select, series_stem, specification
from oracle.io.tables import Table
from oracle.io.tables.summaries import summarises
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

VALUES = ("probability", "logit", "value", "mean")
_FIELD = re.compile(r"\{(member|class|item)\}")
CLASS_PREFIX = re.compile(r"\.?(p|prob|proba|probability|pred|logit|class|votes|count|n)[_. ]", re.I)
_TRANSFORMED = re.compile(r"(^|[_. ])((log|ln|inv)([_. ](var|sd|std|sigma)|$)|sq(uared)?([_. ]|$))", re.I)
_ITEM_STEMS = ("item", "image", "img", "obs")
_FEWEST_ROWS = 4  # different ones; the values of fewer may sum to 1 by chance


class Across(NamedTuple):
    columns: list[str]
    keys: dict[str, list[str]]
    """For each axis that runs across the columns, each column's name on it."""


@dataclass(frozen=True)
class Columns:
    """A table whose keys are known. Its values are read unasked only where the table leaves no other reading."""

    table: Table
    roles: Roles
    axes: Sequence[str]
    """Those that the rows run along: "member", "item" or "class"."""
    kind: str | None
    layout: Sequence[str]
    """What the user said, if anything."""

    def across(self, members: Sequence[str], other_answers: Answers) -> Across:
        """`other_answers` are readings with other keys, to offer if there is a question."""
        if members:
            return self._of_members(members)
        named = self.roles.of(*VALUES)
        if stated := [name for name in named if name in self.roles.stated]:
            return self._along(stated)
        numeric = [name for name in self.roles.free if name in self.table.numeric_columns]
        # A name such as climate_mean does not rule out the other columns of measurements, as mean does.
        is_loose = any(map(moment_key, self.roles.of("mean")))
        has_rivals = is_loose and not all(could_be_names(self.table, name) for name in numeric)
        if len(named) == 1 and {"member", "item"} <= set(self.axes) and not has_rivals:
            return self._along(named)
        stems = set(map(series_stem, numeric)) - {None}
        # A member that failed has no numbers in its column, and must not be lost among the columns of text.
        free = [name for name in self.roles.free if name in numeric or series_stem(name) in stems]
        columns = [name for name in self.table.columns if name in named or name in free]
        if not columns and is_series(self.roles.of("label")):  # the members are named as raters are
            columns = self.roles.of("label")
        if not columns:
            raise ValueError(f"No column holds predictions. The columns are {listed(self.table.columns)}.")
        if not other_answers and self._is_determined(columns):
            return self._along(columns)
        raise Question(
            f"The table does not say which of the columns {listed(columns)} are predictions, and of what.",
            other_answers | dict(self._readings(columns)),
        )

    def _is_determined(self, columns: list[str]) -> bool:
        if len(columns) == 1:
            return "member" in self.axes or columns == self.roles.of(*VALUES)
        if self._are_classes(columns):
            rows = len(np.unique(self._numbers(columns), axis=0))
            return "member" in self.axes or rows >= _FEWEST_ROWS
        if len(self.axes) == 3:
            return False
        if is_series(columns):
            return not self._is_doubtful(columns) and ("member" in self.axes or not self._summaries(columns))
        means, spreads = self.roles.of("mean"), self.roles.of("variance", "sd")
        is_paired = columns == means and bool(spreads) and all(map(moment_key, means))
        return is_paired and not self._summaries(columns)

    def _is_doubtful(self, series: list[str]) -> bool:
        """Whether its name, or sums near 1, leave open which axis it runs along. Logits have no sums to tell."""
        stem = _stem(series[0])
        if self.layout or _names_members(stem) or {"member", "item"} <= set(self.axes):
            return False
        if stem.endswith("class") or (stem in _ITEM_STEMS and "member" not in self.axes):
            return True
        if "class" in self.axes or self.kind == "means" or self.roles.of("mean"):
            return False
        sums = self._numbers(series).sum(axis=1)  # rounded classes, or the likeliest few
        is_near = len(series) > 2 and len(sums) >= _FEWEST_ROWS and np.mean(np.abs(sums - 1) < 0.25) >= 0.9
        return bool(is_near or self._are_logits(series))

    def _are_logits(self, columns: Sequence[str]) -> bool:
        return self.kind == "logits" or all("logit" in name.lower() for name in columns)

    def _numbers(self, columns: Sequence[str]) -> Array:
        return np.stack([self.table.floats(name, observed=False) for name in columns], axis=1)

    def _are_classes(self, columns: Sequence[str]) -> bool:
        if "class" in self.axes or self.kind == "means" or (self.layout and "class" not in self.layout):
            return False
        # Members that are named so may sum to 1 by design, as two that contradict each other do.
        if "member" not in self.axes and _stem(columns[0]) in ("m", "member", "model"):
            return False
        return _sum_to_one(self._numbers(columns))

    def _summaries(self, columns: Sequence[str]) -> list[str]:
        return summary_members(columns, self._numbers(columns))

    def _along(self, columns: list[str]) -> Across:
        if len(columns) == 1:
            return Across(columns, {})
        lacking = [axis for axis in ("member", "item", "class") if axis not in self.axes]
        if not lacking:
            raise ValueError(f"A long table has one column of values, not {listed(columns)}.")
        if "class" in lacking and ("class" in self.layout or self._are_classes(columns)):
            lacking = ["class"]
        return Across(columns, {lacking[0]: class_names(columns) if lacking[0] == "class" else columns})

    def _of_members(self, texts: Sequence[str]) -> Across:
        candidates = [*self.roles.of(*VALUES), *self.roles.free]
        if is_pattern(texts):
            found = _by_pattern(texts[0], [name for name in self.table.columns if name in candidates])
        else:
            by_key = {moment_key(name): name for name in self.roles.of("mean")}
            known, chosen = [*self.table.columns, *by_key], []
            for text in texts:
                names = select(text, known, [*self.roles.assigned, *by_key])
                if not names:
                    raise ValueError(
                        f"No column is {quoted(text)}. They are {listed(self.table.columns, 20)}."
                    )
                chosen += [name if name in self.table.columns else by_key[name] for name in names]
            chosen = list(dict.fromkeys(chosen))
            found = Across(chosen, {"member": chosen})
        if twice := [axis for axis in found.keys if axis in self.axes]:
            raise ValueError(f"The rows name the {twice[0]} already, so the columns cannot.")
        return found

    def _readings(self, columns: list[str]) -> Iterator[tuple[str, Mapping[str, object]]]:
        """What the columns may be, likeliest first."""
        numbers = dict(zip(columns, self._numbers(columns).T, strict=True))
        whole = [name for name, values in numbers.items() if not np.any(np.nan_to_num(values) % 1)]
        rest = [name for name in columns if name not in whole]
        stems = [series_stem(name) for name in columns]
        commonest = max(stems, key=lambda stem: stem is not None and stems.count(stem))
        series = [name for name, stem in zip(columns, stems, strict=True) if stem and stem == commonest]
        summaries = [
            *self._summaries(rest or columns),
            *(m for m in self.roles.of("mean") if not moment_key(m)),
        ]
        groups = [[name for name in group if name not in summaries] for group in (series, rest)]
        groups = [group for group in groups if len(group) > 1] or [columns]
        are_logits = self._are_logits(groups[0])
        role = "logit" if are_logits else "mean" if self.kind == "means" else "probability"
        as_classes = {"role": self.roles.option(role, *groups[0]), "layout": "member item class"}
        if "member" in self.axes:
            if are_logits and list(self.axes) == ["member"]:
                yield f"One item's classes are {listed(groups[0], 6)}", as_classes
            for group in groups if len(self.axes) < 3 else ():
                words = "classes" if "item" in self.axes else "items"
                may_be_logits = are_logits or all((numbers[name] < 0).any() for name in group)
                if words == "items" or may_be_logits or self._are_classes(group):
                    yield f"The {words} are {listed(group, 6)}", {"role": self.roles.option("value", *group)}
            for name in (rest or columns)[:4]:
                yield f"The values are {quoted(name)}", {"role": self.roles.option("value", name)}
            return
        for pattern in self._patterns(rest or columns) if "class" not in self.axes else ():
            groups = groups if self.kind == "logits" else []  # the sums bear the pattern out
            yield f"Each column is a member's class, as in {pattern}", {"members": [pattern]}
        are_classes = bool(groups) and self._are_classes(groups[0])
        for group in () if are_classes and len(self.table.rows) >= _FEWEST_ROWS else groups:
            words, members = f"The members are {listed(group, 6)}", specification(group, self.table.columns)
            for name in [name for name in whole if name not in group][:2] if group is groups[0] else ():
                is_id = len(set(numbers[name])) == len(self.table.rows) > 2
                what, said = ("item", "names the items") if is_id else ("label", "holds the labels")
                yield (
                    f"{quoted(name)} {said}, and the members are {listed(group, 6)}",
                    {"members": members, "role": self.roles.option(what, name)},
                )
            yield words, {"members": members}
        if groups and summaries and is_series(columns):
            yield "Every column is a member", {"members": specification(columns, self.table.columns)}
        if groups and "class" not in self.axes and (are_logits or are_classes):
            yield f"One model's classes are {listed(groups[0], 6)}", as_classes
        if series and list(self.axes) == ["item"] and _stem(series[0]) in _ITEM_STEMS:
            answer = {"role": self.roles.option("value", *series), "layout": "member item"}
            yield "Each row is a member, and each column an item", answer
        yield "Other members, by names, a glob or a pattern", {"members": ...}

    def _patterns(self, columns: list[str]) -> list[str]:
        """Those under which the columns make a whole table of members and classes."""
        found = []
        for middle in dict.fromkeys(re.findall(r"[_. ][a-zA-Z]*_?(?=\d)|[_. ]", columns[0])):
            for pattern in (f"{{member}}{middle}{{class}}", f"{{class}}{middle}{{member}}"):
                try:
                    chosen, keys = _by_pattern(pattern, columns)
                except ValueError:
                    continue
                members, classes = (len(set(keys[axis])) for axis in ("member", "class"))
                first = [
                    name for name, own in zip(chosen, keys["member"], strict=True) if own == keys["member"][0]
                ]
                is_whole = min(members, classes) > 1 and members * classes == len(chosen)
                if is_whole and (self.kind == "logits" or _sum_to_one(self._numbers(first))):
                    found.append(pattern)
        return found[:2]


def is_pattern(texts: Sequence[str]) -> bool:
    return len(texts) == 1 and bool(_FIELD.search(texts[0]))


def summary_members(names: Sequence[str], values: Array) -> list[str]:
    """Those whose column of `values` is the mean of the others, or at either end their median, minimum or maximum."""
    if len(names) < 3 or len(np.unique(values, axis=0)) < _FEWEST_ROWS:
        return []
    with np.errstate(all="ignore"):
        gaps = np.abs(values - values.mean(axis=1, keepdims=True)).mean(axis=0)
    found = gaps < 0.02 * gaps.mean()
    for at in (*range(max(len(names) - 4, 2), len(names)), 0):
        others = slice(at) if at else slice(1, None)
        found[at] |= summarises(values[:, at], values.T[others][~found[others]])
    return list(compress(names, found))


def _stem(column: str) -> str:
    return (series_stem(column) or ("", ""))[0].strip("_. ").lower()


def _names_members(stem: str) -> bool:
    return any(word == "m" or MEMBER_LIKE.fullmatch(word) for word in re.split("[_. ]", stem))


def _sum_to_one(rows: Array) -> bool:
    """As probabilities or their logarithms. A few rows that do not are mistakes, which are named later."""
    with np.errstate(all="ignore"):
        shares = np.exp(rows) if (rows <= 0).all() else rows
        return bool(np.mean(np.abs(shares.sum(axis=1) - 1) <= LIMIT) >= 0.9)


def _by_pattern(pattern: str, columns: Sequence[str]) -> Across:
    parts = _FIELD.split(pattern)
    axes, literal = parts[1::2], map(re.escape, parts[::2])
    if len(set(axes)) < len(axes):
        raise ValueError(f"The pattern {quoted(pattern)} names an axis twice.")
    expression = re.compile("(.+)".join(literal))
    matches = {name: match.groups() for name in columns if (match := expression.fullmatch(name[:200]))}
    if not matches:
        raise ValueError(
            f"No column fits the pattern {quoted(pattern)}. The columns are {listed(columns, 20)}."
        )
    return Across(
        list(matches), {axis: [each[at] for each in matches.values()] for at, axis in enumerate(axes)}
    )


def class_names(columns: Sequence[str]) -> list[str]:
    """The classes that head these columns: 0 and 1 for p0 and p1, and cat and dog for prob_cat and prob_dog."""
    if is_series(columns):
        numbers = [str(int(re.findall(r"\d+", name)[-1])) for name in columns]
        if set(numbers) in (set(numbered(len(columns))), set(numbered(len(columns), 1))):
            return numbers
    prefix = CLASS_PREFIX.match(columns[0])
    is_shared = prefix and all(name.startswith(prefix[0]) for name in columns)
    return [class_name(name[prefix.end() :] if prefix and is_shared else name) for name in columns]


def moment_key(column: str) -> str:
    """What is left of mean_1 or forest_sd without the moment's name."""
    words = "|".join(MOMENTS.values())
    match = re.fullmatch(rf"(?:{words})(?:[ _.]+(.*)|(\d*))|(.*?)[ _.]+(?:{words})", column, re.I)
    return "".join(match.groups("")) if match else column


def variances(table: Table, roles: Roles, means: Sequence[str]) -> tuple[Array, list[str]] | None:
    """The variance beside each of these columns of means, (row, column), and the columns that gave them."""
    spreads = roles.of("variance", "sd")
    by_key = {moment_key(name): name for name in (*roles.of("sd"), *roles.of("variance"))}
    lone = [name for name in means if moment_key(name) not in by_key]
    if not lone:
        columns = [by_key[moment_key(name)] for name in means]
    elif len(stated := [name for name in spreads if name in roles.stated]) in (1, len(means)):
        columns = stated * (len(means) // len(stated))
    elif len(means) == len(spreads) == 1:
        columns = spreads
    elif len(lone) == len(means) and not stated:
        return None
    else:
        raise ValueError(f"Each mean needs its variance, but column {quoted(lone[0])} has no partner.")
    for name in (name for name in columns if name not in roles.stated):
        is_square = len(means) == 1 and roles.assigned[name] == "sd" and name.endswith("2")
        if is_square or _TRANSFORMED.search(name):
            readings = {"variance": "The variance itself", "sd": "The standard deviation itself"}
            raise Question(
                f"What does {quoted(name)} hold? A logarithm or an inverse must be converted first.",
                {words: {"role": roles.option(role, *columns)} for role, words in readings.items()},
            )
    values = numbers_in(table, columns)
    for row, column in np.argwhere(values < 0)[:1]:
        raise ValueError(f"Row {table.rows[row]}, column {quoted(columns[column])} is negative.")
    return values ** np.array([2 if roles.assigned[name] == "sd" else 1 for name in columns]), columns
