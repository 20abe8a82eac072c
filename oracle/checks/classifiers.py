"""Logistic regression and Gaussian logits, against product rules that know nothing of their methods."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from oracle.checks.result import TERMS, Check, compare, planted
from oracle.models.classification import GaussianLogits, LogisticRegression
from oracle.numerics import Array
from oracle.posterior import Posterior

_ERRORS = 5


def _normal_grid(dimensions: int, step: float) -> tuple[Array, Array]:
    """The trapezoid rule for a standard Normal, whose error falls geometrically with the step."""
    points = np.stack(np.meshgrid(*[np.arange(-7, 7, step)] * dimensions), axis=-1).reshape(-1, dimensions)
    return points, np.exp(-(points**2).sum(axis=1) / 2)


def _against(
    title: str, model: Posterior, logits: Array, masses: Array, tolerance: float, fault: bool
) -> Iterator[Check]:
    """A sampled split is held to its standard error, which is that of mutual information."""
    p, masses = special.softmax(logits, axis=-1), masses / masses.sum()
    total, within = special.entr(masses @ p).sum(), masses @ special.entr(p).sum(axis=-1)
    split = planted(model.decompose(), fault)
    error, right = split.standard_error, {"total": total, "within": within, "between": total - within}
    for term in TERMS if error is None else ["between"]:
        name = f"{title}. {TERMS[term]}: {split.method} against a product rule"
        yield compare(
            name, getattr(split, term), right[term], tolerance if error is None else _ERRORS * error, error
        )


def check_logistic(fault: bool) -> Iterator[Check]:
    x, at = np.array([-1, -0.5, 0.5, 1]), 0.8
    for title, y, width, variance, step in (
        ("Two weights, separable data", np.array([0, 0, 1, 1]), 2, 100, 0.04),
        ("Three weights", np.array([0, 1, 0, 1]), 3, 1, 0.35),
        ("Four weights", np.array([0, 1, 0, 1]), 4, 1, 0.7),
    ):
        model = LogisticRegression(basis=lambda x, width=width: np.vander(x, width), prior_variance=variance)  # type: ignore[misc]
        points, masses = _normal_grid(width, step)
        logits = points @ np.vander(np.append(x, at), width).T * variance**0.5
        masses *= special.expit(logits[:, :-1] * (2 * y - 1)).prod(axis=1)
        yield from _against(
            title, model.update(x, y).at(at), np.outer(logits[:, -1], [0, 1]), masses, 1e-6, fault
        )


def check_gaussian_logits(fault: bool) -> Iterator[Check]:
    points, masses = _normal_grid(1, 0.001)
    for variance in (4, 10_000):
        logits = (1 + variance**0.5 * points) * [0, 1]
        model = GaussianLogits(mean=1, variance=variance)
        yield from _against(f"Two classes, variance {variance:,}", model, logits, masses, 1e-9, fault)
    points, masses = _normal_grid(3, 0.4)
    mean, root = np.array([1, 0, -1]), np.array([[1, 0, 0], [0.5, 1.5, 0], [-1, 0.3, 0.5]])
    model = GaussianLogits(mean=mean, covariance=root @ root.T)
    yield from _against("Three classes", model, mean + points @ root.T, masses, 0, fault)


GROUPS = {"Logistic regression": check_logistic, "Gaussian logits": check_gaussian_logits}
