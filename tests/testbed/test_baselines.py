from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

import oracle
from oracle.testbed import baselines, tasks

SMALL = {
    "bootstrap": {"members": 3},
    "random-forest": {"members": 3},
    "deep-ensemble": {"members": 2, "steps": 5},
    "randomised-priors": {"members": 2, "steps": 5},
}


def problem_of(name, size=40):
    return tasks(name)[0].problem(size, 0)


@pytest.mark.parametrize("name", baselines.ALL)
@pytest.mark.slow
def test_a_baseline_works_or_declines_even_on_one_point(name):
    method = lambda problem: baselines.ALL[name](problem, **SMALL.get(name, {}))  # noqa: E731
    chosen = ["unknown-noise", "varying-noise", "logistic", "cells"]
    runs = oracle.evaluate({name: method}, tasks=chosen, sizes=[1, 12], seeds=1, progress=False).runs
    declined = runs["task"].isin(["varying-noise", "cells"]) & (name in ("laplace", "mean-field"))
    assert runs["failure"][~declined].isna().all() and np.isfinite(runs["divergence"][~declined]).all()
    assert all(failure.startswith("NotImplementedError") for failure in runs["failure"][declined])


def test_laplace_is_exact_for_a_linear_model_and_mean_field_keeps_its_mean():
    problem = problem_of("linear")
    exact, laplace, mean_field = (baselines.ALL[name](problem) for name in ("exact", "laplace", "mean-field"))
    np.testing.assert_allclose(
        [laplace.mean, mean_field.mean, laplace.variance], [exact.mean, exact.mean, exact.variance]
    )
    assert (
        mean_field.variance.mean() < 1.5 * exact.variance.mean()
        and np.ptp(mean_field.variance / exact.variance) > 1
    )


def test_laplace_finds_scikit_learns_mode():
    problem = problem_of("curved-boundary")
    basis = problem.prior.basis
    fit = LogisticRegression(C=2, fit_intercept=False, tol=1e-10).fit(basis(problem.x), problem.y)
    np.testing.assert_allclose(
        baselines.laplace(problem).mean, fit.decision_function(basis(problem.x_test)), atol=1e-3
    )


def test_mean_field_maximises_the_evidence_lower_bound():
    problem = problem_of("logistic", 15)
    x, signs = problem.x[:, 0], 2 * problem.y - 1
    z, masses = special.roots_hermitenorm(24)

    def loss(theta):
        slope, intercept = theta[0] + theta[2] * z[:, None, None], theta[1] + theta[3] * z[:, None]
        fit = (
            masses
            @ special.log_expit(signs * (slope * x + intercept)).sum(axis=-1)
            @ masses
            / masses.sum() ** 2
        )
        return (theta**2).sum() / 4 - np.log(np.abs(theta[2:])).sum() - fit

    best = optimize.minimize(loss, [0, 0, 0.5, 0.5]).x
    found = baselines.mean_field(replace(problem, x_test=np.array([[0.0], [1.0]])))
    np.testing.assert_allclose(
        [found.mean, found.variance], np.cumsum([best[1::-1], best[:1:-1] ** 2], axis=1), atol=2e-3
    )


@pytest.mark.parametrize("name", ["bootstrap", "random-forest", "deep-ensemble", "randomised-priors"])
@pytest.mark.parametrize("task", ["varying-noise", "cells"])
@pytest.mark.slow
def test_an_ensemble_learns_from_its_data(name, task):
    options = {"members": 10 if name == "random-forest" else 3}
    methods = {
        "m": lambda problem: baselines.ALL[name](problem, **options),
        "none": lambda p: p.prior.at(p.x_test),
    }
    fitted, prior = oracle.evaluate(methods, tasks=task, sizes=200, seeds=1, progress=False).runs[
        "divergence"
    ]
    assert fitted < prior / 2


def test_randomised_priors_disagree_more_away_from_the_data():
    problem = replace(problem_of("varying-noise"), x_test=np.array([[-9.0], [9.0]]))
    plain, randomised = (
        baselines.ALL[name](problem).decompose("variance") for name in ("deep-ensemble", "randomised-priors")
    )
    assert randomised.between.sum() > plain.between.sum()
