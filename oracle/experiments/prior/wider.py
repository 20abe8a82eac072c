"""Geometric counts alone, and averaged with Poisson counts, on the same data.

A geometric count is a Poisson count whose rate is drawn afresh from an exponential distribution. With that as
the Poisson family's prior, the two start with nearly the same predictive, and split it very differently.
"""

import math
from functools import lru_cache

import numpy as np
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.prior.settings import N
from oracle.experiments.prior.tables import unit_of
from oracle.measures import MEASURES, Measure
from oracle.models.average import ModelAverage
from oracle.models.families import BetaGeometric, Family, GammaPoisson
from oracle.numerics import Array
from oracle.scenarios import catalogue
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, after, number
from oracle.truths import prepare

_STRENGTH = 100  # the geometric prior counts as this many observations
_ROWS = {"geometric": "Geometric alone", "average": "Both, averaged", "poisson": "Poisson alone"}
_TERMS = ("total", "within", "between")


def _prior(mean: float, weight: float) -> ModelAverage:
    families = [
        BetaGeometric(alpha=_STRENGTH + 1, beta=_STRENGTH * mean),
        GammaPoisson(shape=1, rate=1 / mean),
    ]
    return ModelAverage(families, [1 - weight, weight])


@lru_cache(maxsize=4)
def _sample(truth: str, mean: float, seed: int) -> Array:
    return prepare(catalogue.build(truth, {"mean": mean})).sample(int(N.high), seed).astype(np.int16)


def _tally(source: tuple[str, float, int], n: int) -> tuple[Array, Array]:
    counts = np.bincount(_sample(*source)[:n])
    return np.flatnonzero(counts), counts[counts > 0]


@lru_cache(maxsize=512)
def _posterior(source: tuple[str, float, int], weight: float, n: int) -> ModelAverage:
    return _prior(source[1], weight).update(*_tally(source, n))


def _source(scenario: Scenario) -> tuple[str, float, int]:
    return scenario["view.truth"], scenario["view.mean"], scenario["seed"]


def posteriors(scenario: Scenario) -> dict[str, Family]:
    both = _posterior(_source(scenario), scenario["view.weight"], scenario["n"])
    return dict(zip((_ROWS["geometric"], _ROWS["poisson"]), both.models, strict=True))


def snippet(scenario: Scenario) -> list[str]:
    prior, measure = (
        _prior(scenario["view.mean"], scenario["view.weight"]),
        MEASURES[scenario["view.measure"]],
    )
    values, counts = _tally(_source(scenario), scenario["n"])
    per_unit, weight = unit_of(measure, scenario.unit).in_code, scenario["view.weight"]
    return [
        "",
        f"geometric = oracle.{prior.models[0]!r}",
        f"poisson = oracle.{prior.models[1]!r}",
        f"average = oracle.ModelAverage([geometric, poisson], weights=[1 - {weight}, {weight}])",
        'for key, prior in {"geometric": geometric, "average": average}.items():',
        f'    split = prior.update({values.tolist()}, counts={counts.tolist()}).decompose("{measure.name}")',
        *(f'    print(f"{term}_{{key}} =", split.{term}{per_unit})' for term in _TERMS),
        f'print("between_models =", split.between_models{per_unit})',
    ]


def run(scenario: Scenario) -> Report:
    n, measure, source, weight = (
        scenario["n"],
        MEASURES[scenario["view.measure"]],
        _source(scenario),
        scenario["view.weight"],
    )
    both, unit = _posterior(source, weight, n), unit_of(measure, scenario.unit)
    wide = both.decompose(measure)
    splits = {
        "geometric": both.models[0].decompose(measure),
        "average": wide,
        "poisson": both.models[1].decompose(measure),
    }
    found = {
        f"{term}_{key}": unit.convert(getattr(split, term))
        for key, split in splits.items()
        for term in _TERMS
    }
    found |= {
        "between_models": unit.convert(wide.between_models),
        "poisson_probability": float(both.weights[1]),
    }

    table = pd.DataFrame(
        [{"row": row} | {term: found[f"{term}_{key}"] for term in _TERMS} for key, row in _ROWS.items()]
    )
    table["between_models"] = [0, found["between_models"], 0]
    table = table.assign(inside_models=table.total - table.between_models, zero=0.0)
    amounts = sorted({*N.stops(), n})
    curve = pd.DataFrame(
        {"n": amounts, "poisson": [_posterior(source, weight, each).weights[1] for each in amounts]}
    )
    mean = scenario["view.mean"]
    return Report(
        {"n": n} | found,
        {
            "answer": f"{after(n)}, {_moved(found, measure, unit)}",
            "weights": _weights(found, unit),
            "priors": f"Both priors expect a mean count of {mean:g}. The geometric one counts as "
            f"{_STRENGTH} observations, and the Poisson rate has an exponential prior.",
        },
        {"split": table[np.isfinite(table.total)], "weights": curve},
    )


def _amount(value: float, unit: Unit) -> str:
    return f"{number(value)} {unit.name}".strip()


def _weights(found: dict[str, float], unit: Unit) -> str:
    probability = found["poisson_probability"]
    if min(probability, 1 - probability) < 1e-3:
        return f"The {'Poisson' if probability > 0.5 else 'geometric'} family has won: its probability is over 0.999."
    return (
        f"The Poisson family has probability {number(probability)}, and doubt about the family accounts for "
        f"{_amount(found['between_models'], unit)} of the part between hypotheses."
    )


def _moved(found: dict[str, float], measure: Measure, unit: Unit) -> str:
    changes, signs = [], []
    for term, label in zip(_TERMS, measure.labels, strict=True):
        narrow, wide = found[f"{term}_geometric"], found[f"{term}_average"]
        signs.append(0 if number(narrow) == number(wide) else math.copysign(1, wide - narrow))
        label = (
            label if label.startswith(measure.noun) else label[0].lower() + label[1:]
        )  # a name keeps its capital
        label = f"the {label}" if term == "total" else label
        changes.append(
            f"{'raises' if signs[-1] > 0 else 'lowers'} {label} from {number(narrow)} to {_amount(wide, unit)}"
            if signs[-1]
            else f"leaves {label} at {_amount(wide, unit)}"
        )
    # A fall in one term has moved to the other only if a fair part of it turns up there.
    least, most = sorted(abs(found[f"{term}_average"] - found[f"{term}_geometric"]) for term in _TERMS[1:])
    moved = " On the same data, uncertainty has moved from one term to the other."
    moved *= signs[1] * signs[2] < 0 and least > most / 10
    return f"allowing Poisson counts as well as geometric ones {changes[1]} and {changes[2]}. It {changes[0]}.{moved}"
