"""Distributions of the outcome y. Those that one family alone uses are in its file."""

from oracle.distributions.base import (
    Counts,
    Density,
    Distribution,
    Formula,
    Kind,
    Positive,
    as_counts,
    over_log_probs,
    over_outcomes,
)
from oracle.distributions.categorical import Categorical, Tabulated, pick
from oracle.distributions.normal import Normal

__all__ = [
    "Categorical", "Counts", "Density", "Distribution", "Formula", "Kind", "Normal", "Positive", "Tabulated",
    "as_counts", "over_log_probs", "over_outcomes", "pick",
]  # fmt: skip
