"""Draws, against conjugate models that they stand for, and their standard error against repeated chains."""

from collections.abc import Iterator

import numpy as np
from scipy import signal, special, stats

from oracle.checks.result import TERMS, Check, compare, planted
from oracle.ensembles.draws import Draws
from oracle.models.families import GammaExponential, GammaPoisson, NormalNormal

_TOLERANCE = 1e-7


def _conjugate(fault: bool) -> Iterator[Check]:
    """Weighted members on an even grid, of the log rate or of the mean, are the prior by the trapezoid rule."""
    rate, mean = np.exp(np.linspace(-3, 2.8, 80)), np.linspace(-8, 8, 60)
    gamma, normal = rate**9 * np.exp(-4 * rate), np.exp(-(mean**2) / 2)
    for title, members, weights, model in (
        ("Poisson", stats.poisson(rate), gamma, GammaPoisson(shape=9, rate=4)),
        ("Exponential", stats.expon(scale=1 / rate), gamma, GammaExponential(shape=9, rate=4)),
        ("Normal", stats.norm(mean, 2), normal, NormalNormal(mean=0, variance=1, noise_variance=4)),
    ):
        draws = Draws(members, "member", weights)
        for measure, terms in (("entropy", TERMS), ("crps", {"between": "CRPS between hypotheses"})):
            split, right = (
                planted(draws.split(measure), fault and measure == "entropy"),
                model.decompose(measure),
            )
            for term, label in terms.items():
                name = f"{title} members on a grid. {label}: Draws against the conjugate model"
                yield compare(name, getattr(split, term), getattr(right, term), _TOLERANCE)


def _listed(fault: bool) -> Iterator[Check]:
    y, rates = np.arange(400), np.array([[90], [110]])
    p = np.exp(y * np.log(rates) - rates - special.gammaln(y + 1))
    split = planted(Draws(stats.poisson(rates[:, 0]), "member").split(), fault)
    name = "Poisson rates of 90 and 110. Mutual information: Draws against a table"
    yield compare(name, split.between, special.rel_entr(p, p.mean(axis=0)).sum() / 2, 1e-10)


def _chains() -> Iterator[Check]:
    """Each of 400 items has chains of its own, with a correlation of 0.8 from one draw to the next."""
    noise = np.random.default_rng(0).standard_normal((2, 550, 400))
    means = signal.lfilter([0.6], [1, -0.8], noise, axis=1)[:, 50:]
    split = Draws(stats.norm(means), "chain draw item").split("variance")
    spread = split.between.std(ddof=1)
    error = spread / np.sqrt(2 * 400)
    name = (
        "Autocorrelated draws. Standard error: by the effective sample size against the spread over repeats"
    )
    yield compare(name, np.sqrt(np.mean(split.standard_error**2)), spread, 4 * error, error)


def check_draws(fault: bool) -> Iterator[Check]:
    yield from _conjugate(fault)
    yield from _listed(fault)
    yield from _chains()


GROUPS = {"Draws": check_draws}
