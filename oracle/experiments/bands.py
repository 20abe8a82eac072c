"""Results over seeds: their mean, and a band that shows how much they vary."""

from typing import Any

import numpy as np

from oracle.scenarios.fields import Number

MEANING = "the mean over seeds, in a band from their 10th to their 90th percentile"


def seeds_field(default: int, fewest: int, most: int) -> Number:
    help = "The whole experiment is repeated this often, each time with new data."
    return Number("seeds", "Repeats", default, fewest, most, whole=True, help=help)


def band(values: Any) -> dict[str, Any]:
    """The columns mean, low and high, for values with one seed to each entry of the first axis."""
    low, high = np.quantile(values, [0.1, 0.9], axis=0)
    return {"mean": np.mean(values, axis=0), "low": low, "high": high}
