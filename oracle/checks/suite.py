"""The checks that need nothing from the user."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from oracle import progress
from oracle.checks import inputs, published
from oracle.checks.families import against_exact, check_model
from oracle.checks.result import Check, Finding, planted
from oracle.models import FAMILIES, Model


def example(family: type[Model], repeats: float = 1) -> Model:
    """The default prior, after seven observations from one of its own hypotheses, each seen `repeats` times."""
    prior = family(**{field.name: field.default for field in family._family.fields})
    generator = np.random.default_rng(1)
    values = prior._hypothesis(prior.sample(1, generator)[0]).rvs(7, generator)
    return prior.update(values, counts=np.full(7, repeats))


def _check_family(family: type[Model], fault: bool) -> Iterator[Finding]:
    yield from check_model(example(family), fault)
    late = example(family, 1e12)
    yield from against_exact(late, planted(late.exact(17), fault), " at n = 7e12")


GROUPS: dict[str, Callable[[bool], Iterable[Finding]]] = {
    **{family._family.title: partial(_check_family, family) for family in FAMILIES.values()},
    "Wimmer et al., Figure 2": published.check_published,
    "Regression": inputs.check_regression,
    "Per-cell classifier": inputs.check_cells,
    "Location-scale quadrature": inputs.check_location_scale,
}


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
