"""A posterior against a truth that is known only by its outcomes."""

from oracle.truths.verdict.result import OutcomeComparison, compare_outcomes

__all__ = ["OutcomeComparison", "compare_outcomes"]
