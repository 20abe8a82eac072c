"""A derivation as a LaTeX document."""

import sympy as sp

from oracle.symbolic.derivation import Derivation
from oracle.symbolic.printing.printers import GREEK, HAT

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,amssymb}
\begin{document}
"""
_SIGNS = {
    **{letter: f"${sp.latex(sp.Symbol(name))}$" for name, letter in GREEK.items()},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{sign: f"\\{sign}" for sign in "#%&"},
    **{sign: f"$\\{sign}$" for sign in "{}_$"},
    "−": "$-$", "²": "$^2$", "′": "$'$", "^": r"\^{}", HAT: r"\^{}", "~": r"$\sim$", "\\": r"$\backslash$",
}  # fmt: skip


def document(derivation: Derivation) -> str:
    """A file that pdfLaTeX compiles by itself."""
    sections = [
        f"\\section{{{step['title']}}}\n{_text(step['rule'])}\n\\[\n{step['latex']}\n\\]\n"
        for step in derivation.displayed_steps()
    ]
    return "\n".join([_PREAMBLE, *sections, "\\end{document}\n"])


def _text(sentence: str) -> str:
    """Plain text, with LaTeX's own signs and those that pdfLaTeX does not know spelled out."""
    return sentence.translate(str.maketrans(_SIGNS))
