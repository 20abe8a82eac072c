"""The steps, the digits and the quadrature: in this process for a family, in another for a typed pair."""

from dataclasses import asdict
from functools import cache

import numpy as np

from oracle import progress
from oracle.checks import forms
from oracle.experiments.derivations.settings import in_bits, model_of, typed_pair
from oracle.io import isolation
from oracle.io.isolation import Message
from oracle.measures import ENTROPY, MEASURES, PAIRWISE, VARIANCE, Measure
from oracle.models.families import FAMILIES, Family
from oracle.numerics import Array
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
def _written(family: str, measure: Measure) -> Message:
    return worksheet.written(derive_pair(FAMILIES[family].pair(), measure))


def of_family(scenario: Scenario) -> Message:
    model, measure = model_of(scenario), MEASURES[scenario["measure"]]
    progress.report(0.1, "Deriving")
    derivation = model.derivation(measure)
    answer = _written(scenario["model"], measure) | {
        "exports": worksheet.exports(derivation, scenario.under("model"), in_bits(scenario))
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


def _pairwise(model: Family, points: int) -> Array:
    total, within = forms.cross_entropy_of_pairs(model, points)[0], forms.entropies(model, points)[1]
    return np.array([total, within, total - within])


def _by_definition(model: Family, measure: Measure, points: int) -> Array:
    """Total, within and between, by rules over θ and y with this many points."""
    own = {ENTROPY: forms.entropies, VARIANCE: forms.variances, PAIRWISE: _pairwise}
    if measure in own:
        return own[measure](model, points)
    theta, weights = model.quadrature(points)
    total, within = (
        measure.entropy_of(model.predictive),
        weights @ measure.entropy_of(model.likelihood(theta)),
    )
    return np.array([total, within, total - within])
