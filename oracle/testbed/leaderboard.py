"""The baselines on the built-in tasks, as the Markdown in docs/testbed.md."""

from oracle.testbed import columns
from oracle.testbed.evaluation import Evaluation
from oracle.testbed.paired import mean_and_error, rounded
from oracle.testbed.summary import winners

_REFERENCES = ["exact", "exact-draws"]  # they are given the answer, so they do not compete


def markdown(result: Evaluation) -> str:
    """A table for each of three scores at the largest size, and the summary's sentences on all sizes."""
    size = result.runs["size"].max()
    runs = result.runs[result.runs["size"] == size]
    parts = []
    for score in ("between_error", "within_error", "divergence"):
        methods = [name for name in runs["method"].unique() if name != "exact" or score == "divergence"]
        lines = [_row(["task", *methods]), "|---" * (len(methods) + 1) + "|"]
        for task, own in runs.groupby("task", sort=False):
            bold = winners(own[~own["method"].isin(_REFERENCES)], score)
            cells = [str(task) + " (wrong model)" * (not own["right_model"].iloc[0])]
            for method in methods:
                mean, error = rounded(*mean_and_error(own[score][own["method"] == method]))
                cells.append((f"**{mean}**" if method in bold else mean) + f" ± {error}" * bool(error))
            lines.append(_row(cells))
        unit = columns.unit(score, result.measure)
        parts += [
            f"{columns.heading(score)} at size {size}{f', in {unit}' if unit else ''}:",
            "\n".join(lines),
        ]
    summary = result.summary()
    return "\n\n".join(
        [*parts, "\n".join(f"- {text}" for text in (*summary.sentences.values(), *summary.notes))]
    )


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
