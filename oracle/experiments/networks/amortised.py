"""Networks that map a data set of coin flips straight to a prediction, beside the exact Beta-Bernoulli."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaln, entr, gammaln, softmax

import oracle
from oracle import progress
from oracle.experiments.bands import band
from oracle.experiments.base import Report
from oracle.experiments.networks import amortised_findings, imagining
from oracle.experiments.networks.imagining import Predictor
from oracle.experiments.networks.training import Network, check_work, divergence, train_by_lbfgs
from oracle.numerics import Array
from oracle.scenarios.fields import Choice, Number, Option
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit

WIDTH, STEPS = 16, 250
BEYOND = 10  # The tests go on to this many times the largest training set.


def _beta(whose: str, alpha: float, beta: float) -> tuple[Number, Number]:
    return (
        Number("alpha", f"{whose} prior, α", alpha, 0.1, 50, log=True),
        Number("beta", f"{whose} prior, β", beta, 0.1, 50, log=True),
    )


FIELDS = (
    *_beta("Training", 1, 1),
    Number("largest", "Largest training set", 40, 5, 100, whole=True, help="Flips in a task: 0 up to this."),
    Number("tasks", "Training tasks", 300_000, 100, 1_000_000, log=True, whole=True),
    Number("members", "Ensemble size", 3, 2, 10, whole=True),
    Choice(
        "test",
        "Test tasks come from",
        "same",
        {"same": Option("The training prior"), "other": Option("Another prior", _beta("Test", 8, 2))},
    ),
    Number("ones", "Ones seen", 3, 0, 100, span=(0, 30), whole=True, help="In the data set to imagine from."),
    Number("zeros", "Zeros seen", 1, 0, 100, span=(0, 30), whole=True),
    Number("imagined", "Imagined outcomes", 36, 1, 400, log=True, whole=True),
)


@dataclass(frozen=True)
class Curriculum:
    """Tasks to train on: θ ~ Beta(alpha, beta), up to `largest` flips to read, and one more to predict."""

    alpha: float
    beta: float
    largest: int
    tasks: int

    @property
    def work(self) -> float:
        """Of one network: its steps cost in proportion to the distinct rows."""
        rows = min((self.largest + 1) * (self.largest + 2), self.tasks)
        return self.tasks / 1500 + STEPS * (1.5 + rows / 600)

    def inputs(self, ones: Array, zeros: Array) -> Array:
        """The order of flips says nothing, so the network reads their sums, only rescaled."""
        return 4 * np.column_stack([ones, zeros]) / self.largest - 1

    def draw(self, seed: tuple[int, int]) -> tuple[Array, Any, Array]:
        """The distinct (input, next flip) rows among the tasks, and how often each came up."""
        random = np.random.default_rng(seed)
        theta = random.beta(self.alpha, self.beta, self.tasks)
        n = random.integers(self.largest + 1, size=self.tasks)
        seen = random.binomial(n, theta)
        counts = np.zeros((self.largest + 1, self.largest + 1, 2))
        np.add.at(counts, (seen, n - seen, random.binomial(1, theta)), 1)
        ones, zeros, following = np.nonzero(counts)
        if following.min() == following.max():
            raise ValueError(f"Every training task ended in a {following[0]}. Ask for more training tasks.")
        return self.inputs(ones.astype(float), zeros.astype(float)), following, counts[ones, zeros, following]

    def predictor(self, network: Network) -> Predictor:
        return lambda ones, zeros: network.logits(self.inputs(ones, zeros))


@lru_cache(maxsize=512)  # 3 kB each
def train(curriculum: Curriculum, seed: tuple[int, int], member: int) -> Network:
    """The members of one seed see the same tasks, and differ in their initial weights."""
    start = np.random.default_rng([*seed, member + 1])
    return train_by_lbfgs(*curriculum.draw(seed), width=WIDTH, steps=STEPS, random=start)


def bayes(alpha: float, beta: float) -> Predictor:
    return lambda ones, zeros: np.log(np.column_stack([beta + zeros, alpha + ones]))


def at_size(
    ensemble: list[Predictor], n: int, trained: tuple[float, float], tested: tuple[float, float]
) -> dict[str, float]:
    """Exact means over all data sets of n flips from the `tested` prior. The first network stands alone."""
    ones = np.arange(n + 1.0)
    zeros = n - ones
    a, b = tested[0] + ones, tested[1] + zeros
    chance = softmax(betaln(a, b) - gammaln(ones + 1) - gammaln(zeros + 1))
    logits = np.array([predictor(ones, zeros) for predictor in ensemble])
    exact, right = oracle.BetaBernoulli(alpha=a, beta=b).decompose(), bayes(*tested)(ones, zeros)
    together = oracle.decompose_ensemble(logits, layout="member item class", kind="logits")
    values = {
        "network_total": entr(softmax(logits[0], axis=-1)).sum(axis=-1),
        "total": exact.total,
        "network_error": divergence(right, logits[0]),
        "prior_error": divergence(right, bayes(*trained)(ones, zeros)),
        "disagreement": together.mutual_information,
        "mutual_information": exact.mutual_information,
    }
    return {name: float(chance @ value) for name, value in values.items()}


def _possible_splits(logits: Array, unit: Unit) -> pd.DataFrame:
    """Beliefs about θ that all make the same prediction, and so have the same total."""
    zero, one = np.maximum(softmax(logits), 1e-40)
    strength = np.array([0.1, 1, 10, 100])
    split = oracle.BetaBernoulli(alpha=strength * one, beta=strength * zero).decompose()
    terms = {
        name: unit.convert(getattr(split, name))
        for name in ("total", "expected_entropy", "mutual_information")
    }
    return pd.DataFrame({"belief": [f"α + β = {value:g}" for value in strength]} | terms)


def run(scenario: Scenario) -> Report:
    settings, unit, seeds = scenario.under("study"), scenario.unit, scenario["seeds"]
    trained = settings["alpha"], settings["beta"]
    tested = (settings["test.alpha"], settings["test.beta"]) if settings["test"] == "other" else trained
    curriculum = Curriculum(*trained, settings["largest"], settings["tasks"])
    members = settings["members"]
    check_work(
        curriculum.work * members * seeds, "Lower the largest training set, the ensemble size or the repeats."
    )
    largest, ones, zeros, steps = (settings[key] for key in ("largest", "ones", "zeros", "imagined"))
    sizes = sorted(
        {0}
        | {round(n) for n in np.geomspace(1, largest, 12)}
        | {round(n) for n in np.geomspace(largest, BEYOND * largest, 7)}
    )
    by_size, networks = [], []
    for repeat in range(seeds):
        ensemble = []
        for member in range(members):
            done = repeat * members + member
            progress.report(done / (seeds * members), f"Training network {done + 1} of {seeds * members}")
            ensemble.append(curriculum.predictor(train(curriculum, (scenario["seed"], repeat), member)))
        by_size.append(pd.DataFrame([at_size(ensemble, n, trained, tested) for n in sizes]))
        networks.append(ensemble[0])
    resampled = [
        imagining.learner(each, ones, zeros).resample(
            steps, imagining.rollouts(steps), seed=scenario["seed"] + repeat
        )
        for repeat, each in enumerate(networks)
    ]
    first = np.array([each(np.array([ones]), np.array([zeros]))[0] for each in networks])

    curves = pd.concat(
        pd.DataFrame({"n": sizes, "quantity": name} | band([unit.convert(seed[name]) for seed in by_size]))
        for name in by_size[0]
    )
    exact = oracle.BetaBernoulli(alpha=trained[0] + ones, beta=trained[1] + zeros)
    paths = [each.to_frame().droplevel("item") for each in resampled]
    horizons = paths[0].index.to_numpy()
    routes = {
        "recovered": [each["between"] for each in paths],
        "recoverable": [oracle.reduction(exact, horizons).promised],
        "mutual_information": [np.full(len(horizons), exact.decompose().mutual_information)],
    }
    recovery = pd.concat(
        pd.DataFrame({"imagined": horizons, "quantity": name} | band(unit.convert(np.array(values))))
        for name, values in routes.items()
    )
    tests = imagining.tests(networks, ones, zeros)
    tables = {
        "sizes": curves.reset_index(drop=True),
        "recovery": recovery.reset_index(drop=True),
        "splits": _possible_splits(first[0], unit),
        "tests": tests,
        "coherence": imagining.tests_by_size(networks, sizes),
        "edges": pd.DataFrame({"largest": [largest], "imagined": [largest - ones - zeros]}),
    }
    drift, drift_error = imagining.final_drift(resampled, softmax(first, axis=-1)[:, 1])
    error = np.linalg.norm([each["standard_error"].iloc[-1] for each in paths]) / seeds
    extras = {
        "recovered_standard_error": float(unit.convert(error)) if np.isfinite(error) else None,
        "prediction": float(softmax(first[0])[1]),
        "drift": drift,
        "drift_standard_error": drift_error,
        "coherent_networks": int(tests["coherent"].sum()),
    }
    quantities = amortised_findings.quantities(tables, largest) | extras
    return Report(
        quantities, amortised_findings.findings(quantities, tables, scenario, trained, tested), tables
    )
