"""Each column of a run, against its definition worked out with SciPy alone."""

import itertools

import numpy as np
import pytest
from scipy import integrate, special, stats

import oracle
from oracle.measures import ENTROPY, MEASURES
from oracle.testbed import baselines, evaluate, joint, tasks
from oracle.testbed.scores import Reference
from oracle.testbed.terms import terms_of
from oracle.truths.convert import as_distribution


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
@pytest.mark.filterwarnings("ignore:These draws are independent")
@pytest.mark.slow
def test_posterior_risk_is_the_mean_divergence_over_exact_hypotheses(task, measure):
    """The testbed takes it from exact_between + D(exact q, method's q)."""
    problem = tasks(task)[0].problem(10, 0)
    method = lambda problem: problem.prior.update(problem.x[:4], problem.y[:4]).at(problem.x_test)  # noqa: E731
    exact, q = baselines.exact(problem), method(problem).predictive
    drawn = exact.likelihood(exact.sample(40 if task == "unknown-noise" else 2000, seed=0))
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
        ["seconds", "joint_divergence", "joint_standard_error", "within_rank", "between_rank"]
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


@pytest.mark.parametrize("truth", [stats.norm(3, 0.01), stats.t(3), stats.uniform(-1, 2), stats.cauchy()])
@pytest.mark.parametrize("spread", [1e-9, 1, 300])
@pytest.mark.slow
def test_the_shared_quadrature_for_normal_members_agrees_with_the_general_routes(truth, spread):
    rng, p = np.random.default_rng(0), as_distribution(truth).take(np.zeros(3, dtype=int))
    means, deviations = spread * rng.normal(size=(4, 3)), np.exp(min(spread, 2) * rng.normal(size=(4, 1)))
    draws = oracle.Draws(stats.norm(means, deviations), "member item", weights=[5, 0, 1, 2])
    found, split = terms_of(draws, ENTROPY, [p]), draws.decompose()
    np.testing.assert_allclose(found[:2], [split.within, split.between], rtol=1e-7)
    np.testing.assert_allclose(found.divergences[0], ENTROPY.divergence(p, draws.predictive), rtol=1e-7)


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
