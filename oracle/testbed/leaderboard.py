"""The baselines' runs as Markdown, and the stored runs of the suite "networks"."""

import math
from importlib.resources import files

import pandas as pd

from oracle.testbed import columns
from oracle.testbed.baselines import GIVEN_THE_ANSWER
from oracle.testbed.evaluation import Evaluation
from oracle.testbed.paired import mean_and_error, rounded
from oracle.testbed.summary import undecided, winners


def stored() -> Evaluation:
    """The baselines on the suite "networks". Reading them needs no extra.

    `uncertainty-oracle testbed leaderboard --suite networks --sizes 100 --runs oracle/testbed/network_runs.csv`
    makes them again.
    """
    with (files("oracle.testbed") / "network_runs.csv").open("rb") as file:
        return Evaluation(pd.read_csv(file))


def markdown(result: Evaluation) -> str:
    """At the largest size, the overview and a table for each of three scores. Then the sentences on all sizes."""
    runs, summary = _largest(result), result.summary()
    size = runs["size"].iloc[0]
    parts = [f"Errors at size {size}, as multiples of the exact between term:", overview(result)]
    for score in ("between_error", "within_error", "divergence"):
        unit = columns.unit(score, result.measure)
        parts += [
            f"{columns.heading(score)} at size {size}{f', in {unit}' if unit else ''}:",
            _by_task(result, score),
        ]
    parts.append(
        "Means ± standard errors over seeds. Bold marks the best and its ties, apart from the baselines that are "
        "given the answer, and ? those that the seeds cannot tell from the best."
    )
    return "\n\n".join(
        [*parts, "\n".join(f"- {text}" for text in (*summary.sentences.values(), *summary.notes))]
    )


def overview(result: Evaluation) -> str:
    """A row for each method over the tasks with a right model, at the largest size.

    In each seed, an error is summed over the tasks and divided by the sum of the exact `between`. So a method that
    claims none has a between error of 1. The best come first, and those that apply to fewer tasks last.
    """
    runs = _largest(result)
    runs = runs[runs["right_model"]] if runs["right_model"].any() else runs
    settings, has_shift = Evaluation(runs, result.measure).summary().table, runs["auroc"].notna().any()
    rows = []
    for method, own in runs[runs["failure"].isna()].groupby("method"):
        sums = own.groupby("seed")[["between_error", "within_error", "exact_between"]].sum()
        between, within = (sums[score] / sums["exact_between"] for score in ("between_error", "within_error"))
        counts = settings["diagnosis"][
            (settings["method"] == method) & (settings["seeds"] > 0)
        ].value_counts()
        commonest = "; ".join(sorted(counts.index[counts == counts.max()]))
        scores = [between, within, own["auroc"]] if has_shift else [between, within]
        cells = [str(method), *map(_two_decimals, scores), f"{commonest} ({counts.max()}/{counts.sum()})"]
        rows.append((-counts.sum(), between.mean(), cells))
    heading = ["method", "between error", "within error", *(["AUROC"] if has_shift else [])]
    return _table([*heading, "commonest diagnosis (tasks)"], [cells for *_, cells in sorted(rows)])


def _by_task(result: Evaluation, score: str) -> str:
    """A row for each task at the largest size, and a column for each method that applies to any."""
    runs, rows = _largest(result), []
    methods = [
        method
        for method, own in runs.groupby("method", sort=False)
        if not columns.is_not_applicable(own).all() and (method != "exact" or score == "divergence")
    ]
    for task, own in runs.groupby("task", sort=False):
        competing = own[~own["method"].isin(GIVEN_THE_ANSWER)]
        marks = dict.fromkeys(winners(competing, score), "**{}**") | dict.fromkeys(
            undecided(competing, score), "{}?"
        )
        cells = [str(task) if own["right_model"].iloc[0] else f"{task} (wrong model)"]
        for method in methods:
            mean, error = rounded(*mean_and_error(own[score][own["method"] == method]))
            cells.append(" ± ".join(filter(None, [marks.get(method, "{}").format(mean), error])))
        rows.append(cells)
    return _table(["task", *methods], rows)


def _two_decimals(values: pd.Series) -> str:
    return " ± ".join(f"{value:.2f}" for value in mean_and_error(values) if not math.isnan(value)) or "–"


def _largest(result: Evaluation) -> pd.DataFrame:
    return result.runs[result.runs["size"] == result.runs["size"].max()]


def _table(heading: list[str], rows: list[list[str]]) -> str:
    first, *others = (f"| {' | '.join(cells)} |" for cells in (heading, *rows))
    return "\n".join([first, "|---" * len(heading) + "|", *others])
