"""The data stay fixed and the prior changes."""

import numpy as np

from oracle.experiments.base import Experiment, Report
from oracle.experiments.prior import dial, several
from oracle.experiments.prior.settings import FIELDS, PRESETS, PRIORS
from oracle.models.families import Family
from oracle.numerics import Array
from oracle.scenarios import catalogue
from oracle.scenarios.scenario import Scenario
from oracle.truths import prepare


def _run(scenario: Scenario) -> Report:
    return (dial if scenario["view"] == "dial" else several).run(scenario)


def _sample(scenario: Scenario) -> Array:
    return prepare(catalogue.build(*several.truth_of(scenario))).sample(scenario["n"], scenario["seed"])


def posteriors(scenario: Scenario) -> dict[str, Family]:
    """The models that the page reports on, by name."""
    if scenario["view"] == "dial":
        return {"The dial's prior": dial.prior_for(scenario["forecast"], scenario["share"])}
    sample = _sample(scenario)
    return {f"Prior {key.upper()}": several.prior_of(scenario, key).update(sample) for key in PRIORS}


def _snippet(scenario: Scenario) -> str:
    per_unit = scenario.unit.in_code
    lines = ["import oracle"]
    if scenario["view"] == "dial":
        lines += [
            "",
            f"split = oracle.{dial.prior_for(scenario['forecast'], scenario['share'])!r}.decompose()",
        ]
        lines += [f'print("{name} =", split.{name}{per_unit})' for name in ("total", "mutual_information")]
        return "\n".join(lines) + "\n"
    values, counts = np.unique(_sample(scenario).astype(int), return_counts=True)
    lines += [
        "import scipy.stats",
        "",
        f"truth = {catalogue.source(*several.truth_of(scenario))}",
        f"values, counts = {values.tolist()}, {counts.tolist()}",
        "priors = {",
        *(f'    "{key}": oracle.{several.prior_of(scenario, key)!r},' for key in PRIORS),
        "}",
        "for key, prior in priors.items():",
        "    model = prior.update(values, counts=counts)",
        f'    print(f"mutual_information_{{key}} =", model.decompose().mutual_information{per_unit})',
        f'    print(f"divergence_{{key}} =", oracle.compare(model, truth).divergence{per_unit})',
    ]
    return "\n".join(lines) + "\n"


EXPERIMENT = Experiment("prior", FIELDS, PRESETS, _run, snippet=_snippet)
