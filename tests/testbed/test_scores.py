"""Each column of a run, against its definition worked out with SciPy alone."""

import itertools
from functools import partial

import numpy as np
import pytest
from scipy import integrate, special, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import roc_auc_score

import oracle
from oracle.measures import ENTROPY, MEASURES
from oracle.testbed import baselines, joint, tasks
from oracle.testbed.scores import Reference

evaluate = partial(oracle.evaluate, isolate=False)


def one(method, task, size=10, seed=0, **options):
    row = evaluate({"m": method}, tasks=task, sizes=size, seeds=[seed], progress=False, **options).runs.iloc[
        0
    ]
    assert not isinstance(row["failure"], str), row["failure"]
    return row


def test_classification_columns_by_definition():
    world = tasks("cells")[0].world(10, 0)
    members = np.random.default_rng(1).dirichlet([2, 2, 2], (4, 100))
    row = one(lambda problem: oracle.Ensemble(members, "member item class"), "cells")
    alpha, truth, q = baselines.exact(world.problem).alpha, world.truth.probabilities(), members.mean(axis=0)
    exact_q = alpha / alpha.sum(axis=1, keepdims=True)
    exact_within = special.psi(alpha.sum(axis=1) + 1) - (exact_q * special.psi(alpha + 1)).sum(axis=1)
    exact_between = stats.entropy(exact_q, axis=1) - exact_within
    within = stats.entropy(members, axis=2).mean(axis=0)
    between = stats.entropy(q, axis=1) - within
    expected = {
        "within": within, "between": between, "exact_within": exact_within, "exact_between": exact_between,
        "true_entropy": stats.entropy(truth, axis=1), "divergence": stats.entropy(truth, q, axis=1),
        "exact_divergence": stats.entropy(truth, exact_q, axis=1), "members": 4,
        "within_error": abs(within - exact_within), "between_error": abs(between - exact_between),
        "forecast_error": stats.entropy(exact_q, q, axis=1), "reference_error": 0,
        "mean_offset": np.square(q - exact_q).sum() / sum(stats.dirichlet.var(each).sum() for each in alpha),
        "placement_error": abs(np.sort(exact_between)[between.argsort().argsort()] - exact_between),
        "within_rank": stats.spearmanr(within, exact_within.round(12)).statistic,
        "between_rank": stats.spearmanr(between, exact_between.round(12)).statistic,
    }  # fmt: skip
    for column, values in expected.items():
        assert row[column] == pytest.approx(np.mean(values), abs=1e-9), column


@pytest.mark.slow
def test_regression_columns_by_definition():
    world = tasks("heavy-tails")[0].world(10, 0)
    x = world.problem.x_test[:, 0]
    means, deviations = np.array([x, 0.5 * x + 1]), np.array([[0.4], [0.9]])
    row = one(lambda problem: oracle.Draws(stats.norm(means, deviations), "member item"), "heavy-tails")
    truth = stats.t(3, 0.8 * x - 0.3, 0.5)

    def integrand(y):
        log_q = special.logsumexp(stats.norm.logpdf(y, means, deviations), axis=0) - np.log(2)
        return np.array([truth.pdf(y) @ (truth.logpdf(y) - log_q), -np.exp(log_q) @ log_q]) / 100

    divergence, total = integrate.quad_vec(integrand, -np.inf, np.inf, epsrel=1e-7)[0]
    within = stats.norm(0, deviations).entropy().mean()
    assert row[["divergence", "within", "between"]].tolist() == pytest.approx(
        [divergence, within, total - within]
    )
    assert row["true_entropy"] == pytest.approx(stats.t(3, 0, 0.5).entropy())
    assert np.isnan(row["within_rank"]) and -1 <= row["between_rank"] <= 1


@pytest.mark.parametrize("task", [task.name for task in tasks()])
def test_the_exact_posterior_has_no_error(task):
    row = one(baselines.exact, task)
    assert row["within_error"] == row["between_error"] == 0 and row["between_rank"] == pytest.approx(1)
    assert row["divergence"] == row["exact_divergence"]
    assert row["posterior_risk"] == pytest.approx(row["exact_between"], abs=1e-6)
    assert row[["control_error", "joint_divergence", "members"]].isna().all()


@pytest.mark.parametrize(
    ("task", "measure"),
    [("cells", name) for name in MEASURES] + [("gap", "variance"), ("unknown-noise", "entropy")],
)
@pytest.mark.slow
def test_posterior_risk_is_the_mean_divergence_over_exact_hypotheses(task, measure):
    """The testbed takes it from exact_between + D(exact q, method's q)."""
    problem = tasks(task)[0].problem(10, 0)
    method = lambda problem: problem.prior.update(problem.x[:4], problem.y[:4]).at(problem.x_test)  # noqa: E731
    exact, q = baselines.exact(problem), method(problem).predictive
    # Drawn apart at each input, since the error of joint draws does not fall with the number of inputs.
    size = 40 if task == "unknown-noise" else 2000
    drawn = exact.likelihood(np.stack([exact[i].sample(size, seed=i) for i in range(len(problem.x_test))], 1))
    risks = MEASURES[measure].divergence(drawn, q).mean(axis=1)
    assert stats.sem(risks) < 0.02 * risks.mean()
    assert one(method, task, measure=measure)["posterior_risk"] == pytest.approx(
        risks.mean(), abs=4 * stats.sem(risks)
    )


@pytest.mark.slow
@pytest.mark.parametrize("task", tasks(), ids=lambda task: task.name)
def test_mutual_information_is_the_mean_error_only_where_the_model_is_right(task):
    size, worlds = (100, 8) if task.truth else (6, 100)
    columns = [Reference(task.world(size, seed), ENTROPY).columns for seed in range(worlds)]
    between, error = np.array([(each["exact_between"], each["exact_divergence"]) for each in columns]).T
    if task.truth:
        assert error.mean() > 3 * between.mean() and (error > between).all()
    else:
        assert abs(np.mean(error - between)) < 3.5 * stats.sem(error - between) < 0.7 * between.mean()


@pytest.mark.slow
def test_the_control_is_the_error_of_exact_draws():
    methods = {str(m): lambda problem, m=m: baselines.exact_draws(problem, m) for m in (5, 50)}
    runs = evaluate(methods, tasks="cells", sizes=30, seeds=30, progress=False).runs
    means = runs.groupby("method")[["between_error", "control_error", "between", "control_between"]].mean()
    np.testing.assert_allclose(means["between_error"], means["control_error"], rtol=0.2)
    np.testing.assert_allclose(means["between"], means["control_between"], rtol=0.15)
    assert means["control_error"]["5"] > 2 * means["control_error"]["50"]


def shuffled(problem):
    """The exact draws, dealt to the members afresh at each input."""
    drawn = baselines.exact_draws(problem, 30).members
    order = np.random.default_rng(0).permuted(np.arange(3000).reshape(30, 100), axis=0)
    members = drawn.take(order)
    if problem.classes:
        return oracle.Ensemble(members.probabilities(), "member item class")
    return oracle.Draws(members, "member item")


@pytest.mark.parametrize("task", ["cells", "unknown-noise"])
@pytest.mark.slow
def test_only_the_joint_divergence_tells_equal_marginals_apart(task):
    methods = {"linked": lambda problem: baselines.exact_draws(problem, 30), "shuffled": shuffled}
    runs = evaluate(methods, tasks=task, sizes=2, seeds=8, progress=False).runs
    linked, apart = (
        runs[runs["method"] == name].select_dtypes(float).reset_index(drop=True) for name in methods
    )
    marginal = linked.columns.drop(
        [
            "seconds",
            "joint_divergence",
            "joint_standard_error",
            "within_rank",
            "between_rank",
            "placement_error",
        ]
    )
    np.testing.assert_allclose(linked[marginal], apart[marginal], atol=1e-6)
    assert linked["joint_divergence"].mean() < 0.85 * apart["joint_divergence"].mean()


def test_the_joint_divergence_of_one_member_is_ten_marginal_ones():
    for task in ("cells", "gap"):
        row = one(lambda problem: baselines.exact_draws(problem, 1), task)
        assert row["joint_divergence"] == pytest.approx(10 * row["divergence"])


@pytest.mark.slow
def test_the_joint_divergence_listed_and_sampled(monkeypatch):
    truth = tasks("cells")[0].world(10, 0).truth.probabilities().reshape(10, 10, 3)
    members, weights = np.random.default_rng(2).dirichlet([3, 3, 3], (3, 100)), np.array([0.6, 0.3, 0.1])
    outcomes = np.array(list(itertools.product(range(3), repeat=10)))
    true = truth[:, range(10), outcomes].prod(axis=-1)
    mixed = np.tensordot(weights, members.reshape(3, 10, 10, 3)[:, :, range(10), outcomes].prod(axis=-1), 1)
    right = stats.entropy(true, mixed, axis=1).mean()
    method = lambda problem: oracle.Ensemble(members, "member item class", weights=weights)  # noqa: E731
    for measure in ("entropy", "brier"):
        assert one(method, "cells", measure=measure)[["joint_divergence", "joint_standard_error"]].tolist() == [
            pytest.approx(right), 0,
        ]  # fmt: skip
    monkeypatch.setattr(joint, "_LISTED_CLASSES", 0)
    value, error = one(method, "cells")[["joint_divergence", "joint_standard_error"]]
    assert 0 < error < 0.02 * right and value == pytest.approx(right, abs=4 * error)


def test_the_joint_divergence_of_gaussian_members():
    truth = tasks("gap")[0].world(10, 0).truth
    means = truth.mean() + np.array([[-0.2], [0.3]])
    row = one(lambda problem: oracle.Draws(stats.norm(means, 0.3), "member item"), "gap")
    # The sum of the ten standardised outcomes is sufficient, so this is a divergence on one line.
    shifts = np.array([-0.2, 0.3]) / 0.3 * np.sqrt(10)
    right = stats.norm.expect(
        lambda z: stats.norm.logpdf(z) - special.logsumexp(stats.norm.logpdf(z, shifts), b=0.5)
    )
    assert row["joint_standard_error"] < 0.15
    assert row["joint_divergence"] == pytest.approx(right, abs=4 * row["joint_standard_error"])


@pytest.mark.slow
def test_members_need_not_be_normal():
    truth = tasks("gap")[0].world(10, 0).truth
    means = truth.mean() + np.linspace(-1, 1, 10)[:, None]
    row = one(lambda problem: oracle.Draws(stats.t(4, means, 0.4), "member item"), "gap")
    mixed = lambda y: np.log(stats.t.pdf(y, 4, np.linspace(-1, 1, 10), 0.4).mean())  # noqa: E731
    assert row["divergence"] == pytest.approx(
        -stats.norm(0, 0.3).expect(mixed) - stats.norm(0, 0.3).entropy()
    )


def test_members_without_noise_are_graded_by_variance():
    means = np.random.default_rng(0).normal(size=(5, 100))
    row = one(lambda problem: oracle.Draws.gaussian(means, 0, "member item"), "gap", measure="variance")
    assert row["between"] == pytest.approx(means.var(axis=0).mean()) and row["within_error"] == pytest.approx(
        0.09
    )


@pytest.mark.slow
def test_a_measure_of_ones_own():
    own = oracle.Measure(name="gini", entropy=lambda p: 1 - (p**2).sum(axis=-1))
    mine, brier = (one(baselines.exact_draws, "logistic", measure=measure) for measure in (own, "brier"))
    for column in ("between_error", "divergence", "posterior_risk", "control_error"):
        assert mine[column] == pytest.approx(brier[column], abs=1e-6)


@pytest.mark.parametrize("measure", ["entropy", "variance"])
def test_posterior_risk_against_its_definition_by_quadrature(measure):
    exact = baselines.exact(tasks("linear")[0].problem(10, 0))
    method = oracle.NormalNormal(mean=exact.mean + 0.3, variance=exact.variance / 4, noise_variance=0.4)
    nodes, masses = special.roots_hermitenorm(8)
    squares = (exact.mean + np.outer(nodes, np.sqrt(exact.variance)) - method.mean) ** 2
    spread = method.variance + 0.4
    kl = (np.log(spread / 0.25) + (0.25 + squares) / spread - 1) / 2
    definition = masses @ (kl if measure == "entropy" else squares) / masses.sum()
    row = one(lambda problem: method, "linear", measure=measure)
    assert row["posterior_risk"] == pytest.approx(definition.mean(), rel=1e-7)
    assert row["mean_offset"] == pytest.approx(0.09 / exact.variance.mean())


def test_a_prior_of_ones_own_parts_the_gap_from_the_inference():
    problem = tasks("gap")[0].problem(10, 0)

    def information(length, shrunk=1):
        fit = GaussianProcessRegressor(RBF(length), alpha=0.09, optimizer=None).fit(problem.x, problem.y)
        return np.log1p(fit.predict(problem.x_test, return_std=True)[1] ** 2 / shrunk / 0.09) / 2

    own = oracle.GaussianProcess(kernel=RBF(2.0), noise_variance=0.09)
    exact = own.update(problem.x, problem.y).at(problem.x_test)
    narrow = oracle.NormalNormal(mean=exact.mean, variance=exact.variance / 3, noise_variance=0.09)
    for prior in (own, lambda problem: own):
        row = one(lambda problem: narrow, "gap", priors={"m": prior})
        assert row["prior_gap"] == pytest.approx(abs(information(2) - information(0.8)).mean())
        assert row["inference_error"] == pytest.approx(abs(information(2, 3) - information(2)).mean())
        assert row["between_error"] == pytest.approx(abs(information(2, 3) - information(0.8)).mean())
    assert one(lambda problem: narrow, "gap")[["prior_gap", "inference_error"]].isna().all()
    same = one(lambda problem: narrow, "gap", priors={"m": lambda problem: problem.prior})
    assert same["prior_gap"] == 0 and same["inference_error"] == same["between_error"]


def test_a_prior_that_does_not_fit_fails_its_run():
    for prior, cause in (
        (tasks("gap")[0].model, "own prior .* real numbers"),
        (lambda _: 3, "must return a model"),
    ):
        result = evaluate({"m": baselines.exact}, priors={"m": prior}, tasks="cells", seeds=1, progress=False)
        assert result.runs["failure"].str.contains(cause).all()


def test_items_hold_each_inputs_values_and_give_the_auroc():
    task = oracle.Task(
        name="moved", model=tasks("gap")[0].model, inputs=np.arange(200) / 40, shift=lambda x, rng: x + 1.5
    )
    methods = {"draws": baselines.exact_draws, "one": partial(baselines.exact_draws, members=1)}
    result = evaluate(methods, tasks=[task, "gap"], sizes=10, seeds=1, progress=False)
    runs, items = result.runs.set_index(["method", "task"]), result.items
    scores = ["within", "between", "exact_between", "true_entropy", "divergence"]
    np.testing.assert_allclose(items.groupby(["method", "task"], sort=False)[scores].mean(), runs[scores])
    moved = items.query("method == 'draws' and task == 'moved'")
    assert moved["item"].tolist() == list(range(50)) and moved["shifted"].sum() == 25
    np.testing.assert_allclose(
        moved["between"], baselines.exact_draws(task.problem(10, 0)).decompose().between
    )
    assert runs["auroc"].tolist() == pytest.approx(
        [roc_auc_score(moved["shifted"], moved["between"]), np.nan, 0.5, np.nan], nan_ok=True
    )


@pytest.mark.parametrize("task", ["gap", "cells"])
def test_a_bare_forecast_is_graded_on_what_it_has(task):
    def bare(problem):
        q = baselines.exact(problem).predictive
        return q.probabilities().tolist() if problem.classes else stats.norm(q.mean(), np.sqrt(q.variance()))

    row = one(bare, task)
    assert row[["divergence", "posterior_risk"]].tolist() == pytest.approx(
        [row["exact_divergence"], row["exact_between"]]
    )
    assert row[["within", "between", "between_error", "members", "joint_divergence"]].isna().all()


def as_learner(problem):
    def predict(x, y, x_new):
        return problem.prior.update(x, y).at(x_new).predictive.probabilities()

    return oracle.Learner(predict).update(problem.x, problem.y)


SMALL = oracle.Task(name="small", model=tasks("cells")[0].model, inputs=np.linspace(-2, 2, 20))


@pytest.mark.parametrize("measure", ["brier", "variance", "entropy"])
def test_a_probe_has_terms_under_its_own_measure_alone(measure):
    row = one(lambda problem: as_learner(problem).probe("brier", at=problem.x_test), SMALL, measure=measure)
    assert row["divergence"] == pytest.approx(row["exact_divergence"]) and np.isnan(row["members"])
    if measure == "entropy":
        assert np.isnan(row["between"]) and "only its forecast is graded" in row["warnings"]
    else:
        assert max(row["within_error"], row["between_error"]) < 1e-9 < row["between"]


@pytest.mark.slow
def test_a_resampled_learner_is_a_posterior_of_members():
    row = one(
        lambda problem: as_learner(problem).resample(horizon=40, rollouts=40, seed=0, at=problem.x_test),
        SMALL,
    )
    assert row["members"] == 40 and 0.4 < row["between"] / row["exact_between"] < 1
