"""Draws, against conjugate models that they stand for."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from oracle.checks.result import TERMS, Check, compare, planted
from oracle.ensembles.draws import Draws
from oracle.models.families import GammaExponential, GammaPoisson, NormalNormal

_TOLERANCE = 1e-7


def check_draws(fault: bool) -> Iterator[Check]:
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


GROUPS = {"Draws": check_draws}
