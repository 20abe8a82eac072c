"""The experiment on a known truth, at every amount of data on the slider."""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from oracle import progress
from oracle.experiments.base import Report
from oracle.experiments.regression import fitting
from oracle.experiments.regression.fitting import GRID, MOST_DRAWN, Regression, Scaling
from oracle.experiments.regression.limits import Limit, kl_projection
from oracle.experiments.regression.process import Process
from oracle.experiments.regression.settings import SHOWN, N
from oracle.numerics import Array
from oracle.numerics.averages import average
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, after, number
from oracle.truths.comparison import QUANTITIES
from oracle.truths.conditional import RegressionTruth

_NEGLIGIBLE = 1e-9  # nats; the averages are no better than this
_IN_NATS = {"total", "expected_entropy", "mutual_information", *QUANTITIES}


def run(scenario: Scenario) -> Report:
    n, unit = scenario["n"], scenario.unit
    stops = tuple(sorted({*map(int, N.stops()), n}))
    others = Scenario(scenario.experiment, {key: value for key, value in scenario.items() if key != "n"})
    averages, findings, tables = _sweep(others, stops)
    now = averages[stops.index(n)]
    return Report(
        {name: unit.convert(value) if name in _IN_NATS else value for name, value in now.items()},
        {"answer": _answer(now, unit)} | findings,
        tables,
    )


def training(scenario: Scenario) -> tuple[Regression, Array, Array]:
    x, y = Process(scenario).sample(scenario["n"], scenario["seed"])
    added_x, added_y = fitting.added(scenario, Scaling(), Scaling())
    return fitting.prior(scenario, len(x)), np.append(x, added_x), np.append(y, added_y)


@lru_cache(maxsize=16)  # under 1 MB each
def _sweep(
    scenario: Scenario, stops: tuple[int, ...]
) -> tuple[list[dict[str, Any]], dict[str, str], dict[str, pd.DataFrame]]:
    """All that stays the same as the slider moves: the averages at each stop, findings and tables."""
    process, unit = Process(scenario), scenario.unit
    x, y = process.sample(stops[-1], scenario["seed"])
    added_x, added_y = fitting.added(scenario, Scaling(), Scaling())
    prior = fitting.prior(scenario, stops[-1])
    grid = _grid(process)
    true_entropy, average_entropy = process.truth.entropy(grid), process.average_entropy()

    models = [prior.update(added_x, added_y)]
    for seen, stop in pairwise((0, *stops)):
        progress.report(seen / stops[-1], f"Fitting {stop:,} observations")
        models.append(models[-1].update(x[seen:stop], y[seen:stop]))
    del models[0]
    at = fitting.at_each(models, grid)
    curves = {"n": np.repeat(stops, len(grid)), "x": np.tile(grid, len(stops))}
    curves |= fitting.curves(models, at, grid, scenario["seed"], Scaling())
    curves["true_entropy"] = np.tile(true_entropy, len(stops))
    curves["divergence"] = process.truth.divergence(at.predictive, grid).ravel()
    averages = [
        {"n": stop, "observations": stop + len(added_x)} | _named(average_entropy, *terms)
        for stop, terms in zip(stops, _averages(models, process), strict=True)
    ]

    limit = kl_projection(prior, process)
    limits = _limits(limit, average_entropy)
    growth = pd.DataFrame(averages).assign(finding=[_answer(row, unit) for row in averages])
    truth = _bands(process.truth, grid)
    band = np.append(truth["low"], truth["high"])
    # Room for wild points, but not so much that one of them flattens the curve.
    heights = np.append(
        band, y[:MOST_DRAWN].clip(band.min() - np.ptp(band) / 2, band.max() + np.ptp(band) / 2)
    )
    tables = {
        "curves": pd.DataFrame(curves),
        "growth": growth,
        "limits": pd.DataFrame([limits], dtype=float),
        "truth": truth,
        "points": pd.DataFrame({"n": np.arange(1, len(x) + 1), "x": x, "y": y}).head(MOST_DRAWN),
        "added": pd.DataFrame({"x": added_x, "y": added_y}),
        "gaps": pd.DataFrame(
            np.r_[-SHOWN, np.ravel(process.intervals), SHOWN].reshape(-1, 2), columns=["x", "end"]
        ),
        "poles": pd.DataFrame({"x": process.pinches, "true_entropy": -np.inf, "divergence": np.inf}),
        "canvas": fitting.canvas(heights, added_y, Scaling()),
    }
    findings = {"limit": _outlook(limit, limits["misspecification"], prior, unit)}
    if process.pinches.size:
        findings["poles"] = (
            "At x = ±π there is no noise at all: the true entropy is −∞ and the real error ∞. Their averages "
            "over the inputs are finite."
        )
    return (
        [row | limits for row in averages],
        findings | fitting.added_note(len(added_x)),
        {name: _converted(table, unit) for name, table in tables.items()},
    )


def _converted(table: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    names = [name for name in table if name in _IN_NATS and unit.convert(1.0) != 1]
    return table.assign(**{name: unit.convert(table[name]) for name in names}) if names else table


def _grid(process: Process) -> Array:
    """Where the curves are drawn: closer together beside a pinch or a jump."""
    pinches = np.add.outer(process.pinches, [-0.03, -0.01, 0, 0.01, 0.03])
    return np.unique(np.concatenate([GRID, pinches, process.jumps - 1e-6, process.jumps], axis=None))


def _averages(models: list[Regression], process: Process) -> list[list[float]]:
    """For each model, expected entropy, mutual information and the log loss, averaged over the inputs."""

    def terms(x: Array) -> list[Array]:
        at = fitting.at_each(models, x)
        split = at.decompose()
        return [
            split.expected_entropy,
            split.mutual_information,
            process.truth.cross_entropy(at.predictive, x),
        ]

    return average(terms, process.panels(0.5)).reshape(3, -1).T.tolist()


def _named(true_entropy: float, within: float, between: float, log_loss: float) -> dict[str, float]:
    return {
        "total": within + between,
        "expected_entropy": within,
        "mutual_information": between,
        "true_entropy": true_entropy,
        "aleatoric_gap": within - true_entropy,
        "cross_entropy": log_loss,
        "divergence": log_loss - true_entropy,
    }


def _limits(limit: Limit | str, true_entropy: float) -> dict[str, float | None]:
    if isinstance(limit, str):
        return {"limit_entropy": None, "misspecification": None}
    rest = float(limit.log_loss - true_entropy)
    return {"limit_entropy": limit.entropy, "misspecification": rest if rest > _NEGLIGIBLE else 0.0}


def _bands(truth: RegressionTruth, grid: Array) -> pd.DataFrame:
    """Each branch, with the central 95% of its noise."""
    spread = truth.noise(grid).ppf(0.975)
    tables = [
        pd.DataFrame({"branch": index, "x": grid, "mean": mean, "low": mean - spread, "high": mean + spread})
        for index, mean in enumerate(truth.branches(grid), 1)
    ]
    return pd.concat(tables, ignore_index=True)


def _answer(row: dict[str, Any], unit: Unit) -> str:
    return (
        f"{after(row['observations'])}, expected entropy is {unit.show(row['expected_entropy'])} where the true entropy is "
        f"{unit.show(row['true_entropy'])}. Mutual information is {unit.show(row['mutual_information'])} "
        f"where the real error is {unit.show(row['divergence'])}. All four are averages over the inputs."
    )


def _outlook(limit: Limit | str, misspecification: float | None, prior: Regression, unit: Unit) -> str:
    if isinstance(limit, str):
        return limit
    if not misspecification:
        return (
            "The class holds the truth, or comes within a billionth of a nat of it. As data grow, expected "
            "entropy goes to the true entropy, and both mutual information and the real error go to 0."
        )
    lasting = f"mutual information goes to 0 and the real error to {unit.show(misspecification)}"
    if prior.noise_variance:
        return (
            f"As data grow, {lasting}. Expected entropy stays at {unit.show(limit.entropy)} whatever the "
            "data, because the noise level was fixed in advance."
        )
    share = limit.bias / limit.squares
    cause = (
        f"Of the noise variance that the model settles on, {number(100 * share)}% is the bias of its best "
        "curve."
        if share > 1e-4
        else "Its best curve has next to no bias, but it has only Normal noise of one size for all x."
    )
    return (
        f"As data grow, {lasting}. Expected entropy goes to {unit.show(limit.entropy)}, which overstates the "
        f"true entropy by that same amount. {cause}"
    )
