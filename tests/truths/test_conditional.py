import numpy as np
import pytest
from scipy import special, stats

import oracle
from oracle.distributions import Categorical, Distribution, Normal
from oracle.measures import ENTROPY
from oracle.truths.conditional import ConditionalTruth, LogisticTruth, RegressionTruth

X = np.array([-1.0, 0.3, 2.0])


def test_a_scipy_distribution_with_array_parameters():
    truth = ConditionalTruth(lambda x: stats.poisson(np.exp(x)))
    assert truth.entropy(X) == pytest.approx(stats.poisson(np.exp(X)).entropy())
    assert truth.sample(np.full(5000, np.log(4)), 0).mean() == pytest.approx(4, abs=0.1)


def test_one_distribution_stands_for_every_input():
    truth = ConditionalTruth(lambda x: stats.norm(1, 2))
    assert truth(X).mean() == pytest.approx([1, 1, 1])
    assert len(set(truth.sample(X, 0))) == 3


def test_too_few_distributions_are_refused():
    with pytest.raises(ValueError, match="each of 3 inputs"):
        ConditionalTruth(lambda x: [[0.5, 0.5], [0.1, 0.9]])(X)


@pytest.mark.parametrize(
    "truth",
    [LogisticTruth(np.sin), ConditionalTruth(lambda x: special.softmax(np.outer(np.sin(x), [0, 1]), 1))],
)
def test_classes(truth):
    p, q = special.expit(np.sin(X)), Categorical(np.array([0.2, 0.8]))
    assert truth.divergence(q, X) == pytest.approx(
        [stats.entropy([1 - each, each], [0.2, 0.8]) for each in p]
    )
    assert truth.cross_entropy(q, X) == pytest.approx(-p * np.log(0.8) - (1 - p) * np.log(0.2))
    assert truth.sample(np.full(20_000, 2.0), 0).mean() == pytest.approx(p[2], abs=0.012)


@pytest.mark.parametrize("df", [None, 4])
@pytest.mark.parametrize("shifts", [[0], [0, 1], [0, 1, 2]])
def test_a_regressions_fast_routes_agree_with_the_general_one(shifts, df):
    truth = RegressionTruth(lambda x: 2 * np.sin(np.add.outer(shifts, x)), lambda x: np.exp(x / 4) / 2, df)
    assert truth.entropy(X) == pytest.approx(Distribution.entropy(truth(X)), abs=2e-8)
    for q in (Normal(X, 1.5), oracle.NormalInverseGamma(mean=X, kappa=2, shape=3, scale=1).predictive):
        assert truth.divergence(q, X) == pytest.approx(ENTROPY.divergence(truth(X), q), abs=2e-8)
    at = np.full(2000, 0.3)
    assert stats.kstest(truth(at).cdf(truth.sample(at, 0)), "uniform").pvalue > 0.01
