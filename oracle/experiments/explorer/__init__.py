"""One model against one source of data, as the data grow."""

import numpy as np

from oracle.experiments.base import Experiment, Queue, Report
from oracle.experiments.explorer import measured, simulated
from oracle.experiments.explorer.presets import PRESETS
from oracle.experiments.explorer.settings import FIELDS, prior_of
from oracle.experiments.measure import require_suitable
from oracle.measures import ENTROPY, MEASURES
from oracle.models.families import FAMILIES, Family
from oracle.scenarios import catalogue
from oracle.scenarios.scenario import Scenario


def _run(scenario: Scenario) -> Report:
    require_suitable(scenario["measure"], prior_of(scenario).kind)
    return (simulated if scenario["source"] == "process" else measured).report(scenario)


def _queue(scenario: Scenario) -> Queue:
    """With no closed form, each of the bands' 500 posteriors is integrated."""
    closed = MEASURES[scenario["measure"]] in FAMILIES[scenario["model"]].closed_forms
    return None if closed else "short"


def posterior(scenario: Scenario) -> Family:
    return (simulated if scenario["source"] == "process" else measured).posterior(scenario)


def _call(model: Family) -> str:
    arguments = (f"{name}={np.asarray(value).tolist()}" for name, value in model.arguments().items())
    return f"oracle.{type(model).__name__}({', '.join(arguments)})"


def snippet(scenario: Scenario) -> str:
    per_unit = scenario.unit.in_code
    simulating = scenario["source"] == "process"
    lines = ["import oracle"] + ["import scipy.stats"] * simulating + [""]
    if not simulating and len((data := measured.observations(scenario)).values) <= 100:
        sizes = "".join(f", {name}={each.tolist()}" for name, each in measured.sizes_of(scenario).items())
        lines += [f"values = {data.values.tolist()}", f"counts = {data.counts.tolist()}"]
        lines += [f"model = {_call(prior_of(scenario))}.update(values, counts=counts{sizes})"]
    else:
        lines += [f"# {_call(prior_of(scenario))}, updated on the page's data:"]
        lines += [f"model = {_call(posterior(scenario))}"]
    lines += ["split = model.decompose()"]
    printed = {
        name: f"split.{name}{per_unit}" for name in ("total", "expected_entropy", "mutual_information")
    }
    if simulating:
        lines += [f"truth = {catalogue.source(scenario['truth'], scenario.under('truth'))}"]
        lines += ["against = oracle.compare(model, truth)"]
        printed |= {name: f"against.{name}{per_unit}" for name in ("true_entropy", "divergence")}
    if (measure := MEASURES[scenario["measure"]]) is not ENTROPY:
        lines += [f'{measure.key} = model.decompose(measure="{measure.name}")']
        for part in ("within", "between"):
            printed[f"{measure.key}_{part}"] = f"{measure.key}.{part}{per_unit * measure.in_nats}"
    return "\n".join(lines + [f'print("{name} =", {code})' for name, code in printed.items()]) + "\n"


EXPERIMENT = Experiment("explorer", FIELDS, PRESETS, _run, queue=_queue, snippet=snippet)
