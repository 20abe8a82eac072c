from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression

import oracle
from oracle.testbed import baselines, tasks
from oracle.testbed.baselines.task_network import TaskNetwork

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
    declined |= name in ("mc-dropout", "last-layer-laplace")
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


@pytest.mark.parametrize("name", ["gap", "cells"])
def test_claiming_nothing_errs_by_the_whole_mutual_information(name):
    exact, nothing = (method(problem_of(name)) for method in (baselines.exact, baselines.claims_nothing))
    split = nothing.split("variance")
    assert not split.between.any()
    np.testing.assert_allclose(split.total, exact.decompose("variance").total)


def network_problem(size=25, **network):
    model = oracle.BayesianNetwork(prior_variance=2, **network)
    return oracle.Task(name="mine", model=model, inputs=lambda n, rng: rng.random((n, 3))).problem(size, 0)


@pytest.mark.parametrize("network", [{"classes": 3}, {"noise_variance": 0.3, "activation": "relu"}])
def test_the_trained_network_is_the_tasks_and_its_gradient_is_right(network):
    problem = network_problem(hidden=(4, 3), **network)
    trained = TaskNetwork(problem)
    count = sum((inputs + 1) * outputs for inputs, outputs in trained.shapes)

    def layers(flat):
        parts = np.split(flat, np.cumsum([(inputs + 1) * outputs for inputs, outputs in trained.shapes])[:-1])
        return [
            part.reshape(1, -1, outputs) for part, (_, outputs) in zip(parts, trained.shapes, strict=True)
        ]

    flat = special.ndtri(np.random.default_rng(5).random(count))
    own = trained.posterior(layers(flat)).members
    np.testing.assert_allclose(own.log_prob(1), problem.prior.hypotheses(problem.x_test, 1, 5).log_prob(1))

    on_data = TaskNetwork(replace(problem, x_test=problem.x))
    masks = [1.0, np.array([2.0, 0, 2, 2]), np.array([0.0, 2, 2])]

    def loss(flat):
        return (
            flat @ flat / 2 - on_data.posterior(layers(flat), masks=masks).members.log_prob(problem.y).sum()
        )

    found = np.concatenate([each.ravel() for each in trained.gradient(layers(flat), masks=masks)])
    np.testing.assert_allclose(found, optimize.approx_fprime(flat, loss), atol=1e-3)


def test_on_one_linear_layer_the_network_methods_equal_the_linear_ones():
    problem = network_problem(hidden=(), noise_variance=0.3)
    line = oracle.LinearRegression(
        basis=lambda x: np.column_stack([x, np.ones(len(x))]),
        prior_variance=[2 / 3] * 3 + [2],
        noise_variance=0.3,
    )
    exact, mean_field = (
        method(replace(problem, prior=line)) for method in (baselines.exact, baselines.mean_field)
    )
    laplace, means = baselines.last_layer_laplace(problem), baselines.mean_field(problem).members.mean()
    np.testing.assert_allclose([laplace.mean, laplace.variance], [exact.mean, exact.variance], atol=1e-3)
    np.testing.assert_allclose(means.mean(axis=0), exact.mean, atol=0.06)
    assert means.var(axis=0).mean() == pytest.approx(mean_field.variance.mean(), rel=0.3)


def test_last_layer_laplace_on_two_classes_is_that_of_logistic_regression():
    problem = network_problem(hidden=(), classes=2)
    logistic = oracle.LogisticRegression(  # the difference of two logits has twice the variance
        basis=lambda x: np.column_stack([x, np.ones(len(x))]), prior_variance=np.array([4 / 3] * 3 + [4])
    )
    wanted = baselines.laplace(replace(problem, prior=logistic))
    logits = special.logit(
        baselines.last_layer_laplace(problem, members=5000).members.probabilities()[..., 1]
    )
    np.testing.assert_allclose(logits.mean(axis=0), wanted.mean, atol=0.05)
    np.testing.assert_allclose(logits.var(axis=0), wanted.variance, rtol=0.08)


@pytest.mark.parametrize(
    "name", ["bootstrap", "deep-ensemble", "randomised-priors", "mean-field", "mc-dropout"]
)
@pytest.mark.slow
def test_a_network_learns_from_its_data_and_declares_the_tasks_prior(name):
    world, method = tasks("network-deep")[0].world(100, 0), baselines.ALL[name]
    fitted, prior = method(world.problem), world.problem.prior.at(world.problem.x_test)
    errors = [oracle.compare(each, world.truth).divergence.mean() for each in (fitted, prior)]
    assert errors[0] < errors[1] / 5
    assert method.declared_prior(world.problem) is world.problem.prior


def test_the_ensembles_declare_no_prior_where_they_ignore_the_tasks():
    assert baselines.deep_ensemble.declared_prior(problem_of("gap")) is None


def test_dropout_disagrees_only_by_its_rate():
    problem = network_problem(hidden=(8,), classes=3)
    none, some = (baselines.mc_dropout(problem, 20, rate, steps=50).split().between for rate in (0, 0.5))
    assert none.max() < 1e-12 < 1e-4 < some.min()
