"""What is wrong with a method's terms on one task at one size, judged over the seeds."""

import numpy as np
import pandas as pd

from oracle.testbed.paired import sign

_LEVEL = 0.99  # stricter than for ties, as a summary makes dozens of these tests
_NEGLIGIBLE, _NOTABLE = 0.05, 0.2  # shares of the exact term between hypotheses

TOO_FEW_MEMBERS = "too few members"
OVERCONFIDENT = "overconfident"
UNDERCONFIDENT = "underconfident"
NOISE_AS_IGNORANCE = "noise booked as ignorance"
IGNORANCE_AS_NOISE = "ignorance booked as noise"
MISPLACED = "uncertainty at the wrong inputs"
OFF_CENTRE = "predictions off centre"
UNCLEAR = "errors of no clear kind"
NO_FAULT = "no fault shown"


@np.errstate(invalid="ignore")
def diagnose(runs: pd.DataFrame) -> str:
    """The first fault that the seeds show, given one method's successful runs."""
    run = {name: column.to_numpy() for name, column in runs.select_dtypes("number").items()}
    scale = run["exact_between"].mean()

    def excess(first: np.ndarray, second: np.ndarray) -> float:
        """The mean difference, or 0 if it is within its error or too small to matter."""
        difference = np.mean(first - second) if sign(first, second, _LEVEL) else 0.0
        return float(difference) if abs(difference) > _NEGLIGIBLE * scale else 0.0

    within = excess(run["within"], run["exact_within"])
    between = excess(run["between"], run["exact_between"])
    if between < 0 and not np.isnan(run["control_between"]).any():
        # Exact draws fall short too, and that is a matter of members.
        between = min(excess(run["between"], run["control_between"]), 0.0)
    if within * between < 0 and min(abs(within), abs(between)) > max(abs(within), abs(between)) / 5:
        return NOISE_AS_IGNORANCE if between > 0 else IGNORANCE_AS_NOISE
    if within or between:
        return UNDERCONFIDENT if within + between > 0 else OVERCONFIDENT

    controls = {"within": run["control_within_error"], "between": run["control_error"]}
    unexplained = False
    for term, control in controls.items():
        error, allowed = run[f"{term}_error"], 1.5 * np.nan_to_num(control)
        shift = abs(np.mean(run[term] - run[f"exact_{term}"]))
        if excess(error, allowed) > 0 and shift < error.mean() / 2:
            return MISPLACED
        unexplained |= error.mean() > allowed.mean() + _NOTABLE * scale
    if unexplained:
        return UNCLEAR
    error, control = run["between_error"].mean(), np.nan_to_num(run["control_error"]).mean()
    if min(error, control) > _NOTABLE * scale:
        return TOO_FEW_MEMBERS if error < 2 * control else UNCLEAR
    if excess(run["posterior_risk"], 2 * run["exact_between"]) > 0:
        return OFF_CENTRE
    return NO_FAULT
