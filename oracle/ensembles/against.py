"""An ensemble of class predictions against true probabilities for each item, a block of items at a time."""

import numpy as np

from oracle.arrays import as_array
from oracle.distributions.categorical import UNDERFLOW
from oracle.ensembles import routes, terms
from oracle.ensembles.layout import in_blocks
from oracle.ensembles.members import Members
from oracle.ensembles.predictions import Predictions
from oracle.measures import Measure
from oracle.numerics import Array
from oracle.posterior import Posterior

_BLOCK = 2**20  # values


def scores(model: Posterior, truth: object, measure: Measure) -> tuple[Array, Array] | None:
    """G(truth) and D(truth, predictive) for each item, with no copy of the whole truth or predictive.

    It is None unless the model is such an ensemble, the truth is an array with a row for each item that sums to 1
    within 1e-5, and the predictive allows every class that the truth gives. The general route then says why.
    """
    if not (isinstance(model, Members) and isinstance(source := model.source, Predictions)):
        return None
    if not hasattr(truth, "__array__") or getattr(truth, "shape", None) != (
        *source.item_shape,
        source.classes,
    ):
        return None
    table = as_array(truth, "truth").reshape(-1, source.classes)
    (entropy, divergence), mean_of = terms.formulas(measure), routes.mean_rows(source, model.weights)
    found = np.full((2, source.items), np.nan)

    @np.errstate(under="ignore")
    def work(items: slice) -> None:
        p, q = table[items].astype(float), mean_of(items)
        sums = terms.over_classes(p)
        is_valid = p.min() >= 0 and np.abs(sums - 1).max() <= 1e-5
        if is_valid and (q.min() > UNDERFLOW or not measure.in_nats or not p[q <= UNDERFLOW].any()):
            p /= sums[:, None]
            found[:, items] = entropy(p), divergence(p, q)

    in_blocks(work, source.items, source.step(_BLOCK))
    if np.isnan(found).any():
        return None
    return found[0].reshape(source.item_shape), found[1].reshape(source.item_shape)
