"""The hypothesis class in regression: the data stay, the curves on offer change, and both terms move."""

from oracle.experiments.base import Experiment, Queue, Report
from oracle.experiments.regression import measured, simulated
from oracle.experiments.regression.fitting import Regression
from oracle.experiments.regression.presets import PRESETS
from oracle.experiments.regression.settings import FIELDS, MOST_ROWS_FOR_A_PROCESS
from oracle.experiments.regression.snippet import snippet
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario


def run(scenario: Scenario) -> Report:
    return simulated.run(scenario) if scenario["source"] == "simulated" else measured.run(scenario)


def training(scenario: Scenario) -> tuple[Regression, Array, Array]:
    """The prior and the points that it is fitted to, added ones included, in the model's units."""
    return simulated.training(scenario) if scenario["source"] == "simulated" else measured.training(scenario)


def _queue(scenario: Scenario) -> Queue:
    rows = scenario["n"] if scenario["source"] == "simulated" else len(scenario.get("source.x", ()))
    return (
        "short"
        if scenario["model"] == "gaussian-process" and 1000 < rows <= MOST_ROWS_FOR_A_PROCESS
        else None
    )


EXPERIMENT = Experiment("regression", FIELDS, PRESETS, run, queue=_queue, snippet=snippet)
