"""The true labels that a scenario asks for, at inputs that fall evenly from 0 to 1."""

import numpy as np
from scipy import special

from oracle.models.regression.cells import CellClassifier
from oracle.numerics import Array, averages
from oracle.scenarios.scenario import Scenario
from oracle.truths.conditional import ConditionalTruth


class Labels:
    def __init__(self, scenario: Scenario) -> None:
        classes, noise, count = scenario["classes"], scenario["noise"], scenario["truth.count"]
        self.jumps = np.linspace(0, 1, count + 1)[1:-1] if scenario["truth"] == "stripes" else np.empty(0)

        def clean(x: Array) -> Array:
            if scenario["truth"] == "stripes":
                return np.eye(classes)[np.searchsorted(self.jumps, x, side="right") % classes]
            turns = count * x[:, None] - (np.arange(classes) + 0.5) / classes
            return special.softmax(scenario["truth.sharpness"] * np.cos(2 * np.pi * turns), axis=1)

        self.truth = ConditionalTruth(lambda x: (1 - noise) * clean(x) + noise / classes)

    def sample(self, n: int, seed: int) -> tuple[Array, Array]:
        """Raising n extends the sample."""
        x, chance = np.random.default_rng(seed).random((n, 2)).T
        return x, (chance[:, None] >= self.truth(x).probabilities().cumsum(axis=1)[:, :-1]).sum(axis=1)

    def in_cells(self, model: CellClassifier) -> tuple[Array, float]:
        """The share of each class in each cell, which is the KL projection, and the average true entropy."""
        x, weights = averages.rule(averages.panels([(0, 1)], np.append(model.edges, self.jumps), 1 / 400))
        cell, truth = model.cell(x), self.truth(x)
        shares = np.column_stack([np.bincount(cell, weights * column) for column in truth.probabilities().T])
        return shares / shares.sum(axis=1, keepdims=True), float(weights @ truth.entropy())
