"""Densities in, expressions out."""

from oracle.symbolic.pair import Pair, Simplex

__all__ = ["Pair", "Simplex"]
