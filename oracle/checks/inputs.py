"""The models that have an input x, and the quadrature for likelihoods that are not conjugate."""

from collections.abc import Callable, Iterator
from typing import Any

import mpmath
import numpy as np

from oracle.checks import forms
from oracle.checks.result import TERMS, Check, compare, planted
from oracle.io.examples import EXAMPLES
from oracle.models import location_scale
from oracle.models.families import DirichletCategorical, NormalInverseGamma, NormalNormal
from oracle.models.regression import GaussianProcess, LinearRegression, bases, kernels
from oracle.models.regression.cells import CellClassifier
from oracle.numerics import Array
from oracle.symbolic.program import MPMATH_LOCK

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
    if isinstance(prior, LinearRegression) and prior.noise_prior:
        shape, scale = prior.noise_prior[0] + len(x) / 2, prior.noise_prior[1] + squares / 2
        right = NormalInverseGamma(
            mean=mean, kappa=1 / variance if variance else np.inf, shape=shape, scale=scale
        )
    else:
        right = NormalNormal(mean=mean, variance=variance, noise_variance=prior.noise_variance)
    model = prior.update(x, y).at(at)
    split, exact = planted(model.decompose(), fault), right.exact(17)
    tolerance = _ALGEBRA * max(abs(mean), right.predictive.scale)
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
            later = _solve(mp, kernel, noise or 1, np.append(years, 2015), np.append(y, 0), 2013)
        yield from against_algebra(title, route, prior, years, y, 2013, solved, fault)
        if noise:
            # I(y; y′) is how far seeing y, of any value, lowers the entropy of y′.
            gain = np.log(float((solved[1] + noise) / (later[1] + noise))) / 2
            epig = prior.update(years, y).epig([2015.0], [2013.0])[0]
            yield compare(f"{title}. EPIG: {route}", epig, gain, _ALGEBRA * gain)


def check_joint(fault: bool) -> Iterator[Check]:
    """What concerns several inputs at once, against determinants and inverses of the outcomes' covariance."""
    mp = mpmath.mp.clone()
    mp.dps = _DIGITS
    x, y, new = np.array([-1, 0, 0.5, 2]), np.array([0.3, -0.2, 0.4, 1]), np.array([0.75, 1, 3])
    points = np.append(x, new)
    linear: dict[str, Any] = {"basis": bases.polynomial(1), "prior_variance": 1}
    line, smooth = 1 + np.outer(points, points), np.exp(-(np.subtract.outer(points, points) ** 2) / 2)
    growing = GaussianProcess(kernel=kernels.rbf(1), noise_variance=lambda x: np.exp(x[:, 0] - 2))
    cases: dict[str, tuple[Regression, Array, Array]] = {
        "A line": (LinearRegression(**linear, noise_variance=0.25), line, np.full(7, 0.25)),
        "Gaussian process with growing noise": (growing, smooth, np.exp(points - 2)),
    }
    route = f"model against {_DIGITS}-digit algebra"
    for title, (prior, kernel, noise) in cases.items():
        with MPMATH_LOCK:
            joint, values = mp.matrix((kernel + np.diag(noise)).tolist()), mp.matrix(y.tolist())
            volumes = {size: float(mp.log(mp.det(joint[:size, :size]))) / 2 for size in (4, 5, 7)}
            misfit = float((values.T * joint[:4, :4] ** -1 * values)[0]) / 2
            covariance = joint[4:, 4:] - joint[4:, :4] * joint[:4, :4] ** -1 * joint[:4, 4:]
        model, own = prior.update(x, y), np.log(noise[4:]) / 2
        for label, value, right in (
            (
                "Mutual information",
                planted(model.at(new[0]).decompose(), fault).between,
                volumes[5] - volumes[4] - own[0],
            ),
            ("Joint information", model.joint_information(new), volumes[7] - volumes[4] - own.sum()),
            ("Log evidence", prior.log_evidence(x, y), -misfit - volumes[4] - 2 * np.log(2 * np.pi)),
        ):
            yield compare(f"{title}. {label}: {route}", value, right, _ALGEBRA * abs(right))
        draws = model.sample(new, 20_000, seed=0)[:, :2]
        products = (draws - draws.mean(axis=0)).prod(axis=1)
        error = products.std() / np.sqrt(len(products))
        name = f"{title}. Covariance of two inputs: joint draws against {_DIGITS}-digit algebra"
        yield compare(name, products.mean(), covariance[0, 1], 5 * error, error)

    # With unknown noise, the outcomes have a multivariate Student's t distribution.
    scatter, learned = line[:4, :4] + np.eye(4), LinearRegression(**linear, noise_prior=(2, 1))
    student = (
        6 / (2 * np.pi) ** 2 / np.linalg.det(scatter) ** 0.5 / (1 + y @ np.linalg.solve(scatter, y) / 2) ** 4
    )
    name = "A line with unknown noise. Log evidence: model against the multivariate t density"
    yield compare(name, learned.log_evidence(x, y), np.log(student), _ALGEBRA)


def check_cells(fault: bool) -> Iterator[Check]:
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 0.75, 60)
    y = generator.binomial(2, x)
    model = CellClassifier.prior(0, 1, 4, 3, 0.5).update(x, y)
    for low in (0.25, 0.75):
        seen = [sum(low <= a < low + 0.25 and b == k for a, b in zip(x, y, strict=True)) for k in range(3)]
        right = forms.entropies(DirichletCategorical(alpha=np.add(seen, 0.5)))
        split = planted(model.at(low + 0.1).decompose(), fault)
        for (term, label), reference in zip(TERMS.items(), right, strict=True):
            name = f"A cell with {sum(seen)} points. {label}: model against counting and quadrature"
            yield compare(name, getattr(split, term), reference, 1e-9 * reference)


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
    for title, prior in {
        "Newcomb's data, fixed noise": NormalNormal(mean=0, variance=2500, noise_variance=25),
        "Newcomb's data, learned noise": NormalInverseGamma(mean=0, kappa=0.01, shape=1, scale=1),
    }.items():
        yield from against_location_scale(title, prior, values, fault)


GROUPS = {
    "Regression": check_regression,
    "Regression at several inputs": check_joint,
    "Per-cell classifier": check_cells,
    "Location-scale quadrature": check_location_scale,
}
