"""What the models with inputs say of several inputs at once: draws, evidence and joint information."""

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import oracle
from oracle.models.regression import bases, kernels
from oracle.models.regression.cells import CellClassifier

BASIS = bases.polynomial(2)
X, Y = np.array([-1.0, 0, 0.5, 2, 2]), np.array([0.0, 1, 0, 1, 1])
NEW = np.array([0.3, -2, 0.31, 1, 0.3])


def growing(x):
    return 0.1 * np.exp(x[:, 0])


MODELS = {
    "known noise": oracle.LinearRegression(basis=BASIS, prior_variance=2, noise_variance=0.1),
    "unknown noise": oracle.LinearRegression(basis=BASIS, prior_variance=2, noise_prior=(3, 2)),
    "process": oracle.GaussianProcess(kernel=kernels.rbf(1), noise_variance=0.1),
    "growing noise": oracle.GaussianProcess(kernel=kernels.rbf(1), noise_variance=growing),
    "cells": CellClassifier.prior(-2, 2, 3, 2),
}
REGRESSIONS = ["known noise", "unknown noise", "process", "growing noise"]


@pytest.fixture(params=[(name, n) for name in MODELS for n in (0, 5)], ids=str)
def model(request):
    name, n = request.param
    return MODELS[name].update(X[:n], Y[:n])


def test_joint_draws_are_nested_and_one_function(model):
    draws = model.sample(NEW, size=7, seed=3)
    assert draws.shape[:2] == (7, 5)
    np.testing.assert_allclose(draws[:, 4], draws[:, 0], atol=1e-13)
    np.testing.assert_allclose(model.sample(NEW[:2, None], size=7, seed=3), draws[:, :2], atol=1e-12)
    np.testing.assert_allclose(model.sample(NEW[0], size=7, seed=3), draws[:, 0], atol=1e-12)
    assert model.sample(NEW, size=0).shape[:2] == (0, 5)


def test_the_draws_at_inputs_are_the_models_own(model):
    at, draws = model.at(NEW), model.sample(NEW, size=7, seed=3)
    assert at.decompose().method == "closed form" and at.without_class
    np.testing.assert_array_equal(at.sample(7, seed=3), draws)
    np.testing.assert_allclose(at[:2].sample(7, seed=3), draws[:, :2], atol=1e-12)
    np.testing.assert_allclose(model.at(NEW[0]).sample(7, seed=3), draws[:, 0], atol=1e-12)
    assert at[[[0, 1], [2, 3]]].sample(7).shape[:3] == (7, 2, 2) and at[:0].sample(7).shape[:2] == (7, 0)


@pytest.mark.parametrize("weights", [1, 2, 4])
def test_an_average_and_a_classifier_draw_one_function_for_all_inputs(weights):
    basis = bases.polynomial(weights - 1)
    classifiers = [oracle.LogisticRegression(basis=basis, prior_variance=v).update(X, Y) for v in (1, 2)]
    for models in (classifiers, [MODELS[name].update(X, Y) for name in REGRESSIONS]):
        draws = oracle.ModelAverage(models).at(NEW).sample(50, seed=0)
        np.testing.assert_allclose(draws[:, 4], draws[:, 0], atol=1e-13)
        assert np.ptp(draws[..., 0], axis=1).max() == 0 < np.ptp(draws[..., 0])


def test_the_hypotheses_average_to_the_predictive(model):
    below = model.hypotheses(NEW, size=20_000, seed=0).cdf(0.5)
    np.testing.assert_allclose(below.mean(axis=0), model.at(NEW).predictive.cdf(0.5), atol=0.012)


@pytest.mark.parametrize(("arguments", "named"), [((-1,), "size"), ((2.0,), "size"), ((2, "a"), "seed")])
def test_bad_draws_are_named(arguments, named):
    with pytest.raises(ValueError, match=named):
        MODELS["process"].sample(NEW, *arguments)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("dtype", ["datetime64[D]", "timedelta64[s]"])
def test_a_time_has_no_unit_to_be_a_number_in(name, dtype):
    x = np.array([1, "NaT"], dtype=dtype)
    for attempt in (lambda: MODELS[name].update(x, [0, 1]), lambda: MODELS[name].at(list(x))):
        with pytest.raises(ValueError, match="real numbers"):
            attempt()


def test_the_evidence_is_the_joint_density_of_the_outcomes():
    linear, smooth = 2 * BASIS(X) @ BASIS(X).T, RBF(1)(X[:, None])
    right = {
        "known noise": stats.multivariate_normal(cov=linear + 0.1 * np.eye(5)),
        "unknown noise": stats.multivariate_t(shape=(linear + np.eye(5)) * 2 / 3, df=6),
        "process": stats.multivariate_normal(cov=smooth + 0.1 * np.eye(5)),
        "growing noise": stats.multivariate_normal(cov=smooth + np.diag(0.1 * np.exp(X))),
    }
    for name, joint in right.items():
        assert MODELS[name].log_evidence(X, Y) == pytest.approx(joint.logpdf(Y), rel=1e-12)


@pytest.mark.parametrize("name", REGRESSIONS)
def test_the_evidence_follows_on_from_earlier_data(name):
    model = MODELS[name].update(X[:4], Y[:4])
    assert model.log_evidence(3, 0.7) == pytest.approx(model.at(3).predictive.logpdf(0.7), rel=1e-11)
    assert model.log_evidence([], []) == 0


@pytest.mark.parametrize("name", ["known noise", "process", "growing noise"])
def test_joint_information_obeys_the_chain_rule(name):
    model = MODELS[name].update(X, Y)
    steps = [model.update(NEW[:k], Y[:k]).at(NEW[k]).decompose().mutual_information for k in range(5)]
    assert model.joint_information(NEW) == pytest.approx(sum(steps), rel=1e-11)
    assert model.joint_information([]) == 0


def test_joint_information_refuses_what_it_cannot_give():
    with pytest.raises(ValueError, match="known noise"):
        MODELS["unknown noise"].joint_information(NEW)
    sharp = oracle.GaussianProcess(kernel=RBF(1), noise_variance=1e-10)
    with pytest.raises(ValueError, match="rounding"):
        sharp.update(np.linspace(0, 5, 15), np.zeros(15)).joint_information([1.1, 2])


def test_noise_by_function_or_by_point_agrees_with_scikit_learn():
    noise = growing(X[:, None])
    theirs = GaussianProcessRegressor(RBF(1), alpha=noise, optimizer=None).fit(X[:, None], Y)
    mean, deviation = theirs.predict(NEW[:, None], return_std=True)
    by_function = MODELS["growing noise"].update(X, Y).at(NEW)
    by_point = (
        MODELS["process"].update(X[:2], Y[:2], noise[:2]).update(X[2:], Y[2:], noise_variance=noise[2:])
    )
    for at, assumed in ((by_function, growing(NEW[:, None])), (by_point.at(NEW), 0.1)):
        np.testing.assert_allclose([at.mean, at.variance], [mean, deviation**2], rtol=1e-10)
        np.testing.assert_allclose(at.noise_variance, assumed)


def test_epig_uses_the_noise_at_each_input():
    model = MODELS["growing noise"].update(X, Y)
    drop = model.at(NEW).decompose().total - model.update(1.5, 0).at(NEW).decompose().total
    assert model.epig(1.5, NEW) == pytest.approx(drop.mean(), rel=1e-10)


@pytest.mark.parametrize("noise", [[1, 2], [1, 1, 0, 1, 1], np.nan, "a"])
def test_bad_noise_is_named(noise):
    with pytest.raises(ValueError, match="noise_variance"):
        MODELS["process"].update(X, Y, noise_variance=noise)
    with pytest.raises(ValueError, match="noise_variance"):
        oracle.GaussianProcess(kernel=RBF(), noise_variance=lambda x: noise).at(X)


def test_draws_at_nearly_noiseless_data_have_the_posterior_variance():
    sharp = oracle.GaussianProcess(kernel=RBF(1), noise_variance=1e-11).update([0, 3], [0, 0])
    assert sharp.sample([0, 3], 4000, seed=0).var(axis=0) == pytest.approx([1e-11] * 2, rel=0.1, abs=0)


def test_the_evidence_and_epig_refuse_a_basis_that_rounding_has_blurred():
    years, y = np.arange(1990, 2011), np.sin(np.arange(21) / 3)
    model = oracle.LinearRegression(basis=bases.polynomial(10), prior_variance=4, noise_variance=0.25)
    for attempt in (lambda: model.log_evidence(years, y), lambda: model.update(years, y).epig(2013, [2015])):
        with pytest.raises(ValueError, match="nearly dependent"):
            attempt()
