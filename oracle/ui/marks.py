"""What a chart is made of. A mark names a table, its columns and a colour from `colours.COLOURS`."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Axis:
    title: str
    _: KW_ONLY
    scale: Literal["linear", "log", "count", "names"] = "linear"
    """A "count" axis is logarithmic but has room for 0; a "names" axis lists categories in table order."""
    domain: tuple[float, float] | None = None
    zero: bool = False
    whole: bool = False


@dataclass(frozen=True)
class Mark:
    table: Any
    x: str | None
    y: str | None
    colour: str
    label: str = ""
    """Its entry in the legend, if it has one."""
    _: KW_ONLY
    x2: str | None = None
    y2: str | None = None
    where: tuple[str, Any] | None = None
    """Draw only the rows that have this value in this column."""
    frame: str | None = None
    """Draw only the rows where this column equals the main slider, following it as it is dragged."""
    up_to: bool = False
    """Draw the rows of earlier frames too."""
    group: str | None = None
    """A separate line for each value in this column."""
    dashed: bool = False
    opacity: float | None = None
    size: float | None = None


class Line(Mark):
    """Dashed always, when it is the truth."""


class Steps(Mark):
    """A line that is level around each x."""


class Band(Mark):
    """The area from y to y2, or to zero."""


class Bars(Mark):
    """Bars from y to y2 (or zero) and from x to x2; on a "names" axis, one for each name."""


class Points(Mark):
    pass


class ReferenceLine(Mark):
    """A line across the chart at x or at y (the other is None), or a segment out to x2 or y2."""


class Heat(Mark):
    """Cells from (x, y) to (x2, y2), shaded by the column that `group` names. The label titles the scale."""
