"""A page's numbers in full."""

from collections.abc import Mapping
from typing import Any

from oracle.scenarios.units import number
from oracle.truths.comparison import QUANTITIES
from oracle.ui.words import heading, values

_NAMES = {
    "n": "Observations",
    "observations": "Observations",
    "total": "Total entropy",
    "aleatoric_gap": "Expected less true entropy",
    "cross_entropy": "Log loss",
    "divergence": "Real error",
    "limit_entropy": "Limit of expected entropy",
    "misspecification": "Limit of the real error",
    "leave_one_out_log_loss": "Leave-one-out log loss (estimate)",
    "log_loss_standard_error": "Its standard error",
    "empirical_entropy": "Data's entropy (estimate)",
    "empirical_entropy_low": "Its 95% interval, from",
    "empirical_entropy_high": "Its 95% interval, to",
    "empirical_variance": "Data's variance (estimate)",
    "variance_total": "Total variance",
    "variance_within": "Variance within hypotheses",
    "variance_between": "Variance between hypotheses",
    "limit_variance": "Limit of the variance within",
}


def _shown(name: str, value: Any, digits: int) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if name.startswith(("empirical", "leave_one_out", "log_loss")):
        return number(value, 5)
    # Only the digits that are vouched for: a comparison is right to 1e-8, not to so many figures.
    if name in QUANTITIES and abs(value or 0) < 1:
        places = min(digits, 8)
        return (
            number(value) if value is None else f"{round(value, places) + 0.0:.{places}f}".replace("-", "−")
        )
    return number(value, min(digits, 8) if name in QUANTITIES else digits)


def numbers(quantities: Mapping[str, Any], unit: str, digits: int = 10) -> None:
    rows = (
        (_NAMES.get(name, name.replace("_", " ").capitalize()), _shown(name, value, digits))
        for name, value in quantities.items()
        if name != "n" or "observations" not in quantities  # those count added points too
    )
    heading("The numbers")
    values((f"Quantity (entropies in {unit})", "Value"), rows)
