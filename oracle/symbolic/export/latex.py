"""A derivation as LaTeX: step by step, as one formula, and as a document."""

from typing import TYPE_CHECKING

import sympy as sp
from sympy.printing.pretty.pretty_symbology import greek_unicode

from oracle.symbolic.pair import Simplex
from oracle.symbolic.spelling import HAT, inline, lettered
from oracle.symbolic.typeset import board

if TYPE_CHECKING:
    from oracle.symbolic.derivation import Derivation

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,amssymb}
\begin{document}
"""
_SIGNS = {
    **{letter: f"${sp.latex(sp.Symbol(name))}$" for name, letter in greek_unicode.items()},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{sign: f"\\{sign}" for sign in "#%&"},
    **{sign: f"$\\{sign}$" for sign in "{}_$"},
    "−": "$-$", "²": "$^2$", "′": "$'$", "^": r"\^{}", HAT: r"\^{}", "~": r"$\sim$", "\\": r"$\backslash$",
}  # fmt: skip


def steps(derivation: "Derivation") -> list[dict[str, str]]:
    """The title, the rule and the LaTeX of each step, led by the model."""
    pair = derivation.pair
    with lettered(pair.hyperparameters, pair.variables) as letters:
        y, theta = inline(pair.outcome[0]), ", ".join(map(inline, pair.parameters))
        notes = {
            "for": [_support(*each) for each in (pair.outcome, *pair.parameters.items())],
            "with": [rf"{letter} = \text{{{name.replace('_', ' ')}}}" for name, letter in letters.items()],
            "all terms finite if": list(map(inline, derivation.conditions)),
        }
        lines = [rf"\text{{{words} }} " + r",\ ".join(parts) for words, parts in notes.items() if parts]
        model = board(
            (rf"p({y} \mid {theta})", [inline(pair.likelihood)]),
            (f"p({theta})", [inline(pair.prior)], *lines),
        )
    rule = "The likelihood, the prior and their supports are all that the engine is given."
    rows = [("Model", rule, model), *((step.title, step.rule, step.latex) for step in derivation.steps)]
    return [dict(zip(("title", "rule", "latex"), row, strict=True)) for row in rows]


def _support(variable: sp.Expr, where: sp.Set | Simplex) -> str:
    if isinstance(where, Simplex):
        return rf"{inline(variable)} \text{{ in the simplex}}"
    if isinstance(where, sp.Interval):
        return rf"{inline(variable)} \in {inline(where)}"
    first, last = (where.start, where.stop - 1) if isinstance(where, sp.Range) else (where.inf, sp.oo)
    rest = (
        rf"{inline(first + 1)}, \dots" if last == sp.oo else r"\dots, " * (last - first != 1) + inline(last)
    )
    return rf"{inline(variable)} \in \{{{inline(first)}, {rest}\}}"


def formula(derivation: "Derivation") -> str:
    """All the steps as one displayed formula, for a notebook."""
    rows = [
        rf"\textbf{{{k}. {step['title']}}} \\ {step['latex']}" for k, step in enumerate(steps(derivation), 1)
    ]
    return "$$\\begin{array}{l}\n" + " \\\\[2ex]\n".join(rows) + "\n\\end{array}$$"


def document(derivation: "Derivation") -> str:
    """A file that pdfLaTeX compiles by itself."""
    sections = [
        f"\\section{{{step['title']}}}\n{_text(step['rule'])}\n\\[\n{step['latex']}\n\\]\n"
        for step in steps(derivation)
    ]
    return "\n".join([_PREAMBLE, *sections, "\\end{document}\n"])


def _text(sentence: str) -> str:
    """Plain text, with LaTeX's own signs and those that pdfLaTeX does not know spelled out."""
    return sentence.translate(str.maketrans(_SIGNS))
