"""A verdict on real repeats: the motorcycle data have 28 repeated times, and 66 single ones to fit on."""

from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.ensemble.judging import joined, verdict_report
from oracle.experiments.ensemble.summary import parts
from oracle.experiments.measure import require_suitable
from oracle.io.examples import EXAMPLES
from oracle.models.regression import GaussianProcess
from oracle.numerics import Array
from oracle.outcomes import Outcomes
from oracle.scenarios.scenario import Scenario
from oracle.truths import compare

_EXAMPLE = EXAMPLES["mcycle"]
CREDIT = (
    f"{_EXAMPLE.title}, from {_EXAMPLE.credit}. The model is a Gaussian process with one level of noise, fitted to "
    "the times that occur once. The times that occur again are the items."
)
_LENGTHS, _AMPLITUDES, _NOISES = (3, 4, 5, 6, 8), (30, 45, 60), (15, 18, 21, 24, 27, 30)  # in ms, g and g


def _kernel(length: float, amplitude: float, a: Array, b: Array) -> Array:
    return amplitude**2 * np.exp(-np.square((a - b.T) / length) / 2)


@cache
def _fitted() -> tuple[GaussianProcess, pd.DataFrame]:
    """The process whose settings give the single times the most evidence, and the data."""
    table = _EXAMPLE.table()
    data = pd.DataFrame({name: table.floats(name) for name in table.columns})
    data = data.assign(held_out=data["time_ms"].duplicated(keep=False))
    x, y = data.loc[~data["held_out"], ["time_ms", "accel_g"]].to_numpy().T
    priors = (
        GaussianProcess(kernel=partial(_kernel, length, amplitude), noise_variance=noise**2)
        for length, amplitude, noise in product(_LENGTHS, _AMPLITUDES, _NOISES)
    )
    return max(priors, key=lambda prior: prior.log_evidence(x, y)).update(x, y), data


def run(scenario: Scenario) -> Report:
    require_suitable(measure := scenario["measure"], "reals")
    (model, data), named = _fitted(), parts(measure, scenario.unit, classes=False)
    repeats = data[data["held_out"]]
    times, items = np.unique(repeats["time_ms"], return_inverse=True)
    found = compare(model.at(times), Outcomes(repeats["accel_g"].to_numpy(), items=items), measure)
    grid = np.linspace(data["time_ms"].min(), data["time_ms"].max(), 150)
    q = model.at(grid).predictive
    reach = 1.96 * np.sqrt(q.variance())
    fit = pd.DataFrame({"time_ms": grid, "mean": q.mean(), "low": q.mean() - reach, "high": q.mean() + reach})
    means = {named.within: np.mean(found.within), named.between: np.mean(found.between)}
    own = Report(
        {name: float(mean) * named.scale for name, mean in means.items()},
        {},
        {"data": data, "fit": fit},
    )
    return joined(verdict_report(found.summary(), named), own)
