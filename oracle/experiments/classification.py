"""The hypothesis class in classification: labels that a model cannot resolve look like noise to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from oracle.experiments.base import Experiment, Preset, Report
from oracle.fields import SEED, Choice, Number, Option
from oracle.numerics.special import Array
from oracle.regression import averages
from oracle.regression.cells import CellClassifier
from oracle.scenario import Scenario
from oracle.units import UNIT, Unit, number

MOST_DRAWN = 500  # points on the chart
_LANE = 0.8  # the height on the chart of a probability of 1
_NEGLIGIBLE = 1e-12  # nats

CELLS = Number(
    "cells", "Cells", 5, 1, 1000, span=(1, 300), log=True, whole=True,
    help="The inputs are cut into this many equal cells. The model knows only which cell x is in.",
)  # fmt: skip
N = Number("n", "Labelled points, n", 200, 0, 100_000, log=True, whole=True)
_STRIPES = Number("count", "Stripes", 10, 1, 100, whole=True, help="The classes take turns, a stripe each.")
_WAVES = (
    Number(
        "count", "Waves", 1, 1, 10, whole=True, help="How often each class has its turn as the likeliest."
    ),
    Number("sharpness", "Sharpness", 2, 0, 20, help="At 0, the label does not depend on x."),
)
_TRUTHS = {"stripes": Option("Stripes", (_STRIPES,)), "waves": Option("Smooth waves", _WAVES)}
FIELDS = (
    CELLS,
    Number(
        "concentration", "Prior concentration, α", 0.1, 0.001, 100, log=True,
        help="Each cell's Dirichlet prior counts as α labels of each class. A small α expects cells to be "
        "pure.",
    ),
    Choice("truth", "True labels", "stripes", _TRUTHS),
    Number("classes", "Classes", 2, 2, 5, whole=True),
    Number("noise", "Label noise", 0, 0, 1, help="The chance that a label is replaced by a random class."),
    N,
    SEED,
    UNIT,
)  # fmt: skip

PRESETS = (
    Preset(
        "Noise that is not there",
        "Each label is a function of x, so the true entropy is 0. Each cell holds two classes evenly, so "
        "expected entropy goes to log 2. Drag to more cells, and the “irreducible” noise goes away.",
        {},
    ),
    Preset(
        "More cells: it becomes mutual information",
        "The same points. No cell holds two classes now, but many hold no point, and most of what was booked "
        "as noise is booked as ignorance.",
        {"cells": 300},
    ),
    Preset(
        "More data: it becomes nothing",
        "The same cells, filled with points. Both terms are all but gone, and the labels never changed.",
        {"cells": 300, "n": 30_000},
    ),
    Preset(
        "Noise that is there",
        "The usual story: the cells match the stripes, and some labels really are random. Expected entropy "
        "goes to the true entropy.",
        {"truth.count": 5, "classes": 5, "noise": 0.3, "cells": 5, "n": 3000, "concentration": 1},
    ),
    Preset(
        "Three overlapping classes",
        "Wide cells blur the classes together, and narrow ones have too few points. The real error is least "
        "in between, which mutual information alone does not show.",
        {"truth": "waves", "classes": 3, "cells": 3, "n": 1000, "concentration": 1},
    ),
)


@dataclass(frozen=True)
class Labels:
    """The true p*(y | x), for x that falls evenly from 0 to 1."""

    scenario: Scenario

    @property
    def jumps(self) -> Array:
        stripes = self.scenario["truth.count"] if self.scenario["truth"] == "stripes" else 1
        return np.linspace(0, 1, stripes + 1)[1:-1]

    def probabilities(self, x: Array) -> Array:
        classes, noise = self.scenario["classes"], self.scenario["noise"]
        if self.scenario["truth"] == "stripes":
            clean = np.eye(classes)[np.searchsorted(self.jumps, x, side="right") % classes]
        else:
            turns = self.scenario["truth.count"] * x[:, None] - (np.arange(classes) + 0.5) / classes
            clean = special.softmax(self.scenario["truth.sharpness"] * np.cos(2 * np.pi * turns), axis=1)
        return (1 - noise) * clean + noise / classes

    def sample(self, n: int) -> tuple[Array, Array]:
        x, chance = np.random.default_rng(self.scenario["seed"]).random((n, 2)).T
        return x, (chance[:, None] >= self.probabilities(x).cumsum(axis=1)[:, :-1]).sum(axis=1)

    def in_cells(self, model: CellClassifier) -> tuple[Array, float]:
        """The share of each class in each cell, which is the nearest member, and the average true entropy."""
        x, weights = averages.rule(averages.panels([(0, 1)], np.append(model.edges, self.jumps), 1 / 400))
        cell, truth = model.cell(x), self.probabilities(x)
        shares = np.column_stack([np.bincount(cell, weights * column) for column in truth.T])
        return shares / shares.sum(axis=1, keepdims=True), float(weights @ _entropy(truth))


def _entropy(probabilities: Array) -> Array:
    return special.entr(probabilities).sum(axis=1) + 0.0  # not −0


def _predictive(model: CellClassifier) -> Array:
    return model.alpha / model.alpha.sum(axis=1, keepdims=True)


def _centres(model: CellClassifier) -> Array:
    return (model.edges[:-1] + model.edges[1:]) / 2


def _averages(model: CellClassifier, shares: Array, true_entropy: float, unit: Unit) -> dict[str, float]:
    split = model.at(_centres(model)).decompose()
    unresolved = _entropy(shares).mean() - true_entropy
    unresolved = unresolved if unresolved > _NEGLIGIBLE else 0.0
    # A sum of two parts that are never negative, so that a small error keeps its digits.
    divergence = unresolved + special.kl_div(shares, _predictive(model)).sum(axis=1).mean()
    nats = {
        "total": split.total.mean(),
        "expected_entropy": split.expected_entropy.mean(),
        "mutual_information": split.mutual_information.mean(),
        "true_entropy": true_entropy,
        "aleatoric_gap": split.expected_entropy.mean() - true_entropy,
        "cross_entropy": true_entropy + divergence,
        "divergence": divergence if divergence > _NEGLIGIBLE else 0.0,
        "limit_entropy": true_entropy + unresolved,
        "misspecification": unresolved,
    }
    return {name: float(unit.convert(value)) for name, value in nats.items()}


def _both_sides(edges: Array) -> Array:
    """Each edge but the ends twice, so that lines through these inputs jump there."""
    return np.column_stack([edges[:-1] + 1e-9, edges[1:] - 1e-9]).ravel()


def _lanes(name: str, probabilities: Array) -> dict[str, Array]:
    """For each class its probability, and where that is drawn when each class has a lane of its own."""
    columns = {f"{name}_{k}": column for k, column in enumerate(probabilities.T)}
    return columns | {f"lane_{k}": k + _LANE * column for k, column in enumerate(probabilities.T)}


def _along(model: CellClassifier, unit: Unit) -> pd.DataFrame:
    split, predictive = model.at(_centres(model)).decompose(), _predictive(model).repeat(2, axis=0)
    return pd.DataFrame(
        {
            "cells": len(model.alpha),
            "x": model.edges.repeat(2)[1:-1],
            "expected_entropy": unit.convert(split.expected_entropy.repeat(2)),
            "mutual_information": unit.convert(split.mutual_information.repeat(2)),
        }
        | _lanes("predictive", predictive)
        | {f"floor_{k}": k for k in range(predictive.shape[1])}
    )


def run(scenario: Scenario) -> Report:
    labels, unit, n, cells = Labels(scenario), scenario.unit, scenario["n"], scenario["cells"]
    x, y = labels.sample(int(N.high))

    def prior(count: int) -> CellClassifier:
        return CellClassifier.prior(0, 1, count, scenario["classes"], scenario["concentration"])

    counts = sorted({*map(int, CELLS.stops()), cells})
    models = {count: prior(count).update(x[:n], y[:n]) for count in counts}
    nearest = {count: labels.in_cells(model) for count, model in models.items()}
    by_cells = {count: _averages(models[count], *nearest[count], unit) for count in counts}

    stops, model, by_n = sorted({*map(int, N.stops()), n}), prior(cells), []
    for seen, stop in zip([0, *stops], stops, strict=False):
        model = model.update(x[seen:stop], y[seen:stop])
        by_n.append({"n": stop} | _averages(model, *nearest[cells], unit))

    striped = scenario["truth"] == "stripes"
    grid = _both_sides(np.r_[0, labels.jumps, 1]) if striped else np.linspace(0, 1, 401)
    truth, drawn = labels.probabilities(grid), min(n, MOST_DRAWN)
    return Report(
        {"cells": cells, "n": n} | by_cells[cells],
        {"answer": _answer(cells, n, by_cells[cells], unit), "limit": _outlook(cells, by_cells[cells], unit)},
        {
            "model": pd.concat([_along(model, unit) for model in models.values()], ignore_index=True),
            "truth": pd.DataFrame(
                {"x": grid, "true_entropy": unit.convert(_entropy(truth))} | _lanes("true", truth)
            ),
            "points": pd.DataFrame({"x": x[:drawn], "label": y[:drawn]}),
            "by_cells": pd.DataFrame(
                {"cells": count} | row | {"finding": _answer(count, n, row, unit)}
                for count, row in by_cells.items()
            ),
            "by_n": pd.DataFrame(by_n),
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


def snippet(scenario: Scenario) -> str:
    count, waves = scenario["truth.count"], scenario["truth"] == "waves"
    angles = f"2 * np.pi * ({count} * x[:, None] - (np.arange(classes) + 0.5) / classes)"
    clean = (
        f"softmax({scenario['truth.sharpness']} * np.cos({angles}), axis=1)"
        if waves
        else f"np.eye(classes)[(x * {count}).astype(int) % classes]"
    )
    lines = [
        "import numpy as np",
        *["from scipy.special import softmax"] * waves,
        "import oracle\n",
        f"classes, cells, noise = {scenario['classes']}, {scenario['cells']}, {scenario['noise']}",
        f"x, chance = np.random.default_rng({scenario['seed']}).random(({scenario['n']}, 2)).T",
        f"clean = {clean}",
        "truth = (1 - noise) * clean + noise / classes",
        "y = (chance[:, None] >= truth.cumsum(axis=1)[:, :-1]).sum(axis=1)\n",
        f"alpha = np.full((cells, classes), {float(scenario['concentration'])})",
        "np.add.at(alpha, ((x * cells).astype(int), y), 1)",
        "split = oracle.DirichletCategorical(alpha=alpha).decompose()",
        'for name in ("expected_entropy", "mutual_information"):',
        f'    print(name, "=", getattr(split, name).mean(){" / np.log(2)" * (scenario["unit"] == "bits")})\n',
    ]
    return "\n".join(lines)


EXPERIMENT = Experiment("classification", FIELDS, PRESETS, run, snippet=snippet)
