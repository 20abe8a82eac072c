"""`compare` under other measures, and for each item."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import oracle
from oracle import Mixture, PointMass, compare

Y = np.arange(400)
COUNTS, NORMAL = (
    oracle.GammaPoisson(shape=60, rate=11),
    oracle.NormalNormal(mean=1, variance=3, noise_variance=1),
)
SCORES = {  # of the forecast q at each outcome
    "brier": lambda q: 1 - 2 * q + q @ q,
    "zero-one": lambda q: 1.0 * (q.argmax() != Y),
    "spherical": lambda q: 1 - q / np.linalg.norm(q),
    "crps": lambda q: ((q.cumsum() - (Y[:, None] <= Y)) ** 2).sum(axis=1),
    "variance": lambda q: (Y - q @ Y) ** 2,
}


@pytest.mark.parametrize("measure", SCORES)
@pytest.mark.parametrize(
    ("truth", "p"),
    [
        (stats.nbinom(2, 0.26), stats.nbinom.pmf(Y, 2, 0.26)),
        (
            Mixture([PointMass(0), stats.poisson(6.5)], [0.3, 0.7]),
            0.3 * (Y == 0) + 0.7 * stats.poisson.pmf(Y, 6.5),
        ),
        (stats.binom(3, 0.9), stats.binom.pmf(Y, 3, 0.9)),
    ],
)
def test_the_cross_entropy_is_the_expected_score(measure, truth, p):
    found, score = compare(COUNTS, truth, measure), SCORES[measure]
    nearest = stats.poisson.pmf(Y, p @ Y)
    assert found.well_specified is False
    assert (found.true_entropy, found.cross_entropy) == pytest.approx(
        (p @ score(p), p @ score(COUNTS.predictive.pmf(Y))), abs=1e-9
    )
    assert found.limit_entropy == pytest.approx(nearest @ score(nearest), abs=1e-9)
    assert found.misspecification == pytest.approx(p @ score(nearest) - p @ score(p), abs=1e-9)


@pytest.mark.parametrize(
    "truth", [stats.t(3, 2, 0.5), stats.uniform(0, 4), stats.gamma(0.5), stats.Normal(mu=9, sigma=0.1)]
)
def test_crps_of_a_density(truth):
    q = NORMAL.predictive
    pieces = [(-np.inf, 0), (0, 4), (4, 9), (9, np.inf)]
    gap = sum(
        integrate.quad(lambda y: (truth.cdf(y) - q.cdf(y)) ** 2, *ends, epsabs=1e-11)[0] for ends in pieces
    )
    assert compare(NORMAL, truth, "crps").divergence == pytest.approx(gap, rel=1e-8)


def test_a_truth_without_noise_has_a_finite_crps_and_squared_error():
    crps = 2 * (2 * stats.norm.pdf(0) - 1 / math.sqrt(math.pi))
    assert compare(NORMAL, PointMass(1), "crps").divergence == pytest.approx(crps)
    assert compare(NORMAL, PointMass(4), "variance").divergence == pytest.approx(9)


def test_a_tail_too_heavy_for_the_measure_is_infinite_with_a_note():
    for measure in ("variance", "crps"):
        found = compare(NORMAL, stats.cauchy(), measure)
        assert found.true_entropy == found.cross_entropy == math.inf and "infinite" in found.notes[0]
    each = compare(NORMAL, stats.t([1, 5]))
    assert each.divergence.tolist() == [math.inf, pytest.approx(compare(NORMAL, stats.t(5)).divergence)]
    assert each.limit_entropy is None and "for some items" in each.notes[0]


def test_classes_take_an_array_of_probabilities():
    models = oracle.DirichletCategorical(alpha=[[1, 1, 2], [6, 1, 1]])
    truth, q = np.array([[0.2, 0.3, 0.5], [1, 0, 0]]), np.array([[0.25, 0.25, 0.5], [0.75, 0.125, 0.125]])
    assert compare(models, truth).divergence == pytest.approx(stats.entropy(truth, q, axis=1))
    assert compare(models, truth, "brier").divergence == pytest.approx(((truth - q) ** 2).sum(axis=1))
    coin = compare(oracle.BetaBernoulli(alpha=1, beta=1), [0.2, 0.8], "variance")
    assert (coin.true_entropy, coin.divergence) == pytest.approx((0.16, 0.09))


def test_an_ensemble_and_a_regression_have_no_limits():
    ensemble = oracle.Ensemble([[[1, 0]], [[1, 0]]], "member item class")
    line = oracle.LinearRegression(basis=lambda x: np.ones((len(x), 1)), prior_variance=1, noise_variance=1)
    for found in (compare(ensemble, [[0.5, 0.5]]), compare(line.at(5), stats.norm(5))):
        assert found.limit_entropy is found.misspecification is found.well_specified is None
        assert "limits as data grow are undefined" in found.notes[-1]
    assert compare(ensemble, [[0.5, 0.5]]).divergence == [math.inf]


@pytest.mark.parametrize(
    ("model", "truth", "measure", "cause"),
    [
        (oracle.DirichletCategorical(alpha=[1, 1, 1]), [0.5, 0.5], "entropy", "2 classes"),
        (oracle.DirichletCategorical(alpha=[1, 1]), [0.5, 0.9], "entropy", "sum to 1"),
        (
            oracle.DirichletCategorical(alpha=[1, 1]),
            stats.poisson(1),
            "brier",
            "not among the model's outcomes",
        ),
        (COUNTS, PointMass(2.5), "crps", "not whole numbers"),
        (NORMAL, stats.poisson([1, 2]), "crps", "A count and a density"),
    ],
)
def test_refusals(model, truth, measure, cause):
    with pytest.raises(ValueError, match=cause):
        compare(model, truth, measure)


def test_shifted_angles_are_refused_item_by_item_too():
    models = oracle.NormalNormal(mean=[0, 1], variance=1, noise_variance=1)
    assert np.all(oracle.compare(models, stats.wrapcauchy([0.3, 0.4])).divergence > 0)
    with pytest.raises(ValueError, match="two processes"):
        oracle.compare(models, stats.wrapcauchy(0.3, loc=[0, 1]))


def test_a_density_that_underflows_is_not_taken_for_an_impossible_outcome():
    def against(members):
        return oracle.compare(oracle.Draws(members, "member item"), stats.norm(np.zeros(2))).divergence

    right = np.log(2 * 0.4) + np.sqrt(2 / np.pi) / 0.4 - stats.norm.entropy()
    assert against(stats.laplace(np.zeros((2, 2)), 0.4)) == pytest.approx([right, right], rel=1e-8)
    assert np.isinf(against(stats.uniform(np.full((2, 2), -50), 100))).all()
    with pytest.raises(ValueError, match="underflows"):
        against(stats.laplace(np.zeros((2, 2)), 0.001))
