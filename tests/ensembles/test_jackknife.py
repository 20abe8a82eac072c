import numpy as np
import pytest
from ensembles import naive
from numpy.testing import assert_allclose
from scipy import special, stats

from oracle import DirichletCategorical, Draws, Ensemble

RANDOM = np.random.default_rng(0)
EVEN = RANDOM.uniform(-1, 1, (130, 2))
MAKERS = {
    "classes": lambda values, weights=None: Ensemble(values, "member item", "logits", weights),
    "counts": lambda values, weights=None: Draws(stats.poisson(5 + values), "member item", weights),
    "reals": lambda values, weights=None: Draws.gaussian(values, 1, "member item", weights),
}


@pytest.mark.parametrize("weights", [None, RANDOM.uniform(1, 2, 130)])
@pytest.mark.parametrize(
    ("kind", "measure"), [("classes", "entropy"), ("counts", "variance"), ("reals", "pairwise")]
)
def test_the_error_is_that_of_leaving_members_out_and_comes_unasked(kind, measure, weights):
    def between(kept):
        return MAKERS[kind](EVEN[kept], None if weights is None else weights[kept]).split(measure).between

    posterior = MAKERS[kind](EVEN, weights)
    asked, unasked = posterior.decompose(measure, jackknife=True), posterior.decompose(measure)
    assert_allclose([asked.bias, asked.standard_error], naive.jackknife(between, 130), 1e-6)
    assert_allclose(unasked.standard_error, asked.standard_error, 0.01)
    assert unasked.bias is None and not unasked.notes


@pytest.mark.parametrize("kind", MAKERS)
def test_few_members_have_a_bias_but_no_error(kind):
    posterior = MAKERS[kind](EVEN[:10])
    asked, unasked = posterior.decompose(jackknife=True), posterior.decompose()
    assert (asked.bias < 0).all() and np.isnan(asked.standard_error).all() and unasked.standard_error is None
    assert asked.notes == unasked.notes and "needs 100 members, and there are 10" in asked.notes[0]


@pytest.mark.parametrize("chance", [0.5, 0.6])
def test_members_of_two_values_have_an_error_that_covers(chance):
    values = np.where(RANDOM.random((1000, 100)) < chance, 0.3, 0.7)
    exact = Ensemble([0.3, 0.7], "member", weights=[chance, 1 - chance]).decompose().between
    split = Ensemble(values, "member item").decompose()
    assert np.mean(np.abs(split.between - exact) <= 1.96 * split.standard_error) >= 0.9


def test_a_large_array_has_its_error_on_request(monkeypatch):
    monkeypatch.setattr("oracle.ensembles.members._LARGE", EVEN.size)
    unasked, asked = (MAKERS["classes"](EVEN).decompose(jackknife=each) for each in (False, True))
    assert unasked.standard_error is None and "so large an array" in unasked.notes[0]
    assert (asked.standard_error > 0).all()


def test_weights_that_leave_few_members_give_no_error():
    rates = RANDOM.gamma(2, 2, 4000)
    split = Draws(stats.poisson(rates), "member", special.softmax(5 * rates)).decompose()
    assert split.standard_error is None and "these weights leave 1" in split.notes[0]


@pytest.mark.parametrize("jackknife", [False, True])
@pytest.mark.parametrize(
    ("alpha", "members", "least_given"),
    [([1, 1, 1], 100, 0.95), ([0.03] * 30, 200, 0.5), ([0.001] * 60, 100, 0), ([0.02, 20], 300, 0)],
)
def test_an_interval_covers_or_is_withheld_with_its_cause(alpha, members, least_given, jackknife):
    exact = DirichletCategorical(alpha=alpha)
    draws = exact.sample(members * 300, seed=1).reshape(members, 300, -1)
    split = Ensemble(draws, "member item class").decompose(jackknife=jackknife)
    given = np.isfinite(split.standard_error)
    missed = np.abs(split.between - exact.decompose().between) > 1.96 * split.standard_error
    assert missed.mean() <= 0.1 and given.mean() >= least_given
    assert given.all() or "no standard error at" in split.notes[0]


@pytest.mark.parametrize(("members", "scale"), [(100, 0.5), (300, 0.75), (1000, 1.25)])
def test_the_errors_that_are_given_at_confident_items_cover(members, scale):
    nodes, weights = np.polynomial.hermite_e.hermegauss(100)
    exact = Ensemble(8 + scale * nodes, "member", "logits", weights).decompose().between
    logits = np.random.default_rng(0).normal(8, scale, (members, 1500))
    split = Ensemble(logits, "member item", "logits").decompose()
    given = np.isfinite(split.standard_error)
    assert 100 < given.sum() < 750
    assert np.mean((np.abs(split.between - exact) <= 1.96 * split.standard_error)[given]) >= 0.9
