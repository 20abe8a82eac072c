"""ModelAverage against plain grids over each model's θ, with SciPy's distributions."""

import pickle

import numpy as np
import pytest
from scipy import integrate, special, stats

import oracle
from oracle.measures import MEASURES
from oracle.models.average import ModelAverage
from oracle.models.regression import bases, kernels

POISSON, GEOMETRIC = oracle.GammaPoisson(shape=6, rate=3), oracle.BetaGeometric(alpha=20, beta=30)
COUNTS = [0, 4, 1, 2, 3]
CUBIC = oracle.Measure(name="cubic", entropy=lambda p: 1 - (p**3).sum(axis=-1))


def on_a_grid():
    """Each hypothesis's log probabilities of the counts, and its posterior probability, by model."""
    y, levels = np.arange(400), (np.arange(3000)[:, None] + 0.5) / 3000
    logs = np.array([stats.poisson(12 * levels).logpmf(y), stats.nbinom(1, levels).logpmf(y)])
    prior = [0.3 * 12 * stats.gamma(6, scale=1 / 3).pdf(12 * levels), 0.7 * stats.beta(20, 30).pdf(levels)]
    return logs, np.array(prior)[..., 0] * np.exp(logs[..., COUNTS].sum(axis=-1)) / 3000


@pytest.mark.parametrize("measure", [*MEASURES.values(), CUBIC], ids=lambda measure: measure.name)
def test_two_families_under_every_measure(measure):
    logs, mass = on_a_grid()
    prior, y = ModelAverage([POISSON, GEOMETRIC], weights=[3, 7]), np.arange(400)
    assert prior.log_evidence(COUNTS) == pytest.approx(np.log(mass.sum()), rel=1e-9)
    mass, p = mass / mass.sum(), np.exp(logs)
    weights = mass.sum(axis=1)
    own = np.einsum("mt,mty->my", mass, p) / weights[:, None]
    q = weights @ own
    entropy = (lambda p: p @ y**2 - (p @ y) ** 2) if measure.name == "variance" else measure.table_entropy
    within = (mass * entropy(p)).sum()
    between, of_models = entropy(q) - within, entropy(q) - weights @ entropy(own)
    if measure.name == "pairwise":
        between = np.einsum("mt,mty->", mass, (p - q) * logs)
        of_models = weights @ ((own - q) * np.log(np.maximum(own, 1e-300))).sum(axis=1)

    after = prior.update(COUNTS)
    split = after.decompose(measure)
    np.testing.assert_allclose(after.weights, weights, rtol=1e-9)
    np.testing.assert_allclose(
        [split.within, split.between, split.between_models], [within, between, of_models], rtol=1e-6
    )
    assert "between_models" in split.to_frame()


def test_a_prior_is_the_average_of_its_posteriors():
    whole = oracle.BetaBernoulli(alpha=2, beta=3)
    parts = ModelAverage([whole.update(0), whole.update(1)], [0.6, 0.4]).update([1, 0], counts=[4, 1])
    for measure in MEASURES:
        found, right = parts.decompose(measure), whole.update([1, 0], counts=[4, 1]).decompose(measure)
        assert (found.within, found.between) == pytest.approx((right.within, right.between), rel=1e-8)


def test_densities_far_apart_leave_the_entropy_of_the_weights():
    models = [
        oracle.NormalNormal(mean=[0, 500], variance=1, noise_variance=1),
        oracle.NormalNormal(mean=0, variance=1, noise_variance=1),
    ]
    split = ModelAverage(models, [0.2, 0.8]).decompose()
    np.testing.assert_allclose(split.between_models, [0, special.entr([0.2, 0.8]).sum()], atol=1e-9)
    np.testing.assert_allclose(split.between - split.between_models, np.log(2) / 2)
    assert ModelAverage(models, [0.2, 0.8])[1].decompose().total == pytest.approx(split.total[1])


def test_a_model_recovers_from_a_weight_that_underflows():
    coins = ModelAverage(
        [oracle.BetaBernoulli(alpha=9e8, beta=1e8), oracle.BetaBernoulli(alpha=1e8, beta=9e8)]
    )
    assert coins.update(1, counts=1000).weights[1] == 0
    np.testing.assert_allclose(coins.update(1, counts=1000).update(0, counts=1000).weights, 0.5, rtol=1e-5)


def test_data_rule_out_a_model_that_cannot_give_them():
    both = ModelAverage([oracle.BetaBinomial(trials=3, alpha=1, beta=1), POISSON])
    assert both.decompose("pairwise").between == np.inf
    after = both.update([1, 5])
    assert after.weights.tolist() == [0, 1]
    for measure in ("entropy", "pairwise"):
        assert after.decompose(measure).between == pytest.approx(
            POISSON.update([1, 5]).decompose(measure).between
        )
    with pytest.raises(ValueError, match="values must"):
        both.update([-1])


@pytest.mark.parametrize(
    ("truth", "right"),
    [(stats.poisson(2), True), (stats.nbinom(1, 0.3), True), (stats.nbinom(3, 0.5), False)],
)
def test_the_limit_is_that_of_the_nearer_model(truth, right):
    against = oracle.compare(ModelAverage([POISSON, GEOMETRIC]), truth)
    nearer = min(
        (oracle.compare(each, truth) for each in (POISSON, GEOMETRIC)), key=lambda one: one.misspecification
    )
    assert against.well_specified == right
    assert (against.misspecification, against.limit_entropy) == pytest.approx(
        (nearer.misspecification, nearer.limit_entropy)
    )


def test_draws_pick_a_model_and_then_its_hypothesis():
    models = [
        oracle.NormalNormal(mean=0, variance=1, noise_variance=1),
        oracle.NormalInverseGamma(mean=2, kappa=1, shape=3, scale=2),
    ]
    both = pickle.loads(pickle.dumps(ModelAverage(models, [0.25, 0.75])))  # noqa: S301
    theta = both.sample(20_000, seed=0)
    assert theta.shape == (20_000, 4)
    assert both.likelihood(theta).cdf(1).mean() == pytest.approx(both.predictive.cdf(1), abs=0.01)


def test_regressions_are_averaged_by_their_evidence():
    x, y = [0, 1, 2, 3], [0.1, 0.8, 0.9, 0.2]
    models = [
        oracle.LinearRegression(basis=bases.polynomial(1), prior_variance=1, noise_prior=(2, 0.2)),
        oracle.GaussianProcess(kernel=kernels.rbf(1), noise_variance=0.1),
    ]
    both = ModelAverage(models).update(x, y)
    np.testing.assert_allclose(both.weights, special.softmax([each.log_evidence(x, y) for each in models]))
    at = both.at([1.5, 5])
    entropy = integrate.quad(lambda value: special.entr(at[1].predictive.pdf(value)), -np.inf, np.inf)[0]
    assert at.decompose().total[1] == pytest.approx(entropy, rel=1e-7)
    assert oracle.compare(at, stats.norm()).limit_entropy is None
    assert np.ptp(both.sample([1.5, 5], size=50, seed=0)[..., 0], axis=1).max() == 0
    np.testing.assert_allclose(
        both.hypotheses([1.5, 5], 20_000, seed=0).cdf(0.5).mean(axis=0), at.predictive.cdf(0.5), atol=0.01
    )


@pytest.mark.parametrize(
    ("models", "weights", "named"),
    [
        ([], None, "list"),
        (POISSON, None, "list"),
        ([POISSON, stats.poisson(1)], None, "list"),
        ([POISSON, oracle.GammaExponential(shape=1, rate=1)], None, "same outcomes"),
        ([oracle.DirichletCategorical(alpha=[1] * k) for k in (2, 3)], None, "2 classes and of 3 classes"),
        ([POISSON, GEOMETRIC], [1], "weights"),
        ([POISSON, GEOMETRIC], [2, -1], "weights"),
        ([POISSON, GEOMETRIC], [0, 0], "weights"),
        ([oracle.GammaPoisson(shape=[1] * k, rate=1) for k in (2, 3)], None, "broadcast"),
    ],
)
def test_bad_arguments_are_named(models, weights, named):
    with pytest.raises(ValueError, match=named):
        ModelAverage(models, weights)
