"""Which class each label stands for: by name, or by a numbering that the labels or the user determine."""

from collections.abc import Collection, Sequence

from oracle.io.predictions.names import are_integers, class_name, numbered, ordered
from oracle.io.predictions.options import Options
from oracle.io.tables.numerals import is_number
from oracle.messages import Question, listed, quoted


class UnknownLabel(Question):
    """A label that is no class under any reading."""

    def __init__(self, label: str, classes: Sequence[str], place: str = "The label") -> None:
        self.label, self.classes = label, classes
        super().__init__(
            f"{place} {quoted(label)} is not among the classes {listed(classes, 5)}.",
            {
                "It marks items to leave out": {"ignore_label": label},
                "The classes have other names": {"classes": ...},
            },
        )


def labels_of_classes(
    seen: Collection[str], count: int, own: Sequence[str] | None, options: Options, are_columns: bool = False
) -> list[str]:
    """The label of each class, in the order of the class axis. `own` are the predictions' names for them.

    `are_columns` says that the labels `seen` head a table's columns, and so come in an order of their own.
    """
    stated = list(map(class_name, options.classes))
    if stated and not len(stated) == len(set(stated)) == count:
        raise ValueError(f"There are {count:,} classes, but they were named {listed(stated)}.")
    axis = list(own or numbered(count))
    is_reordered = bool(own) and set(stated) == set(axis)
    order = stated if is_reordered else axis if stated else ordered(axis)

    def on_axis(labels: Sequence[str]) -> list[str]:
        return list(map(dict(zip(order, labels, strict=True)).__getitem__, axis))

    firsts = (0, 1) if options.labels_from is None else (options.labels_from,)
    numberings = {first: numbered(count, first) for first in firsts}
    numberings |= {-1: ["-1", "1"]} if count == 2 and set(seen) == {"-1", "1"} else {}
    named = [order] if own and not stated else [stated] if stated else []
    named = [names for names in named if options.labels_from is None or not are_integers(names)]
    readings = [*named, *numberings.values()]
    best = min(readings, key=lambda labels: len(set(seen) - set(labels)))
    if unknown := [label for label in seen if label not in best]:
        if len(unknown) > count and all(map(is_number, unknown)) and not are_integers(unknown):
            raise ValueError(
                f"The labels are real numbers ({listed(unknown, 3)}), but the predictions were read as classes. "
                "Give soft labels as label probabilities, and point forecasts with a variance of 0."
            )
        if len(unknown) == len(seen) and not are_integers(unknown):
            answers: dict[str, dict[str, object]] = {"The classes' names, in their order": {"classes": ...}}
            if len(unknown) == count and not any("," in label for label in unknown):
                words = (
                    "As the labels' columns are" if are_columns else "Alphabetical, as scikit-learn has them"
                )
                answers[words] = {"classes": ",".join(unknown if are_columns else sorted(unknown))}
            words = f"The labels are words ({listed(unknown, 5)}), and the predictions do not say"
            raise Question(f"{words} which class is which.", answers)
        raise UnknownLabel(unknown[0], best)
    if best in named or not seen:
        return on_axis(best)
    if not stated and order not in (numbered(count), numbered(count, 1)):
        raise Question(
            f"The labels are numbers, but the predictions name their classes {listed(axis, 5)}. In which order "
            "do the numbers count them?",
            {"In that order": {"classes": ",".join(axis)}, "In another": {"classes": ...}},
        )
    if sum(set(seen) <= set(labels) for labels in numberings.values()) > 1:
        raise Question(
            f"No label is 0 or {count}, so they may count the {count:,} classes from 0 or from 1.",
            {f"The first class is {first}": {"labels_from": first} for first in (0, 1)},
        )
    return on_axis(best)
