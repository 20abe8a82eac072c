"""The entropy split in float32, with a bound on its error that says which items need float64."""

import numpy as np

from oracle.ensembles import terms
from oracle.ensembles.layout import Array
from oracle.ensembles.predictions import Predictions

_EPSILON = 2.0**-24
_AIM = 1e-4  # relative


def suits(predictions: Predictions) -> bool:
    """Whether the input has no more digits than float32, and its sums are short enough for the bound."""
    dtype = predictions.array.dtype
    short = predictions.members <= 256 and predictions.classes <= 4096
    return dtype.kind == "f" and dtype.itemsize <= 4 and short and not predictions.binary


def split(predictions: Predictions, items: slice) -> tuple[Array, Array, Array]:
    """Expected entropy, mutual information, and which items have both to a relative 1e-4."""
    values = predictions.block(items, np.float32)
    rows = predictions.normalised(values, items.start)
    members = len(rows)
    mean = np.einsum("mnk->nk", rows) / members
    between = np.einsum("nk,nk->n", np.einsum("mnk->nk", terms.excess(rows, mean)), mean) / members
    total = terms.entropy(mean)
    within = total - between

    # Each ratio to the mean is off by a few ε, more after a softmax. That costs ε times the members' mean L1
    # distance from their mean, which Pinsker's inequality bounds, as does the entropy of a confident item.
    rounding = _EPSILON * (16 if predictions.logits else 6)
    distance = np.minimum(np.sqrt(2 * np.abs(between)), 2 * total)
    floor = (_EPSILON * (4 + np.sqrt(members + predictions.classes) / 2)) ** 2
    sure = rounding * distance + floor < _AIM * between
    return within, between, sure & (within > total / 32)
