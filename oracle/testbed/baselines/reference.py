"""The exact posterior, whole and as a few draws."""

from typing import Any

import oracle
from oracle.testbed.task import Problem


def exact(problem: Problem) -> Any:
    """The task's own model, updated."""
    return problem.prior.update(problem.x, problem.y).at(problem.x_test)


def exact_draws(problem: Problem, members: int = 10) -> Any:
    """Independent draws of the whole function from the exact posterior: what a perfect sampler would give."""
    if not hasattr(problem.prior, "hypotheses"):
        raise NotImplementedError("exact draws need a model that can draw whole functions")
    posterior = problem.prior.update(problem.x, problem.y)
    drawn = posterior.hypotheses(problem.x_test, size=members, seed=problem.seed)
    if problem.kind == "classification":
        return oracle.Ensemble(drawn.probabilities(), "member item class")
    return oracle.Draws(drawn, "member item")
