"""The testbed: how far a method's two terms are from the exact Bayesian ones, and from the truth."""

from oracle.testbed.builtin import tasks
from oracle.testbed.evaluation import Evaluation
from oracle.testbed.runner import evaluate
from oracle.testbed.task import Problem, Task

__all__ = ["Evaluation", "Problem", "Task", "evaluate", "tasks"]
