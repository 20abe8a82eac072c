"""The working, the digits and the quadrature: in this process for a family, in another for a typed pair."""

from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from oracle import progress
from oracle.checks import forms
from oracle.experiments.derivations.settings import in_bits, model_of, typed_pair
from oracle.io import isolation
from oracle.io.isolation import Message
from oracle.models.families import FAMILIES, Family
from oracle.scenarios.scenario import Scenario
from oracle.symbolic import derive_pair
from oracle.symbolic.export import worksheet


def of_typed_pair(scenario: Scenario) -> Message:
    pair = typed_pair(scenario)
    pair.parse()  # a slip of the keyboard needs no process
    request = {"pair": asdict(pair), "values": scenario["model.values"], "bits": in_bits(scenario)}
    request |= {name: scenario[name] for name in ("measure", "digits")}
    answer = isolation.run("oracle.io.formulas.worker", request)
    if "steps" not in answer:
        raise ValueError(f"This pair could not be derived. {as_sentence(answer['problem'])}")
    return answer


def as_sentence(text: str) -> str:
    """A capital only for a plain word, since the text may begin with a symbol's name."""
    first = text.split(" ")[0]
    text = text[0].upper() + text[1:] if first in ("the", "it", "no") else text
    return text.removesuffix(".") + "."


@cache
def _written(family: str, measure: str) -> Message:
    return worksheet.written(derive_pair(FAMILIES[family].pair(), measure))


def of_family(scenario: Scenario) -> Message:
    model, measure = model_of(scenario), scenario["measure"]
    progress.report(0.1, "Deriving")
    derivation = model.derivation(measure)
    answer = _written(scenario["model"], measure) | {
        "exports": worksheet.exports(derivation, scenario.under("model"))
    }
    progress.report(0.4, "Putting the numbers in")
    # As text, so that 0.1 is a tenth and not the nearest float.
    values = {
        name: list(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in scenario.under("model").items()
    }
    try:
        answer |= worksheet.evaluated(derivation, values, scenario["digits"], in_bits(scenario))
    except ValueError as error:
        return answer | {"problem": str(error)}
    progress.report(0.8, "Integrating the definitions")
    try:
        coarse, fine = (_by_definition(model, measure, points).tolist() for points in (64, 96))
    except ValueError:  # a node lies beyond float64
        return answer
    return answer | {"quadrature": [(b, abs(a - b)) for a, b in zip(coarse, fine, strict=True)]}


def _by_definition(model: Family, measure: str, points: int) -> Any:
    if measure == "variance":
        return forms.variances(model, points)
    terms = forms.entropies(model, points)
    if measure == "entropy":
        return terms
    total = float(forms.cross_entropy_of_pairs(model, points)[0])
    return np.array([total, terms[1], total - float(terms[1])])
