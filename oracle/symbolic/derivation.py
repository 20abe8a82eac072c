"""What the engine returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from oracle.results import Split
from oracle.symbolic.export import latex
from oracle.symbolic.pair import Pair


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
    """The three terms as SymPy expressions in the caller's symbols, and the working."""

    steps: tuple[Step, ...] = field(repr=False)
    conditions: tuple[sp.Basic, ...]
    """Relations among the hyperparameters under which the densities are proper and the terms finite."""
    symbols: Mapping[str, sp.Expr] = field(repr=False, hash=False)
    """The hyperparameters, by name."""
    pair: Pair = field(repr=False)
    predictive: sp.Expr = field(repr=False)
    _signed: Mapping[sp.Expr, sp.Expr] = field(repr=False, hash=False)
    """Each symbol with the sign that the engine gave it."""
    _positives: tuple[sp.Expr, ...] = field(repr=False)
    """What must be positive, in those symbols, for the densities to be proper."""

    def _repr_latex_(self) -> str:
        return latex.formula(self)

    def _repr_html_(self) -> None:
        """None, or Jupyter would prefer a split's table to the formulas."""
