"""The outcomes that a posterior of members is scored on, whatever their kind."""

from typing import Any

import numpy as np

from oracle.arrays import as_floats
from oracle.ensembles.labels import Votes
from oracle.measures import Measure
from oracle.numerics import Array


class Labels:
    def __init__(self, posterior: Any, labels: Any = None, **options: Any) -> None:
        self._votes, self.notes = None, ()
        if posterior.kind == "classes":
            self._votes = labels if isinstance(labels, Votes) else Votes(posterior.source, labels, **options)
            self.notes = self._votes.notes
            return
        if options:
            raise ValueError(f"{next(iter(options))} is for classes. Give the observed values as labels")
        values, shape = as_floats(labels, "labels"), posterior.batch_shape
        if values.shape != shape:
            raise ValueError(f"labels must have the items' shape {shape}, not {values.shape}")
        if (bad := ~np.isfinite(values)).any():
            raise ValueError(f"labels must be finite, but that of item {np.argmax(bad)} is {values[bad][0]}")
        self._values = values.ravel()

    def columns(self, measure: Measure) -> tuple[str, ...]:
        return self._votes.scores if self._votes else ("log_loss",)

    def score(self, predictive: Any, items: slice, measure: Measure, total: Array) -> dict[str, Array]:
        if self._votes:
            return self._votes.score(-predictive._log_probabilities(), items)
        return {"log_loss": 0.0 - predictive.log_prob(self._values[items])}

    def masked(self, column: Array) -> Array:
        return self._votes.masked(column) if self._votes else column
