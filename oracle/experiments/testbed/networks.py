"""The leaderboard of the network suite, from the runs that come with the package."""

from functools import cache

import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.testbed.trial import in_unit
from oracle.scenarios.units import Unit
from oracle.testbed import baselines, leaderboard
from oracle.testbed.columns import joined
from oracle.testbed.paired import mean_and_error, with_error
from oracle.testbed.summary import BETTER, against_nothing

_NOTHING = "claims-nothing"


@cache
def standings(unit: Unit) -> Report:
    """Each method's error in the mutual information on each task, at the largest size."""
    runs = leaderboard.stored().runs
    size = runs["size"].max()
    runs = in_unit(runs[(runs["size"] == size) & runs["failure"].isna() & (runs["method"] != "exact")], unit)
    scores = runs.pivot(index=["task", "seed"], columns="method", values="between_error")
    tasks = list(runs["task"].unique())
    everywhere = scores.loc[:, scores.notna().groupby("task").any().all()].dropna()
    sums = everywhere.groupby("seed").sum()
    shares = sums.div(sums[_NOTHING], axis="index")  # to claim nothing errs by the exact value
    order = list(shares.mean().sort_values(kind="stable").index)
    competing = [method for method in order if method not in baselines.GIVEN_THE_ANSWER]
    better = against_nothing(shares[competing], shares[_NOTHING])[BETTER]
    answer = (
        f"Of the methods that apply to all {len(tasks)} tasks, at {size} training points, {competing[0]} errs least in "
        f"the mutual information: by {with_error(*mean_and_error(shares[competing[0]]))} times its exact value. Over "
        f"{len(shares)} seeds, claiming none at all is beaten by {joined(better) or 'none of them'}."
    )
    undeclared = [method for method in competing if runs["prior_gap"][runs["method"] == method].isna().any()]
    priors = f"Each has the task's architecture and prior{f', but for {joined(undeclared)}' if undeclared else ''}."
    rows = [
        [method, *(with_error(*mean_and_error(scores.loc[task, method])) for task in tasks)]
        for method in [*order, *(each for each in scores if each not in order)]
    ]
    return Report(
        {}, {"answer": answer, "priors": priors}, {"errors": pd.DataFrame(rows, columns=["Method", *tasks])}
    )
