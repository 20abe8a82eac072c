import numpy as np
import pytest
from ensembles.test_categorical import LAYOUT, logits, probabilities
from numpy.testing import assert_allclose
from scipy import special, stats

import oracle
from oracle.distributions import Categorical
from oracle.ensembles import against
from oracle.measures import BRIER, ENTROPY, MEASURES


@pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)
@pytest.mark.parametrize("kind", ["probabilities", "logits"])
def test_the_scores_are_the_measures_own(route, measure, kind):
    values = (logits if kind == "logits" else probabilities)(3, 21, 11, shared=2, own=1).astype("f4")
    rows = special.softmax(values.astype(float), axis=2) if kind == "logits" else values.astype(float)
    q = Categorical(np.average(rows / rows.sum(axis=2, keepdims=True), axis=0, weights=[1, 0, 3]))
    truth = np.vstack([np.random.default_rng(0).dirichlet(np.ones(11), 20), np.eye(11)[4]])
    ensemble = oracle.Ensemble(values, LAYOUT, kind, weights=[1, 0, 3])
    right = measure.entropy_of(Categorical(truth)), measure.divergence(Categorical(truth), q)
    assert_allclose(against.scores(ensemble, truth, measure), right, 1e-12, 1e-15)
    assert_allclose(ensemble.predictive.probabilities(), q.probabilities(), 1e-12)


def test_bad_rows_and_infinities_are_left_to_the_general_route(route):
    ensemble = oracle.Ensemble([[[1, 0]], [[1, 0]]], LAYOUT)
    for truth in ([[0.5, 0.6]], [[-0.5, 1.5]], [[np.nan, 1]], [[0.5, 0.5]], [0.5, 0.5]):
        assert against.scores(ensemble, np.array(truth), ENTROPY) is None
    assert_allclose(against.scores(ensemble, np.array([[0.5, 0.5]]), BRIER), [[0.5], [0.5]])
    assert oracle.compare(ensemble, np.array([[0.5, 0.5]])).divergence == np.inf


def test_a_class_whose_probability_underflows_has_a_finite_divergence():
    ensemble = oracle.Ensemble([[800, 0], [800, 0]], "member item", "logits")
    expected = [400 - np.log(2), 0]
    for truth in (np.full((2, 2), 0.5), stats.bernoulli(0.5)):
        assert_allclose(oracle.compare(ensemble, truth).divergence, expected, atol=1e-12)
