"""The derivation for a family or a typed pair, its exact values, and a quadrature beside them."""

import math
from typing import Any

import pandas as pd

from oracle.experiments.base import Experiment, Queue, Report
from oracle.experiments.derivations import answers
from oracle.experiments.derivations.script import snippet
from oracle.experiments.derivations.settings import FIELDS, PRESETS, TYPED, in_bits
from oracle.io.isolation import Message
from oracle.measures import MEASURES, Measure
from oracle.models.families import FAMILIES
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number


def _run(scenario: Scenario) -> Report:
    answer = (answers.of_typed_pair if scenario["model"] == TYPED else answers.of_family)(scenario)
    tables = {"steps": pd.DataFrame(answer["steps"]), "exports": pd.DataFrame([answer["exports"]])}
    quantities: dict[str, Any] = {"method": answer["method"], "conditions": answer["conditions"]}
    measure = MEASURES[scenario["measure"]]
    quantities["terms_unit"] = unit = scenario.unit.name if measure.in_nats else answer["unit"]
    kind = "in closed form" if answer["method"] == "closed form" else "exactly, with a series"
    findings = {"answer": f"The three terms follow from the two densities {kind}."}
    if "exact" in answer:
        tables["numbers"] = table = _numbers(scenario, answer)
        quantities |= zip(("total", "within", "between"), map(float, answer["floats"]), strict=True)
        quantities |= zip(measure.keys, map(float, answer["floats"]), strict=True)
        findings["answer"] += " " + _reading(measure, answer["floats"], unit)
        findings["check"] = _check(table, answer.get("problem"))
    else:
        findings["problem"] = f"No numbers could be put in. {answers.as_sentence(answer['problem'])}"
    if answer["conditions"]:
        findings["conditions"] = f"The conditions for finite terms: {', '.join(answer['conditions'])}."
    if not answer.get("memory_limited", True):
        findings["limits"] = "On this system typed formulas run under a time limit, but no memory limit."
    return Report(quantities, findings, tables)


def _reading(measure: Measure, values: list[float], unit: str) -> str:
    _, within, between = (
        each if each.startswith(measure.noun) else each[0].lower() + each[1:] for each in measure.labels
    )
    total, first, second = (number(value, 4) for value in values)
    total += f" {unit}" if measure.in_nats else f" ({unit})"
    return f"At these values the total is {total}: {within} {first} plus {between} {second}."


def _numbers(scenario: Scenario, answer: Message) -> pd.DataFrame:
    """The quadrature's columns are empty where a term is infinite or the quadrature did not settle."""
    per_unit = math.log(2) if in_bits(scenario) else 1
    estimates = answer.get("quadrature", [(math.nan, math.nan)] * 3)
    rows = []
    for label, digits, exact, estimate in zip(
        MEASURES[scenario["measure"]].labels, answer["exact"], answer["floats"], estimates, strict=True
    ):
        value, error = (float(each) / per_unit for each in estimate)
        if not (math.isfinite(exact + value) and error <= 1e-3 * abs(value) + 1e-11):
            value = error = math.nan
        rows.append((label, digits, value, error, value - exact))
    return pd.DataFrame(rows, columns=["term", "exact", "quadrature", "quadrature_error", "difference"])


def _check(table: pd.DataFrame, problem: str | None) -> str:
    if problem:
        return f"There is no quadrature to set beside these values. {answers.as_sentence(problem)}"
    compared = table.dropna()
    # The quadrature's error is itself an estimate, and can be too small.
    slack = 1e3 * compared["quadrature_error"] + 1e-11 * (1 + table["quadrature"].abs().max())
    worst = number(compared["difference"].abs().max(), 1)
    said = []
    if (compared["difference"].abs() > slack).any():
        said.append(
            f"Quadrature of the definitions differs by {worst}, which its own error does not explain."
        )
    elif len(compared):
        closeness = "to every digit it has" if worst == "0" else f"to about {worst}"
        said.append(
            f"Quadrature of the definitions, which shares no step with the derivation, agrees {closeness}."
        )
    infinite = table["exact"].str.endswith("inf")
    if infinite.any():
        said.append("An infinite term has no quadrature.")
    if (table["quadrature"].isna() & ~infinite).any():
        said.append("Where a finite term has none beside it, the quadrature does not settle in float64.")
    return " ".join(said)


def _queue(scenario: Scenario) -> Queue:
    """Typed pairs have a queue of their own."""
    family = FAMILIES.get(scenario["model"])
    return "short" if family and family.declaration.discrete and scenario["digits"] > 30 else None


EXPERIMENT = Experiment("derivations", FIELDS, PRESETS, _run, queue=_queue, snippet=snippet)
