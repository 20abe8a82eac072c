"""The hypothesis class in classification: labels that a model cannot resolve look like noise to it."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from oracle.distributions import Categorical
from oracle.experiments.base import Experiment, Report
from oracle.experiments.classification.labels import Labels
from oracle.experiments.classification.settings import CELLS, FIELDS, PRESETS, N
from oracle.experiments.classification.snippet import snippet
from oracle.measures import ENTROPY
from oracle.models.families import DirichletCategorical
from oracle.models.regression.cells import CellClassifier
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, number

MOST_DRAWN = 500  # points on the chart
_LANE = 0.8  # the height on the chart of a probability of 1
_NEGLIGIBLE = 1e-12  # nats


class _Cells:
    """Several classifiers' cells in one array, so that they are decomposed at once."""

    def __init__(self, models: list[CellClassifier]) -> None:
        self.models = models
        self.sizes = np.array([len(model.alpha) for model in models])
        together = DirichletCategorical(alpha=np.concatenate([model.alpha for model in models]))
        self.predictive, self.split = together.predictive, together.decompose()

    def _mean(self, values: Array) -> Array:
        return np.add.reduceat(values, np.cumsum(self.sizes) - self.sizes) / self.sizes

    def averages(self, nearest: list[tuple[Array, float]], unit: Unit) -> list[dict[str, Any]]:
        """For each classifier, given what `Labels.in_cells` says of its cells."""
        shares = Categorical(np.concatenate([shares for shares, _ in nearest]))
        true_entropy = np.array([value for _, value in nearest])
        unresolved = self._mean(shares.entropy()) - true_entropy
        unresolved = np.where(unresolved > _NEGLIGIBLE, unresolved, 0.0)
        # A sum of two parts that are never negative, so that a small error keeps its digits.
        divergence = unresolved + self._mean(ENTROPY.divergence(shares, self.predictive))
        within = self._mean(self.split.expected_entropy)
        nats = {
            "total": self._mean(self.split.total),
            "expected_entropy": within,
            "mutual_information": self._mean(self.split.mutual_information),
            "true_entropy": true_entropy,
            "aleatoric_gap": within - true_entropy,
            "cross_entropy": true_entropy + divergence,
            "divergence": np.where(divergence > _NEGLIGIBLE, divergence, 0.0),
            "limit_entropy": true_entropy + unresolved,
            "misspecification": unresolved,
        }
        rows = unit.convert(np.column_stack(list(nats.values()))).tolist()
        return [dict(zip(nats, row, strict=True)) for row in rows]

    def along_x(self, unit: Unit) -> pd.DataFrame:
        """Each cell at both of its edges."""
        predictive = self.predictive.probabilities()
        return pd.DataFrame(
            {
                "cells": self.sizes.repeat(2 * self.sizes),
                "x": np.concatenate([model.edges.repeat(2)[1:-1] for model in self.models]),
                "expected_entropy": unit.convert(self.split.expected_entropy.repeat(2)),
                "mutual_information": unit.convert(self.split.mutual_information.repeat(2)),
            }
            | _lanes("predictive", predictive.repeat(2, axis=0))
            | {f"floor_{k}": k for k in range(predictive.shape[1])}
        )


def _both_sides(edges: Array) -> Array:
    """Each edge but the ends twice, so that lines through these inputs jump there."""
    return np.column_stack([edges[:-1] + 1e-9, edges[1:] - 1e-9]).ravel()


def _lanes(name: str, probabilities: Array) -> dict[str, Array]:
    """For each class its probability, and where that is drawn when each class has a lane of its own."""
    columns = {f"{name}_{k}": column for k, column in enumerate(probabilities.T)}
    return columns | {f"lane_{k}": k + _LANE * column for k, column in enumerate(probabilities.T)}


def run(scenario: Scenario) -> Report:
    labels, unit, n, cells = Labels(scenario), scenario.unit, scenario["n"], scenario["cells"]
    x, y = labels.sample(int(N.high), scenario["seed"])

    def prior(count: int) -> CellClassifier:
        return CellClassifier.prior(0, 1, count, scenario["classes"], scenario["concentration"])

    counts = sorted({*map(int, CELLS.stops()), cells})
    cut = _Cells([prior(count).update(x[:n], y[:n]) for count in counts])
    nearest = [labels.in_cells(model) for model in cut.models]
    by_cells = dict(zip(counts, cut.averages(nearest, unit), strict=True))

    stops, growing = sorted({*map(int, N.stops()), n}), [prior(cells)]
    for seen, stop in pairwise(stops):
        growing.append(growing[-1].update(x[seen:stop], y[seen:stop]))
    by_n = _Cells(growing).averages([nearest[counts.index(cells)]] * len(stops), unit)

    striped = scenario["truth"] == "stripes"
    grid = _both_sides(np.r_[0, labels.jumps, 1]) if striped else np.linspace(0, 1, 401)
    truth, drawn = labels.truth(grid), min(n, MOST_DRAWN)
    return Report(
        {"cells": cells, "n": n} | by_cells[cells],
        {"answer": _answer(cells, n, by_cells[cells], unit), "limit": _outlook(cells, by_cells[cells], unit)},
        {
            "model": cut.along_x(unit),
            "truth": pd.DataFrame(
                {"x": grid, "true_entropy": unit.convert(truth.entropy())}
                | _lanes("true", truth.probabilities())
            ),
            "points": pd.DataFrame({"x": x[:drawn], "label": y[:drawn]}),
            "by_cells": pd.DataFrame(
                {"cells": count} | row | {"finding": _answer(count, n, row, unit)}
                for count, row in by_cells.items()
            ),
            "by_n": pd.DataFrame({"n": stop} | row for stop, row in zip(stops, by_n, strict=True)),
        },
    )


def _shown(row: dict[str, float], unit: Unit) -> dict[str, str]:
    return {name: f"{number(value)} {unit.name}" for name, value in row.items()}


def _cells(count: int) -> str:
    return "1 cell" if count == 1 else f"{count:,} cells"


def _answer(cells: int, n: int, row: dict[str, float], unit: Unit) -> str:
    return (
        "With {cells} and {n}, expected entropy is {expected_entropy} where the true entropy is "
        "{true_entropy}. Mutual information is {mutual_information} where the real error is {divergence}."
    ).format(cells=_cells(cells), n="1 point" if n == 1 else f"{n:,} points", **_shown(row, unit))


def _outlook(cells: int, row: dict[str, float], unit: Unit) -> str:
    if not row["misspecification"]:
        return (
            f"With {_cells(cells)}, the true probabilities are constant within each cell. As data grow, "
            "expected entropy goes to the true entropy, and both mutual information and the real error go to "
            "0."
        )
    return (
        "As data grow with {cells}, mutual information goes to 0 and expected entropy to {limit_entropy}. Of "
        "that, {misspecification} is not noise: it is what x says about the label and the cell does not, and "
        "it stays as real error."
    ).format(cells=_cells(cells), **_shown(row, unit))


EXPERIMENT = Experiment("classification", FIELDS, PRESETS, run, snippet=snippet)
