import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process.kernels import RBF

import oracle
from oracle.testbed import Task, baselines, tasks

GP = oracle.GaussianProcess(kernel=RBF(), noise_variance=0.1)
ROWS = np.random.default_rng(0).normal(size=(410, 2))
PINNED = json.loads((Path(__file__).parent / "pinned.json").read_text())
BUILT_IN = tasks() + tasks(suite="networks")
every_task = pytest.mark.parametrize("task", BUILT_IN, ids=lambda task: task.name)


def marks(task):
    """Values from the start, the middle and the end of a world, and sums over all of it."""
    world = task.world(250, 3)
    problem = world.problem
    means = world.truth.probabilities()[:, 1] if problem.classes else world.truth.mean()
    ramp = np.arange(250)
    if isinstance(task.model, oracle.Sampled):  # its truth shows its model, and its posterior is too slow
        terms = []
    else:
        split = task.model.update(problem.x[:10], problem.y[:10]).at(problem.x_test[:3]).decompose()
        terms = [split.within.mean(), split.between.mean()]
    return [
        *problem.x[[0, 120, 249], -1], *problem.y[[0, 120, 249]], *problem.x_test[[0, 99], 0], *means[[0, 99]],
        ramp @ problem.x.sum(axis=1) / 250, ramp @ problem.y / 250, problem.x_test.sum(),
        world.truth.entropy().mean(), *terms,
    ]  # fmt: skip


@every_task
def test_name_size_and_seed_fix_the_data_and_the_model(task):
    """Published results rest on pinned.json: add to it for a new task, and never change an entry."""
    np.testing.assert_allclose(marks(task), PINNED[task.name], rtol=0, atol=2e-6)


def test_no_task_has_gone():
    assert list(PINNED) == [task.name for task in BUILT_IN]
    assert len(tasks(kind="regression")) == 9 and len(tasks(kind="classification")) == 4
    assert [task.name for task in tasks() if task.truth] == ["heavy-tails", "wrong-curve", "flipped-labels"]


@pytest.mark.parametrize(
    "task",
    [
        *BUILT_IN,
        Task(name="rows", model=GP, inputs=ROWS),
        Task(name="by column", model=GP, inputs=lambda n, rng: rng.normal(size=(2, n)).T),
        Task(name="sorted", model=GP, inputs=lambda n, rng: np.sort(rng.normal(size=n))),
    ],
    ids=lambda task: task.name,
)
def test_sizes_are_nested_in_one_world(task):
    small, middle, large = (task.world(size, 1) for size in (7, 120, 310))
    assert np.array_equal(small.problem.y, middle.problem.y[:7])
    assert np.array_equal(middle.problem.x, large.problem.x[:120])
    assert np.array_equal(small.problem.x_test, large.problem.x_test)
    assert np.array_equal(middle.problem.y, large.problem.y[:120])
    assert np.array_equal(small.truth.mean(), large.truth.mean())
    assert not np.array_equal(small.problem.x, task.problem(7, 2).x)


@pytest.mark.parametrize("task", tasks(), ids=lambda task: task.name)
def test_built_in_data_use_no_models_sampler(task, monkeypatch):
    for name in ("sample", "hypotheses"):
        monkeypatch.setattr(type(task.model), name, None)
    assert len(task.problem(5, 0).y) == 5


def test_the_truth_at_further_inputs_belongs_to_the_same_world():
    task = tasks("gap")[0]
    world = task.world(20, 0)
    np.testing.assert_allclose(
        world.truth_at(world.problem.x_test[:5]).mean(), world.truth.mean()[:5], atol=0.01
    )


def test_the_gap_has_test_inputs_and_no_data():
    problem = tasks("gap")[0].problem(300, 0)
    assert (np.abs(problem.x) >= 1).all() and (np.abs(problem.x_test) < 1).sum() > 20


def test_a_sorted_sampler_still_gives_a_fair_small_sample():
    x = Task(name="grid", model=GP, inputs=lambda n, rng: np.linspace(0, 1, n)).problem(10, 0).x
    assert x.shape == (10, 1) and np.ptp(x) > 0.5


def test_an_arrays_rows_are_split_without_overlap():
    problem = Task(name="rows", model=GP, inputs=ROWS).problem(310, 0)
    assert sorted(np.vstack([problem.x, problem.x_test]).tolist()) == sorted(ROWS.tolist())


@every_task
def test_a_problem_holds_nothing_of_the_truth(task):
    problem = task.problem(5, 0)
    names = [field.name for field in dataclasses.fields(problem)]
    assert (
        names == ["x", "y", "x_test", "kind", "classes", "seed", "prior"] and problem.prior is not task.model
    )
    assert problem.kind == task.kind and (problem.classes is None) == (task.kind == "regression")


def test_a_prior_that_is_changed_in_place_changes_nothing_else():
    task = Task(name="mine", model=oracle.GaussianProcess(kernel=RBF(), noise_variance=0.1), inputs=ROWS)
    world = task.world(10, 0)
    before = world.reference().decompose().between
    world.problem.copy().prior.kernel.length_scale = 50
    assert world.problem.prior.kernel.length_scale == 1
    world.problem.prior.kernel.length_scale = 50
    assert np.array_equal(world.reference().decompose().between, before)
    assert np.array_equal(task.problem(10, 0).y, world.problem.y)
    assert (world.reference(world.problem.prior).decompose().between < before).all()


def test_a_shift_replaces_the_last_test_inputs_and_nothing_else():
    plain = Task(name="mine", model=GP, inputs=ROWS).world(20, 0)
    moved = Task(name="mine", model=GP, inputs=ROWS, shift=lambda x, rng: x + 9).world(20, 0)
    assert plain.shifted is None and moved.shifted.tolist() == [False] * 50 + [True] * 50
    np.testing.assert_allclose(moved.problem.x_test, plain.problem.x_test + 9 * moved.shifted[:, None])
    assert np.array_equal(moved.problem.x, plain.problem.x)

    picked = Task(name="mine", model=GP, inputs=ROWS, shift=ROWS[:7] + 9).world(20, 0)
    assert sorted(picked.problem.x_test[picked.shifted].tolist()) == sorted((ROWS[:7] + 9).tolist())


def test_the_shifted_digits_are_real_images_moved_one_pixel():
    from sklearn.datasets import load_digits

    pixels, world = load_digits().data, tasks("digits-shift")[0].world(10, 0)
    images = (
        (world.problem.x_test * pixels.var(axis=0).mean() ** 0.5 + pixels.mean(axis=0))
        .round()
        .reshape(-1, 8, 8)
    )
    images[world.shifted] = np.roll(images[world.shifted], -1, axis=2)
    assert set(map(tuple, images.reshape(-1, 64))) <= set(map(tuple, pixels))
    assert world.problem.classes == world.task.prior_attributes["classes"] == 10
    assert "32 tanh units" in world.task.description


def test_a_given_truth_makes_the_outcomes():
    task = Task(name="mine", model=GP, inputs=ROWS, truth=lambda x: stats.uniform(10 * x[:, 0], 2))
    problem = task.problem(300, 0)
    assert stats.kstest(problem.y - 10 * problem.x[:, 0], stats.uniform(0, 2).cdf).pvalue > 0.01


def test_a_mixture_may_be_the_truth():
    def truth(x):
        return oracle.Mixture([stats.norm(x[:, 0] - 9), stats.norm(x[:, 0] + 9)], weights=[0.25, 0.75])

    problem = Task(name="mine", model=GP, inputs=ROWS, truth=truth).problem(300, 0)
    mixed = lambda z: 0.25 * stats.norm.cdf(z + 9) + 0.75 * stats.norm.cdf(z - 9)  # noqa: E731
    assert stats.kstest(problem.y - problem.x[:, 0], mixed).pvalue > 0.01


def test_two_classes_may_be_given_as_a_bernoulli():
    model, inputs = tasks("logistic")[0].model, ROWS[:, :1]
    chance = lambda x: stats.norm.cdf(x[:, 0])  # noqa: E731
    truths = lambda x: stats.bernoulli(chance(x)), lambda x: np.column_stack([1 - chance(x), chance(x)])
    methods = {"draws": baselines.exact_draws}
    first, second = (
        oracle.evaluate(
            methods, tasks=Task(name="t", model=model, inputs=inputs, truth=truth), sizes=10, seeds=1
        ).runs
        for truth in truths
    )
    for column in ("between_error", "divergence", "true_entropy", "joint_divergence"):
        assert first[column][0] == pytest.approx(second[column][0])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": ""}, "name"),
        ({"model": oracle.BetaBernoulli(alpha=1, beta=1)}, "update.*at"),
        ({"inputs": [[1.0, np.nan]] * 20}, "inputs"),
        ({"inputs": ROWS[:3]}, "at least 8 rows"),
        ({"inputs": ROWS[:20]}, "15 rows to train on"),
        ({"inputs": lambda n, rng: np.zeros((3, 1))}, "must return n rows"),
        ({"shift": lambda x: x + 1}, r"shift must be a function \(x, rng\)"),
        ({"shift": np.zeros((60, 3))}, r"shift must give inputs of shape \(50, 2\), not \(50, 3\)"),
        ({"truth": 3}, "must be a function"),
        ({"truth": lambda x: np.sin(x[:, 0])}, "A truth returns a distribution"),
        (
            {"model": oracle.LogisticRegression(basis=np.vander, prior_variance=1)},
            r"model failed on x of shape \(2, 2\)",
        ),
        ({"truth": lambda x: np.full((len(x), 2), 0.5)}, "gives 2 classes, but the model is of real numbers"),
        (
            {"truth": lambda x: stats.poisson(np.ones(len(x)))},
            "gives counts, but the model is of real numbers",
        ),
    ],
)
def test_a_task_that_cannot_work_is_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        Task(**{"name": "mine", "model": GP, "inputs": ROWS} | changes).problem(30, 0)


def test_unknown_names_and_kinds_are_refused():
    with pytest.raises(ValueError, match=r"no task 'classification'.*'logistic'"):
        tasks("classification")
    with pytest.raises(ValueError, match="kind must be"):
        tasks(kind="counts")
    with pytest.raises(ValueError, match="suite must be one of 'default', 'networks'"):
        tasks(suite="network")
