"""The Beta prior that gives any mutual information, with the predictive held fixed."""

from functools import lru_cache

import numpy as np
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.prior.settings import SETUPS, SHARE
from oracle.experiments.prior.tables import beliefs, terms
from oracle.models.families import BetaBernoulli, Family
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number


def prior_for(forecast: float, share: Array) -> Family:
    """Beta(s·forecast, s·(1 − forecast)), whose mutual information falls from the total to 0 as s grows."""

    def prior(log_strength: Array) -> Family:
        strength = np.exp(log_strength)
        return BetaBernoulli(alpha=strength * forecast, beta=strength * (1 - forecast))

    log_strength = np.zeros(np.shape(share))
    for step in 20 * 0.5 ** np.arange(54):
        split = prior(log_strength).decompose()
        # The two parts against each other, so that a share near 1 is met as closely as one near 0.
        too_weak = split.mutual_information * (1 - share) > split.expected_entropy * share
        log_strength = log_strength + np.where(too_weak, step, -step)
    return prior(log_strength)


@lru_cache(maxsize=64)
def _priors(forecast: float, shares: tuple[float, ...]) -> Family:
    return prior_for(forecast, np.array(shares))


def posteriors(scenario: Scenario) -> dict[str, Family]:
    return {"The dial's prior": prior_for(scenario["forecast"], scenario["share"])}


def snippet(scenario: Scenario) -> list[str]:
    return [
        "",
        f"split = oracle.{prior_for(scenario['forecast'], scenario['share'])!r}.decompose()",
        *(
            f'print("{name} =", split.{name}{scenario.unit.in_code})'
            for name in ("total", "mutual_information")
        ),
    ]


def run(scenario: Scenario) -> Report:
    unit, forecast = scenario.unit, scenario["forecast"]
    shares = np.array(sorted({*SHARE.stops(), scenario["share"]}))
    priors = _priors(forecast, tuple(shares))
    arguments = priors.arguments()
    curve = pd.DataFrame({"share": shares, **arguments, "strength": sum(arguments.values())})
    curve = curve.assign(**terms(priors, unit), row="This prior", zero=0.0)

    answers = {
        row.share: f"Beta({number(row.alpha)}, {number(row.beta)}) has mutual information "
        f"{number(row.mutual_information)} and expected entropy {number(row.expected_entropy)} {unit.name}. "
        f"Wherever the dial stands, the predictive gives 1 a probability of {forecast:g} and the total is "
        f"{number(row.total)} {unit.name}."
        for row in curve.itertuples()
    }
    chosen = curve[curve.share == scenario["share"]].iloc[0]
    return Report(
        {
            name: float(chosen[name])
            for name in (*arguments, "total", "expected_entropy", "mutual_information")
        },
        {"answer": answers[scenario["share"]]},
        {
            "dial": curve,
            "beliefs": beliefs(SETUPS["beta-bernoulli"], forecast, {"probability": priors}, "share", shares),
            "answers": pd.DataFrame(answers.items(), columns=["share", "answer"]),
        },
    )
