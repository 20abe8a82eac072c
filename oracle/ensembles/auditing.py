"""An audit of somebody's mutual-information function against exact answers."""

from dataclasses import dataclass

import numpy as np

from oracle.ensembles.cases import axes_of, cases
from oracle.ensembles.diagnosis import diagnose
from oracle.ensembles.verdicts import Function, Verdict, judge

_HEADER = ("case", "result", "returned", "exact", "error", "M = ∞", "exact − (M = ∞)")


@dataclass(frozen=True, repr=False)
class Audit:
    """Prints as a table and a diagnosis. It is true if it passed."""

    passed: bool
    cases: tuple[Verdict, ...]
    diagnosis: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        rows = [_HEADER, *map(_row, self.cases)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        legend = (
            "Nats, for each case's worst item. Exact is for the members given; M = ∞ is their posterior's."
        )
        outcome = "Passed." if self.passed else "Failed."
        return "\n".join([f"{outcome} {self.diagnosis}", "", *table, "", legend])


def audit(function: Function, layout: str) -> Audit:
    """Test a function from probabilities to each item's mutual information, in nats.

    layout: the axes of the float64 array that it takes, such as "item member class". With no "class" it gets
        the probability of class 1 of two; with no "item" it is called once an item.

    Lost digits in the extreme cases are a warning, and still pass. The result prints as a table.

    >>> def plain(p):
    ...     return stats.entropy(p.mean(axis=0), axis=1) - stats.entropy(p, axis=2).mean(axis=0)
    >>> oracle.audit(plain, "member item class").passed
    True
    >>> oracle.audit(lambda p: plain(p) / np.log(2), "member item class").diagnosis[:25]
    'It returns bits, not nats'
    """
    if not callable(function):
        raise ValueError(f"function must be callable, not a {type(function).__name__}")
    names = axes_of(layout)
    given = cases(names)
    verdicts = [judge(function, names, case) for case in given]
    passed = all(verdict.status != "fail" for verdict in verdicts)
    return Audit(passed, tuple(verdicts), diagnose(function, names, given, verdicts))


def _row(verdict: Verdict) -> tuple[str, ...]:
    item, returned, error = 0, "", ""
    if verdict.returned is not None and verdict.problem != "shape":
        errors = verdict.returned - verdict.exact
        item = int(
            np.argmin(verdict.returned) if verdict.problem == "negative" else np.argmax(np.abs(errors))
        )
        returned, error = f"{verdict.returned[item]:.6g}", f"{errors[item]:+.0e}"
    exact, limit = verdict.exact[item], ("", "")
    if verdict.infinite is not None:
        limit = f"{verdict.infinite[item]:.6g}", f"{exact - verdict.infinite[item]:+.2g}"
    result = f"{verdict.status}: {verdict.problem}" if verdict.problem else verdict.status
    return verdict.name, result, returned, f"{exact:.6g}", error, *limit
