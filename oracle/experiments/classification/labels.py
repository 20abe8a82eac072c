"""The true process of the labels."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from oracle.models.regression.cells import CellClassifier
from oracle.numerics import Array, averages
from oracle.scenarios.scenario import Scenario


@dataclass(frozen=True)
class Labels:
    """The true p*(y | x), for x that falls evenly from 0 to 1."""

    scenario: Scenario

    @property
    def jumps(self) -> Array:
        stripes = self.scenario["truth.count"] if self.scenario["truth"] == "stripes" else 1
        return np.linspace(0, 1, stripes + 1)[1:-1]

    def probabilities(self, x: Array) -> Array:
        classes, noise = self.scenario["classes"], self.scenario["noise"]
        if self.scenario["truth"] == "stripes":
            clean = np.eye(classes)[np.searchsorted(self.jumps, x, side="right") % classes]
        else:
            turns = self.scenario["truth.count"] * x[:, None] - (np.arange(classes) + 0.5) / classes
            clean = special.softmax(self.scenario["truth.sharpness"] * np.cos(2 * np.pi * turns), axis=1)
        return (1 - noise) * clean + noise / classes

    def sample(self, n: int) -> tuple[Array, Array]:
        x, chance = np.random.default_rng(self.scenario["seed"]).random((n, 2)).T
        return x, (chance[:, None] >= self.probabilities(x).cumsum(axis=1)[:, :-1]).sum(axis=1)

    def in_cells(self, model: CellClassifier) -> tuple[Array, float]:
        """The share of each class in each cell, which is the nearest member, and the average true entropy."""
        x, weights = averages.rule(averages.panels([(0, 1)], np.append(model.edges, self.jumps), 1 / 400))
        cell, truth = model.cell(x), self.probabilities(x)
        shares = np.column_stack([np.bincount(cell, weights * column) for column in truth.T])
        return shares / shares.sum(axis=1, keepdims=True), float(weights @ entropy(truth))


def entropy(probabilities: Array) -> Array:
    return special.entr(probabilities).sum(axis=-1) + 0.0  # not −0
