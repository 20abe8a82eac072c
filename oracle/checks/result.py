"""One comparison of two routes, and the fault that shows that it can fail."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

TERMS = {"total": "Total", "within": "Expected entropy", "between": "Mutual information"}
FAULT = "the part between hypotheses, and any true entropy or real error, is made 10% too large on one route"

AnySplit = TypeVar("AnySplit", bound=Any)


@dataclass(frozen=True)
class Check:
    name: str
    """What is compared: the route to `value`, against the route to `reference`."""
    value: float
    reference: float
    residual: float
    tolerance: float
    standard_error: float | None = None
    group: str = ""

    @property
    def passed(self) -> bool:
        return self.residual <= self.tolerance

    def row(self) -> dict[str, Any]:
        return {"group": self.group} | asdict(self) | {"passed": self.passed}


Finding = Check | str
"""A check, or a sentence on why one could not be made."""


def compare(name: str, value: Any, reference: Any, tolerance: float, error: float | None = None) -> Check:
    value, reference = float(value), float(reference)
    residual = 0.0 if value == reference else abs(value - reference)
    # A tolerance that is relative to an infinity would let anything through.
    return Check(
        name, value, reference, residual, float(tolerance) if tolerance < float("inf") else 0.0, error
    )


def planted(split: AnySplit, fault: bool) -> AnySplit:
    """The oracle's numbers or formulas, with the fault in a copy of them if it is asked for."""
    return replace(split, between=split.between * 11 / 10) if fault else split


def faulty(value: float, fault: bool) -> float:
    return value * 11 / 10 if fault else value


def verdict(findings: Sequence[Finding], fault: bool) -> str:
    checks = [each for each in findings if isinstance(each, Check)]
    failed, omitted = sum(not check.passed for check in checks), len(findings) - len(checks)
    tally = f"{failed} of {len(checks)} checks fail." if failed else f"All {len(checks)} checks hold."
    if omitted:
        tally += f" Some could not be made for your scenario; the {'reasons are' if omitted > 1 else 'reason is'} below."
    if fault:
        return f"{tally} A fault is planted: {FAULT}."
    return (
        f"{tally} That is a fault in this program: do not rely on the numbers concerned." if failed else tally
    )
