"""Numbers as people write them: with a decimal point or a decimal comma, perhaps in groups of three."""

import re
from collections.abc import Iterable

_PLAIN = str.maketrans("−–－．，\xa0\u202f\u2009’", "---.,   '")
_LONGEST = 400  # characters: any float64 written out in full
_THREE = re.compile(r"\D\d{3}(?!\d)")  # a mark and three digits
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}
_MISSING = re.compile(r"(?i)(#?n/?a|<na>|n\.a\.|nan|null|(?-i:None)|missing|\.)?")
_FAULTY = re.compile(r"(?i)[-–—.?]+|[+-]?inf(inity)?|#[a-z/0]+[!?]|=.+")  # A dash may mean 0.
_QUANTITY = re.compile(r"[<>≤≥~≈$€£(='+−-]*\s?[.,]?\d[\d.,:/ -]*(\s?[^\d\s]{1,4})?")


def _pattern(decimal: str, groups: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?P<group>[{groups}])\d{{3}}(?:(?P=group)\d{{3}})*"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_PATTERNS = {".": _pattern(".", ", '"), ",": _pattern(",", ". '")}


def read(cell: str, mark: str) -> float | None:
    """The number in `cell` if `mark` is the decimal mark."""
    if len(cell) > _LONGEST:
        return None
    text = cell if cell.isascii() else cell.translate(_PLAIN)
    match = _PATTERNS[mark].fullmatch(text)
    if not match:
        return _TRUTH_VALUES.get(text.lower())
    if match["group"]:
        text = text.replace(match["group"], "")
    return float(text.replace(mark, "."))


def is_number(cell: str) -> bool:
    return read(cell, ".") is not None or read(cell, ",") is not None


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether `cell` is an attempt at a number, such as '<5', '12 kg' or 'NA', rather than a name."""
    odd = _FAULTY.fullmatch(cell) or (len(cell) < 40 and _QUANTITY.fullmatch(cell))
    return bool(odd) or is_number(cell) or is_missing(cell)


def witnesses(cells: Iterable[str]) -> dict[str, str]:
    """For each decimal mark, the first cell that is a number only with that mark."""
    found: dict[str, str] = {}
    for cell in cells:
        for mark, other in (".,", ",."):
            unseen = mark not in found and not cell.isdigit()
            if unseen and read(cell, mark) is not None and read(cell, other) is None:
                found[mark] = cell
    return found


def is_ambiguous(cell: str) -> bool:
    """Whether the decimal mark changes the number, as in 1,234."""
    point = read(cell, ".") if _THREE.search(cell) else None
    return point is not None and read(cell, ",") not in (None, point)
