"""Distributions of the outcome y."""

from oracle.distributions.base import (
    Categorical,
    Counts,
    Density,
    Distribution,
    Normal,
    Positive,
    as_counts,
    pick,
)

__all__ = ["Categorical", "Counts", "Density", "Distribution", "Normal", "Positive", "as_counts", "pick"]
