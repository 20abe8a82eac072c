"""Ensembles of networks that are trained apart.

Where the task's model is a `BayesianNetwork`, they take its architecture and prior. Elsewhere, or if `width` is
given, each is one hidden layer of 32 (or `width`) ReLU units, and gives logits, or a mean and a variance.
"""

import numpy as np
from scipy import special, stats

import oracle
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.testbed.baselines.declaring import uses_network_prior
from oracle.testbed.baselines.task_network import TaskNetwork
from oracle.testbed.baselines.training import Layers, adam, forward, gradients
from oracle.testbed.task import Problem

_RATE = 0.03
_DECAY = 1.0  # the precision of a Gaussian prior on each weight
_LEAST_VARIANCE = 0.01  # as a share of the variance of y


@uses_network_prior
def deep_ensemble(
    problem: Problem, members: int = 10, width: int | None = None, steps: int = 200
) -> Posterior:
    """Networks that differ only in their random start (Lakshminarayanan, Pritzel and Blundell 2017)."""
    return randomised_priors(problem, members, width, steps, prior_scale=0)


@uses_network_prior
def randomised_priors(
    problem: Problem,
    members: int = 10,
    width: int | None = None,
    steps: int = 200,
    prior_scale: float | None = None,
) -> Posterior:
    """A deep ensemble with an untrained network added to each member (Osband, Aslanides and Cassirer 2018).

    That network is multiplied by `prior_scale`: by default 1 if it is a draw from the task's prior, and else 3.
    """
    if width is not None or not isinstance(problem.prior, oracle.BayesianNetwork):
        return _relu_ensemble(problem, members, width or 32, steps, 3 if prior_scale is None else prior_scale)
    network, scale = TaskNetwork(problem), 1 if prior_scale is None else prior_scale
    fixed = network.draw(members)
    offset, offset_test = (scale * network.values(fixed, x)[-1] for x in (problem.x, problem.x_test))
    layers = network.fit(members, steps, lambda layers: network.gradient(layers, offset))
    return network.posterior(layers, offset_test)


def _relu_ensemble(problem: Problem, members: int, width: int, steps: int, prior_scale: float) -> Posterior:
    rng = np.random.default_rng(problem.seed)
    centre, spread = problem.x.mean(axis=0), problem.x.std(axis=0)
    x, x_test = ((z - centre) / np.where(spread > 0, spread, 1) for z in (problem.x, problem.x_test))
    outputs = problem.classes or 2

    def start() -> Layers:
        shapes = (x.shape[1] + 1, width), (width, outputs), (1, outputs)
        first, *last = (rng.standard_normal((members, *shape)) / np.sqrt(shape[0]) for shape in shapes)
        return [first, np.concatenate(last, axis=1)]

    layers, fixed = start(), start()
    layers[1] *= 0.1
    scale = prior_scale * (np.ones(outputs) if problem.classes else np.array([1.0, 0.0]))
    offset, offset_test = (scale * forward(fixed, z, "relu")[-1] for z in (x, x_test))
    level, unit = problem.y.mean(), problem.y.std() or 1.0

    def slope(output: Array) -> Array:
        """Of the negative log likelihood."""
        if problem.classes:
            return special.softmax(output + offset, axis=-1) - np.eye(outputs)[problem.y]
        mean, variance = _gaussian(output + offset)
        pull = (mean - (problem.y - level) / unit) / variance
        return np.stack([pull, (1 / variance - pull**2) / 2 * special.expit(output[..., 1])], axis=-1)

    def gradient() -> Layers:
        of_data = gradients(layers, x, "relu", slope)
        return [each + _DECAY * layer for each, layer in zip(of_data, layers, strict=True)]

    adam(layers, gradient, steps, _RATE)
    output = forward(layers, x_test, "relu")[-1] + offset_test
    if problem.classes:
        return oracle.Ensemble(output, "member item class", kind="logits")
    mean, variance = _gaussian(output)
    return oracle.Draws(stats.norm(level + unit * mean, unit * np.sqrt(variance)), "member item")


def _gaussian(output: Array) -> tuple[Array, Array]:
    return output[..., 0], np.logaddexp(0, output[..., 1]) + _LEAST_VARIANCE
