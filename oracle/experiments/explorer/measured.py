"""The Explorer on real data, where the truth is unknown and can only be estimated."""

from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments import estimates
from oracle.experiments.base import Report
from oracle.experiments.explorer import grid, growth
from oracle.experiments.explorer.settings import OWN_KEYS, N, prior_of
from oracle.io.examples import EXAMPLES
from oracle.io.tables import Observations
from oracle.models.families import Family
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import after, number

_LARGEST = 1e100  # squares must stay within float64


@cache
def _example(name: str) -> Observations:
    return estimates.tallied(EXAMPLES[name].observations())


def own_settings(name: str, data: Observations) -> dict[str, Any]:
    """The settings that put a visitor's data into a scenario."""
    parts = (tuple(part.tolist()) for part in estimates.tallied(data))
    return dict(zip(OWN_KEYS, (name[:200], *parts), strict=True))


def observations(scenario: Scenario) -> Observations:
    if scenario["source"] == "example":
        return _example(scenario["source.example"])
    values, counts, rows = (np.array(scenario[key]) for key in OWN_KEYS[1:])
    if not len(values):
        raise ValueError("There are no data yet. Upload a file or paste numbers, under “Data”.")
    if not len(values) == len(counts) == len(rows) or (counts % 1).any() or counts.sum() > 1e15:
        raise ValueError(
            "The stored data are damaged: each value needs a whole count and a row. Give them again."
        )
    if abs(values[far := np.abs(values).argmax()]) > _LARGEST:
        raise ValueError(f"Row {rows[far]:.0f} holds {values[far]:g}; the limit here is ±{_LARGEST:g}.")
    return Observations(values, counts.astype(np.int64), rows.astype(np.int64))


def posterior(scenario: Scenario) -> Family:
    prior, data = prior_of(scenario), observations(scenario)
    estimates.require_possible(prior, data)
    return prior.update(data.values, data.counts)


def _curve(scenario: Scenario, data: Observations, final: dict[str, Any]) -> pd.DataFrame:
    """The terms as the data come in one by one. A tally has no order, so the seed shuffles it."""
    prior, n = prior_of(scenario), final["n"]
    stops = [int(stop) for stop in N.stops() if stop < n]
    order = np.random.default_rng(scenario["seed"]).choice(n, stops[-1], replace=False)
    sample = data.values[np.searchsorted(np.cumsum(data.counts), order, side="right")]
    summaries = growth.entry(growth.summaries(prior, sample[None], stops), slice(None), 0)
    columns = {"n": stops, **growth.terms(prior.posterior(summaries), scenario)}
    return pd.DataFrame({name: np.append(values, final[name]) for name, values in columns.items()})


def _histogram(data: Observations, discrete: bool) -> pd.DataFrame:
    """Heights that compare with the predictive: the share of the data per unit of y."""
    values, counts, _ = data
    low, high, n = values.min(), values.max(), counts.sum()
    if discrete and high - low <= 100:
        return pd.DataFrame({"left": values - 0.42, "right": values + 0.42, "height": counts / n})
    bins = int(np.clip(2 * np.sqrt(n), 5, 60))
    width = max((high - low) / bins or 1.0, 1e-12 * max(abs(low), abs(high)))
    start = low if high > low else low - width / 2
    if not (values % 1).any() and high - low >= bins / 2:  # else some bins would hold more whole numbers
        width = np.ceil(width)
        start = low - 0.5 if discrete else low
    edges = start + width * np.arange((high - start) // width + 2)
    heights = np.histogram(values, edges, weights=counts)[0] / (n * width)
    return pd.DataFrame({"left": edges[:-1], "right": edges[1:], "height": heights})


def _variance(model: Family, data: Observations) -> float | None:
    """The unbiased estimate; for classes, summed over the labels."""
    n = float(data.counts.sum())
    share = data.counts / n
    spread = 1 - share if growth.by_classes(model) else (data.values - share @ data.values) ** 2
    return float(share @ spread) * n / (n - 1) if n > 1 else None


def _answer(found: dict[str, Any], scenario: Scenario, sparse: bool) -> str:
    unit, start = scenario.unit.name, after(found["n"])
    if scenario["measure"] == "variance":
        return (
            f"{start}, the variance within hypotheses (“aleatoric”) is {number(found['variance_within'], 4)} and "
            f"the variance between hypotheses (“epistemic”) is {number(found['variance_between'])}. "
            f"The data's own variance, an estimate, is {number(found['empirical_variance'], 4)}."
        )
    within = found["expected_entropy"]
    text = (
        f"{start}, expected entropy (“aleatoric”) is {number(within, 4)} {unit} and mutual information "
        f"(“epistemic”) is {number(found['mutual_information'])} {unit}. "
    )
    if found["empirical_entropy"] is None:
        return text + "The true entropy is unknown, and nothing in these two numbers vouches for the model."
    low, high = found["empirical_entropy_low"], found["empirical_entropy_high"]
    text += (
        f"The data's own entropy, an estimate, is {number(found['empirical_entropy'], 4)} "
        f"(95% interval {number(low, 4)} to {number(high, 4)})"
    )
    if sparse:
        return text + ", but the data are too sparse to rely on that."
    if low <= within <= high:
        return text + ": as far as these data can tell, the label is about right."
    return text + f": the model {'understates' if within < low else 'overstates'} the noise."


def _log_loss(found: dict[str, Any], unit: str) -> str:
    error = found["log_loss_standard_error"]
    return (
        f"The leave-one-out log loss, an estimate of the loss on new data, is "
        f"{number(found['leave_one_out_log_loss'], 4)} {unit}"
        + ("" if error is None else f" (standard error {number(error, 2)})")
        + f". The model expects a loss of {number(found['total'], 4)}, its total entropy."
    )


def report(scenario: Scenario) -> Report:
    now, data, unit = posterior(scenario), observations(scenario), scenario.unit
    discrete = now.declaration.discrete
    estimated = asdict(estimates.estimate(prior_of(scenario), data))
    quantities: dict[str, Any] = {"n": int(data.counts.sum()), **growth.terms(now, scenario)}
    quantities |= {name: unit.convert(value) for name, value in estimated.items()}
    if scenario["measure"] == "variance":
        quantities["empirical_variance"] = _variance(now, data)
    curve = _curve(scenario, data, quantities)
    for name, value in quantities.items():
        if name not in curve:
            curve[name] = np.nan if value is None else value

    shapes = grid.outcomes([(data.values.min(), data.values.max()), *grid.bulk(now)], discrete)
    shapes["predictive"] = grid.density(now, shapes["y"])
    findings = {
        "answer": _answer(quantities, scenario, estimates.too_sparse(data)),
        "log_loss": _log_loss(quantities, unit.name),
    }
    if scenario["source"] == "example":
        example = EXAMPLES[scenario["source.example"]]
        findings["source"] = f"Data: {example.title}. Source: {example.credit}."
    else:
        findings["source"] = f"Data: your column “{scenario['source.name']}”."
    tables = {
        "curve": curve,
        "split": growth.stacked(curve.tail(1), scenario["measure"]),
        "shapes": pd.DataFrame(shapes),
        "histogram": _histogram(data, discrete),
    }
    return Report(quantities, findings, tables)
