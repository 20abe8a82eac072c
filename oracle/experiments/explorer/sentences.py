"""The Explorer's findings where the truth is known. Values arrive in the scenario's unit."""

import math
from collections.abc import Mapping
from typing import Any

from oracle.experiments.explorer.growth import PARTS, scored
from oracle.measures import ENTROPY, MEASURES
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import after, in_words, number


def _beside(value: float, true: float, name: str) -> str:
    """Such as 'which is 0.5 below the true entropy of 2.8'."""
    if not math.isfinite(value - true):
        return f"while the {name} is {number(true)}"
    if math.isclose(value, true, rel_tol=1e-8):
        return f"equal to the {name}"
    return f"which is {number(abs(value - true), 2)} {'above' if value > true else 'below'} the {name} of {number(true)}"


def _error_beside(information: float, error: float) -> str:
    if error < 1e-9:
        return "under 1e−9"
    times = error / information if information > 0 else math.inf
    return number(error) + (f" ({in_words(times)} times as much)" if 2 <= times < math.inf else "")


def answer(row: Mapping[str, Any], scenario: Scenario) -> str:
    unit = scenario.unit.name
    if not (measure := MEASURES[scenario["measure"]]).in_nats:
        _, within, between = (row[name] for name in PARTS[measure.name])
        return (
            f"{after(row['n'])}, the {measure.noun} within hypotheses (“aleatoric”) is {number(within)}, "
            f"{_beside(within, row[f'true_{measure.key}'], f'true {measure.noun}')}. The {measure.noun} between "
            f"hypotheses (“epistemic”) is {number(between)}."
        )
    within, between = row["expected_entropy"], row["mutual_information"]
    return (
        f"{after(row['n'])}, expected entropy (“aleatoric”) is {number(within)} {unit}, "
        f"{_beside(within, row['true_entropy'], 'true entropy')}. Mutual information (“epistemic”) is "
        f"{number(between)} {unit}, and the real error is {_error_beside(between, row['divergence'])}."
    ) + other_between(row, scenario)


def other_between(row: Mapping[str, Any], scenario: Scenario) -> str:
    """For a measure that keeps expected entropy, and puts another term in mutual information's place."""
    if (measure := MEASURES[scenario["measure"]]) is ENTROPY:
        return ""
    value = number(row[PARTS[measure.name][2]])
    return f" {measure.labels[2]}, another “epistemic” term, is {value} {scenario.unit.name}."


def limit(quantities: Mapping[str, Any], scenario: Scenario) -> str:
    unit, floor = scenario.unit.name, quantities["misspecification"]
    if floor is None:
        return "The model is misspecified: the truth is not one of its hypotheses."
    measure = scored(scenario["measure"])
    part = "expected entropy" if measure is ENTROPY else f"the {measure.noun} within hypotheses"
    true, value = f"true {measure.noun}", quantities[f"limit_{measure.key}"]
    reached = f"{number(value)}{f' {unit}' * measure.in_nats}, {_beside(value, quantities[f'true_{measure.key}'], true)}"
    if quantities["well_specified"]:
        return (
            f"The model is well specified: the truth is one of its hypotheses. With endless data, {part} "
            f"goes to the {true}, and both mutual information and the real error go to 0."
        )
    return (
        f"The model is misspecified: no hypothesis of it is the truth. With endless data, {part} goes to "
        f"{reached}. Mutual information goes to 0 all the same, while the real error stops at "
        f"{number(floor)} {unit}."
    )


def disagreement(n: int, information: float) -> str:
    return f"{after(n)}, mutual information is {number(information)} nats."
