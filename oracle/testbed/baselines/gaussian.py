"""Gaussian approximations to the posterior of a linear or logistic model's weights."""

from typing import Any

import numpy as np
from scipy import optimize, special

import oracle
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.testbed.baselines.declaring import uses_task_prior
from oracle.testbed.baselines.task_network import bayes_by_backprop
from oracle.testbed.task import Problem


@uses_task_prior
def laplace(problem: Problem) -> Posterior:
    """The Gaussian at the posterior's mode, with its curvature (MacKay 1992).

    Unknown noise is fixed at its mode. With known noise, this is the exact posterior.
    """
    features = _features(problem)
    if problem.classes:
        mean, precision = logistic_mode(features, problem.y, problem.prior.prior_variance)
        return _posterior(problem, mean, np.linalg.inv(precision))
    mean, precision, noise = _linear_mode(problem, features)
    return _posterior(problem, mean, np.linalg.inv(precision), noise)


@uses_task_prior
def mean_field(problem: Problem) -> Posterior:
    """The independent Gaussian weights that maximise the evidence lower bound. Unknown noise is at its mode."""
    if isinstance(problem.prior, oracle.BayesianNetwork):
        return bayes_by_backprop(problem)
    features = _features(problem)
    if not problem.classes:
        mean, precision, noise = _linear_mode(problem, features)
        return _posterior(problem, mean, np.diag(1 / precision.diagonal()), noise)

    prior_variance, signs = problem.prior.prior_variance, 2 * problem.y[:, None] - 1
    nodes, masses = special.roots_hermitenorm(60)
    masses /= masses.sum()

    def loss(parameters: Array) -> tuple[float, Array]:
        mean, log_variance = np.split(parameters, 2)
        variance = np.exp(log_variance)
        spread = np.sqrt(features**2 @ variance)
        margins = signs * ((features @ mean)[:, None] + spread[:, None] * nodes)
        miss = special.expit(-margins)
        from_prior = ((mean**2 + variance) / prior_variance - log_variance).sum() / 2
        by_mean = mean / prior_variance - features.T @ (signs * miss @ masses)
        curvature = 1 / prior_variance + (features**2).T @ (miss * (1 - miss) @ masses)
        value = from_prior - (special.log_expit(margins) @ masses).sum()
        return value, np.append(by_mean, (variance * curvature - 1) / 2)

    mode, precision = logistic_mode(features, problem.y, prior_variance)
    start = np.append(mode, -np.log(precision.diagonal()))
    mean, log_variance = np.split(optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x, 2)
    return _posterior(problem, mean, np.diag(np.exp(log_variance)))


def logistic_mode(features: Array, y: Array, prior_variance: Any) -> tuple[Array, Array]:
    """The most probable weights, and the negative Hessian of the log posterior there."""

    def loss(weights: Array) -> tuple[float, Array]:
        logits = features @ weights
        value = (np.logaddexp(0, logits) - y * logits).sum() + (weights**2 / prior_variance).sum() / 2
        return value, features.T @ (special.expit(logits) - y) + weights / prior_variance

    def precision(weights: Array) -> Array:
        p = special.expit(features @ weights)
        return features.T * (p * (1 - p)) @ features + np.eye(len(weights)) / prior_variance

    mode = optimize.minimize(
        loss, np.zeros(features.shape[1]), jac=True, hess=precision, method="trust-exact"
    ).x
    return mode, precision(mode)


def _features(problem: Problem) -> Array:
    if not hasattr(problem.prior, "basis") or problem.classes not in (None, 2):
        raise NotImplementedError("it needs a linear or logistic model")
    return np.asarray(problem.prior.basis(problem.x), dtype=float)


def _linear_mode(problem: Problem, features: Array) -> tuple[Array, Array, float]:
    """The most probable weights, their precision given the noise, and the noise variance."""
    prior, (size, width) = problem.prior, features.shape
    noise = prior.noise_variance or 1.0  # unknown noise scales the prior too, and so drops out of the mode
    precision = features.T @ features / noise + np.eye(width) / prior.prior_variance
    mean = np.linalg.solve(precision, features.T @ problem.y / noise)
    if prior.noise_prior is None:
        return mean, precision, noise
    shape, scale = prior.noise_prior
    squares = problem.y @ (problem.y - features @ mean)
    noise = (scale + squares / 2) / (shape + (size + width) / 2 + 1)
    return mean, precision / noise, noise


def _posterior(problem: Problem, mean: Array, covariance: Array, noise: float | None = None) -> Posterior:
    features = np.asarray(problem.prior.basis(problem.x_test), dtype=float)
    centre, variance = features @ mean, (features @ covariance * features).sum(axis=1)
    if noise is None:
        return oracle.GaussianLogits(mean=centre, variance=variance)
    return oracle.NormalNormal(mean=centre, variance=variance, noise_variance=noise)
