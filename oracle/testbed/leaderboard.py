"""The baselines' runs as Markdown, and the stored runs of the suite "networks"."""

from importlib.resources import files

import pandas as pd

from oracle.testbed import columns
from oracle.testbed.baselines import GIVEN_THE_ANSWER
from oracle.testbed.evaluation import Evaluation
from oracle.testbed.paired import mean_and_error, rounded, with_error
from oracle.testbed.summary import undecided, winners


def stored() -> Evaluation:
    """The baselines on the suite "networks". Reading them needs no extra.

    `uncertainty-oracle testbed leaderboard --suite networks --runs oracle/testbed/network_runs.csv` makes them.
    """
    with (files("oracle.testbed") / "network_runs.csv").open("rb") as file:
        return Evaluation(pd.read_csv(file))


def markdown(result: Evaluation) -> str:
    """At the largest size, the overview and a table for each of three scores. Then the sentences on all sizes."""
    runs, summary = _largest(result), result.summary()
    size, parts = runs["size"].iloc[0], []
    parts += [f"Errors at size {size}, as multiples of the exact between term:", overview(result)]
    for score in ("between_error", "within_error", "divergence"):
        unit = columns.unit(score, result.measure)
        parts += [
            f"{columns.heading(score)} at size {size}{f', in {unit}' if unit else ''}:",
            by_task(result, score),
        ]
    parts.append(
        "Means ± standard errors over seeds. Bold marks the best and its ties, apart from the baselines that are "
        "given the answer, and ? those that the seeds cannot tell from the best."
    )
    return "\n\n".join(
        [*parts, "\n".join(f"- {text}" for text in (*summary.sentences.values(), *summary.notes))]
    )


def overview(result: Evaluation) -> str:
    """A row for each method, best first, over the tasks with a right model that it applies to, at the largest size.

    In each seed, an error is summed over those tasks and divided by the sum of the exact `between`. So a method
    that claims none has a between error of 1.
    """
    runs = _largest(result)
    runs = runs[runs["right_model"]] if runs["right_model"].any() else runs
    settings, rows = Evaluation(runs, result.measure).summary().table, []
    for method, own in runs[runs["failure"].isna() & (runs["method"] != "exact")].groupby("method"):
        sums = own.groupby("seed")[["between_error", "within_error", "exact_between"]].sum()
        between, within = (
            mean_and_error(sums[score] / sums["exact_between"]) for score in ("between_error", "within_error")
        )
        diagnoses = settings["diagnosis"][(settings["method"] == method) & (settings["seeds"] > 0)]
        counts = diagnoses.value_counts()
        usual = f"{'; '.join(sorted(counts.index[counts == counts.max()]))} ({counts.max()}/{len(diagnoses)})"
        auroc = [with_error(*mean_and_error(own["auroc"]))] if runs["auroc"].notna().any() else []
        rows.append((between[0], [str(method), with_error(*between), with_error(*within), *auroc, usual]))
    heading = ["method", "between error", "within error", *(["AUROC"] if runs["auroc"].notna().any() else [])]
    return _table([*heading, "commonest diagnosis (tasks)"], [cells for _, cells in sorted(rows)])


def by_task(result: Evaluation, score: str) -> str:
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


def _largest(result: Evaluation) -> pd.DataFrame:
    return result.runs[result.runs["size"] == result.runs["size"].max()]


def _table(heading: list[str], rows: list[list[str]]) -> str:
    first, *others = (f"| {' | '.join(cells)} |" for cells in (heading, *rows))
    return "\n".join([first, "|---" * len(heading) + "|", *others])
