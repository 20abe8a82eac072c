"""Promise and delivery, against every possible run of data and against SciPy's distributions of their sum."""

from itertools import product

import numpy as np
import pytest
from scipy import integrate, special, stats

from oracle import DirichletCategorical, GammaExponential, GammaPoisson, reduction


def classes():
    """The promise is the mutual information between the next outcome and the four before it, in their joint table."""
    alpha, truth = np.array([0.5, 2, 1]), np.array([0.7, 0.1, 0.2])
    runs = np.array(list(product(range(3), repeat=4)))
    seen = alpha + np.cumsum(np.pad(np.eye(3)[runs], ((0, 0), (1, 0), (0, 0))), axis=1)
    q = seen / seen.sum(axis=-1, keepdims=True)  # (run, step, class)
    imagined = np.take_along_axis(q[:, :-1], runs[..., None], -1).prod(axis=(1, 2))
    real, first, last = truth[runs].prod(axis=1), q[0, 0], q[:, -1]
    return reduction(DirichletCategorical(alpha=alpha), 4, truth), (
        imagined @ special.rel_entr(last, first).sum(axis=1),
        stats.entropy(first) - real @ stats.entropy(last, axis=1),
        real @ np.log(last / first) @ truth,
    )


def counts():
    y, total, truth = np.arange(150), np.arange(600), stats.nbinom(2, 0.25)
    first, last = stats.nbinom.logpmf(y, 31, 6 / 7), stats.nbinom.logpmf(y, 31 + total[:, None], 16 / 17)
    fall, real = np.exp(first) @ -first + (np.exp(last) * last).sum(axis=1), stats.nbinom.pmf(total, 20, 0.25)
    return reduction(GammaPoisson(shape=31, rate=6), 10, truth), (
        stats.nbinom.pmf(total, 31, 6 / 16) @ fall,
        real @ fall,
        real @ (last - first) @ truth.pmf(y),
    )


def waits():
    """Five waits add up to a beta prime variable by the model, and to a gamma one by the truth."""
    y, weights = special.roots_genlaguerre(60, 3)
    first = stats.lomax(3, scale=2)

    def mean(function, log_density):
        return integrate.quad(lambda s: function(s) * np.exp(log_density(s)), 0, np.inf, epsabs=1e-10)[0]

    def fall(total):
        return (
            np.log(2 / 3) + 1 / 3 - np.log((2 + total) / 8) - 1 / 8
        )  # a Lomax's entropy is log(scale/c) + 1/c + 1

    def gain(total):
        return (stats.lomax.logpdf(y, 8, scale=2 + total) - first.logpdf(y)) @ weights / weights.sum()

    real = stats.gamma(20).logpdf
    return reduction(GammaExponential(shape=3, rate=2), 5, stats.gamma(4)), (
        mean(fall, stats.betaprime(5, 3, scale=2).logpdf),
        mean(fall, real),
        mean(gain, real),
    )


@pytest.mark.parametrize("case", [classes, counts, waits])
def test_the_promise_and_both_falls(case):
    found, (promised, delivered, fall) = case()
    assert found.promised == pytest.approx(promised, abs=1e-8)
    assert found.delivered == pytest.approx(delivered, abs=1e-8 + 4 * found.standard_error)
    assert found.divergence_fall == pytest.approx(fall, abs=1e-8 + 4 * found.divergence_standard_error)
