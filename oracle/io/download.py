"""Tables as CSV that a spreadsheet can open safely."""

import math
import re
from typing import TYPE_CHECKING

from oracle.io.tables.numerals import read

if TYPE_CHECKING:
    import pandas as pd

# Where a spreadsheet may begin a cell: it splits at semicolons or tabs in some locales.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")


def to_csv(frame: "pd.DataFrame") -> str:
    """`frame` without its index. Text that would be run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=as_text)
    for index, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufc":
            safe.isetitem(index, frame.iloc[:, index].astype(object).map(as_text))
    return safe.to_csv(index=False, lineterminator="\n")


def for_spreadsheet(frame: "pd.DataFrame", unit: str) -> bytes:
    """`to_csv` as Excel opens it rightly, with the `unit` of its entropies unless a column states units."""
    if "unit" not in frame:
        frame = frame.assign(entropy_unit=unit)
    # Excel runs a bare -inf as a formula, and reads UTF-8 only after a byte order mark.
    return to_csv(frame.replace(-math.inf, " -inf")).encode("utf-8-sig")


def as_text(cell: object) -> object:
    if not isinstance(cell, str) or read(cell, ".") is not None or cell.strip(" ") == "-inf":
        return cell
    return _FORMULA.sub(r"\1'", cell.replace("\r\n", "\n").replace("\r", "\n"))
