"""A page's numbers in full."""

from collections.abc import Mapping
from typing import Any

from oracle.experiments.quantities import rows
from oracle.ui import words


def numbers(quantities: Mapping[str, Any], unit: str, digits: int = 10) -> None:
    words.heading("The numbers")
    words.values((f"Quantity (entropies in {unit})", "Value"), rows(quantities, digits))
