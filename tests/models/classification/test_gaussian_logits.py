"""GaussianLogits against mpmath's quadrature, and against Gauss–Hermite for three classes."""

import mpmath
import numpy as np
import pytest
from scipy import special

import oracle
from oracle.measures import MEASURES
from oracle.models.classification import GaussianLogits

mp = mpmath.mp.clone()
mp.dps = 30


def entropy(p, q):
    return -p * mp.log(p) - q * mp.log(q)


def mean_of(function, mean, variance):
    deviation = mp.sqrt(variance)
    knots = {mean + k * deviation for k in (-14, -8, -4, 0, 4, 8, 14)}
    knots |= {k for k in (-100, -20, -4, 0, 4, 20, 100) if min(knots) < k < max(knots)}

    def integrand(f):
        return function(1 / (1 + mp.exp(-f)), 1 / (1 + mp.exp(f))) * mp.npdf(f, mean, deviation)

    return mp.quad(integrand, sorted(knots), method="gauss-legendre", maxdegree=4)


@pytest.mark.parametrize(
    ("mean", "variance"), [(1, 4), (0.3, 1e-9), (-30, 1), (-25, 30), (2, 1e4), (-3000, 1e6), (1e9, 1e20)]
)
def test_two_classes_at_any_variance(mean, variance):
    model = GaussianLogits(mean=mean, variance=variance)
    within, q = mean_of(entropy, mean, variance), mean_of(lambda p, _: p, mean, variance)
    split = model.decompose()
    assert split.within == pytest.approx(float(within), rel=1e-8, abs=0)
    assert split.between == pytest.approx(float(entropy(q, 1 - q) - within), rel=1e-8, abs=0)
    assert model.decompose("zero-one").within == pytest.approx(
        float(mean_of(min, mean, variance)), rel=1e-8, abs=0
    )
    # By Stein's lemma, Cov(p, f) = variance · E p (1 − p).
    stein = variance * mean_of(lambda p, q: p * q, mean, variance)
    assert model.decompose("pairwise").between == pytest.approx(float(stein), rel=1e-8, abs=0)


@pytest.mark.parametrize("measure", MEASURES)
def test_the_ends_of_the_range(measure):
    split = GaussianLogits(mean=[[0.7], [-800], [1e300]], variance=[0, 1e-300, 1, 1e300]).decompose(measure)
    assert split.between.shape == (3, 4)
    assert np.isfinite(split.total).all() and (split.between >= 0).all()
    assert (split.between[:, :2] < 1e-15).all()


def test_two_logits_are_their_difference():
    both = GaussianLogits(mean=[2, 3], covariance=[[3, 0.5], [0.5, 2]])
    assert both.decompose().within == pytest.approx(0.4327759835, abs=1e-10)
    assert both.decompose().standard_error is None
    assert both.sample(5, seed=0).shape == (5, 2)


@pytest.mark.parametrize("name", ["entropy", "brier", "pairwise"])
def test_three_classes_are_within_their_standard_error(name):
    generator = np.random.default_rng(0)
    means, roots = generator.normal(size=(4, 3)), generator.normal(size=(4, 3, 3))
    z, weights = np.polynomial.hermite_e.hermegauss(36)
    points = np.stack(np.meshgrid(z, z, z), axis=-1).reshape(-1, 3)
    mass = np.einsum("i,j,k", *[weights / weights.sum()] * 3).ravel()
    logits = means + np.tensordot(points, roots, (1, 2))
    p, measure = special.softmax(logits, axis=-1), MEASURES[name]
    q = np.tensordot(mass, p, 1)
    right = mass @ (((p - q) * logits).sum(axis=-1) if name == "pairwise" else measure.table_divergence(p, q))
    split = GaussianLogits(mean=means, covariance=roots @ roots.mT).decompose(name)
    assert (np.abs(split.between - right) < 4 * split.standard_error).all()
    assert (split.standard_error < 2e-3 * right).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["entropy", "brier", "pairwise"])
def test_the_standard_error_covers_where_one_class_is_far_ahead(name):
    generator, count = np.random.default_rng(1), 40
    means = np.column_stack([np.zeros(count), -generator.uniform(15, 30, (count, 2))])
    roots = generator.normal(size=(count, 2, 2)) * generator.uniform(0.2, 4, (count, 1, 1))
    z = np.stack(np.meshgrid(*[np.arange(-11, 11, 0.1)] * 2), axis=-1).reshape(-1, 2)
    mass, right = special.softmax(-(z**2).sum(axis=1) / 2), []
    for mean, root in zip(means, roots, strict=True):
        logits = mean + np.pad(z @ root.T, ((0, 0), (1, 0)))
        p = special.softmax(logits, axis=1)
        terms = (
            (p - mass @ p) * logits if name == "pairwise" else MEASURES[name].table_divergence(p, mass @ p)
        )
        right.append(np.sum(mass @ terms))
    covariances = np.pad(roots @ roots.mT, ((0, 0), (1, 0), (1, 0)))
    split = GaussianLogits(mean=means, covariance=covariances).decompose(name)
    errors = np.abs(split.between - right) / split.standard_error
    assert np.mean(errors < 1.96) >= 0.9 and errors.max() < 5


def test_draws_have_the_covariance():
    covariance = np.array([[2, 1, 0], [1, 1, 0], [0, 0, 0]])
    draws = GaussianLogits(mean=[0, 1, 2], covariance=covariance).sample(20_000, seed=0)
    np.testing.assert_allclose(np.cov(draws.T), covariance, atol=0.06)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"mean": 0}, "either"),
        ({"mean": 0, "variance": -1}, "variance"),
        ({"mean": np.nan, "variance": 1}, "mean"),
        ({"mean": [0, 1], "variance": [1, 1, 1]}, "broadcast"),
        ({"mean": [0, 1], "covariance": [1, 1]}, "shapes"),
        ({"mean": [0, 1], "covariance": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"mean": [0, 1], "covariance": [[1, 2], [2, 1]]}, "semi-definite"),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises(ValueError, match=named):
        GaussianLogits(**arguments)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_log_loss_is_right_or_refused_however_far_apart_the_logits(classes):
    def posterior(gap):
        if classes == 2:
            return GaussianLogits(mean=[gap], variance=[1])
        return GaussianLogits(mean=[[0, gap, 0]], covariance=[np.eye(3) / 2])

    even, first = np.full((1, classes), 1 / classes), oracle.Outcomes([0])
    assert oracle.compare(posterior(680), first).cross_entropy[0] == pytest.approx(679.5, abs=0.01)
    for truth in (even, first):
        with pytest.raises(ValueError, match="log loss cannot be computed"):
            oracle.compare(posterior(800), truth)
    assert oracle.compare(posterior(800), first, "brier").cross_entropy[0] == pytest.approx(2)
    assert oracle.compare(posterior(800), oracle.Outcomes([1])).cross_entropy[0] == pytest.approx(0)
    assert posterior(800).predictive.pmf(0) == pytest.approx(0)
