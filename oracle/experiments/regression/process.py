"""The true process that a scenario asks for, and where its inputs fall."""

from collections.abc import Callable

import numpy as np

from oracle.experiments.regression.settings import REACH
from oracle.numerics import Array, averages
from oracle.scenarios.scenario import Scenario
from oracle.truths.conditional import RegressionTruth

_SHAPES: dict[str, Callable[[Array], Array]] = {
    "line": lambda x: x / REACH,
    "parabola": lambda x: (x / REACH) ** 2,
    "sine": np.sin,
    "step": lambda x: np.where(x < 0, -1.0, 1.0),
}
_SPREADS = {
    "growing": lambda x: np.exp(x / 4),
    "pinched": lambda x: np.abs(np.sin((np.pi - np.abs(x)) / 2)),  # |cos(x/2)|, and exactly 0 at ±π
}


class Process:
    def __init__(self, scenario: Scenario) -> None:
        shape, spread = _SHAPES[scenario["mean"]], _SPREADS.get(scenario["noise"], np.ones_like)
        shifts, frequency = (
            np.pi * np.unique([0, scenario.get("noise.shift", 0)]),
            scenario.get("mean.frequency", 1),
        )
        self.truth = RegressionTruth(
            lambda x: scenario["mean.amplitude"] * shape(frequency * (x + shifts[:, None])),
            lambda x: scenario["noise.scale"] * spread(x),
            scenario.get("noise.df"),
        )
        self.pinches = np.array([-np.pi, np.pi] if scenario["noise"] == "pinched" else [])
        self.jumps = -shifts if scenario["mean"] == "step" else np.empty(0)
        self.intervals = _intervals(scenario["inputs"], scenario.under("inputs"))

    def panels(self, widest: float) -> Array:
        return averages.panels(self.intervals, self.jumps, widest)

    def average_entropy(self) -> float:
        # The entropy dips briefly where branches cross, and panels close in on its logarithmic poles.
        closing = np.add.outer(self.pinches, np.outer([-1, 0, 1], 0.25 ** np.arange(2, 18)))
        pieces = averages.panels(self.intervals, np.append(closing, self.jumps), 0.05)
        return averages.average(self.truth.entropy, pieces).item()

    def sample(self, n: int, seed: int) -> tuple[Array, Array]:
        """Each kind of draw has its own stream, so that raising n extends the sample."""
        places, noises, choices = np.random.default_rng(seed).spawn(3)
        lengths = np.ptp(self.intervals, axis=1)
        ends = np.cumsum(lengths)
        along = places.uniform(0, ends[-1], n)
        which = np.searchsorted(ends, along)
        x = np.array(self.intervals)[which, 1] - (ends[which] - along)
        return x, self.truth.sample(x, noises, choices)


def _intervals(kind: str, settings: dict[str, float]) -> list[tuple[float, float]]:
    if kind == "even":
        return [(-settings["reach"], settings["reach"])]
    half = settings["width"] / 2
    if kind == "clusters":
        return [(centre - half, centre + half) for centre in (-4, 0, 4)]
    sides = [(-REACH, settings["centre"] - half), (settings["centre"] + half, REACH)]
    return [(low, high) for low, high in sides if low < high]
