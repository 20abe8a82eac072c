"""A posterior against a truth that is known only by its outcomes."""

from oracle.truths.verdict.result import OutcomeComparison, compare_outcomes
from oracle.truths.verdict.summary import Verdict

__all__ = ["OutcomeComparison", "Verdict", "compare_outcomes"]
