from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oracle
from oracle.experiments.testbed import EXPERIMENT, PRESETS, TASK, networks, own, ranking, starter, trial
from oracle.io.tables import read_table
from oracle.scenarios.units import Unit, number
from oracle.testbed import Evaluation, baselines, leaderboard, tasks
from oracle.testbed.paired import with_error

QUICK = {
    "task": "linear",
    "seeds": 4,
    "bootstrap": True,
    "randomised_priors": False,
    "laplace": False,
    "deep_ensemble": False,
    "mean_field": True,
}
SCENARIO = EXPERIMENT.scenario(QUICK)


@cache
def runs():
    methods = {"<b>mine</b>": baselines.mean_field, "five": partial(baselines.exact_draws, members=5)}
    return oracle.evaluate(methods, tasks="linear", sizes=30, seeds=7, isolate=False, progress=False).runs


def uploaded(table, **options):
    return own.read_runs(read_table(table.to_csv(**options).encode(), "runs.csv"))


def test_the_page_offers_every_default_task():
    assert list(TASK.options) == [task.name for task in tasks()]
    assert {name.replace("_", "-") for name in trial.METHODS} <= set(baselines.ALL)


def test_the_page_ranks_by_the_librarys_numbers():
    table, mine = EXPERIMENT.run(SCENARIO).tables["ranking"].set_index("method"), runs()[:4]
    row = table.loc["Mean field"]
    assert row["between_error"] == pytest.approx(mine["between_error"].mean())
    assert row["between_error_high"] - row["between_error"] == pytest.approx(mine["between_error"].sem())
    assert row["log_loss"] == pytest.approx((mine["divergence"] - mine["exact_divergence"]).mean())
    assert table.index[0] == ranking.EXACT and table["between_error"].is_monotonic_increasing
    bits = EXPERIMENT.run(EXPERIMENT.scenario(QUICK | {"unit": "bits"})).tables["ranking"].set_index("method")
    np.testing.assert_allclose(bits["between_error"] * np.log(2), table["between_error"])
    np.testing.assert_allclose(bits["auroc"], table["auroc"])


@pytest.mark.slow
def test_each_presets_lesson_holds():
    reports = [EXPERIMENT.run(EXPERIMENT.scenario(preset.settings)) for preset in PRESETS]
    detector, noise, few, mean_field, _ = (each.tables["ranking"].set_index("method") for each in reports)
    assert (
        detector["auroc"].idxmax() == "Randomised priors"
        and "ranks Randomised" in reports[0].findings["auroc"]
    )
    assert detector["between_error"]["Randomised priors"] > 3 * detector["between_error"]["Laplace"]
    exact = np.mean(
        [trial.reference("varying-noise", 30, seed).columns["exact_between"] for seed in range(6)]
    )
    assert noise["auroc"]["Deep ensemble"] > 0.9 and noise["between_error"]["Deep ensemble"] > exact / 2
    assert reports[2].findings["faults"].startswith("Exact draws: too few members, as ")
    assert "not that of Deep ensemble and Randomised priors" in reports[0].findings["priors"]
    assert "priors" not in reports[2].findings
    more = EXPERIMENT.run(EXPERIMENT.scenario({**PRESETS[2].settings, "members": 30}))
    assert more.quantities["between_error: Exact draws"] < few["between_error"]["Exact draws"] / 2
    assert "Laplace matches it" in reports[3].findings["answer"]
    assert abs(mean_field["log_loss"]["Mean field"]) < 0.01 < mean_field["between_error"]["Mean field"] / 3
    assert "even the exact posterior misses the truth" in reports[4].findings["truth"]


def test_outsiders_lie_beyond_every_test_input():
    x = tasks("rough")[0].problem(5, 0).x_test
    outside = trial._outside(x)
    assert ((outside > x.max(axis=0)) | (outside < x.min(axis=0))).any(axis=1).all()


def test_the_sentence_on_a_judge_follows_the_numbers():
    noise = np.array([0.01, -0.01, 0.02, -0.02])
    errors = pd.DataFrame({"good": 0.1 + noise, "bad": 0.5 - noise})

    def sentence(good, bad, errors=errors):
        grades = {"between_error": errors, "auroc": pd.DataFrame({"good": good + noise, "bad": bad - noise})}
        return ranking._disagreement(grades, "auroc", Unit())

    assert "ranks bad above good (0.90 against 0.60)" in sentence(0.6, 0.9)
    assert "cannot tell bad from good in 4 repeats" in sentence(
        0.8, 0.8
    ) and "agrees on the one pair" in sentence(0.9, 0.6)
    assert "nothing to disagree with" in sentence(0.6, 0.9, errors.assign(bad=0.1 - noise))


def test_the_sentence_on_log_loss_quotes_its_chart():
    report = EXPERIMENT.run(SCENARIO)
    quoted = report.findings["log_loss"].partition("(")[2].partition(",")[0].split(" against ")
    assert set(quoted) <= {f"{number(value)} nats" for value in report.tables["ranking"]["log_loss"]}


def graded(table, scenario=SCENARIO, **options):
    result = uploaded(table, **options)
    return own.graded(
        result, own.shown_setting(result, scenario), scenario.unit, EXPERIMENT.run(scenario).tables["runs"]
    )


def error_of(runs, method):
    errors = runs["between_error"][runs["method"] == method]
    return with_error(errors.mean(), errors.sem())


@pytest.mark.parametrize("options", [{"index": False}, {}, {"index": False, "sep": ";", "decimal": ","}])
def test_uploaded_runs_get_pythons_numbers_over_all_their_seeds(options):
    report, summary = graded(runs(), **options), Evaluation(runs()).summary()
    for place, method in enumerate(("<b>mine</b>", "five")):
        assert (
            f"'{method}' misses it by {error_of(runs(), method)} nats over 7 seeds"
            in report.findings["answer"]
        )
        assert report.findings[f"method {place}"] == summary.sentences[method]
    assert report.tables["method 1"]["Mean"][:2].tolist() == ["expected entropy", "mutual information"]
    assert {"five (yours)", "Mean field"} < set(report.tables["errors"]["method"])


def test_uploaded_runs_are_shown_in_bits_and_survive_rounding():
    in_bits = runs().assign(between_error=runs()["between_error"] / np.log(2))
    answer = graded(runs(), EXPERIMENT.scenario(QUICK | {"unit": "bits"})).findings["answer"]
    assert f"{error_of(in_bits, 'five')} bits" in answer
    for digits in (2, 3):
        report = graded(runs().round(digits).assign(right_model="TRUE"))
        assert (
            error_of(runs().round(digits), "five") in report.findings["answer"] and "peers" in report.findings
        )


@pytest.mark.parametrize(
    "change",
    [
        {"task": "mine"},
        {"size": 5000},
        {"exact_between": 0.5},
        {"measure": "variance"},
        {"seed": np.arange(14) + 50},
    ],
)
def test_runs_on_other_problems_are_graded_alone(change):
    report = graded(runs().assign(**change))
    assert error_of(runs(), "five") in report.findings["answer"]
    assert report.tables["errors"]["method"].str.endswith("(yours)").all()


def test_runs_are_graded_with_every_baseline_off():
    scenario = EXPERIMENT.scenario(QUICK | dict.fromkeys(trial.METHODS, False))
    assert error_of(runs(), "five") in graded(runs(), scenario).findings["answer"]
    assert "choose one that applies" in EXPERIMENT.run(scenario).findings["answer"]


def test_failures_are_named_and_long_names_stay_apart():
    names = {
        "five": "a very long name, five, for a method",
        "<b>mine</b>": "a very long name, mine, for a method",
    }
    table = runs().replace({"method": names})
    table.loc[[8, 10], ["failure", "traceback"]] = (
        "RuntimeError: no GPU",
        'Traceback:\n  File "a.py", line 1\n    # x, y\n',
    )
    table.loc[0, "divergence"] = np.inf
    report = graded(table)
    assert (
        f"'{names['five']}' on linear at size 30, seed 1, 3 (RuntimeError: no GPU)"
        in report.findings["failures"]
    )
    assert (
        all(name in report.findings["answer"] for name in names.values())
        and "5 seeds" in report.findings["answer"]
    )
    assert report.tables["errors"]["method"].str.contains("yours").sum() == 2
    assert report.tables["method 0"]["Yours"][2] == "∞"
    assert "hold no result" in graded(table.assign(failure="Crash")).findings["answer"]


def test_a_table_of_version_1_is_graded():
    table = pd.read_csv(Path(__file__).parents[1] / "testbed/version-1/runs.csv")
    assert error_of(table[table["task"] == "gap"], "closure") in graded(table).findings["answer"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda runs: runs.drop(columns="seed"), "lacks the columns 'seed'"),
        (lambda runs: runs.assign(measure=["crps", "entropy"] * 7), "must all be under"),
        (lambda runs: runs.assign(seed=0), "Row 3 repeats"),
        (lambda runs: runs.assign(size=2.5), "Row 2 needs whole numbers"),
        (lambda runs: runs.assign(divergence=np.nan), "Row 2 has no failure, yet lacks"),
        (lambda runs: runs.assign(divergence="high"), "'high' is not a number"),
        (lambda runs: runs.assign(version=3), "format version"),
    ],
)
def test_a_table_that_is_not_runs_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        uploaded(change(runs()))


def test_the_setting_shown_follows_the_page_and_the_visitors_choice():
    held = [("mine", 30), ("gap", 30), ("linear", 5000), ("linear", 10), ("linear", 50)]
    result = uploaded(pd.concat([runs().assign(task=task, size=size) for task, size in held]))
    on_gap = EXPERIMENT.scenario({"task": "gap"})
    assert own.shown_setting(result, SCENARIO) == ("linear", 50)
    assert own.shown_setting(result, on_gap, "linear at size 10") == ("gap", 30)
    assert own.shown_setting(result, on_gap, "mine at size 30") == ("mine", 30)
    assert own.to_compare(result, own.Setting("gap", 30), 20) == {
        "task": "gap",
        "size": 30,
        "seed": 0,
        "seeds": 7,
    }
    assert own.to_compare(result, own.Setting("linear", 5000), 20) == {}


@pytest.mark.parametrize("task", ["cells", "gap"])
@pytest.mark.slow
def test_the_pages_program_runs_and_its_file_is_graded(task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenario = EXPERIMENT.scenario(QUICK | {"task": task, "seed": 3, "seeds": 2})
    exec(starter.program(scenario), {})  # noqa: S102
    report = graded(pd.read_csv("runs.csv"), scenario)
    assert "over 2 seeds" in report.findings["answer"] and "peers" in report.findings


def test_the_network_leaderboard_holds_the_stored_runs_numbers():
    stored = leaderboard.stored().runs.query("size == 100 and task == 'network-gap'")
    table = networks.standings(Unit()).tables["errors"].set_index("Method")
    assert table["network-gap"]["mc-dropout"] == error_of(stored, "mc-dropout")


@pytest.mark.slow
def test_methods_that_do_not_apply_are_named():
    assert "Mean field" in EXPERIMENT.run(EXPERIMENT.scenario(QUICK | {"task": "cells"})).findings["unsuited"]
