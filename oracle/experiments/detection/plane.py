"""Two clusters in the plane, labelled −1 and 1 with Gaussian noise, under three Gaussian processes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments.detection.trial import TESTS, Trial, gaussian_scores, streams
from oracle.fields import Choice, Number, options
from oracle.regression import GaussianProcess, kernels
from oracle.regression.arguments import Array
from oracle.units import Unit

FIELDS = (
    Choice("shape", "Training inputs", "blobs", options({"blobs": "Two blobs", "rings": "Two rings"})),
    Number("length", "RBF length scale", 1, 0.3, 5, log=True),
    Number("period", "Period", 4, 1, 10),
    Number("noise", "Noise, σ", 0.1, 0.03, 1, log=True),
)
EDGE = 4
_CENTRES, _BLOB = np.array([[-1, 0], [1, 0]]), 0.6
_RADII, _RING = np.array([1.5, 3.3]), 0.15
_MARGIN = 0.3


def _insiders(shape: str, n: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Points from the two clusters in turn, and the truth's mean at each."""
    cluster = np.arange(n) % 2
    turn, out = random.random((n, 2)).T
    direction = np.column_stack([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)])
    if shape == "blobs":
        points = _CENTRES[cluster] + _BLOB * np.sqrt(out)[:, None] * direction
    else:
        points = (_RADII[cluster] + _RING * (2 * out - 1))[:, None] * direction
    return points, 2.0 * cluster - 1


def _outsiders(shape: str, random: np.random.Generator) -> Array:
    """Uniform over the part of the square that keeps a margin from both clusters: over half of it."""
    points = random.uniform(-EDGE, EDGE, (10 * TESTS, 2))
    if shape == "blobs":
        gaps = np.linalg.norm(points[:, None] - _CENTRES, axis=2) - _BLOB
    else:
        gaps = np.abs(np.linalg.norm(points, axis=1)[:, None] - _RADII) - _RING
    return points[gaps.min(axis=1) > _MARGIN][:TESTS]


def trial(settings: Mapping[str, Any], n: int, seed: tuple[int, int]) -> Trial:
    inputs, labels, testing = streams(seed)
    x, signal = _insiders(settings["shape"], n, inputs)
    y = signal + settings["noise"] * labels.standard_normal(n)
    insiders, signal = _insiders(settings["shape"], TESTS, testing)
    tests = np.vstack([insiders, _outsiders(settings["shape"], testing)])
    posteriors, scores = {}, {}
    for name, kernel in {
        "RBF": kernels.rbf(settings["length"]),
        "Periodic": kernels.periodic(settings["period"]),
        "ReLU": kernels.relu(),
    }.items():
        posterior = GaussianProcess(kernel=kernel, noise_variance=settings["noise"] ** 2).update(x, y)
        # Away from the data the RBF variance, 1 − (what they explain), rounds to 1; the part explained keeps
        # its digits. With lengths from 0.3 up, that part cannot underflow at an insider.
        order = -np.sum(posterior._explained(tests) ** 2, axis=0) if name == "RBF" else None
        posteriors[name], scores[name] = posterior, gaussian_scores(posterior.at(tests), signal, order)
    return Trial(x, y, tests, posteriors, scores)


def picture(settings: Mapping[str, Any], trial: Trial, unit: Unit) -> pd.DataFrame:
    """Each kernel's mutual information at the centres of square cells."""
    edges, side = np.linspace(-EDGE, EDGE, 32, endpoint=False, retstep=True)
    left, bottom = (corner.ravel() for corner in np.meshgrid(edges, edges))
    centres = np.column_stack([left, bottom]) + side / 2
    maps = {
        name.lower(): unit.convert(posterior.at(centres).decompose().mutual_information)
        for name, posterior in trial.posteriors.items()
    }
    return pd.DataFrame({"left": left, "right": left + side, "bottom": bottom, "top": bottom + side} | maps)
