"""A truth that we know, a model of it, and a pool of inputs whose labels can be bought."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from oracle.experiments.active_learning.learners import CellLearner, GaussianLearner, Learner
from oracle.models.regression import bases, kernels
from oracle.models.regression.cells import CellClassifier
from oracle.numerics import Array
from oracle.scenarios.fields import Choice, Number, Option, options
from oracle.truths.conditional import ConditionalTruth, LogisticTruth, RegressionTruth

CURVES = {"wave": lambda x: np.sin(5 * x), "parabola": lambda x: 2 * x**2 - 1, "line": lambda x: x}
LOG_ODDS = {"half-noise": lambda x: np.where(x < 0, 0.0, 4.0), "wave": lambda x: 4 * np.sin(3 * x)}

_MODELS = {
    "rbf": Option("Gaussian process, RBF", (Number("length", "Length scale", 0.3, 0.05, 3, log=True),)),
    # Past a cubic, an outlier's prior variance is so large that the rank-one updates lose visible digits.
    "polynomial": Option("Polynomial", (Number("degree", "Degree", 1, 0, 3, whole=True),)),
}
_CURVES = {"wave": "A wave, sin 5x", "parabola": "A parabola, 2x² − 1", "line": "A straight line, x"}
_ODDS = {"half-noise": "Half coin flips, half clean", "wave": "A wave"}
TASK = Choice(
    "task",
    "Task",
    "regression",
    {
        "regression": Option(
            "Regression, known noise",
            (
                Choice("truth", "Truth", "wave", options(_CURVES)),
                Choice("model", "Model", "rbf", _MODELS),
                Number("noise", "Noise, σ", 0.1, 0.02, 1, log=True, help="The model knows it."),
            ),
        ),
        "cells": Option(
            "Per-cell classifier",
            (
                Choice("truth", "Truth", "half-noise", options(_ODDS)),
                Number("cells", "Cells from −1 to 1", 8, 1, 40, whole=True),
                Number("prior", "Prior count of each class", 1, 0.1, 10, log=True),
            ),
        ),
    },
)
REACH = 10
JITTER = 0.002
"""How far a near-duplicate lies from its original, at most."""


def draw_inputs(settings: Mapping[str, Any], random: np.random.Generator) -> tuple[Array, Array]:
    """Candidates and targets. Both are uniform on [−1, 1], but for the candidates that are outliers."""
    targets, count = random.uniform(-1, 1, settings["targets"]), settings["candidates"]
    inside, chance = random.uniform(-1, 1, count), random.random(count)
    if settings["copies"] > 1:
        original = random.permutation(count) // settings["copies"]
        inside = np.clip(inside[original] + random.uniform(-JITTER, JITTER, count), -1, 1)
        chance = chance[original]
    outside = np.copysign(1 + (settings["reach"] - 1) * np.abs(inside), inside)
    return np.where(chance < settings["outliers"], outside, inside), targets


class Task(NamedTuple):
    truth: ConditionalTruth
    nonsense: ConditionalTruth
    """Labels that have nothing to do with the truth."""
    learner: Callable[[Array, Array, Array, int], Learner]
    """From the pool, the targets, the inputs to be drawn and the number of picks."""


def regression(settings: Mapping[str, Any]) -> Task:
    if settings["model"] == "rbf":
        kernel = kernels.rbf(settings["model.length"])
    else:
        basis = bases.polynomial(settings["model.degree"])

        def kernel(first: Array, second: Array) -> Array:
            return basis(first) @ basis(second).T

    truth = RegressionTruth(CURVES[settings["truth"]], settings["noise"])
    return Task(
        truth, RegressionTruth(np.zeros_like, 100), partial(GaussianLearner, kernel, settings["noise"] ** 2)
    )


def classification(settings: Mapping[str, Any]) -> Task:
    # An odd reach puts a cell's edges on −1 and 1, however many cells there are between.
    reach = REACH + 1
    prior = CellClassifier.prior(-reach, reach, reach * settings["cells"], 2, settings["prior"])
    return Task(
        LogisticTruth(LOG_ODDS[settings["truth"]]), LogisticTruth(np.zeros_like), partial(CellLearner, prior)
    )
