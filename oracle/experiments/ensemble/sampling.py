"""Ensembles drawn from a posterior whose mutual information is known exactly."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from oracle import progress
from oracle.ensembles import Ensemble, decompose_gaussian_ensemble
from oracle.ensembles.finite import FEWEST_FOR_JACKKNIFE
from oracle.experiments.bands import band
from oracle.experiments.base import Report
from oracle.models.families import DirichletCategorical, Family, NormalNormal
from oracle.scenarios.fields import Choice, Number, Option
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, number

MEMBERS = Number("members", "Members, M", 5, FEWEST_FOR_JACKKNIFE, 300, log=True, whole=True)
_CONCENTRATION = "Each class's Dirichlet α. The smaller it is, the more the members disagree."
_SPREAD = "The variance of the members' means. Each member is a Normal with variance 1."
POSTERIOR = Choice(
    "posterior",
    "Members are drawn from",
    "dirichlet",
    {
        "dirichlet": Option(
            "A Dirichlet over classes",
            (
                Number("classes", "Classes", 3, 2, 100, log=True, whole=True),
                Number("concentration", "Concentration", 1, 0.001, 1000, log=True, help=_CONCENTRATION),
            ),
        ),
        "normal": Option(
            "A Normal over the mean", (Number("variance", "Variance", 1, 0.001, 100, log=True, help=_SPREAD),)
        ),
    },
)


def _posterior(scenario: Scenario) -> Family:
    settings = scenario.under("posterior")
    if scenario["posterior"] == "normal":
        return NormalNormal(mean=0, variance=settings["variance"], noise_variance=1)
    return DirichletCategorical(alpha=np.full(settings["classes"], settings["concentration"]))


def _repeats(posterior: Family, members: int) -> int:
    """Large ensembles vary less and cost more, so fewer are drawn."""
    budget = 1500 if isinstance(posterior, NormalNormal) else 5000
    return min(max(budget // members, 20), 1000)


@lru_cache(maxsize=1024)
def _estimates(posterior: Family, members: int, seed: int) -> dict[str, float]:
    repeats = _repeats(posterior, members)
    draws = posterior.sample(members * repeats, np.random.default_rng([seed, members]))
    if isinstance(posterior, NormalNormal):
        result = decompose_gaussian_ensemble(
            draws.reshape(members, repeats), 1, "member item", jackknife=True
        )
    else:
        result = Ensemble(draws.reshape(members, repeats, -1), "member item class").split(jackknife=True)
    corrected = np.mean(result.between - result.bias)
    return band(result.between) | {"corrected": corrected, "ceiling": result.ceiling}


def run(scenario: Scenario) -> Report:
    posterior, unit, chosen = _posterior(scenario), scenario.unit, scenario["members"]
    exact = unit.convert(posterior.decompose().mutual_information)
    sizes = sorted({chosen, *map(int, MEMBERS.stops())})
    rows: list[dict[str, Any]] = []
    for size in sizes:
        progress.report(len(rows) / len(sizes), f"Drawing ensembles of {size}")
        estimates = _estimates(posterior, size, scenario["seed"])
        row = {"members": size, "ensembles": _repeats(posterior, size), "exact": exact}
        rows.append(row | {name: float(unit.convert(value)) for name, value in estimates.items()})
    curve = pd.DataFrame(rows)
    now = rows[sizes.index(chosen)]
    return Report(
        {"mutual_information": exact, "estimate": now["mean"]}
        | {name: now[name] for name in ("corrected", "ceiling")},
        {"answer": _answer(now, unit)},
        {
            "curve": curve,
            # Far above the estimates, the ceiling would only squash them.
            "ceiling": curve.loc[
                curve["ceiling"] < 1.3 * max(exact, curve["high"].max()), ["members", "ceiling"]
            ],
            "answers": pd.DataFrame({"members": sizes, "answer": [_answer(row, unit) for row in rows]}),
        },
    )


def _answer(row: dict[str, Any], unit: Unit) -> str:
    answer = (
        f"The exact mutual information is {number(row['exact'])} {unit.name}. Ensembles of {row['members']} "
        f"gave {number(row['mean'])} on average, {row['mean'] / row['exact']:.0%} of it, and the middle "
        f"80% gave {number(row['low'])} to {number(row['high'])}. With the jackknife's correction the "
        f"average is {number(row['corrected'])}."
    )
    if row["ceiling"] < row["exact"]:
        answer += f" No ensemble of this size can reach it, as log M is {number(row['ceiling'])}."
    return answer


def snippet(scenario: Scenario) -> str:
    posterior, members, settings = _posterior(scenario), scenario["members"], scenario.under("posterior")
    if isinstance(posterior, NormalNormal):
        model = f"NormalNormal(mean=0, variance={settings['variance']!r}, noise_variance=1)"
        call = 'decompose_gaussian_ensemble(draws.reshape(members, repeats), 1, "member item")'
    else:
        model = f"DirichletCategorical(alpha=[{settings['concentration']!r}] * {settings['classes']})"
        call = 'decompose_ensemble(draws.reshape(members, repeats, -1), "member item class")'
    in_unit = scenario.unit.in_code
    return f"""import numpy as np
import oracle

posterior = oracle.{model}
members, repeats = {members}, {_repeats(posterior, members)}
draws = posterior.sample(members * repeats, np.random.default_rng([{scenario["seed"]}, members]))
result = oracle.{call}
print("mutual_information =", posterior.decompose().mutual_information{in_unit})
print("estimate =", result.mutual_information.mean(){in_unit})
"""
