"""The three posteriors, ranked by each measure."""

import itertools
import math
from collections.abc import Mapping

import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.prior.settings import PRIORS, SETUPS, TERMS
from oracle.experiments.prior.several import opening, posteriors
from oracle.experiments.prior.tables import unit_of
from oracle.measures import MEASURES, Measure
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, after, number

_TIE = 0.02  # closer values are not ranked, so that those named differ in print

Values = Mapping[Measure, Mapping[str, float]]
"""Each posterior's term, by measure and then by its letter."""


def snippet(scenario: Scenario) -> list[str]:
    term = scenario["view.term"]
    return ["", *opening(scenario)] + [
        f'    print(f"{term}_{name}_{{key}} =", model.decompose("{name}").{term}{unit_of(measure, scenario.unit).in_code})'
        for name, measure in MEASURES.items()
    ]


def run(scenario: Scenario) -> Report:
    term, unit = scenario["view.term"], scenario.unit
    models = dict(zip(map(str.upper, PRIORS), posteriors(scenario).values(), strict=True))
    values, refused = {}, []
    for measure in MEASURES.values():
        try:
            splits = {key: model.decompose(measure) for key, model in models.items()}
        except ValueError as error:
            refused.append(f"{measure.title} is left out. {error}.")
        else:
            values[measure] = {
                key: unit_of(measure, unit).convert(getattr(split, term)) for key, split in splits.items()
            }
    rows = [
        {"measure": measure.title, "prior": key, term: value, "share": _share(value, max(found.values()))}
        for measure, found in values.items()
        for key, value in found.items()
    ]
    law = SETUPS[scenario["model"]].law
    named = [
        f"{key} is {law}({', '.join(f'{each:,.10g}' for each in model.arguments().values())})"
        for key, model in models.items()
    ]
    findings = {
        "answer": f"{after(scenario['n'])}, {_verdict(values, TERMS[term].lower(), unit)}",
        "posteriors": f"Posterior {named[0]}, {named[1]} and {named[2]}.",
    }
    return Report(
        {"n": scenario["n"]}
        | {
            f"{term}_{measure.name}_{key.lower()}": value
            for measure, found in values.items()
            for key, value in found.items()
        },
        findings | ({"left_out": " ".join(refused)} if refused else {}),
        {"measures": pd.DataFrame(rows)},
    )


def _share(value: float, largest: float) -> float:
    return 100.0 if value == largest else 100 * value / largest


def _lead(first: float, second: float) -> float:
    """By what share of itself the first exceeds the second, or 0."""
    return 0.0 if first <= second else 1.0 if math.isinf(first) else 1 - second / first


def _verdict(values: Values, part: str, unit: Unit) -> str:
    """Names the pair of posteriors whose ranking is most plainly reversed, and the first measure on each side."""
    what = "in total" if part == "total" else part
    pairs = {}
    for one, other in itertools.permutations(next(iter(values.values())), 2):
        leads = {measure: _lead(found[one], found[other]) for measure, found in values.items()}
        if witnesses := [measure for measure, lead in leads.items() if lead > _TIE]:
            pairs[one, other] = witnesses[0], leads[witnesses[0]]
    reversed_ = [pair for pair in pairs if pair[::-1] in pairs]
    if not reversed_:
        return f"no two measures rank the posteriors oppositely by their uncertainty {what}, each by over {_TIE:.0%}."
    one, other = sorted(max(reversed_, key=lambda pair: min(pairs[pair][1], pairs[pair[::-1]][1])))

    def claim(more: str, less: str) -> str:
        measure = pairs[more, less][0]
        amounts = f"{number(values[measure][more])} against {number(values[measure][less])} {unit_of(measure, unit).name}"
        return f"{measure.title} says {more} ({amounts.strip()})"

    question = f"whether posterior {one} or {other} is the more uncertain {what}"
    return f"the measures disagree on {question}. {claim(one, other)}. {claim(other, one)}."
