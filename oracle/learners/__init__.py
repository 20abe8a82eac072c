"""Learners that only predict: their split, and tests of whether they are Bayesian."""

from oracle.learners.learner import Learner
from oracle.learners.probing import Probe
from oracle.learners.resampling import Resampled

__all__ = ["Learner", "Probe", "Resampled"]
