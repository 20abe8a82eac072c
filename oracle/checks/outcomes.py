"""Estimates from outcomes, averaged over every possible sample, against exact fractions."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import sympy as sp

from oracle.checks.result import Check, compare
from oracle.ensembles import Ensemble
from oracle.models.families import NormalNormal
from oracle.outcomes import Outcomes, Tally
from oracle.truths import compare as against

_TRUTH = [sp.Rational(1, 2), sp.Rational(1, 3), sp.Rational(1, 6)]
_FORECAST = [sp.Rational(1, 5), sp.Rational(1, 10), sp.Rational(7, 10)]
_REPEATS = 4
_TOLERANCE = 1e-13


def every_sample(fault: bool) -> Iterator[Check]:
    """Each sequence of outcomes is one item, and has its probability under the truth as its weight."""
    samples = np.array(list(product(range(len(_TRUTH)), repeat=_REPEATS)))
    weights = np.array(_TRUTH, float)[samples].prod(axis=1)
    classifier = Ensemble(np.tile(np.array(_FORECAST, float), (1, len(samples), 1)), "member item class")
    below, forecast_below = np.cumsum(_TRUTH), np.cumsum(_FORECAST)
    mean = sum(y * p for y, p in enumerate(_TRUTH))
    exact = {
        "brier": (
            1 - sum(p**2 for p in _TRUTH),
            sum((p - q) ** 2 for p, q in zip(_TRUTH, _FORECAST, strict=True)),
        ),
        "crps": (sum(below * (1 - below)), sum((below - forecast_below) ** 2)),
        "variance": (sum((y - mean) ** 2 * p for y, p in enumerate(_TRUTH)), (mean - 2) ** 2),
    }
    over = f"mean over all {len(samples)} samples of {_REPEATS} outcomes"
    for measure, (noise, error) in exact.items():
        model = NormalNormal(mean=2, variance=1, noise_variance=1) if measure == "variance" else classifier
        found = against(model, Outcomes(samples), measure)
        noun, divergence = found.definition.noun, weights @ found.divergence.data * (1.1 if fault else 1)
        yield compare(
            f"True noise under the {noun}: {over}", weights @ found.true_entropy.data, noise, _TOLERANCE
        )
        yield compare(f"Real error under the {noun}: {over}", divergence, error, _TOLERANCE)
    series = sum(p * (1 - p) ** power / power for p in _TRUTH for power in range(1, _REPEATS))
    bound = weights @ Tally.of_rows(samples.astype(float)).entropy_lower_bound()
    yield compare(f"Lower bound on the entropy: {over}, against its series", bound, series, _TOLERANCE)


GROUPS = {"Estimates from outcomes": every_sample}
