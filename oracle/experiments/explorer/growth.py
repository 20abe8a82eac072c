"""A model's terms at many amounts of data at once."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from oracle.measures import ENTROPY, MEASURES, Measure
from oracle.models.families import Family, SufficientStatistics
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario

PARTS = {
    name: each.keys if each is ENTROPY else (f"{each.key}_total", f"{each.key}_within", f"{each.key}_between")
    for name, each in MEASURES.items()
}
"""The names of the total and its two parts, in tables and among the quantities."""


def scored(name: str) -> Measure:
    """The measure whose value for the truth stands beside this one's part within hypotheses."""
    return ENTROPY if MEASURES[name].in_nats else MEASURES[name]


def summaries(
    model: Family, samples: Array, stops: Sequence[int], *, sift: bool = False
) -> SufficientStatistics:
    """Of each row's first n values, for each n in `stops` along the first axis.

    `sift` leaves out the values that the model cannot have produced, as no posterior could follow from them.
    """
    n = total = squares = mean = np.zeros(len(samples))
    classes = np.zeros((len(samples), int(model.support()[1]) + 1 if model.kind == "classes" else 0))
    found = []
    with np.errstate(over="ignore", invalid="ignore"):
        for start, stop in pairwise((0, *stops)):
            new = samples[:, start:stop]
            used = np.broadcast_to(True, new.shape)
            more = stop - start
            if sift:
                used = ~model.impossible(new)
                new, more = np.where(used, new, 0), used.sum(axis=1)
            added = new.sum(axis=1)
            centre = added / np.maximum(more, 1)
            deviations = new - centre[:, None]
            if sift:
                deviations *= used
            # Chan, Golub and LeVeque's merge, which keeps the spread of data far from 0.
            between = (centre - mean) ** 2 * (n * more / np.maximum(n + more, 1))
            squares = squares + np.einsum("ij,ij->i", deviations, deviations) + between
            n, total = n + more, total + added
            mean = total / np.maximum(n, 1)
            if classes.size:
                rows = zip(new.astype(int), used, strict=True)
                classes = classes + [np.bincount(row, kept, classes.shape[1]) for row, kept in rows]
            found.append((n, mean, squares, classes, total))
    return SufficientStatistics(*map(np.array, zip(*found, strict=True)))


def entry(summary: SufficientStatistics, *index: int | slice) -> SufficientStatistics:
    return SufficientStatistics(*(part[index] for part in vars(summary).values() if part is not None))


def terms(model: Family, scenario: Scenario) -> dict[str, Array]:
    """The entropy's parts in the scenario's unit and, if it names another measure, that one's."""
    found = {}
    for measure in dict.fromkeys(("entropy", scenario["measure"])):
        split = model.decompose(measure)
        for name, value in zip(PARTS[measure], (split.total, split.within, split.between), strict=True):
            found[name] = scenario.unit.convert(value) if split.definition.in_nats else value
    return found


def stacked(curve: Mapping[str, Array] | pd.DataFrame, measure: str) -> pd.DataFrame:
    """The two parts as bars, end to end. Where the first is negative they would overlap, so they part rows."""
    n, total, within = (np.asarray(curve[name]) for name in ("n", *PARTS[measure][:2]))
    rows = np.concatenate([np.full(len(n), "Model"), np.where(within < 0, "plus", "Model")])
    return pd.DataFrame(
        {
            "n": np.tile(n, 2),
            "row": rows,
            "part": np.repeat(["within", "between"], len(n)),
            "start": np.concatenate([np.zeros(len(n)), within]),
            "end": np.concatenate([within, total]),
        }
    )
