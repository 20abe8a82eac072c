"""Where a model goes as data grow: to the member of its class that is nearest the truth."""

from typing import NamedTuple

import numpy as np

from oracle.distributions import Normal
from oracle.experiments.regression.process import Process
from oracle.models.regression import GaussianProcess, LinearRegression
from oracle.numerics import averages
from oracle.numerics.special import LOG_2PI

_DISTINCT = 1e-10  # below this ratio of singular values, least squares cannot tell basis functions apart


class Limit(NamedTuple):
    """Of θ°, the one member that is nearest the truth on average over the inputs."""

    entropy: float
    log_loss: float
    bias: float
    """The mean squared distance from its curve to the true mean."""
    squares: float
    """The mean squared distance from its curve to y."""


def kl_projection(prior: LinearRegression | GaussianProcess, process: Process) -> Limit | str:
    """The limit, or a sentence that says why there is none."""
    x, weights = averages.rule(process.panels(0.05))
    branches = process.truth.branches(x)
    variance = float(weights @ (branches.var(axis=0) + process.truth.noise(x).variance()))
    if np.isinf(variance):
        return (
            "The true noise has infinite variance, so every member of the class is infinitely far from the "
            "truth, and there are no limits to give."
        )
    bias = 0.0  # The RBF kernel's functions come as near as one likes to any mean.
    if isinstance(prior, LinearRegression):
        design, target = np.sqrt(weights)[:, None] * prior.basis(x), np.sqrt(weights) * branches.mean(axis=0)
        design /= np.maximum(np.abs(design).max(axis=0), 1e-12)
        solution, _, rank, _ = np.linalg.lstsq(design, target, rcond=_DISTINCT)
        bias = float(np.sum((target - design @ solution) ** 2))
        if rank < design.shape[1] and bias > 1e-10 * variance:
            return (
                "On these inputs the basis functions are too small or too nearly alike for the best curve to "
                "be found in double precision, so no limits are given."
            )
    squares = variance + bias
    assert not callable(prior.noise_variance)
    noise = prior.noise_variance or squares
    return Limit(
        float(Normal(np.zeros(()), np.sqrt(noise)).entropy()),
        (LOG_2PI + np.log(noise) + squares / noise) / 2,
        bias,
        squares,
    )
