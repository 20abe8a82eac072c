"""The data stay fixed and the likelihood, or loss, changes."""

from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments.base import Experiment, Queue, Report
from oracle.experiments.likelihood.fits import Fit, check, conjugate_priors, fit_all
from oracle.experiments.likelihood.settings import FEWEST, FIELDS, LIKELIHOODS, PRESETS
from oracle.io.examples import EXAMPLES
from oracle.messages import NEGATIVE_ENTROPY
from oracle.numerics import Array
from oracle.scenarios import catalogue
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit
from oracle.truths import Prepared, prepare

_IN_WORDS = {
    "fixed": "squared loss with fixed noise",
    "learned": "squared loss with learned noise",
    "laplace": "absolute loss",
    "student": "Student's t",
}


def _newcomb(outliers: bool) -> Array:
    values = EXAMPLES["newcomb"].observations().values
    return values if outliers else values[values > 0]


def _data(scenario: Scenario) -> tuple[Array, Prepared | None]:
    if scenario["source"] == "newcomb":
        return _newcomb(scenario["source.outliers"]), None
    if scenario["source"] == "own":
        if len(values := scenario["source.values"]) < FEWEST:
            found = f"only {len(values)} numbers" if values else "no data yet"
            raise ValueError(f"There are {found}. Give a table or a list of at least {FEWEST} numbers.")
        return np.array(values), None
    truth = prepare(catalogue.build(scenario["truth"], scenario.under("truth")))
    return truth.sample(scenario["n"], scenario["seed"]), truth


def conjugate(scenario: Scenario) -> tuple[dict[str, Any], Array]:
    """The two conjugate priors by name, and the data: what the quadrature can be checked on."""
    return {LIKELIHOODS[key]: prior for key, prior in conjugate_priors(scenario).items()}, _data(scenario)[0]


def _run(scenario: Scenario) -> Report:
    unit = scenario.unit
    values, truth = _data(scenario)
    fits = fit_all(scenario, values)
    quantities: dict[str, Any] = {"n": len(values)}
    rows = []
    for key, fit in fits.items():
        row = {name: unit.convert(value) for name, value in fit.terms.items()}
        row["quadrature_error"] = unit.convert(fit.error)
        rows.append({"row": LIKELIHOODS[key], "zero": 0.0, **row})
        quantities |= {f"{name}_{key}": value for name, value in row.items() if value is not None}
    tables = {"split": pd.DataFrame(rows), **_shapes(values, fits, truth, unit)}
    known = f"{unit.show(truth.entropy)} whichever you choose" if truth else "unknown, but there is only one"
    findings = {
        "answer": f"The same {len(values):,} observations have an expected entropy of "
        f"{_listed(fits, 'expected_entropy', unit)}. The true entropy is {known}.",
        "information": f"Mutual information is {_listed(fits, 'mutual_information', unit)}.",
        "check": _check(scenario, values, fits),
    }
    if min(truth.entropy if truth else 0, *(fit.terms["expected_entropy"] for fit in fits.values())) < 0:
        findings["negative"] = NEGATIVE_ENTROPY
    if truth:
        quantities["true_entropy"] = unit.convert(truth.entropy)
        tables["truth"] = pd.DataFrame({"true_entropy": [quantities["true_entropy"]]})
    if scenario["source"] == "newcomb":
        kept = scenario["source.outliers"]
        both = {kept: fits, not kept: fit_all(scenario, _newcomb(not kept))}
        change = _listed(both[False], "expected_entropy", unit, less=both[True])
        findings["outliers"] = f"Dropping the two outliers changes expected entropy by {change}."
        findings["source"] = f"{EXAMPLES['newcomb'].title}. Source: {EXAMPLES['newcomb'].credit}."
    return Report(quantities, findings, tables)


def _shapes(
    values: Array, fits: dict[str, Fit], truth: Prepared | None, unit: Unit
) -> dict[str, pd.DataFrame]:
    """The histogram, predictives and losses. Far outliers are left off, or the rest would be a spike."""
    lower, middle, upper = np.quantile(values, [0.25, 0.5, 0.75])
    width = max(upper - lower, fits["student"].scale)
    shown = values[np.abs(values - middle) <= 12 * width]
    low, high = shown.min() - width, shown.max() + width
    # Rounded data get bins a whole number of steps wide, or they would seem to have gaps.
    step = max((high - low) / 60, width / len(values) ** (1 / 3))
    step, start = (np.ceil(step), np.floor(low) - 0.5) if not (values % 1).any() else (step, low)
    counts, edges = np.histogram(shown, start + step * np.arange(np.ceil((high - start) / step) + 1))

    y = np.union1d(np.linspace(edges[0], edges[-1], 100), middle + width * np.linspace(-1, 1, 41))
    residual = 4 * width * np.linspace(-1, 1, 81)
    losses = {key: unit.convert(fit.noise.loss(residual / fit.scale)) for key, fit in fits.items()}
    return {
        "histogram": pd.DataFrame(
            {"left": edges[:-1], "right": edges[1:], "height": counts / len(values) / step}
        ),
        "predictives": pd.DataFrame(
            {"y": y, **{key: fit.density(y) for key, fit in fits.items()}}
            | ({"truth": truth.density(y)} if truth else {})
        ),
        "losses": pd.DataFrame({"residual": residual, **losses}),
    }


def _listed(fits: dict[str, Fit], term: str, unit: Unit, less: dict[str, Fit] | None = None) -> str:
    values = {key: fit.terms[term] - (less[key].terms[term] if less else 0) for key, fit in fits.items()}
    parts = [f"{unit.show(value)} under {_IN_WORDS[key]}" for key, value in values.items()]
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def _check(scenario: Scenario, values: Array, fits: dict[str, Fit]) -> str:
    unit = scenario.unit
    sentences = [
        "Absolute loss and Student's t have no conjugate prior, so their terms come from quadrature, with "
        f"estimated errors of {' and '.join(unit.show(fit.error, 1) for fit in fits.values() if fit.error)}."
    ]
    for key, prior in conjugate_priors(scenario).items():
        if checked := check(prior, values):
            residual, error = checked
            outcome = (
                f"lands {unit.show(residual, 1)} from the exact terms, "
                f"{'within' if residual <= error else 'BEYOND'} its estimate of {unit.show(error, 1)}"
            )
        else:
            outcome = "declines to answer, so it cannot be checked there"
        sentences.append(f"On {_IN_WORDS[key]}, the same routine {outcome}.")
    return " ".join(sentences)


def _snippet(scenario: Scenario) -> str:
    """The two conjugate answers: the quadrature is not part of the public API."""
    per_unit = scenario.unit.in_code
    values, _ = _data(scenario)
    lines = ["import oracle", ""]
    for key, prior in conjugate_priors(scenario).items():
        lines += [
            f"# {prior!r}, updated on the page's data:",
            f"{key} = oracle.{prior.update(values)!r}.decompose()",
        ]
        lines += [
            f'print("{name}_{key} =", {key}.{name}{per_unit})'
            for name in ("expected_entropy", "mutual_information")
        ]
    return "\n".join(lines) + "\n"


def _queue(scenario: Scenario) -> Queue:
    n = len(scenario["source.values"]) if scenario["source"] == "own" else scenario["n"]
    return "short" if scenario["source"] != "newcomb" and not 20 <= n <= 500 else None


EXPERIMENT = Experiment("likelihood", FIELDS, PRESETS, _run, queue=_queue, snippet=_snippet)
