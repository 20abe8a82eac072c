"""Class probabilities in a pandas or xarray object, whose coordinates say which class and item each belongs to."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oracle.messages import listed
from oracle.outcomes import names
from oracle.posterior import Posterior


def class_places(
    labels: Sequence[Any], class_names: Sequence[Any] | None = None, are_counts: bool = False
) -> list[int] | None:
    """Where each class is among `labels`. None if they are in order already, or say nothing of the order."""
    spelled = list(map(str, labels))
    for order in (class_names or (), range(len(labels))):
        if sorted(wanted := list(map(str, order))) == sorted(spelled):
            place = {label: at for at, label in enumerate(spelled)}
            return None if wanted == spelled else [place[each] for each in wanted]
    if np.asarray(labels).dtype.kind in "iu" and (are_counts or list(labels) != sorted(labels)):
        raise ValueError(
            f"the probabilities are labelled {listed(labels)}, where 0 to {len(labels) - 1} are expected. Fill in "
            "the outcomes from 0, as .reindex() does, or give a plain array to match them by position"
        )
    return None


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
    """A labelled truth, with its items and classes in the model's order. Any other stays as it is."""
    if not hasattr(truth, "iloc") and not hasattr(truth, "indexes"):
        return truth
    index, shape = getattr(model, "index", None), model.batch_shape
    truth = names.items_first(truth, index)
    truth = in_class_order(truth, getattr(model, "class_names", None), model.kind == "counts")
    if index is None or truth.shape[:-1] != shape:
        return truth
    rows = names.row_of_each_item(names.item_ids(truth, len(shape)), index, "true probabilities")
    return truth if rows is None else truth.to_numpy().reshape(len(rows), -1)[rows].reshape(truth.shape)
