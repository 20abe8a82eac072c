"""Out-of-distribution detection with exact posteriors: AUROC measures the model's shape, not its accuracy."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from oracle import progress
from oracle.experiments.bands import band, seeds_field
from oracle.experiments.base import Experiment, Preset, Queue, Report
from oracle.experiments.detection import line, plane
from oracle.experiments.detection.ranking import auroc
from oracle.experiments.detection.trial import OUTSIDE, Trial
from oracle.numerics import Array
from oracle.scenarios.fields import SEED, Choice, Number, Option
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import UNIT, Unit, number

VIEW = Choice(
    "view",
    "Models",
    "line",
    {
        "line": Option("Regression on a line", line.REGRESSION_FIELDS),
        "plane": Option("Kernels in the plane", plane.FIELDS),
        "cells": Option("Per-cell classifier", line.CLASSIFIER_FIELDS),
    },
)
FIELDS = (
    VIEW,
    Number("n", "Training points", 200, 10, 500, log=True, whole=True),
    seeds_field(10, 2, 40),
    SEED,
    UNIT,
)
_VIEWS = {
    "line": (line.regression_trial, line.regression_picture),
    "plane": (plane.trial, plane.picture),
    "cells": (line.classifier_trial, line.classifier_picture),
}
_DISTORTED = {"line": "Quintic", "plane": "ReLU", "cells": line.CLASSIFIER}
SCORES = {
    "mutual_information": "mutual information",
    "expected_entropy": "expected entropy",
    "total": "total",
}
# Each keeps a float's relative precision, so none can merge two scores that differ by more than rounding.
DISTORTIONS: dict[str, Callable[[Array], Array]] = {
    "I, exact": lambda score: score,
    "1,000 × I": lambda score: 1000 * score,
    "I / 1,000": lambda score: score / 1000,
    "I³": lambda score: score**3,
    "√I": np.sqrt,
}

PRESETS = (
    Preset(
        "Equal fits, opposite verdicts",
        "Three exact posteriors predict equally well where the data are. One detects every outsider, one "
        "ranks them all as safer than the training range, and one is a coin flip.",
        {},
    ),
    Preset(
        "The usual story holds: two blobs",
        "With compact clusters and outsiders all around them, mutual information detects well. So does plain "
        "distance, which needs no model.",
        {"view": "plane", "n": 100},
    ),
    Preset(
        "Two rings",
        "The same kernels on other data. The infinitely wide ReLU network is confident between the rings, "
        "and the periodic kernel takes a shifted copy of the data for the data.",
        {"view": "plane", "view.shape": "rings", "n": 100},
    ),
    Preset(
        "A classifier, where the scores differ",
        "The labels are noisy, so most familiar cells have more expected entropy than empty ones, and some "
        "have as high a total. Of the three, only mutual information separates them all.",
        {"view": "cells", "view.cells": 20},
    ),
    Preset(
        "The usual story holds: clean labels",
        "When familiar inputs have nearly certain labels, an empty cell stands out by any of the three "
        "scores.",
        {"view": "cells", "view.signal": 10},
    ),
)


def _distance(trial: Trial) -> Array:
    tests, x = (points.reshape(len(points), -1) for points in (trial.tests, trial.x))
    return KDTree(x).query(tests)[0]


def _aurocs(trials: list[Trial]) -> pd.DataFrame:
    rows = [
        {"name": f"{model}: {label}", "model": model, "score": score}
        | band([auroc(trial.scores[model].orders[score], OUTSIDE) for trial in trials])
        for score, label in SCORES.items()
        for model in trials[0].scores
    ]
    distances = band([auroc(_distance(trial), OUTSIDE) for trial in trials])
    return pd.DataFrame(
        [*rows, {"name": "Distance to the data", "model": "None", "score": "distance"} | distances]
    )


def _distorted(trials: list[Trial], model: str, unit: Unit) -> pd.DataFrame:
    rows = []
    for name, distort in DISTORTIONS.items():
        scores = np.array([distort(unit.convert(trial.scores[model].mutual_information)) for trial in trials])
        area = np.mean([auroc(seed, OUTSIDE) for seed in scores])
        rows.append(
            {
                "reported": name,
                "median_inside": np.median(scores[:, ~OUTSIDE]),
                "median_outside": np.median(scores[:, OUTSIDE]),
                "auroc": area,
                "name": f"{name}: AUROC {area:.3f}",
            }
        )
    return pd.DataFrame(rows)


def _findings(
    scenario: Scenario, values: dict[str, float], models: list[str], wrong: pd.DataFrame
) -> dict[str, str]:
    def area(model: str, score: str) -> str:
        return f"{values[f'{model.lower()}_{score}_auroc']:.3f}"

    unit, losses = scenario.unit.name, [values[f"{model.lower()}_log_loss"] for model in models]
    distance = f"Plain distance to the training inputs scores {values['distance_auroc']:.3f}."
    if scenario["view"] == "cells":
        between, within, total = (area(models[0], score) for score in SCORES)
        found = {
            "answer": f"As a detector of outsiders, mutual information has an AUROC of {between}, expected "
            f"entropy {within} and total entropy {total}. {distance}",
            "scores": "A classifier's expected entropy changes from cell to cell, so the three scores can "
            "rank inputs differently.",
        }
    else:
        areas = ", ".join(f"{area(model, 'mutual_information')} ({model})" for model in models)
        found = {
            "answer": f"As a detector of outsiders, exact mutual information has AUROCs of {areas}. On "
            f"insiders, the three models' log losses are {number(max(losses) - min(losses), 2)} {unit} "
            f"apart: {', '.join(map(number, losses))}. {distance}",
            "scores": "With constant Gaussian noise, total entropy is mutual information plus a constant, so "
            "the two rank inputs alike. Expected entropy is that constant: every pair ties, and it scores "
            f"exactly {values[f'{models[0].lower()}_expected_entropy_auroc']:g}.",
        }
    subject = "classifier" if scenario["view"] == "cells" else f"{_DISTORTED[scenario['view']]} model"
    low, high = f"{wrong.auroc.min():.3f}", f"{wrong.auroc.max():.3f}"
    found["distortion"] = (
        f"Misreport the {subject}'s mutual information, I, in any way that keeps its order. Here, the "
        f"median insider's score runs from {number(wrong.median_inside.min())} to "
        f"{number(wrong.median_inside.max())} {unit}, and the AUROC "
        + (f"stays {low}." if low == high else f"from {low} to {high}, by rounding alone.")
    )
    return found


def run(scenario: Scenario) -> Report:
    settings, unit, seeds = scenario.under("view"), scenario.unit, scenario["seeds"]
    attempt, picture = _VIEWS[scenario["view"]]
    first = attempt(settings, scenario["n"], (scenario["seed"], 0))
    trials = [first]
    for repeat in range(1, seeds):
        progress.report(repeat / seeds, f"Seed {repeat + 1} of {seeds}")
        trials.append(attempt(settings, scenario["n"], (scenario["seed"], repeat)))

    models, aurocs = list(first.scores), _aurocs(trials)
    losses = pd.DataFrame(
        {"model": model} | band([unit.convert(trial.scores[model].log_loss) for trial in trials])
        for model in models
    )
    names = [f"{model.lower()}_{score}_auroc" for score in SCORES for model in models]
    names += ["distance_auroc", *(f"{model.lower()}_log_loss" for model in models)]
    quantities = dict(zip(names, [*aurocs["mean"], *losses["mean"]], strict=True))
    distortions = _distorted(trials, _DISTORTED[scenario["view"]], unit)
    inputs = {"x": first.x} if first.x.ndim == 1 else {"x1": first.x[:, 0], "x2": first.x[:, 1]}
    tables = {
        "auroc": aurocs,
        "log_loss": losses,
        "distortions": distortions,
        "picture": picture(settings, first, unit),
        "data": pd.DataFrame(inputs | {"y": first.y}),
    }
    if first.x.ndim == 1:
        near, far = line.outsider_range(settings)
        tables["outsiders"] = pd.DataFrame({"start": [-far, near], "end": [-near, far]})
    return Report(quantities, _findings(scenario, quantities, models, distortions), tables)


def _queue(scenario: Scenario) -> Queue:
    return "short" if scenario["view"] == "plane" and scenario["n"] * scenario["seeds"] > 2000 else None


def _snippet(scenario: Scenario) -> str | None:
    return line.regression_snippet(scenario) if scenario["view"] == "line" else None


EXPERIMENT = Experiment("out-of-distribution", FIELDS, PRESETS, run, queue=_queue, snippet=_snippet)
