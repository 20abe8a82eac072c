"""Two clusters in the plane, labelled −1 and 1 with Gaussian noise, under three Gaussian processes."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oracle.experiments.detection.trial import TESTS, Scores, Trial, gaussian_scores, streams
from oracle.models.regression import GaussianProcess, kernels
from oracle.numerics import Array
from oracle.scenarios.fields import Choice, Number, options
from oracle.scenarios.units import Unit
from oracle.truths.conditional import RegressionTruth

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
_SIDE = EDGE / 16
_LEFT, _BOTTOM = (corner.ravel() for corner in np.meshgrid(*[np.arange(-EDGE, EDGE, _SIDE)] * 2))
_CLUSTERS = {"blobs": lambda x: np.sign(x[:, 0]), "rings": lambda x: np.sign(np.hypot(*x.T) - _RADII.mean())}


def _insiders(shape: str, n: int, random: np.random.Generator) -> Array:
    """Points from the two clusters in turn."""
    cluster = np.arange(n) % 2
    turn, out = random.random((n, 2)).T
    direction = np.column_stack([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)])
    if shape == "blobs":
        return _CENTRES[cluster] + _BLOB * np.sqrt(out)[:, None] * direction
    return (_RADII[cluster] + _RING * (2 * out - 1))[:, None] * direction


def _outsiders(shape: str, random: np.random.Generator) -> Array:
    """Uniform over the part of the square that keeps a margin from both clusters: over half of it."""
    points = random.uniform(-EDGE, EDGE, (10 * TESTS, 2))
    if shape == "blobs":
        gaps = np.linalg.norm(points[:, None] - _CENTRES, axis=2) - _BLOB
    else:
        gaps = np.abs(np.linalg.norm(points, axis=1)[:, None] - _RADII) - _RING
    return points[gaps.min(axis=1) > _MARGIN][:TESTS]


class _Source(NamedTuple):
    shape: str
    noise: float
    n: int
    seed: tuple[int, int]


class _Fit(NamedTuple):
    """Names a posterior, which would hold megabytes. Its results are kept, so a kernel's slider refits no other."""

    source: _Source
    kernel: Callable[..., kernels.Kernel]
    arguments: tuple[float, ...] = ()

    def posterior(self) -> GaussianProcess:
        x, y, _, _ = _sample(self.source)
        prior = GaussianProcess(
            kernel=self.kernel(*self.arguments), noise_variance=self.source.noise**2, tolerance=1e-3
        )
        return prior.update(x, y)


@lru_cache(maxsize=80)  # under 25 kB each
def _sample(source: _Source) -> tuple[Array, Array, Array, RegressionTruth]:
    """Training inputs, their labels, test inputs, and the truth."""
    inputs, labels, testing = streams(source.seed)
    x, truth = (
        _insiders(source.shape, source.n, inputs),
        RegressionTruth(_CLUSTERS[source.shape], source.noise),
    )
    tests = np.vstack([_insiders(source.shape, TESTS, testing), _outsiders(source.shape, testing)])
    return x, truth.sample(x, labels), tests, truth


@lru_cache(maxsize=240)  # under 15 kB each
def _scores(fit: _Fit) -> Scores:
    _, _, tests, truth = _sample(fit.source)
    posterior = fit.posterior()
    # Away from the data the RBF variance, 1 − (what they explain), rounds to 1; the part explained keeps
    # its digits. With lengths from 0.3 up, that part cannot underflow at an insider.
    order = -posterior.explained_variance(tests) if fit.kernel is kernels.rbf else None
    return gaussian_scores(posterior.at(tests), truth, tests, order)


@lru_cache(maxsize=24)  # under 10 kB each
def _map(fit: _Fit) -> Array:
    return fit.posterior().at(np.column_stack([_LEFT, _BOTTOM]) + _SIDE / 2).decompose().mutual_information


def trial(settings: Mapping[str, Any], n: int, seed: tuple[int, int]) -> Trial:
    source = _Source(settings["shape"], settings["noise"], n, seed)
    x, y, tests, _ = _sample(source)
    fits = {
        "RBF": _Fit(source, kernels.rbf, (settings["length"],)),
        "Periodic": _Fit(source, kernels.periodic, (settings["period"],)),
        "ReLU": _Fit(source, kernels.relu),
    }
    return Trial(x, y, tests, fits, {name: _scores(fit) for name, fit in fits.items()})


def picture(settings: Mapping[str, Any], trial: Trial, unit: Unit) -> pd.DataFrame:
    """Each kernel's mutual information at the centres of square cells."""
    maps = {name.lower(): unit.convert(_map(fit)) for name, fit in trial.posteriors.items()}
    cells = {"left": _LEFT, "right": _LEFT + _SIDE, "bottom": _BOTTOM, "top": _BOTTOM + _SIDE}
    return pd.DataFrame(cells | maps)
