"""The checks that need nothing from the user."""

import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np

from oracle import checks, progress
from oracle.checks.families import against_exact, check_model
from oracle.checks.result import Check, Finding, planted
from oracle.models.families import FAMILIES, Family


def example(family: type[Family], repeats: float = 1) -> Family:
    """The default prior, after seven observations from one of its own hypotheses, each seen `repeats` times."""
    prior = family.typical()
    generator = np.random.default_rng(1)
    values = prior.likelihood(prior.sample(1, generator)[0]).rvs(7, generator)
    return prior.update(values, counts=np.full(7, repeats))


def _check_family(family: type[Family], fault: bool) -> Iterator[Finding]:
    yield from check_model(example(family), fault)
    late = example(family, 1e12)
    yield from against_exact(late, planted(late.exact(17), fault), " at n = 7e12")


GROUPS: dict[str, Callable[[bool], Iterable[Finding]]] = {
    **{family.declaration.title: partial(_check_family, family) for family in FAMILIES.values()},
}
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
