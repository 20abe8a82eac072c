"""Values in a pandas or xarray object, whose coordinates say which class and item each belongs to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.arrays import as_array
from oracle.messages import listed
from oracle.outcomes import names
from oracle.posterior import Posterior


def class_places(
    labels: Sequence[Any], class_names: Sequence[Any] | None = None, are_counts: bool = False
) -> list[int] | None:
    """Where each class is among `labels`. None if they are in order already, or say nothing of the order."""
    spelled = list(map(_spelled, labels))
    for order in (class_names or (), range(len(labels))):
        if sorted(wanted := list(map(_spelled, order))) == sorted(spelled):
            place = {label: at for at, label in enumerate(spelled)}
            return None if wanted == spelled else [place[each] for each in wanted]
    if np.asarray(labels).dtype.kind in "iuf" and (are_counts or list(labels) != sorted(labels)):
        raise ValueError(
            f"the probabilities are labelled {listed(labels)}, where 0 to {len(labels) - 1} are expected. Fill in "
            "the outcomes from 0, as .reindex() does, or give a plain array to match them by position"
        )
    return None


def _spelled(label: object) -> str:
    """The same for 1, 1.0, "1" and True."""
    return str(label if (number := names.as_number(label)) is None else number)


def in_class_order(given: Any, class_names: Sequence[Any] | None = None, are_counts: bool = False) -> Any:
    """With the last axis in the order of `class_names`, or of the classes' numbers, if it is labelled by those."""
    is_pandas = hasattr(given, "iloc")
    labels = (
        given.axes[-1] if is_pandas else names.column_names(given) if getattr(given, "dims", ()) else None
    )
    if labels is None or (places := class_places(list(labels), class_names, are_counts)) is None:
        return given
    return given.take(places, axis=given.ndim - 1) if is_pandas else given[..., places]


def in_order_of(model: Posterior, truth: Any) -> Any:
    """A truth whose probabilities or parameters are labelled, in the model's order. Any other stays as it is."""
    if _is_labelled(truth):
        truth = names.items_first(truth, getattr(model, "index", None))
        truth = in_class_order(truth, getattr(model, "class_names", None), model.kind == "counts")
        return _in_item_order(model, truth, truth.shape[:-1], "true probabilities")
    arguments, keywords = getattr(truth, "args", ()), getattr(truth, "kwds", {})
    if not hasattr(truth, "dist") or not any(map(_is_labelled, (*arguments, *keywords.values()))):
        return truth

    def ordered(given: Any) -> Any:
        given = names.items_first(given, getattr(model, "index", None))
        return _in_item_order(model, given, np.shape(given), "truth's parameters")

    return truth.dist(*map(ordered, arguments), **{name: ordered(each) for name, each in keywords.items()})


def _is_labelled(given: Any) -> bool:
    return hasattr(given, "iloc") or hasattr(given, "indexes")


def _in_item_order(model: Posterior, given: Any, shape: tuple[int, ...], name: str) -> Any:
    """`shape` is that of its first axes, which count the items."""
    if (index := getattr(model, "index", None)) is None or shape != model.batch_shape:
        return given
    rows = names.row_of_each_item(names.item_ids(given, len(shape)), index, name)
    return given if rows is None else as_array(given, name).reshape(len(rows), -1)[rows].reshape(given.shape)
