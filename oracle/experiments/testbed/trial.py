"""One baseline on one world: its grades, and its terms along a line of inputs."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from oracle.measures import ENTROPY
from oracle.numerics import Array
from oracle.scenarios.units import Unit
from oracle.testbed import baselines, columns, tasks
from oracle.testbed.scores import Reference, auroc

SIZES = range(2, 1001)
_OUTSIDERS, _LINE = 40, 61


class Method(NamedTuple):
    label: str
    help: str
    takes_members: bool = True
    takes_prior: bool = True


METHODS = {
    "exact_draws": Method(
        "Exact draws", "Draws from the exact posterior: what a perfect sampler would give."
    ),
    "bootstrap": Method("Bootstrap", "The task's own model, fitted to resamples of the data."),
    "random_forest": Method(
        "Random forest",
        "100 trees, with at least five points in a leaf.",
        takes_members=False,
        takes_prior=False,
    ),
    "deep_ensemble": Method(
        "Deep ensemble", "Small networks that differ in their random start.", takes_prior=False
    ),
    "randomised_priors": Method(
        "Randomised priors",
        "A deep ensemble with an untrained network added to each member.",
        takes_prior=False,
    ),
    "laplace": Method("Laplace", "A Gaussian at the posterior's mode. For linear and logistic tasks.", False),
    "mean_field": Method("Mean field", "Independent Gaussian weights. For linear and logistic tasks.", False),
}


class Trial(NamedTuple):
    grades: dict[str, float]
    along: pd.DataFrame
    """The terms along the line, with the truth's entropy and the real error. It is empty unless asked for."""


@lru_cache(maxsize=64)
def reference(task: str, size: int, seed: int) -> Reference:
    return Reference(tasks(task)[0].world(size, seed), ENTROPY)


@lru_cache(maxsize=4096)
def trial(task: str, size: int, seed: int, method: str, members: int | None, drawn: bool) -> Trial:
    """Raises NotImplementedError if the method does not apply. It is fitted once, for all the inputs."""
    exact = reference(task, size, seed)
    problem = exact.world.problem
    inside, line = problem.x_test, _line(problem.x_test)[: _LINE * drawn]
    everywhere = np.vstack([inside, _outside(inside), line])
    fit = getattr(baselines, method)
    fitted = fit(replace(problem.copy(), x_test=everywhere), **{"members": members} if members else {})
    scores = exact.columns | exact.score(fitted[: len(inside)])
    del scores["items"]
    split, graded = fitted.decompose(), len(inside) + _OUTSIDERS
    scores["auroc"] = auroc(split.between[:graded], np.arange(graded) >= len(inside))
    along = {}
    if drawn:
        truth = exact.world.truth_at(line)
        along = {
            "x": line[:, 0],
            "expected_entropy": split.within[graded:],
            "mutual_information": split.between[graded:],
            "true_entropy": ENTROPY.entropy_of(truth),
            "divergence": ENTROPY.divergence(truth, fitted[graded:].predictive),
        }
    return Trial(scores, pd.DataFrame(along))


def in_unit(runs: pd.DataFrame, unit: Unit) -> pd.DataFrame:
    """From runs in nats."""
    return runs.assign(
        **{name: unit.convert(runs[name]) for name in columns.SCORES if name not in columns.UNITLESS}
    )


def _box(x: Array) -> tuple[Array, Array]:
    return (x.max(axis=0) + x.min(axis=0)) / 2, np.ptp(x, axis=0) / 2


def _outside(x: Array) -> Array:
    """Some of the inputs, pushed outwards until they are 1.25 to 2 times as far out as the edge of their box."""
    centre, half = _box(x)
    offsets = x[:_OUTSIDERS] - centre
    reach = np.abs(offsets / half).max(axis=1, keepdims=True)
    return centre + offsets / reach * (1.25 + 0.75 * reach)


def _line(x: Array) -> Array:
    """The first input runs somewhat beyond its range, and the others stay at their means."""
    centre, half = _box(x)
    line = np.tile(x.mean(axis=0), (_LINE, 1))
    line[:, 0] = centre[0] + half[0] * np.linspace(-1.4, 1.4, _LINE)
    return line
