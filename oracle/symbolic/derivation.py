"""What the engine returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from oracle.results import Split
from oracle.symbolic.pair import Pair, Simplex
from oracle.symbolic.printing.printers import inline, short_names
from oracle.symbolic.printing.typeset import aligned


@dataclass(frozen=True)
class Step:
    title: str
    rule: str
    """The integral or rule used, in plain text."""
    latex: str
    """One `aligned` block, without dollar signs."""
    expression: sp.Expr


@dataclass(frozen=True, kw_only=True)
class Derivation(Split):
    """The three terms as SymPy expressions in the caller's symbols, and the steps that lead to them."""

    steps: tuple[Step, ...] = field(repr=False)
    conditions: tuple[sp.Basic, ...]
    """Relations among the hyperparameters under which the densities are proper and the terms finite."""
    symbols: Mapping[str, sp.Expr] = field(repr=False, hash=False)
    """The hyperparameters, by name."""
    pair: Pair = field(repr=False)
    predictive: sp.Expr = field(repr=False)
    signed_symbols: Mapping[sp.Expr, sp.Expr] = field(repr=False, hash=False)
    """Each symbol with the sign that the engine gave it."""
    positives: tuple[sp.Expr, ...] = field(repr=False)
    """What must be positive, in those symbols, for the densities to be proper."""

    def displayed_steps(self) -> list[dict[str, str]]:
        """The title, the rule and the LaTeX of each step, led by the model."""
        pair = self.pair
        with short_names(pair.hyperparameters, pair.variables) as letters:
            y, theta = inline(pair.outcome[0]), ", ".join(map(inline, pair.parameters))
            notes = {
                "for": [_support(*each) for each in (pair.outcome, *pair.parameters.items())],
                "with": [
                    rf"{letter} = \text{{{name.replace('_', ' ')}}}" for name, letter in letters.items()
                ],
                "all terms finite if": list(map(inline, self.conditions)),
            }
            lines = [rf"\text{{{words} }} " + r",\ ".join(parts) for words, parts in notes.items() if parts]
            model = aligned(
                (rf"p({y} \mid {theta})", [inline(pair.likelihood)]),
                (f"p({theta})", [inline(pair.prior)], *lines),
            )
        rule = "The likelihood, the prior and their supports are all that the engine is given."
        rows = [("Model", rule, model), *((step.title, step.rule, step.latex) for step in self.steps)]
        return [dict(zip(("title", "rule", "latex"), row, strict=True)) for row in rows]

    def _repr_latex_(self) -> str:
        """All the steps as one displayed formula, for a notebook."""
        rows = [
            rf"\textbf{{{k}. {step['title']}}} \\ {step['latex']}"
            for k, step in enumerate(self.displayed_steps(), 1)
        ]
        return "$$\\begin{array}{l}\n" + " \\\\[2ex]\n".join(rows) + "\n\\end{array}$$"

    def _repr_html_(self) -> None:
        """None, or Jupyter would prefer a split's table to the formulas."""


def _support(variable: sp.Expr, where: sp.Set | Simplex) -> str:
    if isinstance(where, Simplex):
        return rf"{inline(variable)} \text{{ in the simplex}}"
    if isinstance(where, sp.Interval):
        return rf"{inline(variable)} \in {inline(where)}"
    first, last = (where.start, where.stop - 1) if isinstance(where, sp.Range) else (where.inf, sp.oo)
    if last == sp.oo:
        rest = rf"{inline(first + 1)}, \dots"
    else:
        rest = inline(last) if last - first == 1 else rf"\dots, {inline(last)}"
    return rf"{inline(variable)} \in \{{{inline(first)}, {rest}\}}"
