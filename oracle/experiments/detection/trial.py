"""What one seed of a detection experiment gives, whatever the models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.models.families import Family, NormalNormal
from oracle.numerics import Array
from oracle.truths.conditional import ConditionalTruth

TESTS = 200
"""Insiders, and as many outsiders."""
OUTSIDE = np.repeat([False, True], TESTS)


@dataclass(frozen=True)
class Scores:
    """One model on the test inputs, insiders first."""

    orders: dict[str, NDArray[Any]]
    """For each of the three terms, numbers that are in exactly that term's order."""
    mutual_information: Array
    log_loss: float
    """The mean over the insiders, each taken over the truth's outcomes exactly."""


@dataclass(frozen=True)
class Trial:
    x: Array
    y: NDArray[Any]
    tests: Array
    posteriors: dict[str, Any]
    """What the view's picture is drawn from: each posterior, or in the plane the means to fit it."""
    scores: dict[str, Scores]


def streams(seed: tuple[int, int]) -> list[np.random.Generator]:
    """For training inputs, labels and test inputs: apart, so that raising n extends the same sample."""
    return np.random.default_rng(seed).spawn(3)


def insiders_log_loss(model: Family, truth: ConditionalTruth, tests: Array) -> float:
    return float(truth.cross_entropy(model.predictive.take(np.arange(TESTS)), tests[:TESTS]).mean())


def gaussian_scores(
    model: NormalNormal, truth: ConditionalTruth, tests: Array, order: Array | None = None
) -> Scores:
    """`model` has an entry for each test input. `order` stands in for a variance that has lost digits."""
    split = model.decompose()
    # Total and mutual information both rise with the variance v. The total itself would not do: in
    # log(σ² + v), any v below 1e-16 σ² is lost.
    order = model.variance if order is None else order
    orders = {"mutual_information": order, "expected_entropy": split.expected_entropy, "total": order}
    return Scores(orders, split.mutual_information, insiders_log_loss(model, truth, tests))
