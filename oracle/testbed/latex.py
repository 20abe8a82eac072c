"""A table of runs as booktabs tables, each of which fits a page."""

from collections.abc import Iterator, Sequence

import pandas as pd

from oracle.measures import Measure
from oracle.testbed import columns
from oracle.testbed.paired import mean_and_error, rounded, with_error
from oracle.testbed.summary import winners

_MOST_ROWS = 36
_WIDTH = 345  # points: the text of LaTeX's own article class
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def tables(runs: pd.DataFrame, scores: list[str], measure: Measure) -> str:
    """Tasks and methods down the side, and sizes and scores across the top."""
    runs = runs[~runs["failure"].astype(str).str.startswith(columns.NOT_APPLICABLE, na=False)]
    return "\n".join(
        _table(page, sizes, scores, measure)
        for sizes in _side_by_side(runs, scores)
        for page in _pages(runs[runs["size"].isin(sizes)])
    )


def _side_by_side(runs: pd.DataFrame, scores: list[str]) -> list[list[int]]:
    """The sizes, in groups whose columns fit the width of a page."""
    room = _WIDTH - 4.4 * runs["method"].astype(str).str.len().max()
    groups: list[list[int]] = []
    left = 0.0
    for size, own in runs.groupby("size"):
        cells = own.groupby(["task", "method"])[scores].agg(
            lambda values: len(with_error(*mean_and_error(values)))
        )
        width = (3.7 * cells.max().clip(lower=10) + 3).sum()
        if not groups or width > left:
            groups, left = [*groups, []], room
        groups[-1].append(size)
        left -= width
    return groups


def _pages(runs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Whole tasks, spread evenly over as few pages as will hold them."""
    heights = runs.groupby("task", sort=False)["method"].nunique() + 0.5  # a rule takes half a row
    pages = -(-heights.sum() // _MOST_ROWS)
    middles = (heights.cumsum() - heights / 2) * pages // heights.sum()
    return (page for _, page in runs.groupby(runs["task"].map(middles)))


def _table(runs: pd.DataFrame, sizes: Sequence[int], scores: list[str], measure: Measure) -> str:
    width = len(scores)
    headings = [columns.heading(score).partition(" ") for score in scores] * len(sizes)
    lines = [
        r"\begin{table}[tp]",
        rf"\caption{{{_caption(runs, scores, measure)}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\smallskip",
        rf"\begin{{tabular}}{{@{{}}l{'r' * width * len(sizes)}@{{}}}}",
        r"\toprule",
        _row(["", *(rf"\multicolumn{{{width}}}{{c}}{{$n = {size}$}}" for size in sizes)]),
        "".join(rf"\cmidrule(l){{{2 + i * width}-{1 + (i + 1) * width}}}" for i in range(len(sizes))),
        _row(["", *(first if second else "" for first, _, second in headings)]),
        _row(["Method", *(second or first for first, _, second in headings)]),
    ]
    for task, of_task in runs.groupby("task", sort=False):
        title = _escaped(task) + " (wrong model)" * (not of_task["right_model"].iloc[0])
        lines += [
            r"\midrule",
            _row([rf"\multicolumn{{{1 + width * len(sizes)}}}{{@{{}}l}}{{\emph{{{title}}}}}"]),
        ]
        at = {size: of_task[of_task["size"] == size] for size in sizes}
        bold = {(size, score): winners(at[size], score) for size in sizes for score in scores}
        for method in of_task["method"].unique():
            cells = [
                _cell(at[size][at[size]["method"] == method], score, method in bold[size, score])
                for size, score in bold
            ]
            lines.append(_row([_escaped(method), *cells]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _caption(runs: pd.DataFrame, scores: list[str], measure: Measure) -> str:
    seeds = runs["seed"].nunique()
    parts = [f"Means over {seeds} seeds, with standard errors." if seeds > 1 else "One seed."]
    for score in scores:
        unit = columns.unit(score, measure)
        parts.append(
            f"{columns.heading(score)}{f' ({unit})' if unit else ''}: {columns.meaning(score, measure)}."
        )
    if seeds > 1 and runs["method"].nunique() > 1:
        parts.append("Bold: the best, and the next while they tie with it (paired test, 5% level).")
    failed = r" $^\dagger$Without the seeds on which the method failed." * bool(runs["failure"].notna().any())
    return _escaped(" ".join(parts)) + " $n$ is the number of training points." + failed


def _cell(runs: pd.DataFrame, score: str, bold: bool) -> str:
    mean, error = map(_number, rounded(*mean_and_error(runs[score][runs["failure"].isna()])))
    text = (rf"\mathbf{{{mean}}}" if bold else mean) + r"{}^\dagger" * bool(runs["failure"].notna().any())
    return f"${text}" + (rf"{{\scriptstyle\,\pm {error}}}$" if error else "$")


def _number(text: str) -> str:
    digits, _, power = text.partition("e")
    if power:
        return rf"{digits}{{\cdot}}10^{{{int(power)}}}"
    return {"∞": r"\infty", "−∞": r"-\infty", "–": r"\mbox{--}"}.get(text, text)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escaped(text: object) -> str:
    return str(text).translate(_ESCAPES)
