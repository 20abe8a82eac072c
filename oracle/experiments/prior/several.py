"""One data set under three priors."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.prior.settings import PRIORS, SETUPS, N
from oracle.experiments.prior.tables import beliefs, terms
from oracle.models.families import FAMILIES, Family, SufficientStatistics
from oracle.numerics import Array
from oracle.scenarios import catalogue
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, after, number
from oracle.truths import Prepared, prepare

_AMOUNTS = frozenset({*N.stops(), *(round(float(f"{n:.2g}")) for n in np.geomspace(1, N.high, 73))})
_CELLS_PER_DECADE = 4


def truth_of(scenario: Scenario) -> tuple[str, dict[str, float]]:
    """Its kind and settings in the catalogue."""
    setup = SETUPS[scenario["model"]]
    return setup.truth, {setup.theta.name: scenario[f"model.{setup.theta.name}"]}


def prior_of(scenario: Scenario, key: str) -> Family:
    names = SETUPS[scenario["model"]].parameters
    return FAMILIES[scenario["model"]](**{name: scenario[f"model.{key}_{name}"] for name in names})


@lru_cache(maxsize=64)
def _data(truth: Any, seed: int, amounts: tuple[int, ...]) -> tuple[Prepared, Array]:
    """The truth, and the sum of the first n observations for each amount n."""
    prepared = prepare(truth)
    return prepared, np.append(0, np.cumsum(prepared.sample(amounts[-1], seed)))[list(amounts)]


def posteriors(scenario: Scenario) -> dict[str, Family]:
    _, sums = _data(catalogue.build(*truth_of(scenario)), scenario["seed"], (scenario["n"],))
    seen = _seen(scenario["n"], sums[0])
    return {f"Prior {key.upper()}": prior_of(scenario, key).posterior(seen) for key in PRIORS}


def opening(scenario: Scenario) -> list[str]:
    """The start of a script, up to the inside of a loop over each prior's `key` and posterior `model`."""
    sample = prepare(catalogue.build(*truth_of(scenario))).sample(scenario["n"], scenario["seed"])
    values, counts = np.unique(sample.astype(int), return_counts=True)
    return [
        f"values, counts = {values.tolist()}, {counts.tolist()}",
        "priors = {",
        *(f'    "{key}": oracle.{prior_of(scenario, key)!r},' for key in PRIORS),
        "}",
        "for key, prior in priors.items():",
        "    model = prior.update(values, counts=counts)",
    ]


def snippet(scenario: Scenario) -> list[str]:
    per_unit = scenario.unit.in_code
    return [
        "import scipy.stats",
        "",
        f"truth = {catalogue.source(*truth_of(scenario))}",
        *opening(scenario),
        f'    print(f"mutual_information_{{key}} =", model.decompose().mutual_information{per_unit})',
        f'    print(f"divergence_{{key}} =", oracle.compare(model, truth).divergence{per_unit})',
    ]


def _seen(n: Array, total: Array) -> SufficientStatistics:
    """Neither family needs the squares."""
    return SufficientStatistics(n, total / np.maximum(n, 1), np.array(math.nan), exact_sum=total)


def run(scenario: Scenario) -> Report:
    setup, unit, n = SETUPS[scenario["model"]], scenario.unit, scenario["n"]
    amounts = np.array(sorted(_AMOUNTS | {n}))
    truth, sums = _data(catalogue.build(*truth_of(scenario)), scenario["seed"], tuple(amounts))
    stops = np.isin(amounts, [*N.stops(), n])
    true_entropy, theta = unit.convert(truth.entropy), scenario[f"model.{setup.theta.name}"]

    parts, posteriors = [], {}
    for key in PRIORS:
        prior = prior_of(scenario, key)
        later = prior.posterior(_seen(amounts, sums))
        posteriors[key] = prior.posterior(_seen(amounts[stops], sums[stops]))
        name = (
            f"{key.upper()}: {setup.law}({', '.join(f'{value:g}' for value in prior.arguments().values())})"
        )
        columns = {
            "n": amounts, "prior": key.upper(), "row": name, "zero": 0.0, **terms(later, unit),
            "divergence": unit.convert(truth.divergences(later)), "true_entropy": true_entropy,
            "predictive_mean": setup.mean(*later.arguments().values()),
        }  # fmt: skip
        parts.append(pd.DataFrame(columns))
    curve = pd.concat(parts).sort_values("n", kind="stable", ignore_index=True)
    gap = _disagreement(curve, scenario["tolerance"])
    split = curve[curve.n.isin(amounts[stops])]
    rows = {amount: list(group) for amount, group in itertools.groupby(split.itertuples(), lambda row: row.n)}

    apart = np.flatnonzero(gap.disagreement > gap.tolerance)
    agreed = None if len(amounts) - 1 in apart else int(amounts[apart.max(initial=-1) + 1])
    growing = scenario["view"] == "growth"
    answers = {amount: (_error if growing else _spread)(group, unit) for amount, group in rows.items()}
    findings = {"answer": answers[n], "agreement": _agreement(agreed, scenario["tolerance"])}
    if scenario["model"] == "beta-bernoulli" and (twins := _twins(rows[n])):
        findings["same_predictive"] = twins

    quantities: dict[str, Any] = {"n": n, "true_entropy": true_entropy, "priors_agree_from": agreed}
    for row in rows[n]:
        for name in ("total", "expected_entropy", "mutual_information", "divergence"):
            quantities[f"{name}_{row.prior.lower()}"] = float(getattr(row, name))
    tables = {
        "answers": pd.DataFrame(answers.items(), columns=["n", "answer"]),
        "truth": pd.DataFrame({"theta": [theta], "true_entropy": [true_entropy]}),
    }
    if growing:
        tables |= {"curve": curve.drop(columns="zero"), "disagreement": gap}
    else:
        tables |= {"split": split, "beliefs": beliefs(setup, theta, posteriors, "n", amounts[stops])}
        tables |= _map(scenario, _seen(n, sums[amounts == n][0]))
    return Report(quantities, findings, tables)


def _disagreement(curve: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """At each n, the widest gap between two priors, in per cent of the larger value."""
    groups = curve.groupby("n")[["expected_entropy", "mutual_information", "predictive_mean"]]
    gaps = 100 * (1 - groups.min() / groups.max())
    return gaps.max(axis=1).rename("disagreement").reset_index().assign(tolerance=tolerance)


def _map(scenario: Scenario, seen: SufficientStatistics) -> dict[str, pd.DataFrame]:
    """Mutual information after the same data, for a grid of priors that takes in the visitor's three."""
    marked = pd.DataFrame([{"prior": key.upper(), **prior_of(scenario, key).arguments()} for key in PRIORS])
    names = list(SETUPS[scenario["model"]].parameters)
    powers = np.log10(marked[names].to_numpy())
    low, high = min(math.floor(powers.min()), -2), max(math.ceil(powers.max()), 3)
    centres = np.logspace(low, high, (high - low) * _CELLS_PER_DECADE + 1)
    cells = pd.DataFrame(itertools.product(centres, centres), columns=names)
    priors = FAMILIES[scenario["model"]](**{name: cells[name].to_numpy() for name in names})
    cells["mutual_information"] = scenario.unit.convert(priors.posterior(seen).decompose().mutual_information)
    half = 10 ** (0.5 / _CELLS_PER_DECADE)
    for name in names:
        cells[f"{name}_from"], cells[f"{name}_to"] = cells[name] / half, cells[name] * half
    return {"map": cells, "priors": marked}


def _range(rows: Sequence[Any], term: str, unit: Unit) -> str:
    least, most = (pick(rows, key=lambda row: getattr(row, term)) for pick in (min, max))
    low, high = number(getattr(least, term)), number(getattr(most, term))
    if low == high:
        return f"is {low} {unit.name} under all three priors"
    return f"runs from {low} (prior {least.prior}) to {high} {unit.name} (prior {most.prior})"


def _spread(rows: Sequence[Any], unit: Unit) -> str:
    return (
        f"{after(rows[0].n)}, mutual information {_range(rows, 'mutual_information', unit)}, and expected "
        f"entropy {_range(rows, 'expected_entropy', unit)}. The true entropy is "
        f"{number(rows[0].true_entropy)} {unit.name} whatever the prior."
    )


def _error(rows: Sequence[Any], unit: Unit) -> str:
    worst = max(rows, key=lambda row: row.divergence)
    start = f"{after(worst.n)}, mutual information {_range(rows, 'mutual_information', unit)}."
    if worst.divergence < 1e-12:
        return f"{start} Every prior's predictive is the truth, so there is no real error."
    return (
        f"{start} The largest real error is {number(worst.divergence)} {unit.name} (prior {worst.prior}), "
        f"or {number(worst.divergence / worst.mutual_information)} times that prior's mutual information."
    )


def _twins(rows: Sequence[Any]) -> str | None:
    """For coin flips, where the mean fixes the predictive."""
    twins = [
        pair
        for pair in itertools.combinations(rows, 2)
        if math.isclose(pair[0].predictive_mean, pair[1].predictive_mean, rel_tol=1e-14)
        and not math.isclose(pair[0].mutual_information, pair[1].mutual_information, rel_tol=0.01)
    ]
    if not twins:
        return None
    one, other = max(twins, key=lambda pair: abs(pair[0].mutual_information - pair[1].mutual_information))
    first, second = (number(100 * row.mutual_information / row.total) for row in (one, other))
    return (
        f"Priors {one.prior} and {other.prior} give the very same predictive, so the next flip cannot tell "
        f"them apart. Yet mutual information is {first}% of the total under {one.prior}, and {second}% "
        f"under {other.prior}."
    )


def _agreement(n: int | None, tolerance: float) -> str:
    what = f"within {tolerance:g}% on expected entropy, mutual information and the predictive's mean"
    if n is None:
        return f"Even after {N.high:,} observations the three priors do not agree {what}."
    when = "From the start" if n == 0 else f"From about {n:,} observation{'s' * (n > 1)} on"
    return f"{when}, the three priors agree {what} (checked as far as {N.high:,})."
