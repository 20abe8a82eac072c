"""What a visitor can set in the Explorer."""

import sys

from oracle.experiments.measure import MEASURE
from oracle.io.examples import EXAMPLES
from oracle.io.tables import MOST_ROWS
from oracle.models.families import FAMILIES, Family
from oracle.scenarios.catalogue import TRUTH
from oracle.scenarios.families import FAMILY_OPTIONS
from oracle.scenarios.fields import SEED, Choice, Field, Number, Numbers, Option, Text, options
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import UNIT

N = Number("n", "Amount of data, n", 200, 0, 1_000_000, log=True, whole=True)

_EXAMPLE = Choice(
    "example",
    "Data set",
    "horse-kicks",
    options(
        {key: key.replace("-", " ").capitalize() for key, example in EXAMPLES.items() if example.x is None}
    ),
)
SIZES = {
    family.declaration.per_observation: family.declaration.title
    for family in FAMILIES.values()
    if family.declaration.per_observation
}
"""What may differ between observations, such as an exposure, and the model that takes it."""
OWN: tuple[Field, ...] = (
    Text("name", "Column"),
    Numbers("values", "Distinct values", (), -sys.float_info.max, sys.float_info.max, most=MOST_ROWS),
    Numbers("counts", "How often each was seen", (), 1, 1e15, most=MOST_ROWS),
    Numbers("rows", "The first row that holds each", (), 0, 1e9, most=MOST_ROWS),
    *(Numbers(size.name, size.label, (), 0, 1e15, most=MOST_ROWS, since=2, before=()) for size in SIZES),
)
OWN_KEYS = tuple(f"source.{field.name}" for field in OWN)

FIELDS: tuple[Field, ...] = (
    Choice(
        "source",
        "The data come from",
        "process",
        {
            "process": Option("A true process"),
            "example": Option("Real data", (_EXAMPLE,)),
            "own": Option("Your own data", OWN),
        },
    ),
    TRUTH,
    Choice(
        "model",
        "Model",
        "gamma-poisson",
        FAMILY_OPTIONS,
        help="A likelihood with its conjugate prior. The settings below are the prior's.",
    ),
    N,
    SEED,
    MEASURE,
    UNIT,
)


def prior_of(scenario: Scenario) -> Family:
    return FAMILIES[scenario["model"]](**scenario.under("model"))
