"""A report's quantities, named in words and written to the digits that are vouched for."""

from collections.abc import Mapping
from typing import Any

from oracle.measures import MEASURES
from oracle.scenarios.units import number
from oracle.truths.comparison import QUANTITIES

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
    "pairwise_total": "Total with pairwise KL",
    "pairwise_between": "Expected pairwise KL",
} | {
    key: name
    for each in MEASURES.values()
    if not each.in_nats
    for key, name in {
        f"{each.key}_total": f"Total {each.noun}",
        f"{each.key}_within": each.labels[1],
        f"{each.key}_between": each.labels[2],
        f"true_{each.key}": f"True {each.noun}",
        f"limit_{each.key}": f"Limit of the {each.noun} within",
        f"empirical_{each.key}": f"Data's {each.noun} (estimate)",
    }.items()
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


def rows(quantities: Mapping[str, Any], digits: int) -> list[tuple[str, str]]:
    return [
        (_NAMES.get(name, name.replace("_", " ").capitalize()), _shown(name, value, digits))
        for name, value in quantities.items()
        if name != "pairwise_within"  # that is expected entropy
        and (name != "n" or "observations" not in quantities)  # those count added points too
    ]
