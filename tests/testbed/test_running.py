import os
import sys
import warnings
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.gaussian_process.kernels import RBF

import oracle
from oracle import progress
from oracle.measures import BRIER
from oracle.testbed import Task, baselines, runner, tasks

METHODS = {"exact": baselines.exact, "draws": partial(baselines.exact_draws, members=3)}
evaluate = partial(
    oracle.evaluate, tasks=["cells", "linear"], sizes=[20, 5], seeds=2, isolate=False, progress=False
)


def same_rows(first, second):
    pd.testing.assert_frame_equal(
        *(each.runs.drop(columns="seconds") for each in (first, second)), check_exact=True
    )


def forest(problem):
    fit = RandomForestClassifier(5, min_samples_leaf=5, random_state=problem.seed).fit(problem.x, problem.y)
    return oracle.Ensemble(
        [tree.predict_proba(problem.x_test) for tree in fit.estimators_], "member item class"
    )


def test_rows_come_in_the_order_of_the_arguments():
    runs = evaluate(METHODS).runs
    order = pd.MultiIndex.from_product([["exact", "draws"], ["cells", "linear"], [20, 5], [0, 1]])
    assert list(runs.columns[:6]) == ["method", "task", "size", "seed", "seconds", "failure"]
    assert list(runs.iloc[:, :4].itertuples(index=False, name=None)) == list(order)
    assert runs["failure"].isna().all() and (runs["seconds"] > 0).all()


def test_by_default_a_measure_takes_the_tasks_that_it_suits():
    chosen = runner.plan(None, 10, 1, BRIER)[0]
    assert chosen == tasks(kind="classification") and runner.plan(None, 10, 1)[0] == tasks()


def test_a_row_does_not_depend_on_what_else_is_run():
    alone = evaluate({"draws": METHODS["draws"]}, tasks="linear", sizes=5, seeds=[1]).runs.drop(
        columns="seconds"
    )
    pd.testing.assert_frame_equal(
        alone, evaluate(METHODS).runs.drop(columns="seconds").tail(1).reset_index(drop=True)
    )


def test_a_method_cannot_spoil_anothers_problem():
    def vandal(problem):
        problem.x[:], problem.y[:], problem.x_test[:] = 0, 0, 0
        return baselines.exact(problem)

    runs = evaluate({"vandal": vandal, "exact": baselines.exact}).runs
    assert (runs["between_error"] == 0).tolist() == [False] * 8 + [True] * 8


def test_a_method_or_a_prior_that_changes_the_model_spoils_nothing():
    def vandal(problem):
        problem.prior.alpha.flags.writeable = True
        problem.prior.alpha[:] = 50
        return problem.prior

    methods = {"vandal": lambda problem: vandal(problem).at(problem.x_test), "exact": baselines.exact}
    before = evaluate({"exact": baselines.exact}, tasks="cells")
    runs = evaluate(methods, priors={"vandal": vandal}, tasks="cells").runs
    assert (runs["between_error"] == 0).tolist() == [False] * 4 + [True] * 4
    assert runs["exact_between"].tolist() == 2 * before.runs["exact_between"].tolist()
    same_rows(evaluate({"exact": baselines.exact}, tasks="cells"), before)


def test_tracebacks_and_warnings_are_kept():
    def noisy(problem):
        for _ in range(3):
            warnings.warn("did not converge", stacklevel=1)
        return baselines.exact(problem) if problem.seed else {}["weights"]

    result = evaluate({"noisy": noisy}, tasks="linear", sizes=5)
    assert result.runs["warnings"].tolist() == ["UserWarning: did not converge"] * 2
    assert '{}["weights"]' in result.runs["traceback"][0] and pd.isna(result.runs["traceback"][1])
    assert "gave warnings in 2 of 2 runs" in result.summary().sentences["noisy"]


def test_each_reference_is_computed_once(monkeypatch):
    calls, update = [], oracle.LinearRegression.update
    monkeypatch.setattr(oracle.LinearRegression, "update", lambda *given: calls.append(1) or update(*given))
    evaluate(dict.fromkeys("abc", baselines.mean_field), tasks="linear")
    assert len(calls) == 4


def test_progress_is_drawn_and_reported(capsys):
    fractions = []
    with progress.listening(
        lambda fraction, doing: doing.startswith("Problem") and fractions.append(fraction)
    ):
        oracle.evaluate(METHODS, tasks="cells", seeds=2, isolate=False)
    assert fractions == [0.25, 0.5, 0.75, 1] and "4/4" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("task", "method", "cause"),
    [
        ("cells", lambda problem: 1 / 0, "ZeroDivisionError"),
        (
            "cells",
            lambda problem: np.full((2, 100, 3), 1 / 3),
            "must return a posterior, such as oracle.Ensemble",
        ),
        ("cells", lambda problem: np.full((100, 3), 0.5), "sum to 1"),
        ("linear", lambda problem: np.zeros(100), r"stats.norm\(means, deviations\), not an array"),
        ("linear", lambda problem: stats.norm(0, 1), r"forecast must have shape \(100,\)"),
        ("linear", lambda problem: baselines.exact(problem).decompose(), "without .decompose"),
        ("linear", lambda problem: sys.exit(0), r"called sys.exit\(0\)"),
        ("linear", lambda problem: None, "not NoneType"),
        ("cells", lambda problem: baselines.exact(problem)[:99], r"shape \(100,\).*not \(99,\)"),
        (
            "cells",
            lambda problem: oracle.Ensemble(np.full((2, 100, 4), 0.25), "member item class"),
            "over 4 classes",
        ),
        (
            "cells",
            lambda problem: oracle.Ensemble(np.full((2, 100, 3), np.nan), "member item class"),
            "NaN|nan",
        ),
        (
            "linear",
            lambda problem: oracle.Draws(stats.norm(np.full((2, 100), np.nan)), "member item"),
            "NaN|nan",
        ),
        (
            "linear",
            lambda problem: oracle.GammaPoisson(shape=np.ones(100), rate=1),
            "over counts.*real numbers",
        ),
    ],
)
def test_a_failure_is_recorded_and_the_rest_go_on(task, method, cause):
    result = evaluate({"bad": method, "good": baselines.exact}, tasks=task, sizes=30)
    bad, good = result.runs[:2], result.runs[2:]
    assert bad["failure"].str.contains(cause).all() and bad["between_error"].isna().all()
    assert good["failure"].isna().all() and bad["exact_between"].tolist() == good["exact_between"].tolist()
    assert "bad failed in 2 of 2 runs" in result.summary().sentences["bad"]


def test_a_class_that_scikit_learn_never_saw_gets_probability_0():
    def by_hand(problem):
        members = np.zeros((5, 100, problem.classes))
        members[..., np.unique(problem.y)] = forest(problem).members.probabilities()
        return oracle.Ensemble(members, "member item class")

    assert {len(set(tasks("cells")[0].problem(2, seed).y)) for seed in range(5)} == {1, 2}
    found, right = (evaluate({"m": method}, tasks="cells", sizes=2, seeds=5) for method in (forest, by_hand))
    same_rows(found, right)
    assert found.runs["failure"].isna().all() and np.isinf(found.runs["divergence"]).all()
    assert "divergence is infinite in 5 of 5 runs" in found.summary().sentences["m"]


def test_a_failure_on_a_missing_class_says_what_to_do():
    runs = evaluate(
        {"m": lambda problem: [][len(set(problem.y))]}, tasks="cells", sizes=[1, 100], seeds=1
    ).runs
    assert runs["failure"].str.contains("lacks class .* problem.classes").tolist() == [True, False]


def test_ctrl_c_inside_scikit_learn_stops_the_run(monkeypatch):
    from sklearn.neural_network import MLPRegressor

    def interrupt(*_):
        raise KeyboardInterrupt

    def network(problem):
        fit = MLPRegressor(hidden_layer_sizes=[2])
        fit._backprop = interrupt
        fit.fit(problem.x, problem.y)
        return baselines.exact(problem)

    with pytest.raises(KeyboardInterrupt):
        evaluate({"network": network})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": baselines.exact}, "functions by name"),
        ({"methods": {"m": 3}}, "functions by name"),
        ({"tasks": []}, "tasks must be one or more"),
        ({"tasks": ["gap", "gap"]}, "each different"),
        ({"tasks": "nothing"}, "no task 'nothing'"),
        ({"sizes": [10, 10]}, "each different"),
        ({"sizes": [0]}, "each size"),
        ({"sizes": [2.5]}, "each size"),
        ({"sizes": [10**6]}, "at most 5,000"),
        ({"tasks": "diabetes", "sizes": [400]}, "'diabetes': there are 342 rows"),
        ({"timeout": 0}, "timeout must be"),
        ({"timeout": 5}, "needs isolate=True"),
        ({"priors": {"other": None}}, "a prior is given for 'other'"),
        ({"priors": {"m": 3}}, "must be a model"),
        ({"priors": tasks("gap")[0].model}, "by the names of methods"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": [-1]}, "each seed"),
        ({"measure": "brier"}, "task 'linear': the measure 'brier'"),
        ({"measure": "nothing"}, "measure must be"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(**{"methods": {"m": lambda problem: pytest.fail("it ran")}} | options)


def own_task(length=1.0, shift=0.0):
    model = oracle.GaussianProcess(kernel=RBF(length), noise_variance=0.1)
    return Task(
        name="../mine", model=model, inputs=np.arange(40) / 9, truth=lambda x: stats.norm(x[:, 0] + shift)
    )


@pytest.mark.slow
def test_workers_give_the_rows_of_a_serial_run(tmp_path):
    methods = METHODS | {
        "local": lambda problem: baselines.deep_ensemble(problem, 2, steps=5),
        "bad": lambda _: 1 / 0,
    }
    options = {"tasks": ["cells", "gap", "logistic", own_task()], "isolate": True}
    serial = evaluate(methods, **options)
    same_rows(evaluate(methods, **options, n_jobs=2, store=tmp_path), serial)
    same_rows(evaluate(methods, **options, store=tmp_path), serial)


@pytest.mark.slow
def test_a_dask_cluster_gives_the_rows_of_a_serial_run(tmp_path):
    distributed = pytest.importorskip("dask.distributed")

    def on_a_worker(problem):
        distributed.get_worker()  # raises anywhere else

    def dying(problem):
        return (
            os._exit(1)
            if (problem.classes, len(problem.y), problem.seed) == (3, 20, 0)
            else baselines.exact(problem)
        )

    methods = {"draws": METHODS["draws"], "dying": dying}
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        result = evaluate(methods, priors={"draws": on_a_worker}, isolate=True, store=tmp_path)
    pd.testing.assert_series_equal(
        result.runs["between"][:8], evaluate({"draws": methods["draws"]}).runs["between"]
    )
    assert (
        result.runs["failure"].str.startswith("Crash", na=False).tolist()
        == [False] * 8 + [True] + [False] * 7
    )


def test_numbered_columns_are_graded_as_their_classes():
    table = pd.DataFrame(np.tile([0.1, 0.2, 0.7], (100, 1)))
    methods = {
        "array": lambda problem: table.to_numpy(),
        "frame": lambda problem: table[[2, 0, 1]],
        "members": lambda problem: oracle.Ensemble([table[[2, 0, 1]]] * 2, "member item class"),
        "half": lambda problem: table.to_numpy(np.float16),
    }
    errors = evaluate(methods, tasks="cells", sizes=[20], seeds=1).runs["divergence"].tolist()
    assert errors[:3] == pytest.approx([errors[0]] * 3) and errors[3] == pytest.approx(errors[0], rel=0.01)


def test_a_resampled_learners_horizon_is_named_beside_its_diagnosis():
    def resampled(problem):
        learner = oracle.Learner(lambda x, y, x_new: np.full((len(x_new), 3), 1 / 3))
        return learner.update(problem.x, problem.y).resample(2, 5, at=problem.x_test)

    result = evaluate({"learner": resampled}, tasks="cells", sizes=[5])
    assert "what 2 imagined outcomes resolve" in " ".join(str(result.summary()).split())
