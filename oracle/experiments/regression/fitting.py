"""The model that a scenario asks for, and what is drawn of it whether or not the truth is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oracle.experiments.regression.settings import MOST_ROWS_FOR_A_PROCESS, REACH, SHOWN
from oracle.models.families import NormalInverseGamma, NormalNormal
from oracle.models.regression import GaussianProcess, LinearRegression, bases, kernels
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import number

Regression = LinearRegression | GaussianProcess
DRAWS = tuple(f"draw_{index}" for index in (1, 2, 3, 4))
GP_TOLERANCE = 1e-3
"""What a Gaussian process's bound on its rounding may reach. Refining further would stall the sliders."""
MOST_DRAWN = 1000  # points on a chart
GRID = np.linspace(-SHOWN, SHOWN, 121).round(1)


@dataclass(frozen=True)
class Scaling:
    """A variable is centre + size · (its value in the model's units)."""

    centre: float = 0.0
    size: float = 1.0

    def inward(self, values: Array) -> Array:
        return (values - self.centre) / self.size

    def outward(self, values: Array) -> Array:
        return self.centre + self.size * values


def prior(scenario: Scenario, rows: int) -> Regression:
    kind, settings = scenario["model"], scenario.under("model")
    variance, noise = scenario["prior_sd"] ** 2, scenario["noise_sd"] ** 2
    if kind == "gaussian-process":
        if rows > MOST_ROWS_FOR_A_PROCESS:
            raise ValueError(
                f"Here a Gaussian process takes at most {MOST_ROWS_FOR_A_PROCESS:,} observations, not "
                f"{rows:,}. Use fewer, or another hypothesis class."
            )
        return GaussianProcess(
            kernel=kernels.rbf(settings["length"], variance), noise_variance=noise, tolerance=GP_TOLERANCE
        )
    if kind == "polynomial":
        basis = bases.polynomial(settings["degree"], scale=REACH)
    elif kind == "bumps":
        centres, spacing = np.linspace(-REACH, REACH, settings["count"], retstep=True)
        basis = bases.bumps(centres, settings["width"] * spacing)
    else:
        basis = bases.fourier(settings["harmonics"], settings["period"])
    if scenario["learn_noise"]:  # InvGamma(2, σ²) has mean σ²
        return LinearRegression(basis=basis, prior_variance=variance / noise, noise_prior=(2, noise))
    return LinearRegression(basis=basis, prior_variance=variance, noise_variance=noise)


def added(scenario: Scenario, across: Scaling, up: Scaling) -> tuple[Array, Array]:
    """The points that the user added, in the data's units."""
    x, y = np.array(scenario["source.added_x"]), np.array(scenario["source.added_y"])
    if len(x) != len(y):
        raise ValueError(f"The added points have {len(x)} values of x and {len(y)} of y. Remove them.")
    if (np.abs(x - across.centre) > 2 * SHOWN * across.size).any() or (
        np.abs(y - up.centre) > 1e6 * up.size
    ).any():
        raise ValueError("An added point lies far outside the chart. Remove the added points.")
    return x, y


def added_note(count: int) -> dict[str, str]:
    points = "point that you added counts" if count == 1 else f"{count} points that you added count"
    return {"added": f"The {points} as data too."} if count else {}


def at_each(models: Sequence[Regression], x: Array) -> NormalNormal | NormalInverseGamma:
    """The models of y, with a row for each of `models` and a column for each input."""
    families, rows = zip(*(model.parameters_at(x) for model in models), strict=True)
    # What is the same along a row stays one column, and is worked on once.
    return families[0](**{name: np.reshape([row[name] for row in rows], (len(rows), -1)) for name in rows[0]})


def curves(
    models: Sequence[Regression], at: NormalNormal | NormalInverseGamma, x: Array, seed: int, up: Scaling
) -> dict[str, Array]:
    """One model after another: the prediction at `x`, from `at_each`, and the two terms in nats."""
    split, reach = at.decompose(), at.predictive.ppf(0.975) - at.mean
    heights = {"mean": at.mean, "low": at.mean - reach, "high": at.mean + reach}
    heights |= zip(DRAWS, np.stack([model.curves(x, len(DRAWS), seed) for model in models], 1), strict=True)
    columns = {name: up.outward(values) for name, values in heights.items()} | {
        "expected_entropy": split.expected_entropy + np.log(up.size),
        "mutual_information": split.mutual_information,
    }
    return {name: values.ravel() for name, values in columns.items()}


def _levels(heights: Array) -> Array:
    step = float(f"{np.ptp(heights) / 20:.1g}")
    return np.arange(np.floor(heights.min() / step) - 2, np.ceil(heights.max() / step) + 3) * step


def canvas(heights: Array, added_heights: Array, across: Scaling) -> pd.DataFrame:
    """The places where a click can add a point. They span the chart, which a click must not move."""
    rows = _levels(heights)
    if (np.abs(added_heights - rows.mean()) > 0.501 * np.ptp(rows)).any():
        rows = _levels(np.append(heights, added_heights))
    # Fifteen digits, so that a link says 0.6 and not 0.6000000000000001.
    x, y = np.meshgrid(
        *([float(f"{value:.15g}") for value in axis] for axis in (across.outward(GRID[::2]), rows))
    )
    return pd.DataFrame({"x": x.ravel(), "y": y.ravel()})


def nearest(places: pd.DataFrame, x: float, y: float) -> dict[str, float]:
    """The place on a canvas that a click at (x, y) stands for."""
    return {
        name: float(places[name][(places[name] - at).abs().idxmin()]) for name, at in (("x", x), ("y", y))
    }


def stretch(low: float, high: float) -> str:
    """Such as 'from 2.40 to 14.6', with enough digits to tell the two apart."""
    digits = next((d for d in range(3, 16) if number(low, d) != number(high, d)), 3)
    text = f"from {number(low, digits)} to {number(high, digits)}"
    return text.replace(",", "") if max(abs(low), abs(high)) < 10_000 else text  # years have no comma
