"""The baselines graded directly, beside the grades that out-of-distribution detection and log loss give them."""

from dataclasses import replace

from oracle.experiments.bands import seeds_field
from oracle.experiments.base import Experiment, Preset
from oracle.experiments.testbed.ranking import run
from oracle.experiments.testbed.trial import METHODS, SIZES
from oracle.scenarios.fields import SEED, Choice, Flag, Number, options
from oracle.scenarios.units import UNIT

TASK = Choice(
    "task",
    "Task",
    "logistic",
    options(
        {
            "linear": "A linear function of 4 inputs",
            "unknown-noise": "A line, with unknown noise",
            "gap": "A smooth curve, with a gap in the data",
            "rough": "A rough function of 8 inputs",
            "wide-network": "An infinitely wide ReLU network",
            "varying-noise": "Noise that varies with x",
            "diabetes": "Real features: 10 measures of patients",
            "logistic": "Two classes: logistic",
            "cells": "Three classes, in cells",
            "curved-boundary": "Two classes: a curved boundary",
            "heavy-tails": "Wrong model: heavy-tailed noise",
            "wrong-curve": "Wrong model: a line for a wave",
            "flipped-labels": "Wrong model: flipped labels",
        }
    ),
)
SIZE = Number("size", "Training points, n", 30, SIZES[0], SIZES[-1], span=(5, 300), log=True, whole=True)
MEMBERS = Number(
    "members", "Members", 10, 2, 50, whole=True, help="Of every ensemble but the forest, which has 100 trees."
)
YOURS = Flag(
    "yours", "Add your own runs", help="A table from oracle.evaluate. A link or a reload does not keep it."
)
REPEATS = seeds_field(6, 2, 20)
FIRST_SEED = replace(SEED, high=SEED.high - REPEATS.high)
_AT_FIRST = ("exact_draws", "deep_ensemble", "randomised_priors", "laplace")
CHOSEN = tuple(Flag(key, method.label, key in _AT_FIRST, help=method.help) for key, method in METHODS.items())


def _only(*methods: str) -> dict[str, bool]:
    return {key: key in methods for key in METHODS}


PRESETS = (
    Preset(
        "The best detector is not the best method",
        "Networks with randomised priors detect outsiders better than the exact posterior does. Yet their mutual "
        "information is several times as far off as that of Laplace's approximation.",
        {},
    ),
    Preset(
        "Noise that varies",
        "The noise grows from left to right. A deep ensemble is unsure far from its data, and so passes the usual "
        "test, while it misses the mutual information by more than half where the data are.",
        {"task": "varying-noise"} | _only("exact_draws", "bootstrap", "random_forest", "deep_ensemble"),
    ),
    Preset(
        "Too few members",
        "Three exact draws are a perfect sampler, yet they miss much of the mutual information. Add members, and "
        "the error falls.",
        {"task": "gap", "members": 3} | _only("exact_draws"),
    ),
    Preset(
        "Mean field on correlated inputs",
        "Laplace's approximation is exact here. Mean field has the same weights on average and nearly the same log "
        "loss, but it ignores how they are correlated, and so gets the mutual information wrong.",
        {"task": "linear"} | _only("exact_draws", "laplace", "mean_field"),
    ),
    Preset(
        "A wrong model",
        "The model is a line and the truth a wave. The exact posterior is sure and wrong, so to match its terms is "
        "no longer to match the truth.",
        {"task": "wrong-curve", "size": 100} | _only("exact_draws", "bootstrap", "deep_ensemble"),
    ),
)

EXPERIMENT = Experiment(
    "testbed",
    (TASK, SIZE, *CHOSEN, MEMBERS, YOURS, REPEATS, FIRST_SEED, UNIT),
    PRESETS,
    run,
    queue=lambda _: "long",
)
