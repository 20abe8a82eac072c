"""Models given only as functions that predict, against the terms of their posteriors."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.gaussian_process.kernels import RBF

from oracle.checks.result import Check, compare, planted
from oracle.learners import Learner
from oracle.models.families import DirichletCategorical, GammaExponential, GammaPoisson, NormalInverseGamma
from oracle.models.regression import GaussianProcess, LinearRegression
from oracle.truths.reduction import reduction

_TOLERANCE = 1e-6
_X, _Y, _AT = np.array([-1, 0.2, 0.9]), np.array([-0.5, 0.4, 0.3]), 1.7


def _cases() -> Iterator[tuple[str, str, Learner, float | None, Any]]:
    """A title, a measure, the learner, the input at which it is asked, and the posterior there."""
    family: Any
    for family, measure, y in (
        (DirichletCategorical(alpha=[0.5, 2, 1]), "brier", [0, 2, 2]),
        (GammaPoisson(shape=2, rate=1), "variance", [3, 4, 5]),
        (GammaExponential(shape=3, rate=2), "crps", [0.4, 1.5]),
        (NormalInverseGamma(mean=0, kappa=1, shape=2, scale=1), "variance", [0.3, -1.2]),
    ):
        learner = Learner(lambda y, prior=family: prior.update(y).predictive).update(y)
        yield family.title, measure, learner, None, family.update(y)
    model: Any
    for title, measure, model in (
        (
            "Linear regression",
            "variance",
            LinearRegression(basis=lambda x: np.vander(x, 3), prior_variance=1, noise_variance=0.1),
        ),
        ("Gaussian process", "crps", GaussianProcess(kernel=RBF(1), noise_variance=0.1)),
    ):
        learner = Learner(lambda x, y, new, prior=model: prior.update(x, y).at(new).predictive).update(_X, _Y)
        yield title, measure, learner, _AT, model.update(_X, _Y).at(_AT)


def check_learners(fault: bool) -> Iterator[Check]:
    for title, measure, learner, at, posterior in _cases():
        found, right = planted(learner.probe(measure, at=at), fault), posterior.decompose(measure)
        name = (
            f"{title}, as a function. Between, under {found.definition.noun}: a probe against the posterior"
        )
        yield compare(name, found.between, right.between, _TOLERANCE * right.between)


def check_resampling(fault: bool) -> Iterator[Check]:
    def laplace(y: np.ndarray) -> np.ndarray:
        ones = (y.sum(axis=1) + 1) / (y.shape[1] + 2)
        return np.column_stack([1 - ones, ones])

    for horizon in (10, 100):
        found = Learner(laplace, batched=True).update([0, 1, 1]).resample(horizon, 20_000).decompose()
        right = reduction(DirichletCategorical(alpha=[2, 3]), horizon).promised
        name = (
            f"Laplace's rule, {horizon} imagined outcomes. Mutual information: resampling against the promise"
        )
        yield compare(
            name, planted(found, fault).between, right, 4 * found.standard_error, found.standard_error
        )


GROUPS = {"Learners, probed": check_learners, "Learners, resampled": check_resampling}
