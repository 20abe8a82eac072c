from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import oracle
from oracle.experiments.testbed import EXPERIMENT, PRESETS, TASK, ranking, trial
from oracle.experiments.testbed.own import nearest, read_runs
from oracle.io.tables import read_table
from oracle.scenarios.units import Unit
from oracle.testbed import baselines, tasks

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
    return oracle.evaluate(methods, tasks="linear", sizes=30, seeds=4, progress=False).runs


def uploaded(table, **options):
    return read_runs(read_table(table.to_csv(**options).encode(), "runs.csv"))


def test_the_page_offers_every_task_and_baseline():
    assert list(TASK.options) == [task.name for task in tasks()]
    assert ["exact", *trial.METHODS] == [name.replace("-", "_") for name in baselines.ALL]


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
    assert reports[2].findings["faults"] == "Exact draws: too few members."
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
    assert "cannot tell bad from good" in sentence(0.8, 0.8) and "agrees on the one pair" in sentence(
        0.9, 0.6
    )
    assert "nothing to disagree with" in sentence(0.6, 0.9, errors.assign(bad=0.1 - noise))


@pytest.mark.parametrize("options", [{"index": False}, {}, {"index": False, "sep": ";", "decimal": ","}])
@pytest.mark.slow
def test_uploaded_runs_stand_beside_the_baselines(options):
    report = ranking.run(SCENARIO, uploaded(runs(), **options))
    table = report.tables["ranking"].set_index("method")
    for score in ("between_error", "log_loss"):
        assert table[score]["<b>mine</b> (yours)"] == pytest.approx(table[score]["Mean field"])
    assert np.isnan(table["auroc"]["five (yours)"]) and "own" not in report.findings


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda runs: runs.assign(task="gap"), "no result on this task, linear; they have 'gap'"),
        (lambda runs: runs.assign(size=100), "with 30 training points; they have 100"),
        (lambda runs: runs.assign(seed=runs["seed"] + 3), "at least two of the seeds 0 to 3"),
        (lambda runs: runs[~runs.index.isin([0, 1, 6, 7])], "at least two of the seeds 0 to 3"),
        (lambda runs: runs.assign(exact_between=0.5), "another task or measure"),
        (lambda runs: runs[runs["seed"] < 3], "the 3 of these 4 seeds"),
    ],
)
@pytest.mark.slow
def test_runs_on_other_problems_are_not_mixed_in(change, said):
    report = ranking.run(SCENARIO, uploaded(change(runs())))
    assert said in report.findings["own"]
    assert report.tables["ranking"]["method"].str.contains("yours").any() == ("3 of these" in said)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda runs: runs.drop(columns="seed"), "lacks the columns 'seed'"),
        (lambda runs: runs.assign(measure="crps"), "graded by 'crps'"),
        (lambda runs: runs.assign(seed=0), "Row 3 repeats"),
        (lambda runs: runs.assign(divergence="high"), "'high' is not a number"),
    ],
)
def test_a_table_that_is_not_runs_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        uploaded(change(runs()))


def test_an_upload_leads_to_its_nearest_task_and_size():
    settings = [("mine", 30), ("gap", 30), ("linear", 5000), ("linear", 10), ("linear", 50)]
    table = uploaded(pd.concat([runs().assign(task=task, size=size) for task, size in settings]))
    assert nearest(table, SCENARIO) == {"task": "linear", "size": 50}
    assert nearest(table, EXPERIMENT.scenario()) == {"task": "gap", "size": 30}
    assert nearest(table[table["task"] == "mine"], SCENARIO) == {}


@pytest.mark.slow
def test_long_names_stay_apart_and_an_infinite_loss_is_named():
    table = runs().assign(method="a very long name for a method: " + runs()["method"])
    table.loc[0, "divergence"] = np.inf
    report = ranking.run(SCENARIO, uploaded(table))
    assert report.tables["ranking"]["method"].str.contains("… [12] ").sum() == 2
    assert "log loss of a very long name for… 1 (yours) is infinite" in report.findings["undrawn"]


@pytest.mark.slow
def test_methods_that_do_not_apply_are_named():
    assert "Mean field" in EXPERIMENT.run(EXPERIMENT.scenario(QUICK | {"task": "cells"})).findings["unsuited"]
    with pytest.raises(ValueError, match="Choose a method"):
        EXPERIMENT.run(
            EXPERIMENT.scenario(QUICK | {"task": "cells", "exact_draws": False, "bootstrap": False})
        )
