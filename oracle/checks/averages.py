"""Model averages, against a single model that equals one, and against a grid over two families' hypotheses."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from oracle.checks.result import TERMS, Check, compare, planted
from oracle.models.average import ModelAverage
from oracle.models.families import BetaBernoulli, BetaGeometric, GammaPoisson

_TOLERANCE = 1e-8


def _one_family(fault: bool) -> Iterator[Check]:
    """A prior is the average of its posteriors, weighted by its predictive, and stays so after any data."""
    prior, data = BetaBernoulli(alpha=2, beta=3), [1, 1, 0, 1]
    split = planted(ModelAverage([prior.update(0), prior.update(1)], [3, 2]).update(data).decompose(), fault)
    exact = prior.update(data).exact(17)
    for term, label in TERMS.items():
        name = f"Two Beta priors that add up to a third. {label}: their average against exact"
        yield compare(name, getattr(split, term), getattr(exact, term), _TOLERANCE)


def _two_families(fault: bool) -> Iterator[Check]:
    data, y, t = [0, 4, 1, 2], np.arange(300), (np.arange(400)[:, None] + 0.5) / 400
    rate = 12 * t
    p = np.array([np.exp(y * np.log(rate) - rate - special.gammaln(y + 1)), t * (1 - t) ** y])
    priors = (
        12 * 3**6 * rate**5 * np.exp(-3 * rate) / special.gamma(6),
        t**19 * (1 - t) ** 29 / special.beta(20, 30),
    )
    masses = np.array(priors)[..., 0] * p[..., data].prod(axis=-1) / (2 * len(t))
    evidence, weights = masses.sum(), masses.sum(axis=1) / masses.sum()
    own = np.einsum("mt,mty->my", masses / masses.sum(axis=1, keepdims=True), p)
    total, within = (
        special.entr(weights @ own).sum(),
        (masses * special.entr(p).sum(axis=-1)).sum() / evidence,
    )

    prior = ModelAverage([GammaPoisson(shape=6, rate=3), BetaGeometric(alpha=20, beta=30)])
    split = planted(prior.update(data).decompose(), fault)
    for label, value, right in (
        ("Log evidence", prior.log_evidence(data), np.log(evidence)),
        (TERMS["within"], split.within, within),
        (TERMS["between"], split.between, total - within),
        ("Its part between models", split.between_models, total - weights @ special.entr(own).sum(axis=1)),
    ):
        yield compare(
            f"Poisson or geometric. {label}: their average against a grid", value, right, _TOLERANCE
        )


def check_averages(fault: bool) -> Iterator[Check]:
    yield from _one_family(fault)
    yield from _two_families(fault)


GROUPS = {"Model averages": check_averages}
