"""Classifiers whose hypotheses are logits."""

from oracle.models.classification.gaussian import GaussianLogits
from oracle.models.classification.logistic import LogisticRegression

__all__ = ["GaussianLogits", "LogisticRegression"]
