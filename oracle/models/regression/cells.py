"""A classifier that cuts the inputs into equal cells, with one Dirichlet-categorical model in each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import kl_div

from oracle.models.families import DirichletCategorical
from oracle.models.regression import arguments
from oracle.numerics import Array


@dataclass(frozen=True, eq=False)
class CellClassifier:
    """`alpha` has a row for each cell of [low, high]. The end cells also take the inputs beyond them."""

    low: float
    high: float
    alpha: Array

    @classmethod
    def prior(cls, low: float, high: float, cells: int, classes: int, concentration: float = 1.0) -> Self:
        """Dirichlet(concentration, …, concentration) in every cell."""
        return cls(low, high, np.full((cells, classes), float(concentration)))

    @property
    def edges(self) -> Array:
        return np.linspace(self.low, self.high, len(self.alpha) + 1)

    def cell(self, x: ArrayLike) -> Array:
        return np.searchsorted(self.edges[1:-1], arguments.finite("x", x), side="right")

    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        x, y = arguments.observations(x, y)
        classes = self.alpha.shape[1]
        if not np.isin(y, np.arange(classes)).all():
            raise ValueError(f"y must hold classes from 0 to {classes - 1}")
        counts = np.bincount(self.cell(x) * classes + y.astype(int), minlength=self.alpha.size)
        return replace(self, alpha=self.alpha + counts.reshape(self.alpha.shape))

    def at(self, x: ArrayLike) -> DirichletCategorical:
        return DirichletCategorical(alpha=self.alpha[self.cell(x)])

    def epig(self, candidates: ArrayLike, targets: ArrayLike) -> Array:
        """For each candidate, the mean over targets of I(y; y_target). Only those in its own cell count."""
        weight = self.alpha.sum(axis=1, keepdims=True)
        now = self.alpha / weight
        after = (self.alpha[:, None] + np.eye(self.alpha.shape[1])) / (weight[:, None] + 1)
        shared = (now * kl_div(after, now[:, None]).sum(axis=2)).sum(axis=1)
        cells = self.cell(arguments.target_inputs(targets))
        return (shared * np.bincount(cells, minlength=len(now)) / len(cells))[self.cell(candidates)]
