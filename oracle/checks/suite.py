"""The checks that need nothing from the user."""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib import import_module

import numpy as np

from oracle import checks, progress
from oracle.checks import families
from oracle.checks.result import Check, Finding

GROUPS: dict[str, Callable[[bool], Iterable[Finding]]] = dict(families.GROUPS)
# Any module of this package adds its own groups by declaring `GROUPS`.
for _module in pkgutil.iter_modules(checks.__path__, f"{checks.__name__}."):
    if _module.name != __name__:
        GROUPS |= getattr(import_module(_module.name), "GROUPS", {})


def run_group(title: str, fault: bool) -> list[Check]:
    """These examples are within every route's reach, so a check that cannot be made has failed."""
    progress.report(list(GROUPS).index(title) / len(GROUPS), f"Checking: {title}")
    findings: list[Finding]
    with progress.listening(lambda *_: None):  # a group's own steps would send the bar back to 0
        try:
            findings = list(GROUPS[title](fault))
        except ValueError as error:
            findings = [f"Refused: {error}"]
    return [
        replace(each, group=title)
        if isinstance(each, Check)
        else Check(each, np.nan, np.nan, np.inf, 0, None, title)
        for each in findings
    ]


def run_all(fault: bool = False) -> list[Check]:
    return [check for title in GROUPS for check in run_group(title, fault)]
