"""The Explorer's findings where the truth is known. Values arrive in the scenario's unit."""

import math
from collections.abc import Mapping
from typing import Any

from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import after, number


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
    return number(error) + (f" ({number(times, 2)} times as much)" if 2 <= times < math.inf else "")


def answer(row: Mapping[str, Any], scenario: Scenario) -> str:
    unit = scenario.unit.name
    if scenario["measure"] == "variance":
        within = row["variance_within"]
        return (
            f"{after(row['n'])}, the variance within hypotheses (“aleatoric”) is {number(within)}, "
            f"{_beside(within, row['true_variance'], 'true variance')}. The variance between hypotheses "
            f"(“epistemic”) is {number(row['variance_between'])}."
        )
    within, between = row["expected_entropy"], row["mutual_information"]
    return (
        f"{after(row['n'])}, expected entropy (“aleatoric”) is {number(within)} {unit}, "
        f"{_beside(within, row['true_entropy'], 'true entropy')}. Mutual information (“epistemic”) is "
        f"{number(between)} {unit}, and the real error is {_error_beside(between, row['divergence'])}."
    )


def limit(quantities: Mapping[str, Any], scenario: Scenario) -> str:
    unit, floor = scenario.unit.name, quantities["misspecification"]
    if floor is None:
        return "The model is misspecified: the truth is not one of its hypotheses."
    if scenario["measure"] == "variance":
        part, true, value = "the variance within hypotheses", "true variance", quantities["limit_variance"]
        reached = f"{number(value)}, {_beside(value, quantities['true_variance'], true)}"
    else:
        part, true, value = "expected entropy", "true entropy", quantities["limit_entropy"]
        reached = f"{number(value)} {unit}, {_beside(value, quantities['true_entropy'], true)}"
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
