"""Matching by name: which row of the outcomes belongs to which item, and which word to which class."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from oracle.arrays import as_array
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

if TYPE_CHECKING:
    import pandas

_GAPS = ("", "nan", "None", "<NA>")  # as NumPy spells them in an array of words
_BY_POSITION = "To match them by position, give a plain array, as .to_numpy() makes."


def numbers_or_words(given: Any, name: str) -> tuple[Array, list[str] | None]:
    """Numbers as they are, with gaps as NaN. Words become their places in a list, which is returned with them."""
    with suppress(TypeError, ValueError, RuntimeError):  # `as_array` will say what is wrong
        array = np.asarray(given)
        if array.dtype.kind in "UST" or (
            array.dtype == object and any(isinstance(v, str) for v in array.flat)
        ):
            text = np.array(array.tolist(), str) if array.dtype.kind == "T" else array.astype(str)
            present = ~(np.isin(text, _GAPS) | np.ma.getmask(given))
            words, places = np.unique(text[present], return_inverse=True)
            codes = np.full(array.shape, np.nan)
            codes[present] = places
            return codes, words.tolist()
    return as_array(given, name, gaps=True), None


def as_number(name: object) -> float | None:
    """The number that a name spells, if any."""
    try:
        return float(str(int(name) if isinstance(name, bool | np.bool_) else name))
    except ValueError:
        return None


def stated_order(given: Any) -> list[Any] | None:
    """The categories of an ordered pandas Categorical, or of a DataFrame whose columns all have those."""
    types: list[Any] = list(given.dtypes) if hasattr(given, "columns") else [getattr(given, "dtype", None)]
    if types and all(getattr(each, "ordered", False) and each == types[0] for each in types):
        return list(types[0].categories)
    return None


def class_order(
    count: int, words: Sequence[str] | None, stated: Any, predicted: Any, categories: Any
) -> Sequence[Any]:
    """What the outcomes call each class, in the order of the predictions' class axis.

    words: those that the outcomes use, or None if they are numbers.
    stated, predicted, categories: the names from the caller, the predictions and an ordered Categorical, or None.
    """
    stated, predicted = (None if each is None else list(each) for each in (stated, predicted))
    if stated is not None:
        spelled, own = list(map(str, stated)), list(map(str, predicted or ()))
        if not len(spelled) == len(set(spelled)) == count:
            raise ValueError(f"classes must hold {count} different names, not {listed(stated)}")
        if set(spelled) == set(own) and spelled != own:
            raise ValueError(
                f"classes has the order {listed(stated)}, but the predictions name them {listed(own)}"
            )
    orders = [stated] if stated else [each for each in (predicted, categories) if each and len(each) == count]
    if words is None:
        numbered = (order for order in orders if None not in map(as_number, order))
        return next(numbered, class_ranks(count, None if stated else predicted))
    if count <= 10 and not orders:  # with more, "10" could come before "2" or after "9"
        orders = [list(range(count))] if set(words) <= set(map(str, range(count))) else []
    shared = [len(set(words) & set(map(str, order))) for order in orders]
    if stated is None and words and not any(shared):
        raise Question(
            f"The classes are called {listed(words, 5)}, and nothing says which is which among the predictions' "
            f"{count:,}. Name the classes in their order.",
            {"The classes in the predictions' order": {"classes": ...}},
        )
    return orders[int(np.argmax(shared))] if orders else range(count)


def class_ranks(count: int, predicted: Sequence[object] | None) -> Sequence[int]:
    """Which class, counting from 0, each of the predictions' is. That is its position, unless they are named as a
    series: a pivot table sorts p10 before p2."""
    parts = [re.fullmatch(r"(\D*)(\d{1,9})", str(name)) for name in predicted or ()]
    if len({part and part[1] for part in parts}) == 1:
        for first in (0, 1):
            if sorted(ranks := [int(part[2]) - first for part in parts if part]) == list(range(count)):
                return ranks
    return range(count)


def items_first(given: Any, index: "pandas.Index | None") -> Any:
    """An xarray with the dimensions of the predictions' items in front, in their order. Others stay as they are."""
    dims = getattr(given, "dims", None)
    if not isinstance(dims, tuple):
        return given
    for names in (() if index is None else index.names, ["item"]):
        if names and set(names) <= set(dims):
            return given.transpose(*names, ...)
    return given


def item_ids(given: Any, axes: int) -> "pandas.Index | None":
    """The coordinates along the first `axes` axes of a pandas or xarray object, flattened."""
    if hasattr(given, "iloc"):
        indexes = list(given.axes[:axes])
    elif hasattr(given, "indexes") and any(dim in given.indexes for dim in given.dims[:axes]):
        indexes = [given.get_index(dim) for dim in given.dims[:axes]]
    else:
        return None
    if len(indexes) < 2:
        return indexes[0] if indexes else None
    import pandas as pd

    return pd.MultiIndex.from_product([each.to_flat_index() for each in indexes])


def column_names(given: Any) -> "pandas.Index | None":
    """The coordinates along the last axis of a DataFrame or an xarray."""
    if hasattr(given, "indexes"):
        return given.indexes.get(given.dims[-1])
    return getattr(given, "columns", None)


def row_of_each_item(ids: "pandas.Index | None", index: "pandas.Index | None", name: str) -> Array | None:
    """Where each of the predictions' items is among rows with these ids. None if they are matched by position."""
    if ids is None or (index is not None and ids.equals(index)):
        return None
    if index is None or _is_default(index):
        numbered = ids.dtype.kind in "iu" and ids.is_unique and len(ids) and ids.min() in (0, 1)
        if numbered and ids.max() - ids.min() == len(ids) - 1 and not ids.is_monotonic_increasing:
            raise ValueError(
                f"the {name} have a shuffled index, and the predictions have no ids, so either order could be "
                f"the items'. To match them by that index, sort by it, as .sort_index() does. {_BY_POSITION}"
            )
        return None
    if not (ids.is_unique and index.is_unique):
        raise ValueError(
            f"the {name} cannot be matched to the items by id, since an id is repeated. {_BY_POSITION}"
        )
    rows = ids.get_indexer(index)
    if (rows >= 0).all():
        return np.asarray(rows)
    if _is_default(ids):
        return None
    raise ValueError(f"the {name} have no entry for the item {quoted(index[rows < 0][0])}. {_BY_POSITION}")


def item_numbers(items: Array, words: list[str] | None, index: "pandas.Index | None", count: int) -> Array:
    """The positions that a long table's column of items means: numbers from 0, or the predictions' ids."""
    are_numbers = words is None and bool(np.all((items >= 0) & (items < count) & (items % 1 == 0)))
    if index is not None and index.is_unique and index.nlevels == 1:
        given = items if words is None else np.array(words)[items.astype(int)]
        by_id = (index if words is None else index.astype(str)).get_indexer(given)
        if (by_id >= 0).all():
            if are_numbers and (by_id != items).any():
                raise ValueError(
                    "items could be the predictions' ids or their positions, which differ. Give a DataFrame with "
                    "a row for each item, indexed by id, or predictions without ids."
                )
            return np.asarray(by_id)
        if not are_numbers:
            raise ValueError(
                f"items holds {quoted(given[by_id < 0][0])}, which is not among the predictions' ids"
            )
    if not are_numbers:
        found = listed(words, 3) if words else f"numbers from {items.min():g} to {items.max():g}"
        raise ValueError(
            f"items must hold whole numbers from 0 to {count - 1:,}, for {count:,} items, not {found}"
        )
    return items.astype(np.intp)


def _is_default(index: "pandas.Index") -> bool:
    """Whether it is the numbering that pandas gives to rows without ids."""
    import pandas as pd

    return isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
