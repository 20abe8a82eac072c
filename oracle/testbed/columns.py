"""The columns of a table of runs, and what figures and tables call them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from oracle.measures import Measure
from oracle.messages import listed, quoted

VERSION = 2
Row = dict[str, Any]
"""A run's columns, and under "items" its values at each test input."""

KEYS = ("method", "task", "size", "seed")
_FIRST_SCORES = (
    "within", "between", "exact_within", "exact_between", "true_entropy", "divergence", "exact_divergence",
    "within_error", "between_error", "within_rank", "between_rank", "control_error", "posterior_risk",
    "joint_divergence", "joint_standard_error", "control_between", "control_within_error", "members",
)  # fmt: skip
_LATER_SCORES = (
    "reference_error", "inference_error", "prior_gap", "auroc", "own_within", "own_between", "own_within_error",
    "own_reference_error", "forecast_error", "total_shift", "mean_offset", "placement_error",
    "control_placement_error",
)  # fmt: skip
SCORES = ("seconds", *_FIRST_SCORES, *_LATER_SCORES)
REQUIRED = (*KEYS, "seconds", "failure", *_FIRST_SCORES, "measure", "right_model")
"""The columns of version 1."""
COLUMNS = (*REQUIRED, *_LATER_SCORES, "warnings", "traceback", "version")
TEXTS = ("failure", "warnings", "traceback")
ITEM_SCORES = (
    "within", "between", "exact_within", "exact_between", "own_within", "own_between", "true_entropy",
    "divergence", "exact_divergence",
)  # fmt: skip
UNITLESS = ("within_rank", "between_rank", "auroc", "mean_offset", "members", "seconds")

NOT_APPLICABLE = "NotImplementedError"
"""How `failure` begins where a method says that it is not meant for a task."""

# The scores by which methods can be ranked: a short heading, and what it means.
_RANKED = {
    "within_error": (
        "Within error",
        "the mean absolute error in the {within}, against the exact posterior's",
    ),
    "between_error": (
        "Between error",
        "the mean absolute error in the {between}, against the exact posterior's",
    ),
    "inference_error": (
        "Inference error",
        "the mean absolute error in the {between}, against the posterior of the method's own prior",
    ),
    "prior_gap": (
        "Prior gap",
        "the mean absolute difference in the {between} between the posteriors of the method's prior and the task's",
    ),
    "control_error": ("Control error", "the between error of as many exact draws as the method has members"),
    "divergence": ("Divergence", "the real error of the method's prediction, against the truth"),
    "posterior_risk": ("Posterior risk", "the divergence that the exact posterior expects of the method"),
    "joint_divergence": ("Joint divergence", "the KL divergence from the truth on ten inputs at once"),
    "within_rank": ("Within rank", "Spearman's correlation with the exact {within}"),
    "between_rank": ("Between rank", "Spearman's correlation with the exact {between}"),
    "auroc": ("AUROC", "the chance that a shifted input has more {between} than another"),
    "seconds": ("Time", "the time to fit and predict"),
}
HIGHER_IS_BETTER = ("within_rank", "between_rank", "auroc")


def ranked(scores: Sequence[str] | str) -> list[str]:
    chosen = [scores] if isinstance(scores, str) else list(dict.fromkeys(scores))
    if not chosen or not set(chosen) <= set(_RANKED):
        raise ValueError(f"scores must be among {listed(list(_RANKED))}, not {quoted(scores, 200)}")
    return chosen


def terms(measure: Measure) -> dict[str, str]:
    """The two terms' names, for use inside a sentence."""
    within, between = (
        label.replace(measure.title, measure.noun, 1)
        if label.startswith(measure.title)
        else label[0].lower() + label[1:]
        for label in measure.labels[1:]
    )
    return {"within": within, "between": between}


def heading(score: str) -> str:
    return _RANKED[score][0]


def meaning(score: str, measure: Measure) -> str:
    return _RANKED[score][1].format(**terms(measure))


def unit(score: str, measure: Measure) -> str:
    own = {"joint_divergence": "nats", "seconds": "seconds"} | dict.fromkeys(HIGHER_IS_BETTER, "")
    return own.get(score, "nats" if measure.in_nats else "")  # other measures take their unit from the task


def is_not_applicable(runs: pd.DataFrame) -> pd.Series:
    return runs["failure"].astype(str).str.startswith(NOT_APPLICABLE, na=False)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
