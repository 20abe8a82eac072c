"""Ensembles of small ReLU networks, all members trained at once by full-batch Adam.

They are written in NumPy because scikit-learn's networks can neither predict a variance nor add a fixed function.
"""

from typing import Any

import numpy as np
from scipy import special, stats

import oracle
from oracle.numerics import Array
from oracle.testbed.task import Problem

_RATE = 0.03
_DECAY = 1.0  # the precision of a Gaussian prior on each weight
_LEAST_VARIANCE = 0.01  # as a share of the variance of y


def deep_ensemble(problem: Problem, members: int = 10, width: int = 32, steps: int = 200) -> Any:
    """Networks that differ only in their random start (Lakshminarayanan, Pritzel and Blundell 2017).

    Each has one hidden layer, and gives logits, or a mean and a variance. The task's prior is not used.
    """
    return randomised_priors(problem, members, width, steps, prior_scale=0)


def randomised_priors(
    problem: Problem, members: int = 10, width: int = 32, steps: int = 200, prior_scale: float = 3.0
) -> Any:
    """A deep ensemble with an untrained network added to each member (Osband, Aslanides and Cassirer 2018)."""
    rng = np.random.default_rng(problem.seed)
    centre, spread = problem.x.mean(axis=0), problem.x.std(axis=0)
    x, x_test = (
        _with_ones((z - centre) / np.where(spread > 0, spread, 1)) for z in (problem.x, problem.x_test)
    )
    outputs = problem.classes or 2

    def start() -> list[Array]:
        shapes = (x.shape[1], width), (width, outputs), (1, outputs)
        return [rng.standard_normal((members, *shape)) / np.sqrt(shape[0]) for shape in shapes]

    weights, fixed = start(), start()
    weights[1] *= 0.1
    weights[2] *= 0.1
    scale = prior_scale * (np.ones(outputs) if problem.classes else np.array([1.0, 0.0]))
    offset, offset_test = (scale * _forward(fixed, z)[1] for z in (x, x_test))
    if problem.classes:
        labels = np.eye(outputs)[problem.y]
        _train(weights, x, lambda logits: special.softmax(logits + offset, axis=-1) - labels, steps)
        return oracle.Ensemble(_forward(weights, x_test)[1] + offset_test, "member item class", kind="logits")

    level, unit = problem.y.mean(), problem.y.std() or 1.0

    def slope(output: Array) -> Array:
        """Of the Gaussian's negative log likelihood."""
        mean, variance = _gaussian(output + offset)
        pull = (mean - (problem.y - level) / unit) / variance
        return np.stack([pull, (1 / variance - pull**2) / 2 * special.expit(output[..., 1])], axis=-1)

    _train(weights, x, slope, steps)
    mean, variance = _gaussian(_forward(weights, x_test)[1] + offset_test)
    return oracle.Draws(stats.norm(level + unit * mean, unit * np.sqrt(variance)), "member item")


def _with_ones(x: Array) -> Array:
    return np.column_stack([x, np.ones(len(x))])


def _gaussian(output: Array) -> tuple[Array, Array]:
    return output[..., 0], np.logaddexp(0, output[..., 1]) + _LEAST_VARIANCE


def _forward(weights: list[Array], x: Array) -> tuple[Array, Array]:
    hidden = np.maximum(x @ weights[0], 0)
    return hidden, hidden @ weights[1] + weights[2]


def _train(weights: list[Array], x: Array, slope: Any, steps: int) -> None:
    """Update the weights in place. `slope` gives the gradient of the summed loss in the outputs."""
    moments = [(np.zeros_like(weight), np.zeros_like(weight)) for weight in weights]
    for step in range(1, steps + 1):
        hidden, output = _forward(weights, x)
        back = slope(output)
        gradients = (
            x.T @ (back @ weights[1].mT * (hidden > 0)),
            hidden.mT @ back,
            back.sum(axis=1, keepdims=True),
        )
        rate = _RATE * (1 - (step - 1) / steps) * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        for weight, of_loss, (first, second) in zip(weights, gradients, moments, strict=True):
            gradient = of_loss + _DECAY * weight
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            weight -= rate * first / (np.sqrt(second) + 1e-8)
