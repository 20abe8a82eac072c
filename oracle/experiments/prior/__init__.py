"""The data stay fixed and the prior changes."""

from oracle.experiments.base import Experiment
from oracle.experiments.prior import dial, measures, several, wider
from oracle.experiments.prior.settings import FIELDS, PRESETS
from oracle.models.families import Family
from oracle.scenarios.scenario import Scenario

_VIEWS = {"split": several, "growth": several, "dial": dial, "measures": measures, "wider": wider}


def posteriors(scenario: Scenario) -> dict[str, Family]:
    """The models that the page reports on, by name."""
    return _VIEWS[scenario["view"]].posteriors(scenario)


EXPERIMENT = Experiment(
    "prior",
    FIELDS,
    PRESETS,
    lambda scenario: _VIEWS[scenario["view"]].run(scenario),
    snippet=lambda scenario: "\n".join(["import oracle", *_VIEWS[scenario["view"]].snippet(scenario), ""]),
)
