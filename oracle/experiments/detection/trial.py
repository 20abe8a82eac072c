"""What one seed of a detection experiment gives, whatever the models."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oracle.models.families import NormalNormal
from oracle.numerics import Array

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


def gaussian_scores(model: NormalNormal, signal: Array, order: Array | None = None) -> Scores:
    """`signal` is the truth's mean at the insiders. `order` stands in for a variance that has lost digits."""
    split = model.decompose()
    spread = model.variance[:TESTS] + model.noise_variance
    squares = (model.mean[:TESTS] - signal) ** 2 + model.noise_variance
    # Total and mutual information both rise with the variance v. The total itself would not do: in
    # log(σ² + v), any v below 1e-16 σ² is lost.
    order = model.variance if order is None else order
    return Scores(
        {"mutual_information": order, "expected_entropy": split.expected_entropy, "total": order},
        split.mutual_information,
        float(np.mean(np.log(2 * np.pi * spread) + squares / spread) / 2),
    )
