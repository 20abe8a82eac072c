"""A visitor's own table of runs."""

import math
from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments.testbed.trial import SIZES, reference
from oracle.io.tables import Table, numerals
from oracle.messages import listed, quoted
from oracle.scenarios.scenario import Scenario
from oracle.testbed import tasks

MOST_METHODS = 12
_LONGEST_NAME = 24
_NUMBERS = ("size", "seed", "exact_between", "between_error", "true_entropy", "divergence")


def read_runs(table: Table) -> pd.DataFrame:
    """The columns that the page uses, of the runs that did not fail."""
    if missing := [column for column in ("method", "task", *_NUMBERS) if column not in table.columns]:
        raise ValueError(f"This is not a table of runs: it lacks the columns {listed(missing)}.")
    if "measure" in table.columns and (others := sorted(set(table.cells("measure")) - {"entropy"})):
        raise ValueError(f"This page grades by entropy, but these runs were graded by {listed(others)}.")
    runs = pd.DataFrame(
        {column: table.cells(column) for column in ("method", "task")}
        | {
            column: [_number(table, column, *cell) for cell in enumerate(table.cells(column))]
            for column in _NUMBERS
        }
    )
    if (repeated := runs.duplicated(["method", "task", "size", "seed"])).any():
        raise ValueError(f"Row {table.rows[repeated][0]} repeats an earlier method, task, size and seed.")
    runs = runs.dropna()
    if not 0 < runs["method"].nunique() <= MOST_METHODS:
        raise ValueError(
            f"The runs must hold results for 1 to {MOST_METHODS} methods, not {runs['method'].nunique()}."
        )
    short = {
        name: name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 4]}… {number}"
        for number, name in enumerate(runs["method"].unique(), 1)
    }
    return runs.assign(method=runs["method"].map(short) + " (yours)")


def nearest(runs: pd.DataFrame, scenario: Scenario) -> dict[str, Any]:
    """The task and size, among those of the runs that the page can show, that differ least from the scenario's."""
    usable = runs[runs["task"].isin([task.name for task in tasks()]) & runs["size"].isin(SIZES)]
    distance = 100 * (usable["task"] != scenario["task"]) + np.abs(np.log(usable["size"] / scenario["size"]))
    best = usable.loc[distance.nsmallest(1).index]
    return {"task": best["task"].item(), "size": int(best["size"].item())} if len(best) else {}


def matching(runs: pd.DataFrame, task: str, size: int, seeds: range) -> pd.DataFrame:
    """The runs on the page's own problems. Raises ValueError, saying what to choose, if there are too few."""
    on_task = runs[runs["task"] == task]
    if not len(on_task):
        raise ValueError(
            f"They have no result on this task, {task}; they have {listed(list(runs['task'].unique()))}."
        )
    at_size = on_task[on_task["size"] == size]
    if not len(at_size):
        sizes = ", ".join(f"{each:g}" for each in on_task["size"].unique()[:10])
        raise ValueError(f"They have no result with {size} training points; they have {sizes}.")
    same = at_size[at_size["seed"].isin(seeds)].astype({"seed": int})
    if (same.groupby("seed").size() == at_size["method"].nunique()).sum() < 2:
        raise ValueError(
            f"All your methods must have results for at least two of the seeds {seeds[0]} to {seeds[-1]}."
        )
    exact = [reference(task, size, seed).columns["exact_between"] for seed in same["seed"].tolist()]
    if not np.allclose(same["exact_between"], exact, rtol=1e-3, atol=1e-5):
        raise ValueError(
            "Their exact answers are not this page's, so they come from another task or measure."
        )
    return same


def _number(table: Table, column: str, index: int, cell: str) -> float:
    if not cell or numerals.is_missing(cell):
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise ValueError(
            f"Row {table.rows[index]}, column {quoted(column)}: {quoted(cell)} is not a number."
        ) from None
