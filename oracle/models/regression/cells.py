"""A classifier that cuts the inputs into equal cells, with one Dirichlet-categorical model in each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import kl_div

from oracle.models import arguments
from oracle.models.families import DirichletCategorical
from oracle.models.inputs import InputModel
from oracle.models.regression.at_inputs import DirichletCategoricalAtInputs
from oracle.numerics import Array


@dataclass(frozen=True, eq=False)
class CellClassifier(InputModel):
    """`alpha` has a row for each cell of [low, high]. The end cells also take the inputs beyond them."""

    low: float
    high: float
    alpha: Array

    @classmethod
    def prior(cls, low: float, high: float, cells: int, classes: int, concentration: float = 1.0) -> Self:
        """Dirichlet(concentration, …, concentration) in every cell."""
        return cls(low, high, np.full((cells, classes), float(concentration)))

    @property
    def classes(self) -> int:
        return self.alpha.shape[1]

    @property
    def edges(self) -> Array:
        return np.linspace(self.low, self.high, len(self.alpha) + 1)

    def cell(self, x: ArrayLike) -> Array:
        points = arguments.finite("x", x)
        if points.ndim > 1 and points.shape[1:] != (1,):
            raise ValueError(f"x must have shape (n,) or (n, 1), not {points.shape}")
        return np.searchsorted(self.edges[1:-1], points.reshape(points.shape[:1]), side="right")

    def update(self, x: ArrayLike, y: ArrayLike) -> Self:
        x, y = arguments.observations(x, y)
        places = self.cell(x) * self.classes + arguments.labels(y, self.classes)
        counts = np.bincount(places, minlength=self.alpha.size)
        return replace(self, alpha=self.alpha + counts.reshape(self.alpha.shape))

    def at(self, x: ArrayLike) -> DirichletCategorical:
        return DirichletCategoricalAtInputs(alpha=self.alpha[self.cell(x)]).tied_to(self, x)

    def draw(self, x: ArrayLike, size: int, generator: np.random.Generator) -> Array:
        return DirichletCategorical(alpha=self.alpha).sample(size, generator)[:, np.atleast_1d(self.cell(x))]

    def epig(self, candidates: ArrayLike, targets: ArrayLike) -> Array:
        """For each candidate, the mean over targets of I(y; y_target). Only those in its own cell count."""
        weight = self.alpha.sum(axis=1, keepdims=True)
        now = self.alpha / weight
        after = (self.alpha[:, None] + np.eye(self.alpha.shape[1])) / (weight[:, None] + 1)
        shared = (now * kl_div(after, now[:, None]).sum(axis=2)).sum(axis=1)
        cells = self.cell(arguments.target_inputs(targets))
        return (shared * np.bincount(cells, minlength=len(now)) / len(cells))[self.cell(candidates)]
