"""Running somebody's function on one case, and judging what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oracle.arrays import as_array
from oracle.ensembles.cases import Case, laid_out
from oracle.numerics import Array

Function = Callable[[Array], Any]
ZERO = 1.01e-12  # so that −1e-12 counts as 0, however it was rounded
TOLERANCE = 1e-4  # relative, which float32 arithmetic meets on the ordinary cases
_LOST_DIGITS = 1e-5  # nats; in an extreme case, a larger error is more than rounding


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Verdict(Case):
    """A case, and what the function made of it."""

    status: str
    """One of pass, warning and fail."""
    problem: str = ""
    """One of crash, shape, not finite, negative, wrong value and lost digits; empty for a pass."""
    detail: str = ""
    returned: Array | None = None

    def __repr__(self) -> str:
        return f"<{self.name}: {self.status}{', ' * bool(self.problem)}{self.problem}>"


def agrees(returned: Array, exact: Array) -> bool:
    return bool((np.abs(returned - exact) <= np.where(exact == 0, ZERO, TOLERANCE * np.abs(exact))).all())


def judge(function: Function, names: tuple[str, ...], case: Case) -> Verdict:
    def verdict(status: str, problem: str = "", **more: Any) -> Verdict:
        return Verdict(**vars(case), status=status, problem=problem, **more)

    given = laid_out(case.probabilities, names)
    try:
        # Under `-W error` a log of zero would be a crash, and hide the NaN that it leads to.
        with np.errstate(all="ignore"):
            answer = function(given) if "item" in names else [function(item) for item in given]
    except Exception as error:
        return verdict(
            "fail", "crash", detail=f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        )
    try:
        returned = as_array(answer, "the result").astype(float)
    except ValueError:
        return verdict(
            "fail", "shape", detail=f"a {type(answer).__name__} that is not an array of real numbers"
        )
    if returned.squeeze().shape != case.exact.shape:
        members, items, classes = case.probabilities.shape
        detail = f"shape {returned.shape} for {members} members, {items} items and {classes} classes"
        return verdict("fail", "shape", detail=detail, returned=returned)

    returned = returned.squeeze()
    if not np.isfinite(returned).all():
        return verdict("fail", "not finite", returned=returned)
    if returned.min() < -ZERO:
        return verdict("fail", "negative", returned=returned)
    if agrees(returned, case.exact):
        return verdict("pass", returned=returned)
    if case.extreme and np.abs(returned - case.exact).max() <= _LOST_DIGITS:
        return verdict("warning", "lost digits", returned=returned)
    return verdict("fail", "wrong value", returned=returned)
