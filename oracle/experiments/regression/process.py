"""The true process: where inputs fall, and the distribution of y at each."""

import numpy as np
from scipy import special

from oracle.experiments.regression.settings import REACH
from oracle.numerics import Array, averages
from oracle.numerics.special import LOG_2PI
from oracle.scenarios.scenario import Scenario


def normal_entropy(variance: Array) -> Array:
    with np.errstate(divide="ignore"):
        return (1 + LOG_2PI + np.log(variance)) / 2


class Process:
    """y = one of the branches, chosen evenly, + scale(x) · ε, with ε standard Normal or Student's t."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self.df: float | None = scenario.get("noise.df")
        self.shifts = np.pi * np.unique([0, scenario.get("noise.shift", 0)])
        self.pinches = np.array([-np.pi, np.pi] if scenario["noise"] == "pinched" else [])
        self.jumps = -self.shifts if scenario["mean"] == "step" else np.empty(0)
        self.intervals = _intervals(scenario["inputs"], scenario.under("inputs"))

    def branches(self, x: Array) -> Array:
        """One row a branch."""
        x, kind = x + self.shifts[:, None], self._scenario["mean"]
        if kind == "sine":
            shape = np.sin(self._scenario["mean.frequency"] * x)
        elif kind == "step":
            shape = np.where(x < 0, -1.0, 1.0)
        else:
            shape = (x / REACH) ** (1 if kind == "line" else 2)
        return self._scenario["mean.amplitude"] * shape

    def scale(self, x: Array) -> Array:
        if self.pinches.size:  # |cos(x/2)|, in a form that is exactly 0 at ±π
            return self._scenario["noise.scale"] * np.abs(np.sin((np.pi - np.abs(x)) / 2))
        return self._scenario["noise.scale"] * np.exp(
            x / 4 if self._scenario["noise"] == "growing" else 0 * x
        )

    def mean(self, x: Array) -> Array:
        return self.branches(x).mean(axis=0)

    def variance(self, x: Array) -> Array:
        of_draw = 1 if self.df is None else self.df / (self.df - 2) if self.df > 2 else np.inf
        return self.branches(x).var(axis=0) + of_draw * self.scale(x) ** 2

    def entropy(self, x: Array) -> Array:
        scale = self.scale(x)
        if self.df is not None:
            half = self.df / 2
            rise = special.digamma(half + 0.5) - special.digamma(half)
            return (half + 0.5) * rise + special.betaln(half, 0.5) + np.log(self.df) / 2 + np.log(scale)
        if len(self.shifts) == 1:
            return normal_entropy(scale**2)
        # H(y) = H(y | branch) + H(branch) − H(branch | y), the last by the trapezoid rule in ε.
        apart = np.ptp(self.branches(x), axis=0) / scale
        draws, step = np.linspace(-8, 8, 81, retstep=True)
        doubt = np.logaddexp(0, -apart[:, None] * (apart[:, None] / 2 + draws))
        return normal_entropy(scale**2) + np.log(2) - step * doubt @ np.exp(-(draws**2 + LOG_2PI) / 2)

    def panels(self, widest: float) -> Array:
        return averages.panels(self.intervals, self.jumps, widest)

    def average_entropy(self) -> float:
        # The entropy dips briefly where branches cross, and panels close in on its logarithmic poles.
        closing = np.add.outer(self.pinches, np.outer([-1, 0, 1], 0.25 ** np.arange(2, 18)))
        pieces = averages.panels(self.intervals, np.append(closing, self.jumps), 0.05)
        return averages.average(self.entropy, pieces).item()

    def sample(self, n: int, seed: int) -> tuple[Array, Array]:
        """Each kind of draw has its own stream, so that raising n extends the sample."""
        places, noises, choices = np.random.default_rng(seed).spawn(3)
        lengths = np.ptp(self.intervals, axis=1)
        ends = np.cumsum(lengths)
        along = places.uniform(0, ends[-1], n)
        which = np.searchsorted(ends, along)
        x = np.array(self.intervals)[which, 1] - (ends[which] - along)
        branch = self.branches(x)[choices.integers(len(self.shifts), size=n), np.arange(n)]
        draws = noises.standard_normal(n) if self.df is None else noises.standard_t(self.df, n)
        return x, branch + self.scale(x) * draws


def _intervals(kind: str, settings: dict[str, float]) -> list[tuple[float, float]]:
    if kind == "even":
        return [(-settings["reach"], settings["reach"])]
    half = settings["width"] / 2
    if kind == "clusters":
        return [(centre - half, centre + half) for centre in (-4, 0, 4)]
    sides = [(-REACH, settings["centre"] - half), (settings["centre"] + half, REACH)]
    return [(low, high) for low, high in sides if low < high]
