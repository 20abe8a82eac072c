"""Tables and units that several views share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from oracle.experiments.prior.settings import Setup
from oracle.measures import Measure
from oracle.models.families import Family
from oracle.numerics import Array
from oracle.scenarios.units import Unit

BINS = 40


def terms(model: Family, unit: Unit) -> dict[str, Array]:
    split = model.decompose()
    return {
        name: unit.convert(getattr(split, name))
        for name in ("total", "expected_entropy", "mutual_information")
    }


def unit_of(measure: Measure, unit: Unit) -> Unit:
    """Only nats can become bits. y is a count here, so no other measure has a unit worth naming."""
    return unit if measure.in_nats else Unit("")


def beliefs(
    setup: Setup, theta: float, models: Mapping[str, Family], frame: str, frames: Array
) -> pd.DataFrame:
    """The probability of each slice of θ, for models with an entry a frame. A density could be infinite."""
    edges = np.linspace(0, setup.theta_limit(theta), BINS + 1)
    columns = {frame: np.repeat(frames, BINS)}
    for name, values in (("left", edges[:-1]), ("right", edges[1:]), ("theta", (edges[:-1] + edges[1:]) / 2)):
        columns[name] = np.tile(values, len(frames))
    for name, model in models.items():
        first, second = (values[:, None] for values in model.arguments().values())
        columns[name] = np.diff(setup.cdf(first, second, edges)).ravel()
    return pd.DataFrame(columns)
