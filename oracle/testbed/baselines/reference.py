"""Methods that are given the reference: whole, as a few draws, and as its forecast alone."""

import numpy as np
from scipy import stats

import oracle
from oracle.posterior import Posterior
from oracle.testbed.baselines.declaring import uses_task_prior
from oracle.testbed.references import posterior_of
from oracle.testbed.task import Problem


@uses_task_prior
def exact(problem: Problem) -> Posterior:
    """The task's own model, updated. If that is sampled, these are the reference's own draws."""
    return posterior_of(problem.prior, problem.x, problem.y, problem.x_test)


@uses_task_prior
def exact_draws(problem: Problem, members: int = 10) -> Posterior:
    """Independent draws of the whole function from the exact posterior: what a perfect sampler would give."""
    if isinstance(problem.prior, oracle.Sampled):
        chains = exact(problem)
        drawn = chains.likelihood(chains.sample(members, problem.seed))
    elif hasattr(problem.prior, "hypotheses"):
        posterior = problem.prior.update(problem.x, problem.y)
        drawn = posterior.hypotheses(problem.x_test, size=members, seed=problem.seed)
    else:
        raise NotImplementedError("exact draws need a model that can draw whole functions")
    if problem.kind == "classification":
        return oracle.Ensemble(drawn.probabilities(), "member item class")
    return oracle.Draws(drawn, "member item")


@uses_task_prior
def claims_nothing(problem: Problem) -> Posterior:
    """One member, and so no mutual information: its `between_error` is the reference's whole `between`.

    The member is the exact forecast, or for regression the Gaussian with that forecast's mean and variance.
    """
    forecast = exact(problem).predictive
    if problem.kind == "classification":
        return oracle.Ensemble([forecast.probabilities()], "member item class")
    return oracle.Draws(stats.norm([forecast.mean()], np.sqrt([forecast.variance()])), "member item")
