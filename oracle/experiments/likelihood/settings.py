"""What a visitor can set on the Likelihood page."""

from dataclasses import replace
from typing import Any

from oracle.experiments.base import Preset
from oracle.experiments.own_data import OwnData, Role
from oracle.io.tables import Table
from oracle.models.location_scale import MOST_VALUES
from oracle.scenarios.catalogue import DENSITIES, TRUTH
from oracle.scenarios.fields import SEED, Choice, Field, Flag, Number, Numbers, Option
from oracle.scenarios.units import UNIT

LIKELIHOODS = {
    "fixed": "Squared, fixed noise",
    "learned": "Squared, learned noise",
    "laplace": "Absolute (Laplace)",
    "student": "Student's t",
}

_OUTLIERS = Flag(
    "outliers", "Keep the two outliers", True, help="They are −44 and −2; the rest lie from 16 to 40."
)
FEWEST = 5
_OWN = Numbers("values", "Your numbers", (), -1e9, 1e9, most=MOST_VALUES)


def _own_settings(table: Table, column: str) -> dict[str, Any]:
    values, _, rows = table.observations(column)
    if not FEWEST <= len(values) <= MOST_VALUES:
        raise ValueError(f"This page takes from {FEWEST} to {MOST_VALUES:,} numbers, not {len(values):,}.")
    if (beyond := abs(values) > _OWN.high).any():
        raise ValueError(
            f"Row {rows[beyond][0]} holds a number beyond ±{_OWN.high:g}. Give it in a larger unit."
        )
    return {"source.values": tuple(values.tolist())}


OWN_DATA = OwnData(
    (_OWN,),
    {"column": Role("Column of values")},
    _own_settings,
    lambda scenario: {"column": ("value", scenario["source.values"])},
)

FIELDS: tuple[Field, ...] = (
    Choice(
        "source",
        "The data come from",
        "process",
        {
            "process": Option("A true process"),
            "newcomb": Option("Newcomb's measurements", (_OUTLIERS,)),
            "own": Option("Your own numbers", (_OWN,)),
        },
    ),
    replace(TRUTH, default="student-t", options={kind: TRUTH.options[kind] for kind in DENSITIES}),
    Number("n", "Amount of data, n", 200, FEWEST, MOST_VALUES, log=True, whole=True),
    Number(
        "noise", "Fixed noise: standard deviation", 1, 1e-4, 1e6, span=(0.1, 100), log=True,
        help="Plain squared loss assumes this, and never learns it.",
    ),
    Number(
        "df", "Student's t: degrees of freedom", 4, 1, 1000, span=(1, 100), log=True,
        help="Fewer are more forgiving of outliers. Many give squared loss.",
    ),
    Number("mean", "Prior mean of μ", 0, -1e9, 1e9, span=(-50, 50)),
    Number(
        "kappa", "κ", 0.01, 1e-6, 1000, span=(0.001, 100), log=True,
        help="The prior on μ counts as this many observations: its variance is σ²/κ.",
    ),
    Number("shape", "Shape of the prior on σ²", 1, 0.1, 1000, span=(0.1, 100), log=True),
    Number("scale", "Scale of the prior on σ²", 1, 1e-8, 1e12, span=(0.01, 1000), log=True),
    SEED,
    UNIT,
)  # fmt: skip

PRESETS = (
    Preset(
        "Heavy tails, four answers",
        "Choosing a loss is choosing a likelihood. Each finds its own amount of noise in the same data.",
        {"truth.df": 1.5, "seed": 1},
    ),
    Preset(
        "Newcomb's light, with its outliers",
        "Two wild readings among 66 double the σ that squared loss learns. Student's t hardly minds them.",
        {"source": "newcomb", "noise": 3},
    ),
    Preset(
        "Newcomb's light, without them",
        "Drop the two outliers and the three learned answers nearly meet. The fixed one has not noticed.",
        {"source": "newcomb", "source.outliers": False, "noise": 3},
    ),
    Preset(
        "When squared loss is right",
        "The truth is Normal and the fixed noise is set to its own, so both squared losses come near the "
        "true entropy. The other two overstate it.",
        {"truth": "normal", "n": 1000},
    ),
    Preset(
        "Two modes: all four are wrong",
        "Every likelihood here has one peak. Those that learn σ book the gap between the modes as noise.",
        {"truth": "two-normals", "truth.sd": 0.2},
    ),
)
