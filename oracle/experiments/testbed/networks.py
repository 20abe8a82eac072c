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
    is_complete = everywhere.groupby("seed").size() == len(tasks)
    means = everywhere.groupby("seed").mean()[is_complete]
    order = list(means.mean().sort_values(kind="stable").index)
    competing = [method for method in order if method not in baselines.GIVEN_THE_ANSWER]
    better = against_nothing(means[competing], means[_NOTHING])[BETTER]
    answer = (
        f"Over {len(tasks)} tasks at {size} training points, the least error in the mutual information is that of "
        f"{competing[0]}: {with_error(*mean_and_error(means[competing[0]]))} {unit.name}. To claim none at all errs "
        f"by {with_error(*mean_and_error(means[_NOTHING]))}, and {len(means)} seeds show "
        f"{joined(better) or 'no method'} to be better than that."
    )
    rows = [
        [method, *(with_error(*mean_and_error(scores.loc[task, method])) for task in tasks)]
        for method in [*order, *(each for each in scores if each not in order)]
    ]
    return Report({}, {"answer": answer}, {"errors": pd.DataFrame(rows, columns=["Method", *tasks])})
