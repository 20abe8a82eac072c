"""The experiment on real measurements, whose truth nobody knows."""

from typing import Any

import numpy as np
import pandas as pd

from oracle.distributions import Normal
from oracle.experiments.base import Report
from oracle.experiments.own_data import OwnData, Role
from oracle.experiments.regression import fitting
from oracle.experiments.regression.fitting import GRID, MOST_DRAWN, Scaling
from oracle.experiments.regression.settings import ADDED, LARGEST, LONGEST_NAME, MOST_ROWS, OWN, REACH
from oracle.io.examples import EXAMPLES
from oracle.io.tables import Table
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number

_FEWEST = 10  # points in a stretch whose residuals are summed up
_STRETCHES = 6


def _scalings(x: Array, y: Array) -> tuple[Scaling, Scaling]:
    return Scaling((x.min() + x.max()) / 2, np.ptp(x) / (2 * REACH)), Scaling(y.mean(), y.std())


def training(scenario: Scenario) -> tuple[fitting.Regression, Array, Array]:
    x, y = _data(scenario)
    across, up = _scalings(x, y)
    added_x, added_y = fitting.added(scenario, across, up)
    prior = fitting.prior(scenario, len(x))
    return prior, across.inward(np.append(x, added_x)), up.inward(np.append(y, added_y))


def run(scenario: Scenario) -> Report:
    unit, (x, y) = scenario.unit, _data(scenario)
    across, up = _scalings(x, y)
    added_x, added_y = fitting.added(scenario, across, up)
    prior, *scaled = training(scenario)
    model = prior.update(*scaled)

    curves = pd.DataFrame(
        {"x": across.outward(GRID)}
        | fitting.curves([model], fitting.at_each([model], GRID), GRID, scenario["seed"], up)
    )
    at = model.at(across.inward(x))
    split = at.decompose()
    within, between = split.expected_entropy.mean() + np.log(up.size), split.mutual_information.mean()
    stretches = _stretches(x, up.size * (up.inward(y) - at.mean))
    for table, name in ((curves, "expected_entropy"), (curves, "mutual_information"), (stretches, "entropy")):
        table[name] = unit.convert(table[name])

    n = len(x) + len(added_x)
    given = f" over the {len(x):,} that you did not add" * (n > len(x))
    findings = {
        "answer": (
            f"On these {n:,} points, expected entropy is {unit.show(within)} at every x, and mutual "
            f"information averages {unit.show(between)}{given}. {_unevenness(stretches)}"
        ).strip(),
        "limit": (
            "Real data come with no true entropy, real error or limits to compare with. The model's settings "
            "apply to x rescaled to run from −5 to 5, and to y with mean 0 and standard deviation 1; the "
            "results are in the data's own units."
        ),
    }
    if scenario["source"] == "mcycle":
        findings["credit"] = f"{EXAMPLES['mcycle'].title}: {EXAMPLES['mcycle'].credit}."
    drawn = np.random.default_rng(0).permutation(len(x))[:MOST_DRAWN]
    terms = {"total": within + between, "expected_entropy": within, "mutual_information": between}
    return Report(
        {"n": len(x), "observations": n}
        | {name: float(unit.convert(value)) for name, value in terms.items()},
        findings | fitting.added_note(len(added_x)),
        {
            "curves": curves,
            "stretches": stretches,
            "points": pd.DataFrame({"x": x, "y": y}).iloc[np.sort(drawn)],
            "added": pd.DataFrame({"x": added_x, "y": added_y}),
            "canvas": fitting.canvas(y, added_y, across),
        },
    )


def own_settings(table: Table, x_name: str, y_name: str) -> dict[str, Any]:
    """The settings that carry two columns of a user's table."""
    x, y, rows = table.pairs(x_name, y_name)
    if len(x) > MOST_ROWS:
        raise ValueError(f"This page takes at most {MOST_ROWS:,} rows, and the table has {len(x):,}.")
    if (beyond := np.maximum(np.abs(x), np.abs(y)) > LARGEST).any():
        raise ValueError(
            f"Row {rows[beyond][0]} holds a number beyond ±{LARGEST:g}. Give it in a larger unit."
        )
    settings = {"x": tuple(x.tolist()), "y": tuple(y.tolist())}
    names = {"x_name": x_name[:LONGEST_NAME], "y_name": y_name[:LONGEST_NAME]}
    return {f"source.{key}": value for key, value in (settings | names).items()}


OWN_DATA = OwnData(
    OWN,
    {"x_name": Role("Column for x", name="x"), "y_name": Role("Column for y", name="y")},
    own_settings,
    lambda scenario: {f"{k}_name": (scenario[f"source.{k}_name"], scenario[f"source.{k}"]) for k in "xy"},
    attached=ADDED,
)


def _data(scenario: Scenario) -> tuple[Array, Array]:
    if scenario["source"] == "mcycle":
        example = EXAMPLES["mcycle"]
        return example.table().pairs(str(example.x), example.column)[:2]
    x, y = np.array(scenario["source.x"]), np.array(scenario["source.y"])
    if len(x) != len(y):
        raise ValueError(f"Your data have {len(x):,} values of x and {len(y):,} of y.")
    if not len(x):
        raise ValueError("There are no data yet. Give a table, and choose a column for x and one for y.")
    for name, values in (("x", x), ("y", y)):
        if np.ptp(values) <= 1e-12 * np.abs(values).max() + 1e-100:
            raise ValueError(f"Your values of {name} are all the same, or too nearly so to be rescaled.")
    return x, y


def _stretches(x: Array, residuals: Array) -> pd.DataFrame:
    """The residuals' size in runs of about equal length, and the entropy of Normal noise of that size."""
    count = int(np.clip(len(x) // _FEWEST, 1, _STRETCHES))
    cuts = np.unique(np.quantile(x, np.arange(1, count) / count))
    frame = pd.DataFrame({"x": x, "square": residuals**2}).groupby(np.searchsorted(cuts, x))
    table = frame.agg(x=("x", "min"), end=("x", "max"), points=("x", "size"), square=("square", "mean"))
    sizes = np.sqrt(table.pop("square").to_numpy())
    with np.errstate(divide="ignore"):
        return table.assign(
            residual_rms=sizes, entropy=Normal(np.zeros_like(sizes), sizes).entropy()
        ).reset_index(drop=True)


def _unevenness(stretches: pd.DataFrame) -> str:
    if len(stretches) < 2:
        return ""
    calm, wild = (stretches.loc[stretches["residual_rms"].agg(end)] for end in ("idxmin", "idxmax"))
    return (
        f"The residuals' root mean square is {number(calm['residual_rms'])} for x "
        f"{fitting.stretch(calm['x'], calm['end'])}, and {number(wild['residual_rms'])} for x "
        f"{fitting.stretch(wild['x'], wild['end'])}."
    )
