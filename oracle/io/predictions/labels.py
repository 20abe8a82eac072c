"""Labels, raters' answers and repeated measurements from a file, matched to the items and to the classes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from oracle.ensembles.members import Members
from oracle.io.predictions import matching
from oracle.io.predictions.classes import UnknownLabel, labels_of_classes
from oracle.io.predictions.matching import Items
from oracle.io.predictions.names import are_distinct, class_name, names_in, numbered, numbers_in, spelt
from oracle.io.predictions.options import Options
from oracle.io.predictions.roles import LABELS, RATER_COLUMN, Roles, StatedRoles, is_series
from oracle.io.predictions.source import File
from oracle.io.predictions.wide import CLASS_PREFIX, class_names
from oracle.io.tables import Table
from oracle.io.tables.numerals import is_number
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array
from oracle.outcomes import Outcomes

Keywords = dict[str, Any]
"""What `Labels` takes."""
_GAPS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null"}
_FORMS = {"labels": "label", "vote_counts": "count", "label_probabilities": "probability"}
_BLOCK = 2**20  # values


def _may_count_classes(columns: list[str], values: Array) -> bool:
    """Though there are too few: get_dummies and crosstab write no column for a class that never occurs."""
    is_named = columns[0].isdigit() or CLASS_PREFIX.match(columns[0])
    return bool(is_named or (len(values) > 3 and np.ptp(values.sum(axis=1)) < 0.02))


def _class_named(column: str, classes: Sequence[str]) -> str | None:
    """Which of these words a column such as prob_cat, cat_prob or P(cat) is for."""
    kind = "(p|pr|prob|proba|probability|logit|score|pred)"
    for name in filterfalse(is_number, classes):
        if re.fullmatch(rf"(\.?{kind}[_. (]+)?{re.escape(name)}(\)|[_. ]{kind})?", column, re.I):
            return name
    return None


@dataclass
class LabelReader:
    """Each method gives the outcomes of the items that `options` ask for, and adds to `notes`."""

    posterior: Members
    items: Items
    classes: list[str] | None
    """The predictions' own names for them."""
    options: Options
    notes: list[str] = field(default_factory=list)
    lone_column: str | None = None
    """The one that held the predictions, if there was no class axis."""
    path: str = ""
    """Of the array that was read."""

    def __post_init__(self) -> None:
        self._count = getattr(self.posterior.source, "classes", 0) if self.posterior.kind == "classes" else 0
        self._part = self.options.item_range(self.items.count)
        if not self._count and (self.options.classes or self.options.label_form != "labels"):
            raise ValueError("These members have no classes. Their labels are the values that were observed.")

    def from_file(self, file: File, stated: StatedRoles) -> Keywords:
        form = self.options.label_form
        if file.is_table:
            with file.reading_as("labels"):
                table = self._table(file)
                self.notes += [f"{quoted(file.name)}: {note}" for note in table.notes()]
                return self._from_table(table, stated.assign(table.columns, LABELS, "labels"))
        key = next((name for name in (form, "labels") if name in file.stored()), "")
        if not key and len(file.stored()) > 1:
            raise ValueError(f"{quoted(file.name)} holds several arrays, and none is named labels.")
        return self.from_array(file, key, form)

    def from_array(self, file: File, key: str, form: str) -> Keywords:
        """It is not copied unless its items must be reordered, so it may be a large memory map."""
        array, shape, count = file.array(key, words=form == "labels"), self.items.shape, self.items.count
        self.path = str(file.source) if isinstance(file.source, Path) else file.name
        if self.items.names:
            array = np.atleast_1d(array)
            if len(shape) > 1 and array.shape[: len(shape)] == shape:  # a matrix for a matrix, index by index
                array = array.reshape(count, *array.shape[len(shape) :])
            else:
                match = matching.by_position(self.items, len(array), self.options.match, "labels")
                self.notes.append(match.note)
                array = array[np.argsort(match.items)]
            shape = (count,)
        has_repeats = array.ndim > len(shape)
        if self.options.items and array.shape[: len(shape)] == shape:
            array = array.reshape(count, *array.shape[len(shape) :])[self._part]
        if form != "labels":
            if array.shape[-1:] == (self._count,) and has_repeats:
                is_named = self.classes or self.lone_column
                array = array[..., self._class_columns(numbered(self._count))] if is_named else array
            return {form: array}
        ignored = self._ignored()
        if not self._count:
            return {form: array, "ignore_label": ignored}
        rows, values = np.atleast_1d(array), np.empty(0, array.dtype)
        for start in range(0, len(rows), step := max(_BLOCK * len(rows) // max(rows.size, 1), 1)):
            values = np.union1d(values, np.unique(rows[start : start + step]))[: self._count + 1000]
        spellings = {class_name(value): value for value in values.astype(str).tolist()}
        seen = [label for label in spellings if not self._is_gap(label, has_repeats)]
        try:
            labels = self._labels_of_classes(seen)
        except UnknownLabel:
            if has_repeats and array.shape[-1] == self._count:
                return {form: array}  # `Labels` asks whether these are counts or probabilities
            raise
        as_stored = str if array.dtype.kind in "US" else float
        gaps = [as_stored(value) for label, value in spellings.items() if label not in labels]
        named = [
            spellings.get(label, label) if as_stored is str else float(label) for label in labels if seen
        ]
        return {
            form: array,
            "classes": named or None,
            "ignore_label": gaps[0] if len(gaps) == 1 else gaps or None,
        }

    def from_own_columns(self, table: Table, roles: Roles, item_of_row: Array | None) -> Keywords:
        """From columns beside the predictions, on which the rows of an item must agree."""
        if item_of_row is None:
            raise ValueError("A column of labels needs a row for each item. Put them in a separate file.")
        columns, first = self._label_columns(roles), np.unique(item_of_row, return_index=True)[1]
        for column in columns:
            cells = np.array(spelt(table, column))
            for at in np.flatnonzero(cells != cells[first[item_of_row]])[:1]:
                raise ValueError(
                    f"Rows {table.rows[first[item_of_row[at]]]} and {table.rows[at]} give one item different "
                    f"labels in {quoted(column)}. Put several votes for an item in a separate file of labels."
                )
        self.notes.append(f"The labels are in {listed(columns)}.")
        return self._outcomes(np.arange(self.items.count), self._values(table, columns)[first])

    def _table(self, file: File) -> Table:
        """The items settle whether a top row such as 0, or cat, is a header."""
        if file.reading.get("header") is not None:
            return file.table()
        try:
            table = file.table()
        except Question as question:
            if all("header" in answer for answer in question.answers.values()):
                for header in (False, True):
                    if len((table := file.with_header(header).table()).rows) == self.items.count:
                        return table
            raise
        surplus, first = len(table.rows) - self.items.count, table.columns[0]
        is_lone = len(table.columns) == 1
        if is_lone and not table.header and surplus == 1 and table.cells(first)[0] == "0":
            return file.with_header(True).table()
        is_id = any(
            name in ids for ids in self.items.ids.values() for name in table.columns if not name.isdigit()
        )
        is_label = is_lone and surplus == -1 and not re.fullmatch(str(LABELS["label"]), first, re.I)
        return file.with_header(False).table() if table.header and (is_id or is_label) else table

    def _from_table(self, table: Table, roles: Roles) -> Keywords:
        match = matching.match_rows(
            self.items, table, roles, self._may_hold_ids(table, roles), self.options.match
        )
        self.notes.append(match.note)
        rest = [name for name in roles.free if name not in (*match.columns, table.index)]
        is_long = len(set(match.items.tolist())) < len(match.items)
        is_flagged = self.options.label_form != "labels" and not set(roles.of(*_FORMS.values())) & set(
            roles.stated
        )
        if is_flagged and len(rest) != self._count:  # a class may be named as labels are, such as y
            rest = [name for name in roles.columns if name in rest or name in roles.of("label")]
        if is_flagged or not roles.of(*_FORMS.values()):
            found = dict.fromkeys(rest, self._role_of(table, roles, rest, is_long))
            assigned = roles.assigned | dict.fromkeys(roles.of("label"), "ignore") | found
            roles, rest = Roles(roles.columns, assigned, found, roles.table), []
        elif is_long and not roles.of("rater", "count"):
            for name in (name for name in rest if name in table.numeric_columns and self._count):
                answers = {
                    "It counts the votes for the row's label": {"role": roles.option("count", name)},
                    "Each row is one vote": {"role": roles.option("ignore", name)},
                }
                raise Question(f"An item has several rows of labels. What is {quoted(name)}?", answers)
        if rest:
            self.notes.append(f"Left out of the labels, as they have no role: the columns {listed(rest)}.")

        if not roles.of("label"):
            return self._shares(table, roles, matching.one_row_each(match, self.items, table))
        if raters := roles.of("rater"):
            self._refuse_second_answers(table, match.items, names_in(table, *raters))
        values = self._values(table, self._label_columns(roles))
        if not (counted := roles.of("count")):
            return self._outcomes(match.items, values)
        if not self._count or values.shape[1] + len(counted) > 2:
            raise ValueError("Beside one column of classes, one column may count the votes for each.")
        counts, given = np.zeros((self.items.count, self._count)), ~np.isnan(values[:, 0])
        votes = numbers_in(table, counted)[:, 0]
        if (votes < 0).any():
            raise ValueError(
                f"Row {table.rows[np.argmax(votes < 0)]}, column {quoted(counted[0])} is negative."
            )
        np.add.at(counts, (match.items[given], values[given, 0].astype(int)), votes[given])
        return {"labels": Outcomes(counts=counts[self._part])}

    def _may_hold_ids(self, table: Table, roles: Roles) -> list[str]:
        """Where no column is named as the labels, those that cannot be labels, or are named as the items' ids are."""
        free = [name for name in roles.free if name != table.index]
        if roles.of(*_FORMS.values()):
            return free
        known = {name.lower() for name in self.items.ids}

        def is_unlike_labels(name: str) -> bool:
            if name not in table.numeric_columns:
                return len(set(table.cells(name))) > self._count + 1 or name == free[0]
            return name == free[0] and not is_series(free) and len(set(table.cells(name))) > self._count + 1

        words = set(self.classes or self.options.classes)
        free = [name for name in free if name not in words and not words & set(table.cells(name))] * (
            len(free) > 1
        )
        return [name for name in free if name.lower() in known or is_unlike_labels(name)]

    def _role_of(self, table: Table, roles: Roles, columns: list[str], is_long: bool) -> str:
        """That of the columns which have none, if the flag or their names determine it."""
        if not columns:
            raise ValueError(f"No column holds labels. The columns are {listed(table.columns)}.")
        if self.options.label_form != "labels" or len(columns) == 1:
            return _FORMS[self.options.label_form]
        are_numbers = set(columns) <= set(table.numeric_columns)
        values = np.stack([table.floats(n, observed=False) for n in columns], axis=1) if are_numbers else None
        may_be_classes = values is not None and len(columns) == self._count and not is_long
        share = "probability" if values is not None and np.any(np.nan_to_num(values) % 1) else "count"
        names = set(self.classes or ()) | set(self.options.classes)
        if may_be_classes and not is_series(columns) and set(class_names(columns)) <= names:
            return share
        if values is not None and len(columns) < self._count and table.header and not is_long:
            may_be_classes = _may_count_classes(columns, values)
        if is_series(columns) and table.header and not may_be_classes:
            return "label"
        raise Question(
            f"The table of labels does not say what its columns {listed(columns)} are.",
            dict(self._readings(table, roles, columns, share if may_be_classes else None, is_long)),
        )

    def _readings(
        self, table: Table, roles: Roles, columns: list[str], share: str | None, is_long: bool
    ) -> Iterator[tuple[str, Mapping[str, object]]]:
        if share:
            words = "counts the votes for" if share == "count" else "has the probability of"
            yield f"Each {words} one class", {"role": roles.option(share, *columns)}
        # Beside the classes, a column of labels may hold marks for gaps.
        fitting = [
            name for name in columns if not self._count or len(set(spelt(table, name))) <= self._count + 3
        ]
        if not is_long and fitting in (columns, []):
            words = "one rater's answers" if self._count else "one repeated measurement"
            yield f"Each holds {words}", {"role": roles.option("label", *columns)}
        for name in (fitting or columns)[::-1][:4]:
            label, others = roles.option("label", name), [other for other in columns if other != name]
            yield f"The labels are {quoted(name)}", {"role": label + roles.option("ignore", *others)}
            if is_long and self._count and len(others) == 1 and others[0] in table.numeric_columns:
                words = f"The labels are {quoted(name)}, and {quoted(others[0])} counts them"
                yield words, {"role": label + roles.option("count", *others)}

    def _label_columns(self, roles: Roles) -> list[str]:
        columns = roles.of("label")
        raters = [name for name in columns if name in roles.stated or re.fullmatch(RATER_COLUMN, name, re.I)]
        if len(columns) > 1 and raters != columns:
            groups = ([raters] if raters else []) + [[name] for name in columns if name not in raters]
            answers = {f"Use {listed(each, 4)}": {"role": roles.option("label", *each)} for each in groups}
            raise Question(f"Several columns are named as labels: {listed(columns)}.", answers)
        return columns

    def _refuse_second_answers(self, table: Table, items: Array, raters: list[str]) -> None:
        if not are_distinct(items.tolist(), raters):
            first: dict[tuple[int, str], int] = {}
            for row, pair in zip(table.rows, zip(items.tolist(), raters, strict=True), strict=True):
                if first.setdefault(pair, row) != row:
                    raise ValueError(
                        f"In rows {first[pair]} and {row}, rater {quoted(pair[1])} answers one item twice. An "
                        "item's outcomes must be independent: delete one, or give the raters' column the role ignore."
                    )

    def _labels_of_classes(self, seen: list[str], are_columns: bool = False) -> list[str]:
        """A lone column is for the class that it is named for, as prob_cat is, and else for the second of two."""
        stated = list(map(class_name, self.options.classes))
        named = _class_named(self.lone_column, stated or seen) if self.lone_column else None
        if named is not None and not stated and len(seen) == 2:
            return sorted(seen, key=lambda label: label == named)
        labels = labels_of_classes(seen, self._count, self.classes, self.options, are_columns)
        is_p0 = "0" not in stated and re.fullmatch(r"p(rob[a-z]*)?[_. ]?0", self.lone_column or "", re.I)
        if stated and (named == stated[0] or is_p0):
            return labels[::-1]
        if self.lone_column and not stated and class_names([self.lone_column]) == labels[:1]:
            raise Question(
                f"Which class is {quoted(self.lone_column)} for?",
                {f"Class {own}": {"classes": f"{other},{own}"} for own, other in (labels, labels[::-1])},
            )
        return labels

    def _ignored(self) -> float | None:
        """The label to ignore, among counts or real numbers."""
        if self._count or self.options.ignore_label is None or self.options.ignore_label.lower() in _GAPS:
            return None
        try:
            return float(self.options.ignore_label)
        except ValueError:
            raise ValueError(
                f"The label to ignore must be a number, not {quoted(self.options.ignore_label)}."
            ) from None

    def _is_gap(self, label: str, has_repeats: bool) -> bool:
        if self.options.ignore_label is not None and label == class_name(self.options.ignore_label):
            return True
        is_class = label in (self.classes or ()) or label in self.options.classes
        return not is_class and (label.lower() in _GAPS or (has_repeats and label == "-1"))

    def _values(self, table: Table, columns: Sequence[str]) -> Array:
        """(row, column): places on the class axis, or observed numbers. Gaps are NaN."""
        if not self._count:
            values = np.stack([table.floats(name, observed=False) for name in columns], axis=1)
            return np.where(values == self._ignored(), np.nan, values)
        cells = [table.cells(name) for name in columns]
        names = {cell: class_name(cell) for cell in dict.fromkeys(cell for each in cells for cell in each)}
        is_signed = self._count == 2 and "-1" in names.values() and "0" not in names.values()
        padded = len(columns) > 1 and not is_signed
        seen = [label for label in dict.fromkeys(names.values()) if not self._is_gap(label, padded)]
        try:
            labels = self._labels_of_classes(seen)
        except UnknownLabel as error:
            row, column = next(
                (row, name)
                for name, each in zip(columns, cells, strict=True)
                for row, cell in zip(table.rows, each, strict=True)
                if names[cell] == error.label
            )
            raise UnknownLabel(error.label, error.classes, f"Row {row}, column {quoted(column)}:") from None
        if labels != (own := self.classes or numbered(self._count)):
            self.notes.append(f"The labels {listed(labels, 5)} stand for the classes {listed(own, 5)}.")
        places = {label: at for at, label in enumerate(labels) if label in seen}
        return np.array([[places.get(names[cell], np.nan) for cell in each] for each in cells]).T

    def _outcomes(self, item_of_row: Array, values: Array) -> Keywords:
        items, part = np.broadcast_to(item_of_row[:, None], values.shape), self._part
        kept = ~np.isnan(values) & (items >= part.start) & (items < part.stop)
        return {"labels": Outcomes(values[kept], items=items[kept] - part.start)}

    def _shares(self, table: Table, roles: Roles, rows: Array) -> Keywords:
        """A column for each class."""
        columns = roles.of("count") or roles.of("probability")
        is_soft = not roles.of("count")
        are_some = 1 < len(columns) < self._count and table.header and self.options.label_form == "labels"
        if not (
            len(columns) == self._count or are_some or (is_soft and (len(columns), self._count) == (1, 2))
        ):
            raise ValueError(
                f"There are {self._count:,} classes, but the labels' columns are {listed(columns)}."
            )
        shares = numbers_in(table, columns)[rows][self._part]
        if len(columns) > 1:
            names = class_names(columns) if table.header else numbered(self._count)
            shares = np.pad(shares, ((0, 0), (0, 1)))[:, self._class_columns(names)]
        if not is_soft:
            return {"labels": Outcomes(counts=shares)}
        shape = (len(shares),) if self.options.items else self.posterior.batch_shape
        return {"label_probabilities": shares.reshape(*shape, *shares.shape[1:] * (len(columns) > 1))}

    def _class_columns(self, names: list[str]) -> list[int]:
        """Which of the columns with these names is each class's; -1 if none is."""
        if not are_distinct(names):
            raise ValueError(f"Two of the labels' columns are for one class: {listed(names)}.")
        labels = self._labels_of_classes(names, are_columns=True)
        return [names.index(label) if label in names else -1 for label in labels]
