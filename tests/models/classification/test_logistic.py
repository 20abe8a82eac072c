"""LogisticRegression against a plain product rule, and against orthant probabilities where the prior is vague."""

import pickle

import numpy as np
import pytest
from scipy import special, stats

import oracle
from oracle.measures import MEASURES
from oracle.models.classification import GaussianLogits, LogisticRegression, importance, logistic

X, Y = [-1, 0, 1, 2], [0, 1, 0, 1]


def line(x):
    return np.vander(np.ravel(x), 2)


def itself(x):
    return x


def plainly(features, y, variance, at, panels):
    """Logits and their probabilities, by Gauss–Legendre panels with the first axis along `at`."""
    nodes, weights = np.polynomial.legendre.leggauss(8)
    edges = np.linspace(-7, 7, panels + 1)[:-1, None]
    z = (edges + (nodes + 1) * 7 / panels).ravel()
    weights = np.tile(weights, panels) * np.exp(-(z**2) / 2)
    turn = np.linalg.qr(np.column_stack([at, np.eye(len(at))]))[0] * variance**0.5
    axes = np.ix_(*[z] * len(at))
    mass = np.prod(np.broadcast_arrays(*np.ix_(*[weights] * len(at))), axis=0)
    for row, label in zip(features @ turn, y, strict=True):
        mass *= special.expit(
            (2 * label - 1) * sum(each * axis for each, axis in zip(row, axes, strict=True))
        )
    mass = mass.reshape(len(z), -1).sum(axis=1)
    return z * (at @ turn[:, 0]), mass / mass.sum()


def worst_error(posterior, logits, mass):
    p, errors = special.expit(np.column_stack([-logits, logits])), []
    for name, measure in MEASURES.items():
        within = mass @ measure.table_entropy(p)
        between = measure.table_entropy(mass @ p) - within
        if name == "pairwise":
            between = mass @ ((p[:, 1] - mass @ p[:, 1]) * logits)
        split = posterior.decompose(name)
        errors += [abs(split.within - within), abs(split.between - between) / max(between, 1)]
    return max(errors)


def case(width, variance, n, seed):
    generator = np.random.default_rng(seed)
    features, weights = generator.normal(size=(n + 1, width)), generator.normal(size=width) * variance**0.5
    return features[1:], generator.logistic(size=n) < features[1:] @ weights, variance, features[0]


def fitted(features, y, variance, at):
    return LogisticRegression(basis=itself, prior_variance=variance).update(features, y).at([at])[0]


def test_the_published_value():
    split = LogisticRegression(basis=line, prior_variance=1).update(X, Y).at(3).decompose()
    assert (split.total, split.within) == pytest.approx((0.6172190870, 0.4035510207), abs=1e-7)
    assert split.standard_error is None


@pytest.mark.parametrize(
    ("width", "variance", "n", "panels"),
    [
        (1, 1, 200, 200), (1, 1e4, 5, 4000), (2, 0.01, 3, 14), (2, 4, 60, 50), (2, 400, 6, 160), (3, 1, 1, 12),
        (3, 2, 8, 16), pytest.param(3, 60, 4, 40, marks=pytest.mark.slow),
    ],
)  # fmt: skip
def test_every_measure_against_a_product_rule(width, variance, n, panels):
    problem = case(width, variance, n, seed=n)
    assert worst_error(fitted(*problem), *plainly(*problem, panels)) < 1e-6


@pytest.mark.parametrize(
    ("width", "variance"), [(2, 1e8), (2, 1e14), pytest.param(3, 1e8, marks=pytest.mark.slow)]
)
def test_separable_data_under_a_vague_prior_leave_a_cone(width, variance):
    rows = np.random.default_rng(1).normal(size=(3, width))
    angles = np.arcsin(np.corrcoef(np.hstack([rows, -rows]))[np.triu_indices(3, 1)])
    right = (1 / 8 + angles.sum() / (4 * np.pi)) / (1 / 4 + angles[0] / (2 * np.pi))
    assert fitted(rows[:2], [1, 1], variance, rows[2]).predictive.pmf(1) == pytest.approx(right, abs=1e-6)


def test_raw_years_are_the_same_model_in_other_coordinates():
    years, y = np.arange(1990.0, 2010), np.arange(20) % 3 > np.arange(20) // 10
    features = line(years) * [0.01, 20]
    raw = LogisticRegression(basis=line, prior_variance=[1e-4, 400]).update(years, y).at(2012)
    turn = np.array([[1, -1], [1, 1]]) / 2**0.5
    turned = fitted(features @ turn, y, 1, np.array([20.12, 20]) @ turn)
    assert raw.decompose().between == pytest.approx(turned.decompose().between, abs=1e-7)


def test_the_prior_has_gaussian_logits_with_any_number_of_weights():
    features = np.random.default_rng(0).normal(size=(4, 7)) * [[0], [0.01], [1], [100]]
    ours = LogisticRegression(basis=itself, prior_variance=2).at(features).decompose()
    theirs = GaussianLogits(mean=0, variance=2 * (features**2).sum(axis=1)).decompose()
    np.testing.assert_allclose([ours.within, ours.between], [theirs.within, theirs.between], atol=1e-9)


def test_weights_fixed_at_zero_do_not_count():
    held = LogisticRegression(basis=lambda x: np.vander(x, 5), prior_variance=[0, 0, 0, 1, 1])
    assert held.update(X[:2], Y[:2]).update(X[2:], Y[2:]).at(3).decompose().within == pytest.approx(
        0.403551, abs=1e-6
    )
    assert LogisticRegression(basis=line, prior_variance=0).update(X, Y).at(3).decompose().between < 1e-15


def test_sampling_is_within_its_standard_error():
    """Three weights, spread over six columns."""
    features, y, _, _ = case(3, 1, 20, seed=0)
    new, spread = (
        np.random.default_rng(1).normal(size=(12, 3)),
        np.linalg.qr(np.vander(np.arange(6.0), 3))[0].T,
    )
    exact = LogisticRegression(basis=itself, prior_variance=1).update(features, y).at(new).decompose()
    found = (
        LogisticRegression(basis=lambda x: x @ spread, prior_variance=1)
        .update(features, y)
        .at(new)
        .decompose()
    )
    scores = (found.between - exact.between) / found.standard_error
    assert 0.3 < np.abs(scores).max() < 4
    assert (found.standard_error < 0.02 * found.between).all()
    assert "sampling" in found.method and "standard error" in found.notes[0]


@pytest.mark.parametrize(
    ("module", "name", "value"), [(importance, "_FEWEST", 10**6), (logistic, "_ROUGHEST", 1e-5)]
)
def test_a_sample_too_poor_to_grade_by_is_refused(monkeypatch, module, name, value):
    monkeypatch.setattr(module, name, value)
    with pytest.raises(ValueError, match="fewer weights"):
        fitted(*case(5, 25, 10, seed=0)).decompose()


@pytest.mark.parametrize("variance", [1, 1e4])
def test_draws_are_joint_and_follow_the_posterior(variance):
    model = LogisticRegression(basis=line, prior_variance=variance).update(X, [0, 0, 1, 1])
    draws = model.sample([0, 0.6, 1.2], size=20_000, seed=0)
    np.testing.assert_allclose(draws[:, 0] + draws[:, 2], 2 * draws[:, 1], atol=1e-10)
    np.testing.assert_allclose(model.at([0, 0.6]).sample(5, seed=0), draws[:5, :2], atol=1e-10)
    p = model.hypotheses([0, 0.6, 1.2], size=20_000, seed=0).pmf(1)
    assert (np.abs(p.mean(axis=0) - model.at([0, 0.6, 1.2]).predictive.pmf(1)) < 4 * stats.sem(p)).all()


def test_it_is_compared_and_pickled_like_any_posterior():
    at = LogisticRegression(basis=line, prior_variance=1).update(X, Y).at([0, 3])
    against = oracle.compare(pickle.loads(pickle.dumps(at)), [[0.5, 0.5], [0.1, 0.9]])  # noqa: S301
    q = at.predictive.probabilities()
    np.testing.assert_allclose(against.divergence, stats.entropy([[0.5, 0.5], [0.1, 0.9]], q, axis=1))
    assert against.limit_entropy is None
    assert at.model.at(np.empty(0)).decompose().between.shape == (0,)


@pytest.mark.parametrize(
    ("x", "y", "named"),
    [
        ([1, 2], [-1, 1], r"y\[0\] is -1"),
        ([1, 2], [0.5, 1], "classes"),
        ([1e9], [1], "rescale"),
        ([np.nan], [1], "x must"),
    ],
)
def test_bad_data_are_named(x, y, named):
    with pytest.raises(ValueError, match=named):
        LogisticRegression(basis=line, prior_variance=1).update(x, y)


def test_an_error_that_rests_on_a_few_rare_draws_is_withheld():
    generator = np.random.default_rng(0)
    x = generator.uniform(-1, 1, 150)
    model = LogisticRegression(
        basis=lambda x: np.c_[x**0, x, np.sin(9 * x), np.cos(9 * x)], prior_variance=16
    )
    split = model.update(x, generator.random(150) < special.expit(4 * x)).at([0.5, 14]).decompose()
    assert (
        np.isnan(split.standard_error).tolist() == [False, True] and "withheld at 1 of 2" in split.notes[-1]
    )
