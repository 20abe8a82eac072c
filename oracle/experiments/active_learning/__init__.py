"""Active learning with exact posteriors: acquisition functions, scored by the real error."""

from functools import lru_cache

import numpy as np
import pandas as pd

from oracle.experiments.active_learning import findings
from oracle.experiments.active_learning.learners import ACQUISITIONS, LARGEST_BATCH
from oracle.experiments.active_learning.simulation import BUDGET, Simulation, simulate
from oracle.experiments.active_learning.tasks import JITTER, REACH, TASK
from oracle.experiments.bands import band, seeds_field
from oracle.experiments.base import Experiment, Preset, Report
from oracle.scenarios.fields import SEED, Choice, Number, options
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import UNIT

FIELDS = (
    Number("picks", "Labels bought so far", 30, 1, BUDGET, whole=True),
    Choice("shown", "Show the picks of", "bald", options(ACQUISITIONS)),
    Number(
        "batch", "Labels in a batch", 1, 1, LARGEST_BATCH, whole=True, since=2, before=1,
        help="This many are picked before any of their labels is seen.",
    ),
    Number(
        "copies", "Near-duplicates of each candidate", 1, 1, 25, whole=True, since=2, before=1,
        help=f"Candidates come in groups of this many, within {JITTER:g} of one input. Each has its own label.",
    ),
    TASK,
    Number("candidates", "Candidates", 500, BUDGET, 2000, log=True, whole=True),
    Number("targets", "Target inputs", 50, 5, 200, log=True, whole=True, help="Where the error is measured."),
    Number(
        "outliers", "Share of outliers", 0, 0, 0.9, help="Candidates beyond [−1, 1], where no target lies."
    ),
    Number("reach", "Outliers reach to |x| =", 6, 1.5, REACH),
    seeds_field(20, 20, 100),
    SEED,
    UNIT,
)  # fmt: skip

PRESETS = (
    Preset(
        "The usual story holds: BALD wins",
        "The model suits the truth and the pool looks like the targets. Labelling where mutual information "
        "is largest leaves no gaps, and beats random choice.",
        {},
    ),
    Preset(
        "A wrong model: BALD loses to random",
        "A straight line is least sure at the two ends, so BALD labels only there. The truth is a parabola, "
        "and the line through its ends misses the middle. EPIG trusts the same model, and fails with it.",
        {"task.truth": "parabola", "task.model": "polynomial"},
    ),
    Preset(
        "Outliers distract BALD, but not EPIG",
        "Mutual information is largest far from all data, whether or not anyone will ask about it. EPIG "
        "counts only what a label says about the targets.",
        {"outliers": 0.2},
    ),
    Preset(
        "A classifier, where the strategies differ",
        "Half of the inputs have coin flips for labels. Total entropy stays high there however many are "
        "bought, so ranking by it keeps buying them; mutual information moves on.",
        {"task": "cells", "picks": 100, "shown": "total"},
    ),
    Preset(
        "Batches: the top 10 buy the same label ten times",
        "Near-duplicates share their mutual information, so they top the ranking together, and a batch of them "
        "says little more than one. BatchBALD counts what the batch says jointly, and spreads out.",
        {"batch": 10, "copies": 10},
    ),
)


@lru_cache(maxsize=12)  # under 4 MB each
def _slots(settings: frozenset[tuple[str, object]]) -> list[Simulation]:
    return []


def _slot(scenario: Scenario) -> list[Simulation]:
    """The simulation, if it has been run. Settings that only choose what is read out share one."""
    return _slots(frozenset(item for item in scenario.items() if item[0] not in ("picks", "shown", "unit")))


def run(scenario: Scenario) -> Report:
    picks, shown, unit = scenario["picks"], scenario["shown"], scenario.unit
    if not (slot := _slot(scenario)):
        slot[:] = [simulate(scenario)]
    simulation = slot[0]
    shown = shown if shown in simulation.errors else "bald"
    labels = np.arange(BUDGET + 1)
    curves = (
        pd.DataFrame(
            {"rule": acquisition, "labels": labels} | band(unit.convert(simulation.errors[acquisition]))
        )
        for acquisition in simulation.errors
    )
    answers = [findings.answer(simulation, count, unit) for count in range(1, BUDGET + 1)]
    relabelled = {"x": simulation.inputs["bald"][0], "x_with_nonsense": simulation.blind_inputs[0]}
    tables = {
        "errors": pd.concat(curves, ignore_index=True),
        "fit": simulation.fits[shown],
        "bought": simulation.bought[shown],
        "truth": simulation.truth,
        "target_range": pd.DataFrame({"x": [-1, 1]}),
        "relabelled": pd.DataFrame({"pick": labels[1:]} | relabelled),
        "answers": pd.DataFrame({"labels": labels[1:], "answer": answers}),
    }
    quantities = findings.quantities(simulation, picks, unit)
    return Report(quantities, findings.findings(simulation, scenario, quantities), tables)


EXPERIMENT = Experiment(
    "active-learning", FIELDS, PRESETS, run, queue=lambda scenario: None if _slot(scenario) else "long"
)
