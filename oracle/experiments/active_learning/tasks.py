"""A truth that we know, a model of it, and a pool of inputs whose labels can be bought."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, kl_div

from oracle.experiments.active_learning.learners import CellLearner, GaussianLearner, Learner
from oracle.models.regression import bases, kernels
from oracle.models.regression.cells import CellClassifier
from oracle.numerics import Array
from oracle.scenarios.fields import Choice, Number, Option, options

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


def draw_inputs(settings: Mapping[str, Any], random: np.random.Generator) -> tuple[Array, Array]:
    """Candidates and targets. Both are uniform on [−1, 1], but for the candidates that are outliers."""
    targets = random.uniform(-1, 1, settings["targets"])
    inside, chance = random.uniform(-1, 1, settings["candidates"]), random.random(settings["candidates"])
    outside = np.copysign(1 + (settings["reach"] - 1) * np.abs(inside), inside)
    return np.where(chance < settings["outliers"], outside, inside), targets


@dataclass(frozen=True)
class Regression:
    settings: Mapping[str, Any]

    def truth(self, x: Array) -> Array:
        return CURVES[self.settings["truth"]](x)

    def labels(self, x: Array, random: np.random.Generator) -> Array:
        return self.truth(x) + self.settings["noise"] * random.standard_normal(len(x))

    def nonsense(self, x: Array, random: np.random.Generator) -> Array:
        return 100 * random.standard_normal(len(x))

    def learner(self, pool: Array, targets: Array, drawn: Array, picks: int) -> Learner:
        return GaussianLearner(self._kernel(), self.settings["noise"] ** 2, pool, targets, drawn, picks)

    def divergence(self, x: Array, means: Array, variances: Array) -> Array:
        """KL(truth ‖ predictive) at each x."""
        noise = self.settings["noise"] ** 2
        excess = (means - self.truth(x)) ** 2 - variances
        return (np.log1p(variances / noise) + excess / (variances + noise)) / 2

    def _kernel(self) -> kernels.Kernel:
        if self.settings["model"] == "rbf":
            return kernels.rbf(self.settings["model.length"])
        basis = bases.polynomial(self.settings["model.degree"])
        return lambda first, second: basis(first) @ basis(second).T


@dataclass(frozen=True)
class Classification:
    settings: Mapping[str, Any]

    def truth(self, x: Array) -> Array:
        return expit(LOG_ODDS[self.settings["truth"]](x))

    def labels(self, x: Array, random: np.random.Generator) -> Array:
        return (random.random(len(x)) < self.truth(x)).astype(float)

    def nonsense(self, x: Array, random: np.random.Generator) -> Array:
        return (random.random(len(x)) < 0.5).astype(float)

    def learner(self, pool: Array, targets: Array, drawn: Array, picks: int) -> Learner:
        # An odd reach puts a cell's edges on −1 and 1, however many cells there are between.
        reach = REACH + 1
        prior = CellClassifier.prior(-reach, reach, reach * self.settings["cells"], 2, self.settings["prior"])
        return CellLearner(prior, pool, targets, drawn, picks)

    def divergence(self, x: Array, means: Array, variances: Array) -> Array:
        return kl_div(self.truth(x), means) + kl_div(1 - self.truth(x), 1 - means)
