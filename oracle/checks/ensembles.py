"""An ensemble's terms and joint quantities, against sums over a table of every member and joint outcome."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from scipy.stats import entropy

from oracle.checks.result import Check, compare, planted
from oracle.ensembles import Ensemble
from oracle.measures import MEASURES
from oracle.numerics import Array

_WEIGHTS = np.array([0.4, 0.25, 0.15, 0.15, 0.05])
_ROWS = np.random.default_rng(0).dirichlet([0.7, 1, 1.5], (len(_WEIGHTS), 8))
_TOLERANCE = 1e-12


def _table(*items: int) -> Array:
    """P(member, outcome of each item)."""
    return np.array(
        [reduce(np.multiply.outer, rows[list(items)], w) for rows, w in zip(_ROWS, _WEIGHTS, strict=True)]
    )


def _shared(table: Array) -> float:
    """The mutual information between a table's first axis and the rest, from three entropies."""
    table = table.reshape(len(table), -1)
    return float(entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)) - entropy(table.ravel()))


def check_ensemble(fault: bool) -> Iterator[Check]:
    ensemble, factor = Ensemble(_ROWS, "member item class", weights=_WEIGHTS), 1.1 if fault else 1.0
    for measure in MEASURES.values():
        value, generic = (
            planted(ensemble.decompose(measure), fault).between[0],
            measure.split(ensemble).between[0],
        )
        yield compare(
            f"{measure.labels[2]}: the ensemble's sums against the generic route", value, generic, _TOLERANCE
        )

    items = list(range(_ROWS.shape[1]))
    right = _shared(_table(*items))
    listed, drawn = ensemble.joint_information(items), ensemble.joint_information(items, outcomes=2000)
    yield compare("Joint information: listed outcomes against the table", factor * listed, right, _TOLERANCE)
    error = drawn.standard_error or 0.0
    yield compare(
        "Joint information: sampled outcomes against the table", factor * drawn, right, 5 * error, error
    )

    right = float(np.mean([_shared(_table(0, target).sum(axis=0)) for target in items[4:]]))
    yield compare(
        "EPIG: covariances against the table", factor * ensemble.epig(ensemble[4:])[0], right, _TOLERANCE
    )

    chosen = ensemble.select(4)
    best = max(_shared(_table(*chosen[:-1], item)) for item in items if item not in chosen[:-1])
    yield compare(
        "BatchBALD's fourth item against the table's best", factor * chosen.information[-1], best, _TOLERANCE
    )


GROUPS = {"A weighted ensemble": check_ensemble}
