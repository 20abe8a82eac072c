"""Observed outcomes: how they are matched to a posterior's items and classes, and what each item's outcomes show."""

from oracle.outcomes.observed import Matched, Outcomes
from oracle.outcomes.tally import Tally

__all__ = ["Matched", "Outcomes", "Tally"]
