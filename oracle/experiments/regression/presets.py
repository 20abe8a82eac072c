"""Settings that each teach one thing."""

from oracle.experiments.base import Preset

_PARABOLA = {"mean": "parabola", "mean.amplitude": 5}

PRESETS = (
    Preset(
        "A line through a curve",
        "No line follows a parabola, so the model books its own bias as noise. Drag n up: mutual information "
        "vanishes and the real error stays. Then raise the degree to 2.",
        _PARABOLA,
    ),
    Preset(
        "The right class",
        "The same data, and parabolas on offer. Only in such a case does expected entropy go to the true "
        "entropy, with the real error vanishing along with mutual information.",
        _PARABOLA | {"model.degree": 2},
    ),
    Preset(
        "Noise that changes with x",
        r"$y = 7 \sin x + 3\,|\cos(x/2)|\,\varepsilon$, after Depeweg et al. (2018). The model has one noise "
        "level for all x, while the true entropy falls to −∞ at ±π.",
        {"mean.amplitude": 7, "noise": "pinched", "noise.scale": 3, "model": "bumps", "n": 300},
    ),
    Preset(
        "Two branches",
        r"An even mix of $10 \sin x + \varepsilon$ and $10 \cos x + \varepsilon$, after Depeweg et al. "
        "(2018). The model grows sure of a mean that runs between the branches, and calls their distance "
        "noise.",
        {"mean.amplitude": 10, "noise": "two-branched", "noise.scale": 1, "model": "bumps", "n": 500},
    ),
    Preset(
        "Heavy tails",
        "The curve is right and the noise is not Normal. A few wild points set the learned noise level, so "
        "expected entropy overstates the true entropy.",
        _PARABOLA | {"noise": "heavy-tailed", "model.degree": 2, "n": 1000},
    ),
    Preset(
        "A gap that the model notices",
        "The usual story: a Gaussian process that is told the right noise. Mutual information rises in the "
        "gap. Click there to add a point, and it falls wherever you put the point.",
        {"inputs": "gap", "inputs.width": 5, "model": "gaussian-process", "noise_sd": 0.3, "prior_sd": 2},
    ),
    Preset(
        "A gap that the model misses",
        "The same data under a cubic. It is nearly as sure inside the gap as outside, and there its real "
        "error is far larger than its mutual information.",
        {"inputs": "gap", "inputs.width": 5, "model.degree": 3, "learn_noise": False, "noise_sd": 0.3},
    ),
    Preset(
        "Real data: a motorcycle crash",
        "The head is still before the impact and shakes after it. Expected entropy is the same throughout.",
        {"source": "mcycle", "model": "bumps", "noise_sd": 0.5, "prior_sd": 1},
    ),
)
