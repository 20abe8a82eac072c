"""The forms that a learner's answer may take."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import oracle
from oracle import Learner, Mixture, PointMass


def laplaces_rule(y):
    return (np.bincount(y, minlength=2) + 1) / (len(y) + 2)


@pytest.mark.parametrize(
    "predict",
    [
        lambda y: pd.Series([0, 1, *y]).value_counts(normalize=True),  # the commoner class comes first
        lambda y: stats.rv_discrete(values=([0, 1], laplaces_rule(y))),
        lambda y: Mixture([PointMass(0), PointMass(1)], laplaces_rule(y)),
    ],
)
def test_laplaces_rule_in_other_forms(predict):
    learner = Learner(predict).update([0, 1, 1])
    found = learner.probe("brier")
    assert (found.within, found.between, found.coherent) == (pytest.approx(0.4), pytest.approx(0.08), True)
    assert np.unique(learner.resample(1, 30).members.cdf(0).round(9)) == pytest.approx([2 / 6, 3 / 6])


def test_a_mixture_of_densities():
    def two_means(y):
        return Mixture([stats.norm(-1), stats.norm(1)], special.expit(2 * y.sum() * np.array([-1, 1])))

    found = Learner(two_means).update([0.3, 1.2, -0.4]).probe("variance")
    assert found.coherent and found.between == pytest.approx(1 - np.tanh(1.1) ** 2, rel=1e-6)


def test_a_histogram():
    def two_bins(y):
        return stats.rv_histogram((laplaces_rule((y > 1).astype(int)), [0, 1, 2]), density=False)

    found = Learner(two_bins).update([0.5, 1.5, 1.5, 1.5, 1.5, 0.5]).probe("variance")
    assert found.coherent and found.between == pytest.approx(stats.beta(5, 3).var(), rel=1e-6)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (stats.rv_discrete(values=([0.5, 2], [0.5, 0.5])), "whole numbers"),
        (Mixture([PointMass(0), stats.expon()]), "single values with a density"),
        (Mixture([stats.norm(), stats.norm(np.nan)]), "NaN or outside its range. It was asked after"),
        (oracle.BetaBernoulli(alpha=1, beta=1), r"return its \.predictive"),
        (pd.Series([0.7, 0.3], index=[2, 0]), "labelled"),
    ],
)
def test_answers_that_are_refused(answer, cause):
    with pytest.raises(ValueError, match=cause):
        Learner(lambda y: answer).probe()
