"""The models that have an input x, and the quadrature for likelihoods that are not conjugate."""

from collections.abc import Callable, Iterator
from typing import Any

import mpmath
import numpy as np

from oracle.checks.result import TERMS, Check, compare, planted
from oracle.io.examples import EXAMPLES
from oracle.models import location_scale
from oracle.models.families import NormalInverseGamma, NormalNormal
from oracle.models.regression import GaussianProcess, LinearRegression, bases, kernels
from oracle.numerics import Array
from oracle.symbolic import MPMATH_LOCK

Regression = LinearRegression | GaussianProcess
_ALGEBRA = 1e-7  # what the regression models promise
_DIGITS = 70


def known_noise(model: Regression) -> float | None:
    assert not callable(model.noise_variance)
    return model.noise_variance


def against_algebra(
    title: str, route: str, prior: Regression, x: Array, y: Array, at: float, solved: Any, fault: bool
) -> Iterator[Check]:
    """The model at one input, against the family member that another solution of the same system implies.

    `solved` holds the function's mean and variance there, and the data's penalised sum of squares. With
    unknown noise, the last two are for σ² = 1.
    """
    mean, variance, squares = map(float, solved)
    right: NormalNormal | NormalInverseGamma
    if isinstance(prior, LinearRegression) and prior.noise_prior:
        shape, scale = prior.noise_prior[0] + len(x) / 2, prior.noise_prior[1] + squares / 2
        right = NormalInverseGamma(
            mean=mean, kappa=1 / variance if variance else np.inf, shape=shape, scale=scale
        )
    else:
        right = NormalNormal(mean=mean, variance=variance, noise_variance=known_noise(prior) or 1.0)
    model = prior.update(x, y).at(at)
    split, exact = planted(model.decompose(), fault), right.exact(17)
    tolerance = _ALGEBRA * max(abs(mean), float(right.predictive.scale))
    yield compare(f"{title}. Predictive mean: {route}", model.mean, mean, tolerance)
    for term, label in TERMS.items():
        reference = float(getattr(exact, term))
        tolerance = _ALGEBRA * max(abs(reference), term != "between")
        yield compare(f"{title}. {label}: {route}", getattr(split, term), reference, tolerance)


def _solve(mp: Any, kernel: Callable[[Any, Any], Any], noise: float, x: Array, y: Array, at: float) -> Any:
    """Condition a joint Normal on y, by the textbook's inverse."""
    inputs, target, values = list(map(mp.mpf, x)), mp.mpf(at), mp.matrix(y.tolist())
    inverse = (mp.matrix([[kernel(a, b) for a in inputs] for b in inputs]) + noise * mp.eye(len(x))) ** -1
    cross = mp.matrix([kernel(a, target) for a in inputs])
    mean, explained, squares = (
        (left.T * inverse * right)[0] for left, right in ((cross, values), (cross, cross), (values, values))
    )
    return mean, kernel(target, target) - explained, squares


def check_regression(fault: bool) -> Iterator[Check]:
    mp = mpmath.mp.clone()
    mp.dps = _DIGITS
    years = np.array([*range(1990, 2011, 2), 2000.0, 2000.0])
    y = np.sin(years / 3) + 0.5 * np.random.default_rng(0).standard_normal(len(years))

    def cubic(a: Any, b: Any) -> Any:
        return 4 * sum((a * b) ** power for power in range(4))

    def smooth(a: Any, b: Any) -> Any:
        return 2 * mp.exp(-((a - b) ** 2) / 50)

    linear: dict[str, Any] = {"basis": bases.polynomial(3), "prior_variance": 4}
    cases: dict[str, tuple[Regression, Any]] = {
        "Cubic in raw years, known noise": (LinearRegression(**linear, noise_variance=0.25), cubic),
        "Cubic in raw years, unknown noise": (LinearRegression(**linear, noise_prior=(2, 1)), cubic),
        "Gaussian process": (GaussianProcess(kernel=kernels.rbf(5, 2), noise_variance=0.25), smooth),
    }
    route = f"model against {_DIGITS}-digit algebra"
    for title, (prior, kernel) in cases.items():
        noise = known_noise(prior)
        with MPMATH_LOCK:
            solved = _solve(mp, kernel, noise or 1, years, y, 2013)
        yield from against_algebra(title, route, prior, years, y, 2013, solved, fault)


def against_location_scale(
    title: str, prior: NormalNormal | NormalInverseGamma, values: Array, fault: bool
) -> Iterator[Check]:
    """The routine that serves the Laplace and Student-t likelihoods, on a Normal one, within its stated error."""
    found = location_scale.posterior(location_scale.NORMAL, prior, values)
    exact = planted(prior.update(values).exact(17), fault)
    numbers = found.total, found.expected_entropy, found.mutual_information
    for (term, label), value in zip(TERMS.items(), numbers, strict=True):
        yield compare(f"{title}. {label}: quadrature against exact", value, getattr(exact, term), found.error)


def check_location_scale(fault: bool) -> Iterator[Check]:
    values = EXAMPLES["newcomb"].observations().values
    priors: dict[str, NormalNormal | NormalInverseGamma] = {
        "Newcomb's data, fixed noise": NormalNormal(mean=0, variance=2500, noise_variance=25),
        "Newcomb's data, learned noise": NormalInverseGamma(mean=0, kappa=0.01, shape=1, scale=1),
    }
    for title, prior in priors.items():
        yield from against_location_scale(title, prior, values, fault)


GROUPS = {
    "Regression": check_regression,
    "Location-scale quadrature": check_location_scale,
}
