"""A baseline tells `evaluate` its prior by the attribute `declared_prior`, as an entry in `priors` would."""

from collections.abc import Callable
from typing import Any, TypeVar

from oracle.sampled import BayesianNetwork
from oracle.testbed.task import Problem

Method = TypeVar("Method", bound=Callable[..., Any])


def uses_task_prior(method: Method) -> Method:
    vars(method)["declared_prior"] = _task_prior
    return method


def uses_network_prior(method: Method) -> Method:
    """For a method that takes the task's prior only where that is a network's, and elsewhere declares none."""
    vars(method)["declared_prior"] = _network_prior
    return method


def _task_prior(problem: Problem) -> Any:
    return problem.prior


def _network_prior(problem: Problem) -> BayesianNetwork | None:
    return problem.prior if isinstance(problem.prior, BayesianNetwork) else None
