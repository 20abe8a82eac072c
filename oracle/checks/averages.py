"""A model average, against the derivation for a single model that equals one."""

from collections.abc import Iterator

from oracle.checks.result import TERMS, Check, compare, planted
from oracle.models.average import ModelAverage
from oracle.models.families import BetaBernoulli

_TOLERANCE = 1e-8


def check_averages(fault: bool) -> Iterator[Check]:
    """A prior is the average of its posteriors, weighted by its predictive, and stays so after any data."""
    prior, data = BetaBernoulli(alpha=2, beta=3), [1, 1, 0, 1]
    split = planted(ModelAverage([prior.update(0), prior.update(1)], [3, 2]).update(data).decompose(), fault)
    exact = prior.update(data).exact(17)
    for term, label in TERMS.items():
        name = f"Two Beta priors that add up to a third. {label}: their average against exact"
        yield compare(name, getattr(split, term), getattr(exact, term), _TOLERANCE)


GROUPS = {"Model averages": check_averages}
