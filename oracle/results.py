"""What a decomposition returns, and how results show themselves in a notebook."""

import html
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from oracle.measures import ENTROPY, Measure, resolve
from oracle.messages import NEGATIVE_ENTROPY

if TYPE_CHECKING:
    import altair
    import pandas

_ROWS = 5
_DIGITS = "{:.6g}".format


@dataclass(frozen=True, kw_only=True)
class Result:
    """Values under a measure: numbers, or arrays with one entry for each item."""

    measure: Any = "entropy"
    """The measure's name. A `Measure` may be given, and is kept as `definition`."""
    unit: str = ""
    method: str = ""
    """How the values were obtained, in words."""
    notes: tuple[str, ...] = ()
    definition: Measure = field(default=ENTROPY, repr=False, compare=False)
    index: Any = field(default=None, repr=False, compare=False)
    """The items' names, as an index for `to_frame`."""

    def __post_init__(self) -> None:
        if self.measure != self.definition.name:
            object.__setattr__(self, "definition", resolve(self.measure))
        object.__setattr__(self, "measure", self.definition.name)
        object.__setattr__(self, "unit", self.unit or self.definition.unit)

    def columns(self) -> dict[str, Any]:
        """The values that the result holds, by name."""
        about = {each.name for each in fields(Result)}
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return {name: value for name, value in values.items() if name not in about and value is not None}

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each item. Its `attrs` hold the measure, the unit and the method."""
        import pandas as pd

        columns = self.columns()
        arrays = np.broadcast_arrays(*map(np.asarray, columns.values()))
        shape, index = arrays[0].shape or (1,), self.index
        if index is None and len(shape) > 1:
            names = [f"item_{axis}" for axis in range(len(shape))]
            index = pd.MultiIndex.from_product(map(range, shape), names=names)
        elif index is None:
            index = pd.RangeIndex(shape[0], name="item")
        frame = pd.DataFrame({name: each.ravel() for name, each in zip(columns, arrays, strict=True)}, index)
        frame.attrs = {"measure": self.measure, "unit": self.unit, "method": self.method}
        return frame

    def __str__(self) -> str:
        """Any notes, the measure and the method, and then the values: for many items, a few rows and the means."""
        frame = self.to_frame()
        shown = frame if len(frame) <= 2 * _ROWS else frame.head(_ROWS)
        lines = [*self._preface(frame), shown.to_string(index=len(frame) > 1, float_format=_DIGITS)]
        if len(shown) < len(frame):
            lines.append(f"… {len(frame):,} items in all; to_frame() holds them.")
        # The mean of the items' standard errors is not the standard error of a mean.
        averaged = (
            frame.select_dtypes("floating").filter(regex="(?<!standard_error)$").dropna(axis=1, how="all")
        )
        if len(frame) > 1 and not averaged.empty:
            means = (
                f"{name} {_DIGITS(column.mean())}"
                + (f" (of {column.count():,} items)" if column.hasnans else "")
                for name, column in averaged.items()
            )
            lines.append("Means: " + ", ".join(means))
        return "\n".join(lines)

    def _repr_html_(self) -> str | None:
        frame = self.to_frame()
        words = "".join(f"<p>{html.escape(line)}</p>" for line in self._preface(frame))
        return words + frame.to_html(max_rows=20, float_format=_DIGITS)

    def _preface(self, frame: "pandas.DataFrame") -> list[str]:
        """What a reader must know before the numbers."""
        lines = [
            *self.notes,
            "; ".join(filter(None, [f"{self.definition.title} ({self.unit})", self.method])),
        ]
        if self.definition.in_nats and "within" in frame and (frame["within"] < 0).any():
            lines.append(NEGATIVE_ENTROPY)
        return lines


@dataclass(frozen=True, kw_only=True)
class Split(Result):
    """A total, and its parts within and between hypotheses: floats, arrays, mpmath numbers or expressions."""

    total: Any
    within: Any
    between: Any
    standard_error: Any = None
    """Of `between`, where that rests on a sample."""

    @property
    def expected_entropy(self) -> Any:
        return self._named("expected_entropy", "within")

    @property
    def mutual_information(self) -> Any:
        return self._named("mutual_information", "between")

    def _named(self, name: str, term: str) -> Any:
        if name not in self.definition.keys:
            raise AttributeError(f"a split by measure={self.measure!r} has no {name}; use .{term}")
        return getattr(self, term)

    def plot(self) -> "altair.TopLevelMixin":
        """An Altair chart of the two parts."""
        from oracle import plots

        return plots.split(self.to_frame(), self.definition)
