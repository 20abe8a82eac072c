"""A script on the public API that reproduces the two terms."""

from oracle.experiments.regression.fitting import GP_TOLERANCE
from oracle.experiments.regression.process import Process
from oracle.scenarios.scenario import Scenario

_MEANS = {
    "line": "{amplitude} * x / 5",
    "parabola": "{amplitude} * (x / 5) ** 2",
    "sine": "{amplitude} * np.sin({frequency} * x)",
    "step": "{amplitude} * np.sign(x)",
}
_NOISES = {
    "constant": "mean(x) + {scale} * noises.standard_normal(n)",
    "growing": "mean(x) + {scale} * np.exp(x / 4) * noises.standard_normal(n)",
    "pinched": "mean(x) + {scale} * np.abs(np.cos(x / 2)) * noises.standard_normal(n)",
    "heavy-tailed": "mean(x) + {scale} * noises.standard_t({df}, n)",
    "two-branched": (
        "mean(x + {shift} * np.pi * choices.integers(2, size=n)) + {scale} * noises.standard_normal(n)"
    ),
}
_BASES = {
    "polynomial": "np.vander(x / 5, {degree} + 1)",
    "bumps": "np.exp(-((x[:, None] - np.linspace(-5, 5, {count})) * ({count} - 1) / {width}) ** 2 / 200)",
    "fourier": (
        "np.column_stack([x**0] + [wave(2 * np.pi * k * x / {period})\n"
        "    for k in range(1, {harmonics} + 1) for wave in (np.cos, np.sin)])"
    ),
}


def _model(scenario: Scenario) -> str:
    variance, noise = f"{scenario['prior_sd']}**2", f"{scenario['noise_sd']}**2"
    if scenario["model"] == "gaussian-process":
        return (
            f"kernel = lambda a, b: {variance} * np.exp(-((a - b.T) / {scenario['model.length']}) ** 2 / 2)\n"
            f"model = oracle.GaussianProcess(kernel=kernel, noise_variance={noise}, tolerance={GP_TOLERANCE})"
        )
    rest = f" / {noise}, noise_prior=(2, {noise})" if scenario["learn_noise"] else f", noise_variance={noise}"
    return (
        f"basis = lambda x: {_BASES[scenario['model']].format(**scenario.under('model'))}\n"
        f"model = oracle.LinearRegression(basis=basis, prior_variance={variance}{rest})"
    )


def snippet(scenario: Scenario) -> str | None:
    if scenario["source"] != "simulated":
        return None
    added = [list(scenario[f"source.added_{axis}"]) for axis in "xy"]
    in_unit = scenario.unit.in_code
    return f"""\
import numpy as np
import oracle

lows, highs = np.transpose({Process(scenario).intervals})  # where inputs fall
ends = np.cumsum(highs - lows)
n = {scenario["n"]}
places, noises, choices = np.random.default_rng({scenario["seed"]}).spawn(3)
along = places.uniform(0, ends[-1], n)
x = along + (highs - ends)[np.searchsorted(ends, along)]
mean = lambda x: {_MEANS[scenario["mean"]].format(**scenario.under("mean"))}
y = {_NOISES[scenario["noise"]].format(**scenario.under("noise"))}

{_model(scenario)}
model = model.update(x, y){f".update({added[0]}, {added[1]})" if added[0] else ""}

nodes, weights = np.polynomial.legendre.leggauss(400)  # to average over the inputs
split = model.at((lows + np.outer(nodes + 1, highs - lows) / 2).ravel()).decompose()
weights = np.outer(weights, highs - lows).ravel()
for name in ("expected_entropy", "mutual_information"):
    print(name, "=", np.average(getattr(split, name), weights=weights){in_unit})
"""
