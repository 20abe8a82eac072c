"""Training inputs on [−1, 1], and outsiders on both sides: three regressions, or the per-cell classifier."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from oracle.experiments.detection.ranking import beta_ranks
from oracle.experiments.detection.trial import (
    TESTS,
    Scores,
    Trial,
    gaussian_scores,
    insiders_log_loss,
    streams,
)
from oracle.models.families import BetaBernoulli
from oracle.models.regression import LinearRegression, bases
from oracle.models.regression.cells import CellClassifier
from oracle.numerics import Array
from oracle.scenarios.fields import Number
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit
from oracle.truths.conditional import LogisticTruth, RegressionTruth

REGRESSION_FIELDS = (
    Number("near", "Outsiders start at |x| =", 3, 1, 8),
    Number("depth", "Outsiders go on for", 2, 0.1, 4),
    Number("noise", "Noise, σ", 0.1, 0.01, 1, log=True),
)
CLASSIFIER_FIELDS = (
    Number(
        "signal",
        "Signal",
        1,
        0,
        10,
        help="The true log odds are signal × sin 2x. At 0 labels are coin flips.",
    ),
    Number("cells", "Cells in the training range", 8, 1, 40, whole=True),
    Number("prior", "Prior count of each class", 1, 0.1, 10, log=True),
)
BASES = {
    "Quintic": bases.polynomial(5),
    "Bumps": bases.bumps(np.linspace(-1, 1, 9), 0.25),
    "Fourier": bases.fourier(4, period=4),
}
CLASSIFIER = "Cells"


def _signal(x: Array) -> Array:
    return np.sin(2 * x)


def outsider_range(settings: Mapping[str, Any]) -> tuple[float, float]:
    """Of |x|. The classifier has no setting for it, as all of its empty cells are alike."""
    near = settings.get("near", 1)
    return near, near + settings.get("depth", 1)


def _test_inputs(settings: Mapping[str, Any], random: np.random.Generator) -> Array:
    insiders, outsiders = random.uniform(-1, 1, TESTS), random.uniform(*outsider_range(settings), TESTS)
    return np.append(insiders, outsiders * random.choice([-1, 1], TESTS))


def _grid(settings: Mapping[str, Any]) -> Array:
    return np.linspace(-1, 1, 300) * outsider_range(settings)[1]


@lru_cache(maxsize=80)  # under 20 kB each
def _fitted(noise: float, n: int, seed: tuple[int, int]) -> tuple[Array, Array, dict[str, LinearRegression]]:
    inputs, labels, _ = streams(seed)
    x = inputs.uniform(-1, 1, n)
    y = RegressionTruth(_signal, noise).sample(x, labels)
    prior = partial(LinearRegression, prior_variance=1, noise_variance=noise**2)
    return x, y, {name: prior(basis=basis).update(x, y) for name, basis in BASES.items()}


def regression_trial(settings: Mapping[str, Any], n: int, seed: tuple[int, int]) -> Trial:
    x, y, posteriors = _fitted(settings["noise"], n, seed)
    tests = _test_inputs(settings, streams(seed)[2])
    # Far from the bumps the variance underflows to 0. That ties outsiders only with one another, which
    # AUROC never compares: every insider lies under a bump.
    truth = RegressionTruth(_signal, settings["noise"])
    models: dict[str, Any] = {name: posterior.at(tests) for name, posterior in posteriors.items()}
    return Trial(
        x, y, tests, posteriors, {name: gaussian_scores(m, truth, tests) for name, m in models.items()}
    )


def regression_picture(settings: Mapping[str, Any], trial: Trial, unit: Unit) -> pd.DataFrame:
    x = _grid(settings)
    models = [posterior.at(x) for posterior in trial.posteriors.values()]
    information = np.concatenate([model.decompose().mutual_information for model in models])
    return pd.DataFrame(
        {
            "model": np.repeat(list(trial.posteriors), len(x)),
            "x": np.tile(x, len(models)),
            "truth": np.tile(_signal(x), len(models)),
            "prediction": np.concatenate([model.mean for model in models]),
            "mutual_information": unit.convert(information),
        }
    )


def regression_snippet(scenario: Scenario) -> str:
    settings = scenario.under("view")
    return f"""\
import numpy as np
import oracle
from sklearn.metrics import roc_auc_score

bases = {{
    "quintic": lambda x: x[:, None] ** np.arange(6),
    "bumps": lambda x: np.exp(-8 * (x[:, None] - np.linspace(-1, 1, 9)) ** 2),
    "fourier": lambda x: np.column_stack(
        [x**0] + [wave(k * np.pi / 2 * x) for wave in (np.cos, np.sin) for k in range(1, 5)]
    ),
}}
n, noise = {scenario["n"]}, {settings["noise"]}
for name, basis in bases.items():
    areas = []
    for repeat in range({scenario["seeds"]}):
        inputs, labels, tests = np.random.default_rng([{scenario["seed"]}, repeat]).spawn(3)
        x = inputs.uniform(-1, 1, n)
        y = np.sin(2 * x) + noise * labels.standard_normal(n)
        inside = tests.uniform(-1, 1, {TESTS})
        outside = {settings["near"]} + {settings["depth"]} * tests.random({TESTS})
        outside *= tests.choice([-1, 1], {TESTS})
        model = oracle.LinearRegression(basis=basis, prior_variance=1, noise_variance=noise**2)
        scores = model.update(x, y).at(np.append(inside, outside)).decompose().mutual_information
        areas.append(roc_auc_score(np.repeat([0, 1], {TESTS}), scores))
    print(f"{{name}}_mutual_information_auroc =", np.mean(areas))
"""


def classifier_trial(settings: Mapping[str, Any], n: int, seed: tuple[int, int]) -> Trial:
    inputs, labels, testing = streams(seed)
    x, tests = inputs.uniform(-1, 1, n), _test_inputs(settings, testing)
    truth = LogisticTruth(lambda x: settings["signal"] * _signal(x))
    y = truth.sample(x, labels)
    # A cell's edges fall on −1 and 1, however many cells there are between.
    prior = CellClassifier.prior(-3, 3, 3 * settings["cells"], 2, settings["prior"])
    posterior = prior.update(x, y)
    counts = np.rint(posterior.alpha - prior.alpha)[posterior.cell(tests)]
    # Sorted, so that mirror-image cells get the very same float.
    fewer, more = np.sort(counts, axis=1).T + settings["prior"]
    scores = Scores(
        beta_ranks(counts, settings["prior"]),
        BetaBernoulli(alpha=fewer, beta=more).decompose().mutual_information,
        insiders_log_loss(posterior.at(tests), truth, tests),
    )
    return Trial(x, y, tests, {CLASSIFIER: posterior}, {CLASSIFIER: scores})


def classifier_picture(settings: Mapping[str, Any], trial: Trial, unit: Unit) -> pd.DataFrame:
    x = _grid(settings)
    split = trial.posteriors[CLASSIFIER].at(x).decompose()
    terms = ("total", "expected_entropy", "mutual_information")
    return pd.DataFrame({"x": x} | {term: unit.convert(getattr(split, term)) for term in terms})
