"""The Explorer on real data, where the truth is unknown and can only be estimated."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments import estimates
from oracle.experiments.base import Report
from oracle.experiments.explorer import grid, growth
from oracle.experiments.explorer.sample import Sample
from oracle.experiments.explorer.sentences import other_between
from oracle.experiments.explorer.settings import OWN, SIZES, N, prior_of
from oracle.experiments.own_data import OwnData, Role
from oracle.io.examples import EXAMPLES
from oracle.io.tables import Observations, Table
from oracle.measures import resolve
from oracle.messages import NEGATIVE_ENTROPY, quoted
from oracle.models.families import FAMILIES, Family
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import after, number

_LARGEST = 1e100  # squares must stay within float64
_MOST_SIZES = 500  # over which a drawn predictive is averaged
_ROLES = {
    "values": Role("Column of values"),
    "counts": Role(
        "Column of frequencies", "None: 1 each", "Only for a frequency table: how often each value was seen."
    ),
} | {
    size.name: Role(f"Column of {size.name}", "None: all alike", f"For the {title} model. {size.meaning}")
    for size, title in SIZES.items()
}


@cache
def _example(name: str) -> Observations:
    return estimates.tallied(EXAMPLES[name].observations())


def table_settings(
    table: Table, values: str, counts: str | None = None, **sizes: str | None
) -> dict[str, Any]:
    """The settings that carry columns of a user's table: each distinct row once, with its count."""
    data = table.observations(values, counts)
    frame = pd.DataFrame(data._asdict())
    chosen = {size: column for size in SIZES if (column := sizes.get(size.name))}
    if len(chosen) > 1:
        raise ValueError(
            f"No model takes both {' and '.join(size.name for size in chosen)}. Clear one column."
        )
    for size, column in chosen.items():
        numbers, rows = table.numbers(column)
        frame = frame.merge(pd.DataFrame({size.name: numbers[:, 0], "rows": rows}))
        given = frame[size.name].to_numpy()
        if (wrong := np.flatnonzero(~size.domain.holds(given) | (given > 1e15))).size:
            raise ValueError(
                f"Row {frame['rows'][wrong[0]]}, column {quoted(column)} holds {given[wrong[0]]:g}. "
                f"{size.label} must be {size.domain.words}, up to 1e15."
            )
        if frame.empty:
            raise ValueError(f"No row has a value under both {quoted(values)} and {quoted(column)}.")
    distinct = frame.groupby(["values", *(size.name for size in chosen)], as_index=False)
    tally = distinct.agg({"counts": "sum", "rows": "min"})
    stored = {f"source.{name}": tuple(map(float, tally.get(name, ()))) for name in ("rows", *_ROLES)}
    return stored | {"source.name": values[:200]}


def _stored(scenario: Scenario) -> dict[str, tuple[str, Sequence[float]]]:
    names = {"values": scenario["source.name"]}
    return {role: (names.get(role, role), scenario[f"source.{role}"]) for role in _ROLES}


OWN_DATA = OwnData(OWN, _ROLES, table_settings, _stored)


def observations(scenario: Scenario) -> Observations:
    if scenario["source"] == "example":
        return _example(scenario["source.example"])
    values, counts, rows = (np.array(scenario[f"source.{name}"]) for name in Observations._fields)
    if not len(values):
        raise ValueError("There are no data yet. Give a table or a list, and choose the column of values.")
    lengths = set(map(len, (values, counts, rows, *sizes_of(scenario).values())))
    if len(lengths) > 1 or (counts % 1).any() or counts.sum() > 1e15:
        raise ValueError(
            "The stored data are damaged: each value needs a whole count and a row. Give them again."
        )
    if abs(values[far := np.abs(values).argmax()]) > _LARGEST:
        raise ValueError(f"Row {rows[far]:.0f} holds {values[far]:g}; the limit here is ±{_LARGEST:g}.")
    return Observations(values, counts.astype(np.int64), rows.astype(np.int64))


def sizes_of(scenario: Scenario) -> dict[str, Array]:
    """Each observation's exposure or trials, under the keyword of `update`, if they were given."""
    given = {size: numbers for size in SIZES if (numbers := scenario.get(f"source.{size.name}"))}
    for size in given:
        if size != FAMILIES[scenario["model"]].declaration.per_observation:
            raise ValueError(
                f"Only the {SIZES[size]} model takes a “{_ROLES[size.name].label}”. Choose that model, or "
                "clear the column."
            )
    return {size.name: size.domain.read(size.label, numbers) for size, numbers in given.items()}


def posterior(scenario: Scenario) -> Family:
    prior, data, sizes = prior_of(scenario), observations(scenario), sizes_of(scenario)
    estimates.require_possible(prior, data, **sizes)
    return prior.update(data.values, data.counts, **sizes)


def _curve(scenario: Scenario, data: Observations, final: dict[str, Any]) -> pd.DataFrame:
    """The terms as the data come in one by one. A tally has no order, so the seed shuffles it."""
    prior, n, sizes = prior_of(scenario), final["n"], sizes_of(scenario)
    stops = [int(stop) for stop in N.stops() if stop < n]
    order = np.random.default_rng(scenario["seed"]).choice(n, stops[-1], replace=False)
    drawn = np.searchsorted(np.cumsum(data.counts), order, side="right")
    models = [prior]
    for start, stop in pairwise(stops):
        new, counts = np.unique(drawn[start:stop], return_counts=True)
        models.append(models[-1].update(data.values[new], counts, **{k: v[new] for k, v in sizes.items()}))
    stacked = type(prior)(**{name: [getattr(each, name) for each in models] for name in prior.arguments()})
    columns: dict[str, Any] = {"n": stops, **growth.terms(stacked, scenario)}
    return pd.DataFrame({name: np.append(values, final[name]) for name, values in columns.items()})


def _shapes(model: Family, data: Observations, sizes: dict[str, Array]) -> pd.DataFrame:
    """The predictive, to hold against the data: averaged over their sizes, if those differ."""
    reach = [(data.values.min(), data.values.max()), *([] if sizes else grid.bulk(model))]
    shapes = grid.outcomes(reach, model.declaration.discrete)
    if not sizes:
        return pd.DataFrame(shapes | {"predictive": grid.density(model, shapes["y"])})
    (given,) = sizes.values()
    distinct, which = np.unique(given, return_inverse=True)
    weights: Array | None = np.bincount(which, data.counts)
    if len(distinct) > _MOST_SIZES:
        levels = (np.arange(_MOST_SIZES) + 0.5) / _MOST_SIZES
        distinct, weights = np.quantile(distinct, levels, weights=weights, method="inverted_cdf"), None
    masses = np.exp(model.predictive_of(distinct).log_prob(shapes["y"][:, None]))
    return pd.DataFrame(shapes | {"predictive": np.average(masses, axis=1, weights=weights)})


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


def _answer(found: dict[str, Any], scenario: Scenario, withheld: str) -> str:
    unit, start, measure = scenario.unit.name, after(found["n"]), resolve(scenario["measure"])
    if not measure.in_nats:
        _, within, between = (found[name] for name in growth.PARTS[measure.name])
        estimate = found[f"empirical_{measure.key}"]
        own = (
            ""
            if estimate is None
            else f" The data's own {measure.noun}, an estimate, is {number(estimate, 4)}."
        )
        return (
            f"{start}, the {measure.noun} within hypotheses (“aleatoric”) is {number(within, 4)} and "
            f"the {measure.noun} between hypotheses (“epistemic”) is {number(between)}."
        ) + own
    within = found["expected_entropy"]
    text = (
        f"{start}, expected entropy (“aleatoric”) is {number(within, 4)} {unit} and mutual information "
        f"(“epistemic”) is {number(found['mutual_information'])} {unit}.{other_between(found, scenario)} "
    )
    if found["empirical_entropy"] is None:
        return text + "The true entropy is unknown, and nothing in these numbers vouches for the model."
    low, high = found["empirical_entropy_low"], found["empirical_entropy_high"]
    text += f"The data's own entropy, an estimate, is {number(found['empirical_entropy'], 4)}"
    if withheld:
        return f"{text}. {withheld}"
    text += f" (95% interval {number(low, 4)} to {number(high, 4)})"
    if low <= within <= high:
        return text + ": as far as these data can tell, the label is about right."
    return text + f": the model {'understates' if within < low else 'overstates'} the noise."


def _log_loss(found: dict[str, Any], unit: str, sizes: dict[str, Array]) -> str:
    error = found["log_loss_standard_error"]
    text = (
        f"The leave-one-out log loss, an estimate of the loss on new data, is "
        f"{number(found['leave_one_out_log_loss'], 4)} {unit}"
    ) + ("" if error is None else f" (standard error {number(error, 2)})")
    if sizes:
        return f"{text}. It takes each row with its own {', '.join(sizes)}, and so does the drawn predictive."
    return f"{text}. The model expects a loss of {number(found['total'], 4)}, its total entropy."


def _estimates(scenario: Scenario, data: Observations, sizes: dict[str, Array]) -> dict[str, Any]:
    """Rows of unequal size are no sample of one distribution, so they give a log loss alone."""
    prior, measure = prior_of(scenario), resolve(scenario["measure"])
    estimated = asdict(estimates.estimate(prior, data, **sizes))
    found = {name: scenario.unit.convert(value) for name, value in estimated.items()}
    if not measure.in_nats:
        values, counts = estimates.tallied(data)[:2]
        sample = Sample(values, counts / counts.sum(), counts.sum(), labels=prior.kind == "classes")
        known = data.counts.sum() > 1 and not sizes
        found[f"empirical_{measure.key}"] = float(measure.entropy_of(sample)) if known else None
    return found


def report(scenario: Scenario) -> Report:
    now, data, sizes = posterior(scenario), observations(scenario), sizes_of(scenario)
    quantities: dict[str, Any] = {"n": int(data.counts.sum()), **growth.terms(now, scenario)}
    quantities |= _estimates(scenario, data, sizes)
    curve = _curve(scenario, data, quantities)
    for name, value in quantities.items():
        if name not in curve:
            curve[name] = np.nan if value is None else value

    findings = {
        "answer": _answer(quantities, scenario, estimates.no_entropy_interval(data)),
        "log_loss": _log_loss(quantities, scenario.unit.name, sizes),
    }
    for name in sizes:
        size = now.arguments().get(name, 1)
        findings["answer"] += f" The terms are for one more observation, with {name} {size:,}."
    if cause := estimates.no_loss_error(data):
        findings["log_loss"] += f" {cause}"
    if quantities["expected_entropy"] < 0:
        findings["negative"] = NEGATIVE_ENTROPY
    if scenario["source"] == "example":
        example = EXAMPLES[scenario["source.example"]]
        findings["source"] = f"Data: {example.title}. Source: {example.credit}."
    else:
        findings["source"] = f"Data: your column “{scenario['source.name']}”."
    tables = {
        "curve": curve,
        "split": growth.stacked(curve.tail(1), scenario["measure"]),
        "shapes": _shapes(now, data, sizes),
        "histogram": _histogram(estimates.tallied(data), now.declaration.discrete),
    }
    return Report(quantities, findings, tables)
