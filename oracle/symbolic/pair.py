"""What the engine is given: two densities and their supports."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class Simplex:
    """The probability vectors over `size` classes, indexed from 0."""

    size: sp.Symbol


@dataclass(frozen=True)
class Pair:
    """A likelihood p(y|θ) and a prior p(θ). Every other symbol in them is a hyperparameter."""

    likelihood: sp.Expr
    prior: sp.Expr
    outcome: tuple[sp.Symbol, sp.Set]
    parameters: Mapping[sp.Symbol, sp.Set | Simplex]

    @property
    def variables(self) -> set[sp.Expr]:
        return {self.outcome[0], *self.parameters}

    @property
    def hyperparameters(self) -> set[sp.Expr]:
        return sp.Tuple(self.likelihood, self.prior, self.outcome[1]).free_symbols - self.variables

    def __hash__(self) -> int:
        return hash((self.likelihood, self.prior, self.outcome, frozenset(self.parameters.items())))
