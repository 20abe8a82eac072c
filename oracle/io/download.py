"""Tables as CSV that a spreadsheet can open safely."""

import re
from typing import TYPE_CHECKING

from oracle.io.tables.numerals import read

if TYPE_CHECKING:
    import pandas as pd

# Where a spreadsheet may begin a cell: it splits at semicolons or tabs in some locales.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")


def to_csv(frame: "pd.DataFrame") -> str:
    """`frame` without its index. Text that would be run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=_as_text)
    for index, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufc":
            safe.isetitem(index, frame.iloc[:, index].astype(object).map(_as_text))
    return safe.to_csv(index=False, lineterminator="\n")


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or read(cell, ".") is not None or cell == "-inf":
        return cell
    return _FORMULA.sub(r"\1'", cell.replace("\r\n", "\n").replace("\r", "\n"))
