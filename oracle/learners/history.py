"""What a learner has seen, and the new inputs at which it is asked."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_array
from oracle.messages import listed
from oracle.numerics import Array


@dataclass(frozen=True, eq=False)
class History:
    """Outcomes in their order, and their inputs if the learner takes any. The arrays are its own copies."""

    y: Array
    x: Array | None = None
    columns: tuple[object, ...] | None = None
    """The names of the inputs' columns, if they came in a DataFrame."""

    def extended(self, x: ArrayLike | None, y: ArrayLike) -> Self:
        outcomes = _finite(y, "y")
        if outcomes.ndim == 2 and outcomes.shape[1] == 1:
            outcomes = outcomes[:, 0]
        if outcomes.ndim != 1:
            raise ValueError(f"y must hold one number for each outcome, not shape {outcomes.shape}")
        if (len(self.y) or self.x is not None) and (x is None) != (self.x is None):
            raise ValueError("a learner takes inputs at every update, or at none")
        # NumPy makes floats of an empty list, and classes must stay whole numbers.
        joined = np.concatenate([self.y, outcomes]) if len(outcomes) else self.y
        if x is None:
            return replace(self, y=joined)
        inputs = self.inputs(x, "x")
        if len(inputs) != len(outcomes):
            raise ValueError(f"x has {len(inputs):,} rows, and y has {len(outcomes):,} outcomes")
        return replace(
            self,
            y=joined,
            x=inputs.copy() if self.x is None else np.concatenate([self.x, inputs]),
            columns=self.columns or (tuple(x.columns) if hasattr(x, "columns") else None),
        )

    def inputs(self, given: Any, name: str) -> Array:
        """Rows like those seen so far. A DataFrame's columns are matched by name."""
        if self.columns and hasattr(given, "columns"):
            if set(given.columns) != set(self.columns):
                raise ValueError(
                    f"{name} has the columns {listed(list(given.columns))}, not {listed(self.columns)}"
                )
            given = given[list(self.columns)]
        rows = _finite(given, name)
        if self.x is not None and rows.shape[1:] != self.x.shape[1:]:
            raise ValueError(
                f"{name} must hold one row for each input, as the earlier inputs of shape {self.x.shape} do, "
                f"not shape {rows.shape}"
            )
        return rows


EMPTY = History(np.zeros(0, dtype=int))


def _finite(given: Any, name: str) -> Array:
    values = np.atleast_1d(as_array(given, name))
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must hold finite numbers, not {values[~np.isfinite(values)][0]}")
    return values


@dataclass(frozen=True, eq=False)
class Queries:
    """Histories of one length, along the first axis, each with the new inputs at which a forecast is wanted."""

    y: Array
    x: Array | None = None
    x_new: Array | None = None

    def __len__(self) -> int:
        return len(self.y)

    def arguments(self, rows: Any) -> list[Array]:
        """For `predict`. They are copies, which it may change."""
        return [np.array(each[rows]) for each in (self.x, self.y, self.x_new) if each is not None]

    @property
    def width(self) -> int:
        """The number of forecasts for each history."""
        return 1 if self.x_new is None else self.x_new.shape[1]

    def describe(self, row: int) -> str:
        """One history, for a message."""
        names = ["y"] if self.x is None else ["x", "y", "x_new"]
        texts = (
            np.array2string(each, separator=", ", threshold=40, edgeitems=8) for each in self.arguments(row)
        )
        return ", ".join(
            f"{name} = {' '.join(text.split())}" for name, text in zip(names, texts, strict=True)
        )


@dataclass(frozen=True, eq=False)
class Setting:
    """A history, and the distinct new inputs. Without inputs there is one item, and `at` is None."""

    history: History
    at: Array | None
    places: Array
    """The row of `at` for each input that the user gave, in the shape of the results."""

    @classmethod
    def of(cls, history: History, at: ArrayLike | None) -> Self:
        if at is None:
            if history.x is not None:
                raise ValueError("this learner has inputs, so give at=, the new inputs")
            return cls(history, None, np.zeros((), dtype=int))
        if history.x is None and len(history.y):
            raise ValueError("at= is for a learner with inputs, and this one was given outcomes alone")
        rows = history.inputs(at, "at")
        if not len(rows):
            raise ValueError("at= holds no input")
        _, first, places = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        in_order = np.sort(first)
        history = history if history.x is not None else replace(history, x=rows[:0])
        shape = (len(rows),) if as_array(at, "at").ndim else ()
        return cls(history, rows[in_order], np.searchsorted(in_order, first)[places].reshape(shape))

    @property
    def items(self) -> int:
        return 1 if self.at is None else len(self.at)

    def reordered(self, orders: Array) -> Queries:
        """The history in each of these orders, asked at every new input."""
        x, at = self.history.x, self.at
        if x is None or at is None:
            return Queries(self.history.y[orders])
        return Queries(self.history.y[orders], x[orders], _repeated(at, len(orders)))

    def imagined(self, items: Array, outcomes: Array, asked: Array) -> Queries:
        """The history followed by each row of `outcomes`, seen at `items`. Each is asked at its row of `asked`."""
        x, at = self.history.x, self.at
        y = np.concatenate([_repeated(self.history.y, len(outcomes)), outcomes], axis=1)
        if x is None or at is None:
            return Queries(y)
        return Queries(y, np.concatenate([_repeated(x, len(y)), at[items]], axis=1), at[asked])


def _repeated(values: Array, count: int) -> Array:
    return np.broadcast_to(values, (count, *values.shape))
