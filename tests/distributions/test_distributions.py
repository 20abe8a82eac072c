"""Predictives and hypotheses against SciPy where it is accurate, and against mpmath where it is not."""

import math
import subprocess
import sys

import numpy as np
import pytest
from models.naive import log, log_beta, loggamma, mp
from scipy import stats

import oracle

BINOMIAL = oracle.BetaBinomial(trials=9, alpha=2.5, beta=0.7)
GEOMETRIC = oracle.BetaGeometric(alpha=2.5, beta=4)
POISSON = oracle.GammaPoisson(shape=2.5, rate=0.5)
EXPONENTIAL = oracle.GammaExponential(shape=2.5, rate=3)
NORMAL = oracle.NormalInverseGamma(mean=1, kappa=0.5, shape=2, scale=6)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (oracle.BetaBernoulli(alpha=1, beta=3).predictive, stats.bernoulli(0.25)),
        (oracle.DirichletCategorical(alpha=[1, 2, 1]).predictive, stats.binom(2, 0.5)),
        (BINOMIAL.predictive, stats.betabinom(9, 2.5, 0.7)),
        (BINOMIAL.likelihood(0.3), stats.binom(9, 0.3)),
        (GEOMETRIC.predictive, stats.betanbinom(1, 2.5, 4)),
        (GEOMETRIC.likelihood(0.3), stats.geom(0.3, loc=-1)),
        (POISSON.predictive, stats.nbinom(2.5, 1 / 3)),
        (POISSON.likelihood(3.5), stats.poisson(3.5)),
        (EXPONENTIAL.predictive, stats.lomax(2.5, scale=3)),
        (EXPONENTIAL.likelihood(4), stats.expon(scale=0.25)),
        (oracle.NormalNormal(mean=1, variance=9, noise_variance=16).predictive, stats.norm(1, 5)),
        (NORMAL.predictive, stats.t(4, 1, 3)),
        (NORMAL.likelihood([2, 9]), stats.norm(2, 3)),
    ],
    ids=lambda each: type(each).__name__,
)
def test_distributions_match_scipy(ours, theirs):
    y = np.array([-3, 0, 0.5, 1, 2, 7, 9, 10, 30, np.nan])
    for name in ("logpmf", "pmf", "cdf") if hasattr(ours, "pmf") else ("logpdf", "pdf", "cdf"):
        np.testing.assert_allclose(getattr(ours, name)(y), getattr(theirs, name)(y), rtol=1e-12)
    if hasattr(ours, "ppf"):
        levels = [-0.1, 0, 0.025, 0.6, 1, 2]
        np.testing.assert_allclose(ours.ppf(levels), theirs.ppf(levels), rtol=1e-10)
    draws = ours.rvs(20_000, random_state=0)
    np.testing.assert_allclose((draws[:, None] <= y[:-1]).mean(axis=0), theirs.cdf(y[:-1]), atol=0.012)


@pytest.mark.parametrize("y", [0, 3, 1e6, 1e100])
@pytest.mark.parametrize(("a", "b"), [(3e15, 1e15), (1e-4, 1e15), (1e15, 1e9), (1e-4, 1e-4), (2, 1e-3)])
def test_predictives_keep_their_digits_at_extremes(a, b, y):
    with mp.workdps(160):
        ma, mb, my = map(mp.mpf, (a, b, y))
        poisson = loggamma(ma + my) - loggamma(ma) - loggamma(my + 1) + ma * log(mb) - (ma + my) * log(mb + 1)
        geometric = log_beta(ma + 1, mb + my) - log_beta(ma, mb)
        student = -log(4 * mb) / 2 - log_beta(ma, 0.5) - (ma + 0.5) * log(1 + my**2 / (4 * mb))
    for model, right in [
        (oracle.GammaPoisson(shape=a, rate=b), poisson),
        (oracle.BetaGeometric(alpha=a, beta=b), geometric),
        (oracle.NormalInverseGamma(mean=0, kappa=1, shape=a, scale=b), student),
    ]:
        assert model.predictive.log_prob(y) == pytest.approx(float(right), rel=1e-12, abs=0)


def test_hypothesis_entropies_at_the_edges():
    poisson = POISSON.likelihood([0, 1e5, np.nextafter(1e5, 2e5), math.inf]).entropy()
    np.testing.assert_allclose(poisson, [0, 7.175400432352, 7.175400432352, math.inf], rtol=1e-12)
    geometric = GEOMETRIC.likelihood([1, 0.01, 0]).entropy()
    np.testing.assert_allclose(geometric, [0, 5.600153435485, math.inf], rtol=1e-12)
    middle = stats.binom(9, 0.25).entropy()
    np.testing.assert_allclose(BINOMIAL.likelihood([0, 0.25, 0.75, 1]).entropy(), [0, middle, middle, 0])
    assert oracle.BetaBernoulli(alpha=1, beta=1).likelihood(np.array([0.0, 1.0])).entropy().tolist() == [0, 0]


def test_a_known_mean_stays_known():
    fixed = oracle.NormalNormal(mean=2, variance=0, noise_variance=1)
    assert fixed.update([5, 9]) == fixed
    assert fixed.kl_projection(7, 4) == 2
    noise_only = oracle.NormalInverseGamma(mean=2, kappa=math.inf, shape=1, scale=1)
    assert noise_only.update([5, 9]) == oracle.NormalInverseGamma(mean=2, kappa=math.inf, shape=2, scale=30)
    assert noise_only.kl_projection(7, 4).tolist() == [2, 29]
    assert np.all(noise_only.sample(10, seed=0)[:, 0] == 2)


def test_data_far_from_zero_keep_their_spread():
    prior = oracle.NormalInverseGamma(mean=1e12, kappa=1, shape=1, scale=1)
    assert prior.update(1e12 + np.array([-1, 0, 1])).scale == 2


def test_a_vague_prior_does_not_round_the_data_away():
    posterior = oracle.NormalNormal(mean=1e20, variance=1e300, noise_variance=1e-300).update([1.5, 2.5])
    assert (posterior.mean, posterior.variance) == (2, 5e-301)


def test_tiny_concentrations_still_give_probabilities():
    draws = oracle.DirichletCategorical(alpha=[1e-4, 3e-4]).sample(4000, seed=0)
    np.testing.assert_allclose(draws.sum(axis=1), 1)
    assert draws[:, 0].mean() == pytest.approx(0.25, abs=0.03)


def test_models_load_nothing_heavy():
    script = "import sys, oracle; oracle.GammaPoisson(shape=1, rate=1).decompose(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sympy", "scipy.stats", "streamlit", "altair"} & set(loaded)
