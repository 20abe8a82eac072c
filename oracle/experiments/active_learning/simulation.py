"""Every acquisition function on every seed, for the whole budget of labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oracle import progress
from oracle.experiments.active_learning.learners import ACQUISITIONS, acquire
from oracle.experiments.active_learning.tasks import classification, draw_inputs, regression
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario

BUDGET = 100
MOST_PAIRS = 4_000_000
"""Repeats × candidates × targets: the pairs that EPIG scores for each label."""


@dataclass(frozen=True)
class Simulation:
    """Arrays are by seed and by number of labels. The tables are of the first seed; dicts go by acquisition."""

    batch: int
    errors: dict[str, Array]
    """The real error in nats, averaged over the targets, from 0 labels on."""
    inputs: dict[str, Array]
    blind_inputs: Array
    """What BALD buys when the labels are nonsense."""
    fits: dict[str, pd.DataFrame]
    bought: dict[str, pd.DataFrame]
    truth: pd.DataFrame


def _fit(x: Array, means: Array, variances: Array, bounded: bool) -> pd.DataFrame:
    """The posterior of the function after each label: its mean, ± 2 standard deviations."""
    spread = 2 * np.sqrt(variances)
    low, high = np.clip([means - spread, means + spread], *((0, 1) if bounded else (-np.inf, np.inf)))
    columns = {"labels": np.arange(1, BUDGET + 1)[:, None], "x": x, "mean": means, "low": low, "high": high}
    return pd.DataFrame(
        {name: np.broadcast_to(values, means.shape).ravel() for name, values in columns.items()}
    )


def simulate(scenario: Scenario) -> Simulation:
    seeds, count = scenario["seeds"], scenario["targets"]
    if (pairs := seeds * scenario["candidates"] * count) > MOST_PAIRS:
        raise ValueError(
            f"Repeats × candidates × target inputs may be at most {MOST_PAIRS:,}, and here it is {pairs:,}."
        )
    classify = scenario["task"] == "cells"
    task = (classification if classify else regression)(scenario.under("task"))
    edge, points = (scenario["reach"], 100) if scenario["outliers"] else (1, 64)
    grid = np.linspace(-edge, edge, 2 * points + 1)[1::2]

    # One at a time, BatchBALD is BALD.
    batch, compared = (
        scenario["batch"],
        [name for name in ACQUISITIONS if name != "batchbald" or scenario["batch"] > 1],
    )
    errors = {acquisition: np.empty((seeds, BUDGET + 1)) for acquisition in compared}
    inputs = {acquisition: np.empty((seeds, BUDGET)) for acquisition in compared}
    blind_inputs = np.empty((seeds, BUDGET))
    fits, bought = {}, {}
    for repeat in range(seeds):
        progress.report(repeat / seeds, f"Seed {repeat + 1} of {seeds}")
        random = np.random.default_rng([scenario["seed"], repeat])
        pool, targets = draw_inputs(scenario, random)
        labels, nonsense = task.truth.sample(pool, random), task.nonsense.sample(pool, random)
        setting = pool, targets, grid[:0] if repeat else grid, BUDGET
        for acquisition in compared:
            learner = task.learner(*setting)
            chosen, means, variances = acquire(learner, acquisition, labels, BUDGET, batch)
            predictive = learner.predictive(means[:, :count], variances[:, :count])
            errors[acquisition][repeat] = task.truth.divergence(predictive, targets).mean(axis=1)
            inputs[acquisition][repeat] = pool[chosen]
            if not repeat:
                fits[acquisition] = _fit(grid, means[1:, count:], variances[1:, count:], classify)
                bought[acquisition] = pd.DataFrame(
                    {"labels": np.arange(1, BUDGET + 1), "x": pool[chosen], "y": labels[chosen] + 0.0}
                )
        blind_inputs[repeat] = pool[acquire(task.learner(*setting), "bald", nonsense, BUDGET, batch)[0]]
    fine = np.linspace(-edge, edge, 3 * points)
    return Simulation(
        batch,
        errors,
        inputs,
        blind_inputs,
        fits,
        bought,
        pd.DataFrame({"x": fine, "truth": task.truth(fine).mean()}),
    )
