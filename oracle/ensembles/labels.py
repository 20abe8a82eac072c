"""The labels that a posterior of members is scored on: one an item, several votes, or a probability for each class."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_array
from oracle.distributions import Distribution
from oracle.ensembles.predictions import LIMIT
from oracle.measures import ENTROPY, Measure
from oracle.messages import Question, Refusal, listed
from oracle.numerics import Array
from oracle.outcomes import Matched, Outcomes, Tally, names
from oracle.outcomes.observed import UnknownOutcome, class_columns, count_classes, look_like_counts
from oracle.outcomes.scores import score
from oracle.outcomes.tally import PAIR_SUMS
from oracle.posterior import Posterior

IN_NATS = ("log_loss", "vote_entropy", "vote_bias")
"""The columns whose unit is the nat under every measure."""
_PADDING = -1
_BLOCK = 2**18  # values


class Labels:
    """Labels in any form that `decompose_ensemble` takes, or `Outcomes`, checked against a posterior.

    They are read a block at a time, so that a memory map is never copied whole.
    """

    outcomes: Outcomes | None
    """The labels as a truth for `compare`. None for probabilities, which are no outcomes."""

    def __init__(
        self,
        posterior: Posterior,
        labels: Outcomes | ArrayLike | None = None,
        *,
        classes: Iterable[object] | None = None,
        ignore_label: object = None,
        label_probabilities: ArrayLike | None = None,
        vote_counts: ArrayLike | None = None,
    ) -> None:
        forms = {"labels": labels, "vote_counts": vote_counts, "label_probabilities": label_probabilities}
        given = [name for name, values in forms.items() if values is not None]
        if len(given) > 1:
            raise ValueError(f"give {given[0]} or {given[1]}, not both")
        if not given or (ignore_label is not None and (labels is None or isinstance(labels, Outcomes))):
            raise ValueError("a label to ignore, or the classes' names, need labels that name a class")
        if posterior.kind != "classes" and labels is None:
            raise ValueError(f"{given[0]} is for classes. Give the observed values as labels")
        self.notes: tuple[str, ...] = ()
        self._has_density = getattr(getattr(posterior, "source", None), "has_density", True)
        self._masks = ignore_label is not None or np.ma.isMaskedArray(labels)
        if label_probabilities is not None:
            self.outcomes, self._matched = None, _match_probabilities(posterior, label_probabilities, classes)
        elif labels is None:
            self.outcomes = Outcomes(counts=vote_counts, classes=classes)
        elif isinstance(labels, Outcomes):
            self.outcomes = labels
        else:
            self.outcomes, self.notes = _from_array(posterior, labels, classes, ignore_label)
        if self.outcomes:
            self._matched = self.outcomes.match(posterior, given[0].replace("_", " "))
        if self._matched.items != math.prod(posterior.batch_shape):
            raise ValueError(
                f"there are {given[0]} for {self._matched.items:,} items, and predictions for one"
            )
        self._survey()

    def _survey(self) -> None:
        """Reads every label once, so that a bad one is refused before any work is done."""
        matched, labelled, most = self._matched, 0, 0.0
        by_class = np.zeros(matched.classes)
        for tally in matched.tallies():
            labelled, most = labelled + int(np.count_nonzero(tally.size)), max(most, tally.size.max())
            if matched.classes:
                by_class += np.bincount(tally.value.astype(int), tally.count, matched.classes)
        self._has_votes = bool(most > 1 and matched.classes and self.outcomes)
        self._masks |= labelled < matched.items
        self.labelled = labelled
        self.mean_votes = by_class.sum() / max(labelled, 1)
        self.notes = self.notes or _unused_classes((by_class == 0) & ~matched.ignored_classes, labelled)

    def columns(self, measure: Measure) -> tuple[str, ...]:
        """The names of what `score` gives."""
        columns = ["score"] if measure in PAIR_SUMS else []
        if self._has_density:
            columns += IN_NATS if self._has_votes else IN_NATS[:1]
        return tuple(columns)

    def score(
        self, predictive: Distribution, items: slice, measure: Measure, total: Array | None = None
    ) -> dict[str, Array]:
        """For a range of items, given their predictive and perhaps its entropy. An item without a label has NaN."""
        tally = self._matched.tally(np.arange(*items.indices(self._matched.items)))
        columns: dict[str, Callable[[], Array]] = {
            "score": lambda: tally.mean(score(measure, predictive, tally.item, tally.value, total)),
            "log_loss": lambda: tally.mean(score(ENTROPY, predictive, tally.item, tally.value)),
            "vote_entropy": tally.plug_in_entropy,
            "vote_bias": tally.plug_in_bias,
        }
        return {name: columns[name]() for name in self.columns(measure)}

    def masked(self, column: Array) -> Array:
        return np.ma.array(column, mask=np.isnan(column), fill_value=np.nan) if self._masks else column


def _from_array(
    posterior: Posterior, labels: Any, classes: Iterable[object] | None, ignored: object
) -> tuple[Outcomes, tuple[str, ...]]:
    """The outcomes, and a note if their numbers were not read as counting the classes from 0."""
    if not posterior.batch_shape and np.ndim(labels) == 1:
        labels = (
            np.ma.atleast_2d(labels) if np.ma.isMaskedArray(labels) else [labels]
        )  # the votes of one item
    notes: tuple[str, ...] = ()
    count = count_classes(posterior)
    plain = Outcomes(labels, classes=classes, ignore_label=ignored)
    order = plain.classes or getattr(posterior, "class_names", None)
    order = names.stated_order(labels) if order is None else order
    spelled = [] if order is None else list(map(names.as_number, order))
    has_votes = plain.array.size != math.prod(posterior.batch_shape)
    rows = (
        plain.array.reshape(-1, plain.array.shape[-1] if has_votes else 1)
        if plain.array.size
        else plain.array
    )
    classes = plain.classes
    if count and plain.words is None and rows.size:
        if has_votes and (look_like_counts(rows, count, fewest=5) or _is_one_hot(rows, count)):
            raise Question(
                "The labels have a column for each class, and look one-hot or like counts of votes. If they are "
                "voters' classes all the same, add a column of -1.",
                {"One-hot or soft labels": {"label_probabilities": ...}, "Counts": {"vote_counts": ...}},
            )
        if not spelled or None in spelled:
            numbering, notes = _numbering(plain, rows, count)
            if numbering and not classes:
                ranks = names.class_ranks(count, getattr(posterior, "class_names", None))
                numbering = [numbering[rank] for rank in ranks]
            classes, spelled = numbering or classes, numbering or spelled
    pads = bool(count) and plain.words is None and _PADDING not in spelled
    outcomes = Outcomes(labels, classes=classes, ignore_label=[ignored, _PADDING if pads else None])
    try:
        matched = outcomes.match(posterior, "labels")
        lacking = any(not tally.size.all() for tally in matched.tallies())
    except UnknownOutcome as error:
        if isinstance(error.label, float) and 0 < error.label < 1:
            advice = "If these are soft labels, give them as label probabilities."
            raise Refusal(f"{error.problem} {advice}", label_probabilities=...) from None
        if plain.words is None and has_votes and rows.shape[1] == count:
            advice = "If these count the votes for each class, say so."
            raise Refusal(f"{error.problem} {advice}", vote_counts=...) from None
        raise
    if lacking and not np.ma.isMaskedArray(labels):
        _refuse_unlabelled(plain, rows, ignored, pads)
    return outcomes, notes


def _is_one_hot(rows: Array, classes: int) -> bool:
    first = rows[:1000]
    return rows.shape[1] == classes and bool(np.isin(first, (0, 1)).all() and (first.sum(axis=1) == 1).all())


def _blocks(rows: Array) -> Iterator[tuple[int, Array]]:
    step = max(_BLOCK // max(rows.shape[1], 1), 1)
    return ((start, rows[start : start + step]) for start in range(0, len(rows), step))


def _numbering(labels: Outcomes, rows: Array, classes: int) -> tuple[list[Any] | None, tuple[str, ...]]:
    """The classes' numbers, and a note, where the labels cannot count from 0 and fit one other convention."""
    seen = np.empty(0)
    for _, block in _blocks(rows):
        seen = np.union1d(seen, np.unique(block[~labels.is_ignored(block) & (block == block)]))
        if 0 in seen or len(seen) > classes + 1:
            return None, ()
    if classes == 2 and rows.shape[1] == 1 and seen.tolist() == [-1, 1]:
        return [-1, 1], ("The labels are −1 and 1, so −1 was read as the first class and 1 as the second.",)
    from_one = list(range(1, classes + 1))
    if classes in seen and np.isin(seen, [_PADDING, *from_one]).all():
        note = f"The labels include {classes} but not 0, so they were read as counting the classes from 1."
        return from_one, (note,)
    return None, ()


def _refuse_unlabelled(labels: Outcomes, rows: Array, ignored: object, pads: bool) -> None:
    """An item with gaps alone is left out only if the caller has said so, since −1 or NaN may be a mistake."""
    ignores_gaps = ignored is not None and str(ignored).lower() in ("", "nan")
    for start, block in _blocks(rows):
        is_gap = (block != block) | (pads & (block == _PADDING))
        is_ignored = labels.is_ignored(block) | (ignores_gaps & (block != block))
        if (empty := (is_gap & ~is_ignored).all(axis=1)).any():
            raise Refusal(
                f"the labels give item {start + empty.argmax()} no label, only the mark of a missing one. To leave "
                "such items out, say which label to ignore.",
                ignore_label=_PADDING if (block[empty] == _PADDING).any() else math.nan,
            )


def _match_probabilities(posterior: Posterior, given: Any, stated: Iterable[object] | None) -> Matched:
    """Each class counts as a fraction of an outcome."""
    name, shape, classes = "label probabilities", posterior.batch_shape, count_classes(posterior)
    index = getattr(posterior, "index", None)
    given = names.items_first(given, index)
    array = as_array(given, name)
    order = names.row_of_each_item(names.item_ids(given, len(shape)), index, name)
    if classes == 2 and array.shape == shape:
        given = array = np.stack([1.0 - array, array], axis=-1)
    if array.shape != (*shape, classes) and array.size:
        raise ValueError(f"{name} must have shape {(*shape, classes)}, not {array.shape}")
    columns = class_columns(given, classes, classes, stated, getattr(posterior, "class_names", None), name)
    table = array.reshape(math.prod(shape), classes)

    def tally(positions: Array) -> Tally:
        positions = positions if order is None else order[positions]
        rows = table[positions].astype(float)
        if (bad := ~((rows >= -1e-6) & (rows <= 1 + LIMIT))).any():
            row, column = np.argwhere(bad)[0]
            at = [*map(int, np.unravel_index(positions[row], shape)), int(column)]
            raise ValueError(
                f"{name} must hold numbers from 0 to 1, but the value at {at} is {rows[bad][0]:g}"
            )
        if (bad := np.abs((sums := rows.sum(axis=1)) - 1) > LIMIT).any():
            raise ValueError(f"the {name} of item {positions[bad][0]} sum to {sums[bad][0]:g}, not 1")
        return Tally.of_counts(columns(np.maximum(rows, 0)))

    return Matched(shape, classes, classes, tally, np.zeros(classes, bool))


def _unused_classes(unused: Array, items: int) -> tuple[str, ...]:
    """A note, where so many items would hardly all miss those classes by chance."""
    classes, used = len(unused), np.count_nonzero(~unused)
    if not items or used == classes:
        return ()
    choices = math.lgamma(classes + 1) - math.lgamma(used + 1) - math.lgamma(classes - used + 1)
    if choices + items * math.log(used / classes) > math.log(0.01):
        return ()
    return (
        f"No label uses {classes - used:,} of the {classes:,} classes (counting from 0, "
        f"{listed(np.flatnonzero(unused).tolist(), 5)}). Check the class axis in the layout, and whether the labels "
        "count from 0 or from 1.",
    )
