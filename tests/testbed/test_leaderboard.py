"""The stored runs of the suite "networks", and the page that quotes them."""

from pathlib import Path

import numpy as np
import pytest

from oracle.measures import ENTROPY
from oracle.testbed import baselines, leaderboard, tasks

PAGE = Path(__file__).parents[2] / "docs/leaderboard.md"


@pytest.fixture(scope="module")
def stored():
    return leaderboard.stored()


def test_the_page_quotes_the_stored_runs(stored):
    assert leaderboard.overview(stored) in PAGE.read_text(encoding="utf-8")


def test_every_baseline_ran_on_every_task_against_an_admitted_reference(stored):
    runs = stored.runs
    assert list(runs["method"].unique()) == list(baselines.ALL)
    assert list(runs["task"].unique()) == [task.name for task in tasks(suite="networks")]
    assert runs["failure"][runs["method"] != "laplace"].isna().all()
    assert (runs["reference_error"] < 0.05 * runs["exact_between"]).all()
    declared = runs["prior_gap"][~runs["method"].isin(["laplace", "random-forest"])]
    assert (declared == 0).all()


def test_the_references_mutual_information_is_their_real_error_over_worlds(stored):
    exact = stored.runs[stored.runs["method"] == "exact"]
    ratios = (exact["exact_divergence"] / exact["exact_between"]).groupby(exact["seed"]).mean()
    assert abs(ratios.mean() - 1) < 3 * ratios.sem() < 0.3


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in baselines.ALL if name not in (*baselines.GIVEN_THE_ANSWER, "laplace")]
)
def test_the_stored_runs_are_those_of_todays_baselines(stored, name):
    runs = stored.runs.set_index(["method", "task", "size", "seed"])
    terms = baselines.ALL[name](tasks("network-classes")[0].problem(100, 0)).terms(ENTROPY)
    wanted = runs.loc[(name, "network-classes", 100, 0), ["within", "between"]].astype(float)
    np.testing.assert_allclose([terms.within.mean(), terms.between.mean()], wanted, rtol=0.05, atol=1e-4)


def test_the_overview_is_in_multiples_of_claiming_nothing(stored):
    runs = stored.runs[stored.runs["method"].isin(["claims-nothing", "mean-field"])]
    runs = runs.assign(
        between_error=runs["between_error"].where(runs["method"] != "mean-field", runs["exact_between"] / 4)
    )
    rows = leaderboard.overview(type(stored)(runs)).splitlines()[2:]
    assert rows[0].startswith("| mean-field | 0.25 ± 0.00 |") and rows[1].startswith(
        "| claims-nothing | 1.00 ± 0.00 |"
    )
