"""The Explorer's first lesson with one control, and a look inside mutual information."""

import numpy as np
import pandas as pd

from oracle.checks.forms import three_forms
from oracle.experiments import explorer
from oracle.experiments.base import Experiment, Preset, Report
from oracle.experiments.explorer import sentences, simulated
from oracle.experiments.explorer.settings import N
from oracle.scenarios.scenario import Scenario

FEW = 2
DRAWS = 12
_OUTCOMES = np.arange(17.0)
# Spelled out, not taken from the Explorer's presets: a link to this page holds n alone.
_SETTINGS = {
    "truth": "negative-binomial",
    "truth.mean": 6,
    "truth.dispersion": 4,
    "model": "gamma-poisson",
    "model.shape": 1,
    "model.rate": 1,
    "seed": 0,
}


def in_explorer(scenario: Scenario) -> Scenario:
    return explorer.EXPERIMENT.scenario(_SETTINGS | {"n": scenario["n"]})


def _hypotheses(scenario: Scenario, n: int) -> pd.DataFrame:
    model = simulated.posterior(scenario, n)
    drawn = np.exp(model.likelihood(model.sample(DRAWS, seed=0)).log_prob(_OUTCOMES[:, None])).T
    return pd.DataFrame(
        {
            "draw": np.repeat(np.arange(DRAWS), len(_OUTCOMES)),
            "y": np.tile(_OUTCOMES, DRAWS),
            "hypothesis": drawn.ravel(),
            "predictive": np.tile(np.exp(model.predictive.log_prob(_OUTCOMES)), DRAWS),
        }
    )


def _run(scenario: Scenario) -> Report:
    full = in_explorer(scenario)
    report = simulated.report(full)
    forms = three_forms(simulated.posterior(full))
    names = ("joint_divergence", "expected_divergence", "entropy_difference")
    few = simulated.posterior(full, FEW).decompose().mutual_information
    return Report(
        {**report.quantities, **dict(zip(names, forms, strict=True))},
        {
            **report.findings,
            "few": sentences.disagreement(FEW, few),
            "forms": "At your n, each by its own route, they come to {:.6g}, {:.6g} and {:.6g} nats.".format(
                *forms
            ),
            "now": sentences.disagreement(scenario["n"], report.quantities["mutual_information"]),
        },
        {**report.tables, "few": _hypotheses(full, FEW), "now": _hypotheses(full, scenario["n"])},
    )


EXPERIMENT = Experiment(
    "start",
    (N,),
    (Preset("Overdispersed counts", "", {}),),
    _run,
    snippet=lambda scenario: explorer.snippet(in_explorer(scenario)),
)
