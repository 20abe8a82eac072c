"""The Explorer where the truth is known."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.explorer import grid, growth, sentences
from oracle.experiments.explorer.settings import N, prior_of
from oracle.measures import ENTROPY
from oracle.messages import NEGATIVE_ENTROPY
from oracle.models.families import FAMILIES, Family, SufficientStatistics
from oracle.scenarios import catalogue
from oracle.scenarios.scenario import Scenario
from oracle.truths import compare, prepare
from oracle.truths.comparison import QUANTITIES
from oracle.truths.prepared import Prepared

REPEATS = 20
BAND_UP_TO = 10_000
_prepared = lru_cache(maxsize=16)(prepare)


@dataclass(frozen=True)
class _Draws:
    """All that the data's summaries depend on. Of the model that is only which values it can take."""

    truth: Prepared
    seed: int
    stops: tuple[int, ...]
    outcomes: tuple[str, str]
    model: Family = field(compare=False)


@lru_cache(maxsize=32)
def _summaries(draws: _Draws) -> tuple[SufficientStatistics, SufficientStatistics]:
    """Of the visitor's own data set at every stop, and of the repeats as far as the band goes."""
    own = draws.truth.sample(draws.stops[-1], draws.seed)
    repeats = [draws.truth.sample(BAND_UP_TO, (draws.seed, 1 + index)) for index in range(REPEATS)]
    summaries = partial(growth.summaries, draws.model, sift=bool(draws.truth.impossible_under(draws.model)))
    return (
        growth.entry(summaries(own[None], draws.stops), slice(None), 0),
        summaries(np.array(repeats), [n for n in draws.stops if n <= BAND_UP_TO]),
    )


def truth_of(scenario: Scenario) -> Prepared:
    return _prepared(catalogue.build(scenario["truth"], scenario.under("truth")))


def _draws(scenario: Scenario) -> _Draws:
    truth, prior = truth_of(scenario), prior_of(scenario)
    if truth.discrete != prior.declaration.discrete and not _noiseless(truth):
        fitting = [
            kind.declaration.title
            for kind in FAMILIES.values()
            if kind.declaration.discrete == truth.discrete
        ]
        raise ValueError(
            f"A count and a density cannot be compared. This truth gives "
            f"{'counts' if truth.discrete else 'a density'}, so choose one of these models: {'; '.join(fitting)}."
        )
    stops = tuple(sorted({*map(int, N.stops()), scenario["n"]}))
    return _Draws(truth, scenario["seed"], stops, (prior.declaration.name, prior.describe_outcomes()), prior)


def _noiseless(truth: Prepared) -> bool:
    return truth.support[0] == truth.support[1]


def posterior(scenario: Scenario, n: int | None = None) -> Family:
    """After the scenario's own amount of data, or after `n`, one of the slider's stops."""
    draws = _draws(scenario)
    index = draws.stops.index(scenario["n"] if n is None else n)
    return draws.model.posterior(growth.entry(_summaries(draws)[0], index))


def _terms(models: Family, truth: Prepared, scenario: Scenario) -> dict[str, Any]:
    comparable = truth.discrete == models.declaration.discrete
    errors = truth.divergences(models) if comparable else np.full(models.batch_shape, np.inf)
    return growth.terms(models, scenario) | {"divergence": scenario.unit.convert(errors)}


@lru_cache(maxsize=32)
def _curves(draws: _Draws, prior: Family, view: Scenario) -> dict[str, Any]:
    """The terms at every stop, with their bands. They stand while the amount of data moves."""
    own, repeats = (_terms(prior.posterior(each), draws.truth, view) for each in _summaries(draws))
    return {"n": np.array(draws.stops), **own, **_bands(repeats, len(draws.stops))}


def _bands(found: dict[str, Any], length: int) -> dict[str, Any]:
    """The middle 80% of the repeats."""
    columns = {}
    for name, values in found.items():
        ordered, tenth = np.sort(values, axis=1), REPEATS // 10
        for end, column in (("low", ordered[:, tenth]), ("high", ordered[:, -1 - tenth])):
            columns[f"{name}_{end}"] = np.append(column, np.full(length - len(column), np.nan))
    return columns


def _shapes(draws: _Draws, models: Family, now: Family) -> pd.DataFrame:
    """The truth and the predictive, at every stop."""
    truth, discrete = draws.truth, now.declaration.discrete
    outcomes = grid.outcomes([truth.central_range(0.99), *grid.bulk(now)], discrete)
    y = outcomes["y"]
    with np.errstate(over="ignore"):
        outcomes["truth"] = truth.density(y) if truth.discrete == discrete else np.full(len(y), np.nan)
    columns = {name: np.tile(column, len(draws.stops)) for name, column in outcomes.items()}
    n = np.repeat(draws.stops, len(y))
    return pd.DataFrame({"n": n, **columns, "predictive": grid.density(models, y).ravel()})


def report(scenario: Scenario) -> Report:
    draws, now, unit = _draws(scenario), posterior(scenario), scenario.unit
    truth, index = draws.truth, draws.stops.index(scenario["n"])
    own = _summaries(draws)[0]
    against = compare(now, truth)
    quantities: dict[str, Any] = {"n": scenario["n"], **growth.terms(now, scenario)}
    quantities |= {name: unit.convert(getattr(against, name)) for name in QUANTITIES}
    quantities["well_specified"] = against.well_specified
    if (measure := growth.scored(scenario["measure"])) is not ENTROPY:
        other = compare(now, truth, measure)
        quantities |= {f"true_{measure.key}": other.true_entropy, f"limit_{measure.key}": other.limit_entropy}

    models = draws.model.posterior(own)
    view = Scenario(scenario.experiment, {"measure": scenario["measure"], "unit": unit.name})
    columns = dict(_curves(draws, draws.model, view))
    for name in (
        "true_entropy",
        "limit_entropy",
        "misspecification",
        f"true_{measure.key}",
        f"limit_{measure.key}",
    ):
        columns[name] = np.full(len(draws.stops), quantities[name], dtype=float)

    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    answers = [sentences.answer(dict(zip(columns, row, strict=True)), scenario) for row in rows]
    answers[index] = sentences.answer(quantities, scenario)
    findings = {"answer": answers[index], "limit": sentences.limit(quantities, scenario)}
    if notes := " ".join(against.notes):
        findings["notes"] = notes
    if not truth.discrete and min(quantities["expected_entropy"], quantities["true_entropy"]) < 0:
        findings["notes"] = f"{notes} {NEGATIVE_ENTROPY}".strip()
    if left_out := scenario["n"] - int(growth.entry(own, index).n):
        findings["left_out"] = (
            f"The model cannot have produced {left_out:,} of the {scenario['n']:,} observations. "
            "No posterior follows from those, so it learns from the rest."
        )
    tables = {
        "curve": pd.DataFrame(columns),
        "split": growth.stacked(columns, scenario["measure"]),
        "shapes": _shapes(draws, models, now),
        "answers": pd.DataFrame({"n": draws.stops, "answer": answers}),
    }
    if truth.discrete != now.declaration.discrete:
        tables["spike"] = pd.DataFrame({"y": [truth.support[0]]})
    return Report(quantities, findings, tables)
