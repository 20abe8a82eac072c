"""A deep ensemble on a classification truth that we know, as one of the choices behind it changes."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, log_softmax, logsumexp

import oracle
from oracle import progress
from oracle.experiments.bands import band
from oracle.experiments.base import Report
from oracle.experiments.networks.training import check_work, divergence, train_by_adam
from oracle.numerics import Array
from oracle.scenarios.fields import Choice, Flag, Number, options
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, number
from oracle.truths.conditional import LogisticTruth

# Inputs are uniform on [−2, 2]; a mean over these midpoints is the mean over inputs.
GRID = (np.arange(400) + 0.5) / 100 - 2
TRUTHS = {
    "wave": LogisticTruth(lambda x: 3 * np.sin(2 * x)),
    "boundary": LogisticTruth(lambda x: 12 * x),
    "coin": LogisticTruth(np.zeros_like),
}
VARIED = {
    "decay": "Weight decay",
    "width": "Width",
    "steps": "Training steps",
    "members": "Ensemble size",
    "n": "Training points",
}
LADDERS = {
    "decay": (1e-4, 1e-3, 1e-2, 1e-1),
    "width": (2, 8, 32, 128),
    "steps": (10, 50, 250, 2000),
    "members": (2, 3, 5, 10),
    "n": (10, 30, 100, 300, 1000),
}
_TITLES = {"wave": "A noisy wave", "boundary": "One sharp boundary", "coin": "A fair coin everywhere"}
FIELDS = (
    Choice(
        "vary", "Vary", "decay", options(VARIED), help="The chart retrains the ensemble along this choice."
    ),
    Choice("truth", "Truth", "wave", options(_TITLES), help="How the probability of class 1 depends on x."),
    Number("n", VARIED["n"], 100, 5, 10_000, log=True, whole=True),
    Number("width", VARIED["width"], 32, 1, 256, log=True, whole=True, help="Units in each of two layers."),
    Number("decay", VARIED["decay"], 1e-4, 1e-8, 1, log=True, help="The loss gains decay × |weights|² / 2."),
    Number("steps", VARIED["steps"], 250, 1, 5000, log=True, whole=True, help="Adam, on 64 points a step."),
    Number("members", VARIED["members"], 3, 2, 20, whole=True),
    Flag("bootstrap", "Bootstrap", help="Each member is trained on its own resample of the data."),
)
TERMS = ("total", "expected_entropy", "mutual_information", "true_entropy", "divergence")


@dataclass(frozen=True)
class Recipe:
    """All that decides a member's training, apart from its seeds."""

    truth: str
    n: int
    width: int
    decay: float
    steps: int
    bootstrap: bool

    @property
    def work(self) -> float:
        return 20 + self.steps * (1 + (self.width / 80) ** 2)


def training_data(truth: str, n: int, seed: tuple[int, int]) -> tuple[Array, Any]:
    """Inputs and labels. Raising n extends the same sample."""
    position, chance = np.random.default_rng(seed).random((n, 2)).T
    x = 4 * position - 2
    return x, (chance < TRUTHS[truth](x).pmf(1)).astype(int)


@lru_cache(maxsize=1024)  # 6.4 kB each
def member_logits(recipe: Recipe, seed: tuple[int, int], member: int) -> Array:
    x, y = training_data(recipe.truth, recipe.n, seed)
    random = np.random.default_rng([*seed, member + 1])
    rows = random.integers(recipe.n, size=recipe.n) if recipe.bootstrap else slice(None)
    network = train_by_adam(
        x[rows, None], y[rows], width=recipe.width, decay=recipe.decay, steps=recipe.steps, random=random
    )
    return network.logits(GRID[:, None])


def terms(logits: Array, truth: str) -> dict[str, Array]:
    """The ensemble's three terms, the true entropy and the real error, at each input of the grid."""
    split = oracle.Ensemble(logits, "member item class", kind="logits").split()
    log_predictive = logsumexp(log_softmax(logits, axis=-1), axis=0) - np.log(len(logits))
    return {
        "total": split.total,
        "expected_entropy": split.expected_entropy,
        "mutual_information": split.mutual_information,
        "true_entropy": TRUTHS[truth].entropy(GRID),
        "divergence": divergence(np.log(TRUTHS[truth](GRID).probabilities()), log_predictive),
    }


def _train(plans: dict[float, tuple[Recipe, int]], seeds: list[tuple[int, int]]) -> dict[float, Array]:
    """For each value of the varied setting, logits by seed, member, input and class."""
    jobs = dict.fromkeys(
        (recipe, seed, member) for recipe, size in plans.values() for seed in seeds for member in range(size)
    )
    work = np.cumsum([0] + [recipe.work for recipe, _, _ in jobs])
    check_work(work[-1], "Lower the training steps, the width, the ensemble size or the repeats.")
    trained = {}
    for index, job in enumerate(jobs):
        progress.report(work[index] / work[-1], f"Training network {index + 1} of {len(jobs)}")
        trained[job] = member_logits(*job)
    return {
        value: np.array([[trained[recipe, seed, member] for member in range(size)] for seed in seeds])
        for value, (recipe, size) in plans.items()
    }


def _findings(means: pd.DataFrame, vary: str, chosen: float, unit: Unit) -> dict[str, str]:
    def span(term: str) -> str:
        return f"from {number(means[term].iloc[0])} to {show(means[term].iloc[-1])}"

    def show(value: float) -> str:
        return f"{number(value)} {unit.name}"

    here = means.loc[chosen]
    surest, best = means.mutual_information.idxmin(), means.divergence.idxmin()
    fixed = "the truth stays" if vary == "n" else "the truth and the data stay"
    ranking = f"Mutual information is lowest with {VARIED[vary].lower()} at {surest:g}"
    if surest == best:
        ranking += ", and so is the real error: here it points to the best ensemble."
    else:
        ranking += (
            f", where the real error is {show(means.divergence[surest])}. The real error is lowest at "
            f"{best:g}, with {show(means.divergence[best])}."
        )
    return {
        "answer": (
            f"Take {VARIED[vary].lower()} from {means.index[0]:g} to {means.index[-1]:g}, while {fixed} the "
            f"same. Mutual information goes {span('mutual_information')}, and the real error "
            f"{span('divergence')}. Expected entropy goes {span('expected_entropy')}, against a true entropy "
            f"of {show(here.true_entropy)}."
        ),
        "ranking": ranking,
        "chosen": (
            f"With {VARIED[vary].lower()} at {chosen:g}, expected entropy is {show(here.expected_entropy)} "
            f"against a true entropy of {show(here.true_entropy)}, and mutual information is "
            f"{show(here.mutual_information)} against a real error of {show(here.divergence)}."
        ),
    }


def run(scenario: Scenario) -> Report:
    settings, unit = scenario.under("study"), scenario.unit
    vary, size = settings.pop("vary"), settings.pop("members")
    recipe, chosen = Recipe(**settings), scenario[f"study.{vary}"]
    ladder: list[Any] = sorted({*LADDERS[vary], chosen})
    plans = {v: (recipe, v) if vary == "members" else (replace(recipe, **{vary: v}), size) for v in ladder}
    seeds = [(scenario["seed"], repeat) for repeat in range(scenario["seeds"])]
    logits = _train(plans, seeds)

    rows = []
    for value in ladder:
        by_seed = [terms(ensemble, recipe.truth) for ensemble in logits[value]]
        for term in TERMS:
            averages = [unit.convert(found[term].mean()) for found in by_seed]
            rows.append({"setting": value, "quantity": term} | band(averages))
    sweep = pd.DataFrame(rows)
    means = sweep.pivot(index="setting", columns="quantity", values="mean")

    shown, first = GRID[::3], logits[chosen][0]
    members = {
        "member": np.repeat(np.arange(1, len(first) + 1), len(shown)),
        "x": np.tile(shown, len(first)),
        "probability": expit(first[:, ::3, 1]).ravel(),
        "truth": np.tile(TRUTHS[recipe.truth](shown).pmf(1), len(first)),
    }
    x, y = training_data(recipe.truth, min(recipe.n, 1000), seeds[0])
    return Report(
        {term: float(means.loc[chosen, term]) for term in TERMS},
        _findings(means, vary, chosen, unit),
        {"sweep": sweep, "members": pd.DataFrame(members), "data": pd.DataFrame({"x": x, "y": y})},
    )
