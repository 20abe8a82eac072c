import mpmath as mp
import numpy as np
import pytest
from ensembles.mixtures import own
from numpy.testing import assert_allclose
from scipy import stats

from oracle.distributions import Categorical, Normal
from oracle.distributions.mixture import Blend, MemberMixture
from oracle.distributions.scipy import from_scipy
from oracle.measures import CRPS, ENTROPY

GRID = np.array([[1.5, 3, 40], [2, 7, 0.9]])
PAIRS = {
    "poisson": (stats.poisson(GRID), stats.poisson(GRID)),
    "nbinom": (stats.nbinom(GRID, p=0.3), stats.nbinom(GRID, 0.3)),
    "betabinom": (stats.betabinom(30, GRID, 2), stats.betabinom(30, GRID, 2)),
    "normal": (stats.Normal(mu=GRID, sigma=2), stats.norm(GRID, 2)),
    "gamma": (stats.gamma(GRID, scale=3), stats.gamma(GRID, scale=3)),
    "new Student": (2 * stats.make_distribution(stats.t)(df=GRID + 2) + GRID, stats.t(GRID + 2, GRID, 2)),
    "own density": (own.logistic(GRID), stats.logistic(GRID)),
    "own counts": (own.zero_inflated(GRID, 1e-300), stats.poisson(GRID)),
}
if hasattr(stats, "Binomial"):
    PAIRS["new binomial"] = stats.Binomial(n=50, p=GRID / 50), stats.binom(50, GRID / 50)


@pytest.mark.parametrize("name", PAIRS)
def test_an_adapter_agrees_with_scipy(name):
    given, same = PAIRS[name]
    adapted, y = from_scipy(given), np.array([-1, 0, 2, 2.5, 9]).reshape(-1, 1, 1)
    logs = same.logpdf(y) if adapted.kind == "reals" else same.logpmf(y)
    assert_allclose(adapted.log_prob(y), logs, 1e-10)
    assert_allclose([adapted.cdf(y), adapted.sf(y)], [same.cdf(y), same.sf(y)], 1e-8, 1e-12)
    assert_allclose([adapted.mean(), adapted.variance()], same.stats(), 1e-8)
    assert_allclose(adapted.entropy(), same.entropy(), 1e-7)
    index = np.array([[4], [0], [4]])
    assert_allclose(adapted.take(index).log_prob(y.ravel()), logs.reshape(5, 6).T[index[:, 0]], 1e-10)
    if not name.startswith("own"):
        assert np.all(abs(adapted.rvs((500, 2, 3), 0).mean(axis=0) - same.mean()) < 4 * same.std() / 500**0.5)


def test_a_single_distribution_takes_any_shape():
    assert from_scipy(stats.t(3)).take(np.zeros((2, 1), int)).batch_shape == (2, 1)


@pytest.mark.parametrize("rate", [0.5, 3e4, 1e7, 1e12])
def test_poisson_probabilities_keep_their_digits(rate):
    counts = [0, 1, round(rate), round(rate + 3 * rate**0.5), round(5 * rate)]
    with mp.workdps(40):
        right = [float(k * mp.log(rate) - rate - mp.loggamma(k + 1)) for k in counts]
    assert_allclose(from_scipy(stats.poisson(rate)).log_prob(counts), right, 1e-13, 1e-9)


def test_a_heavy_tail_of_counts_is_summed_to_its_end():
    assert from_scipy(stats.zipf(1.5)).sf(1e12) == pytest.approx(
        float(mp.zeta(1.5, 1e12 + 1) / mp.zeta(1.5)), 1e-8
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (stats.poisson([1, -1]), r"at \[1\] is NaN or outside"),
        (stats.norm(0, [1, np.nan]), r"at \[1\]"),
        (stats.poisson(1, loc=0.5), "whole numbers"),
        (stats.poisson, "with its parameters"),
        (stats.Normal, "with its parameters"),
        (stats.multivariate_normal([0, 0]), "of one outcome"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(ValueError, match=message):
        from_scipy(given)


@pytest.mark.parametrize("family", [stats.poisson, stats.norm, stats.gamma, lambda a: stats.uniform(a, 2)])
def test_both_mixtures_are_the_weighted_sum(family):
    weights, y = np.array([0.2, 0.8]), np.array([0, 2, 3, 8.0])[:, None]
    members = from_scipy(family(GRID))
    listed = Blend(tuple(from_scipy(family(row)) for row in GRID), weights)
    for mixture in (MemberMixture(members, weights), listed):
        assert mixture.batch_shape == (3,)
        assert_allclose(mixture.pdf(y), weights @ np.exp(members.log_prob(y[:, None])), 1e-12)
        assert_allclose(mixture.cdf(y), weights @ family(GRID).cdf(y[:, None]), 1e-12)
        assert_allclose(mixture.take(np.array([2, 0])).sf(y), 1 - mixture.cdf(y)[:, [2, 0]], atol=1e-14)
        mean = weights @ members.mean()
        assert_allclose(mixture.variance(), weights @ (members.variance() + members.mean() ** 2) - mean**2)
        assert np.all(
            abs(mixture.rvs((900, 3), 0).mean(axis=0) - mean) < 4 * np.sqrt(mixture.variance()) / 30
        )
    assert_allclose(MemberMixture(members, weights).entropy(), listed.entropy(), 1e-8)


def test_narrow_members_far_apart_are_all_found():
    scales = np.array([1e-3, 1, 1e-2, 50])
    mixture = MemberMixture(Normal(np.array([-1e3, 0, 300, 1e5]), scales))
    assert mixture.entropy() == pytest.approx(np.log(4) + stats.norm(0, scales).entropy().mean(), abs=1e-8)
    assert ENTROPY.divergence(Normal(0.0, 1.0), mixture) == pytest.approx(np.log(4), abs=1e-8)


def test_members_without_spread_have_a_crps_and_no_density():
    points = MemberMixture(Normal(np.array([0.0, 1.0]), np.zeros(2)))
    assert CRPS.entropy_of(points) == pytest.approx(0.25)
    with pytest.raises(ValueError, match="no density"):
        points.log_prob(0.5)


def test_a_blend_with_weights_for_each_entry_and_of_classes_with_counts():
    blend = Blend(
        (Categorical(np.array([1.0, 3])), from_scipy(stats.poisson([1, 2]))), np.array([[1, 0.5], [0, 0.5]])
    )
    assert blend.kind == "counts"
    assert_allclose(blend.pmf(1), [0.75, 0.375 + np.exp(-2)])
    assert_allclose(blend.support()[1], [1, np.inf])
    assert_allclose(blend.entropy()[0], stats.entropy([1, 3]))
