"""Densities in, expressions out."""

from oracle.symbolic.derivation import Derivation, Step
from oracle.symbolic.engine import (
    DERIVATIONS,
    derive,
    derive_pair,
    expansion,
    prove_identity,
    reverse_information,
)
from oracle.symbolic.evaluation.program import MPMATH_LOCK
from oracle.symbolic.exact import evaluate
from oracle.symbolic.pair import Pair, Simplex

__all__ = [
    "DERIVATIONS",
    "MPMATH_LOCK",
    "Derivation",
    "Pair",
    "Simplex",
    "Step",
    "derive",
    "derive_pair",
    "evaluate",
    "expansion",
    "prove_identity",
    "reverse_information",
]
