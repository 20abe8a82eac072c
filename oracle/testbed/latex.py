"""A table of runs as booktabs tables, each of which fits a page."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import pandas as pd

from oracle.measures import Measure
from oracle.messages import quoted
from oracle.testbed import columns
from oracle.testbed.paired import mean_and_error, rounded, with_error
from oracle.testbed.summary import undecided, winners

_EXACT_ROW = "Exact value"
_MOST_ROWS = 40
_WIDTH = 345  # points: the text of LaTeX's own article class
_EXACT = {
    "within_error": "exact_within",
    "between_error": "exact_between",
    "inference_error": "exact_between",
    "prior_gap": "exact_between",
    "control_error": "exact_between",
    "divergence": "exact_divergence",
}
"""The exact posterior's value that gives each score its scale."""

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon varphi chi psi omega"
)
_SIGNS = dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", _GREEK.split(), strict=True)) | {
    "Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Ξ": "Xi", "Π": "Pi", "Σ": "Sigma", "Υ": "Upsilon",
    "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega", "ϵ": "epsilon", "ϕ": "phi", "ℓ": "ell", "±": "pm", "×": "times",
    "·": "cdot", "≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq", "∞": "infty", "→": "to", "√": "surd",
}  # fmt: skip
_ESCAPES = (
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: rf"\ensuremath{{\{name}}}" for character, name in _SIGNS.items()}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "[": "{[}",
        "*": "{*}",
    }
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$", "ο": "o", "⁄": "/"}
    | {character: character for character in "ßæÆœŒøØłŁı–—‘’“”…"}  # LaTeX's default fonts have these
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def tables(runs: pd.DataFrame, scores: list[str], measure: Measure, label: str | None = None) -> str:
    """Tasks and methods down the side, and sizes and scores across the top."""
    check_label(label)
    runs = runs[~columns.is_not_applicable(runs)]
    parts = [
        (page, sizes)
        for sizes in _side_by_side(runs, scores)
        for page in _pages(runs[runs["size"].isin(sizes)])
    ]
    return "\n".join(
        _table(page, sizes, scores, measure, f"{label}-{number}" if label and number > 1 else label)
        for number, (page, sizes) in enumerate(parts, 1)
    )


def check_label(label: str | None) -> None:
    if label is not None and not (isinstance(label, str) and re.fullmatch(r"[\w:./+-]+", label, re.ASCII)):
        raise ValueError(
            f"a label may hold letters, digits and _:./+-, as in 'tab:results', not {quoted(label)}"
        )


def _side_by_side(runs: pd.DataFrame, scores: list[str]) -> list[list[int]]:
    """The sizes, in groups whose columns fit the width of a page."""
    room = _WIDTH - 4.4 * max(runs["method"].astype(str).str.len().max(), len(_EXACT_ROW))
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
    heights = runs.groupby("task", sort=False)["method"].nunique() + 2.5  # its title, exact values and rule
    pages = -(-heights.sum() // _MOST_ROWS)
    middles = (heights.cumsum() - heights / 2) * pages // heights.sum()
    return (page for _, page in runs.groupby(runs["task"].map(middles)))


def _table(
    runs: pd.DataFrame, sizes: Sequence[int], scores: list[str], measure: Measure, label: str | None
) -> str:
    width = len(scores)
    headings = [columns.heading(score).partition(" ") for score in scores] * len(sizes)
    lines = [
        r"\begin{table}[tp]",
        rf"\caption{{{_caption(runs, scores, measure)}}}" + (rf"\label{{{label}}}" if label else ""),
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}\smallskip",
        rf"\begin{{tabular}}{{@{{}}l{'r' * width * len(sizes)}@{{}}}}",
        r"\toprule",
        _row(["", *(rf"\multicolumn{{{width}}}{{c}}{{$n = {size}$}}" for size in sizes)]),
        "".join(rf"\cmidrule(l){{{2 + i * width}-{1 + (i + 1) * width}}}" for i in range(len(sizes))),
        _row(["", *(first if second else "" for first, _, second in headings)]),
        _row(["Method", *(second or first for first, _, second in headings)]),
    ]
    for task, of_task in runs.groupby("task", sort=False):
        title = _escaped(task if of_task["right_model"].iloc[0] else f"{task} (wrong model)")
        lines += [
            r"\midrule",
            _row([rf"\multicolumn{{{1 + width * len(sizes)}}}{{@{{}}l}}{{\emph{{{title}}}}}"]),
        ]
        at = {size: of_task[of_task["size"] == size] for size in sizes}
        marks = {
            (size, score): dict.fromkeys(winners(at[size], score), "bold")
            | dict.fromkeys(undecided(at[size], score), "?")
            for size in sizes
            for score in scores
        }
        if _EXACT.keys() & scores:
            worlds = {
                size: own.groupby("seed")[list(set(_EXACT.values()))].first() for size, own in at.items()
            }
            exact = [_cell(worlds[size][_EXACT[score]]) if score in _EXACT else "" for size, score in marks]
            lines.append(_row([rf"\emph{{{_EXACT_ROW}}}", *exact]))
        for method in of_task["method"].unique():
            cells = []
            for (size, score), marked in marks.items():
                own = at[size][at[size]["method"] == method]
                failed = own["failure"].notna()
                cells.append(_cell(own[score][~failed], marked.get(method), failed.any()))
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
    if _EXACT.keys() & scores:
        parts.append(f"{_EXACT_ROW}: the exact posterior's own value of the term or the divergence.")
    if seeds > 1 and runs["method"].nunique() > 1:
        parts.append(
            "Bold: the best mean, and those shown to be within a quarter of it. A question mark: the seeds cannot "
            "tell this method from the best (paired 95% intervals)."
        )
    failed = (
        r" $^\dagger$Without the seeds on which the method failed." if runs["failure"].notna().any() else ""
    )
    return _escaped(" ".join(parts)) + " $n$ is the number of training points." + failed


def _cell(values: pd.Series, mark: str | None = None, has_failures: bool = False) -> str:
    mean, error = map(_number, rounded(*mean_and_error(values)))
    text = rf"\mathbf{{{mean}}}" if mark == "bold" else mean
    if signs := ("?" if mark == "?" else "") + (r"\dagger" if has_failures else ""):
        text += f"{{}}^{{{signs}}}"
    return f"${text}" + (rf"{{\scriptstyle\,\pm {error}}}$" if error else "$")


def _number(text: str) -> str:
    digits, _, power = text.partition("e")
    if power:
        return rf"{digits}{{\cdot}}10^{{{int(power)}}}"
    return {"∞": r"\infty", "−∞": r"-\infty", "–": r"\mbox{--}"}.get(text, text)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escaped(text: object) -> str:
    """For pdfLaTeX without further packages. A character that its fonts lack is given by its code point."""
    parts: list[str] = []
    characters = " ".join(str(text).split())
    for character in "".join(
        each if each in _ESCAPES else unicodedata.normalize("NFD", each) for each in characters
    ):
        plain = unicodedata.normalize("NFKC", character)
        if character in _ESCAPES or (character.isascii() and character.isprintable()):
            parts.append(_ESCAPES.get(character, character))
        elif character in _ACCENTS and parts:
            parts[-1] = f"\\{_ACCENTS[character]}{{{parts[-1]}}}"
        elif plain != character:
            place = unicodedata.decomposition(character).partition(" ")[0]
            command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(place, "")
            parts.append(f"{command}{{{_escaped(plain)}}}")
        else:
            parts.append(f"{{[}}U+{ord(character):04X}]")
    return "".join(parts)
