"""How often the testbed's diagnoses are right: faults of known kind and size are planted in exact posteriors.

Each planted method is run on many worlds, and diagnosed on random sets of ten. `python -m benchmarks.diagnoses`
prints the tables in docs/testbed.md.
"""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import oracle
from oracle.ensembles.members import Members
from oracle.measures import ENTROPY
from oracle.testbed import Problem, baselines
from oracle.testbed import diagnosis as named

WORLDS, SEEDS, SETS, MEMBERS = 40, 10, 50, 10
FIRST_SEED = 100  # the thresholds were chosen on the worlds before it
SETTINGS = (("linear", 10), ("gap", 100))
SIZES = (1.5, 2, 4)


def misplaced(variance: Any, factor: float) -> Any:
    """Too large at half of the inputs, and too small at the others."""
    changed = variance * np.resize([factor, 1 / factor], len(variance))
    return changed * variance.mean() / changed.mean()


# From the posterior's mean and variance, the noise variance and a factor, to the first three changed.
FAULTS: dict[str, Callable[..., Any]] = {
    named.OVERCONFIDENT: lambda m, v, s, f: (m, v / f, s),
    named.UNDERCONFIDENT: lambda m, v, s, f: (m, v * f, s),
    named.NOISE_AS_IGNORANCE: lambda m, v, s, f: (m, v + s * (1 - 1 / f), s / f),
    named.IGNORANCE_AS_NOISE: lambda m, v, s, f: (m, v / f, s + v * (1 - 1 / f)),
    named.MISPLACED: lambda m, v, s, f: (m, misplaced(v, f), s),
    named.OFF_CENTRE: lambda m, v, s, f: (m + (f - 1) * np.sqrt(v), v, s),
}
SHIFTS, OTHERS = list(FAULTS)[:4], list(FAULTS)[4:]
PAIRS = [*itertools.product(SHIFTS, OTHERS), tuple(OTHERS)]  # two shifts would add up to one


def planted(problem: Problem, faults: tuple[str, ...], factor: float, members: int | None) -> Any:
    """On a regression with known noise: the exact posterior with these faults, whole or as joint draws."""
    exact = baselines.exact(problem)
    mean, variance, noise = exact.mean, exact.variance, exact.noise_variance
    for fault in reversed(faults):
        mean, variance, noise = FAULTS[fault](mean, variance, noise, factor)
    if members is None:
        return oracle.NormalNormal(mean=mean, variance=variance, noise_variance=noise)
    drawn = mean + (exact.sample(members, problem.seed) - exact.mean) * np.sqrt(variance / exact.variance)
    return oracle.Draws.gaussian(drawn, np.broadcast_to(noise, drawn.shape), "member item")


def exact_draws(problem: Problem, members: int) -> Any:
    exact = baselines.exact(problem)
    return Members(exact.likelihood(exact.sample(members, problem.seed)), "member item")


def runs_of(methods: dict[str, Any], settings: Any) -> pd.DataFrame:
    evaluate = partial(
        oracle.evaluate, methods, seeds=range(FIRST_SEED, FIRST_SEED + WORLDS), isolate=False, progress=False
    )
    return pd.concat([evaluate(tasks=task, sizes=size).runs for task, size in settings])


def findings(runs: pd.DataFrame) -> list[set[str]]:
    """The faults named, for each setting and set of seeds. To have too few members is no fault of inference."""
    generator = np.random.default_rng(0)
    sets = (
        own.sample(SEEDS, random_state=generator)
        for _, own in runs.groupby(["task", "size"])
        for _ in range(SETS)
    )
    return [
        {each.fault for each in named.diagnose(some, ENTROPY).findings} - {named.TOO_FEW_MEMBERS}
        for some in sets
    ]


def row(*cells: object) -> None:
    print(
        "| "
        + " | ".join(f"{100 * each:.0f}" if isinstance(each, float) else str(each) for each in cells)
        + " |"
    )


def confusion(members: int | None) -> None:
    cases = [((fault,), size) for fault in FAULTS for size in SIZES] + [(pair, 2) for pair in PAIRS]
    methods = {str(case): partial(planted, faults=case[0], factor=case[1], members=members) for case in cases}
    runs = runs_of(methods, SETTINGS)
    found = {case: findings(runs[runs["method"] == str(case)]) for case in cases}
    print(f"\nPercent of sets, with {members or 'endless'} members:\n")
    row(
        "planted",
        *(f"named at ×{size}" for size in SIZES),
        *(f"×2 gives {fault}" for fault in FAULTS),
        "other",
    )
    row(*["---"] * (len(SIZES) + len(FAULTS) + 2))
    for fault in FAULTS:
        rates = [np.mean([fault in each for each in found[(fault,), size]]) for size in SIZES]
        confused = [np.mean([other in each for each in found[(fault,), 2]]) for other in FAULTS]
        row(fault, *rates, *confused, np.mean([bool(each - set(FAULTS)) for each in found[(fault,), 2]]))
    print()
    row("planted in a pair, at ×2", "both named")
    row("---", "---")
    for pair in PAIRS:
        row(" and ".join(pair), np.mean([set(pair) <= each for each in found[pair, 2]]))


def false_alarms() -> None:
    methods = {str(members): partial(exact_draws, members=members) for members in (3, 10, 50)}
    settings = [*SETTINGS, ("unknown-noise", 10), ("cells", 10), ("cells", 100), ("logistic", 30)]
    runs = runs_of(methods, settings)
    print("\nPercent of sets in which exact draws are given a fault:\n")
    row("members", *(f"{task} at {size}" for task, size in settings), "all")
    row(*["---"] * (len(settings) + 2))
    for members, own in runs.groupby("method", sort=False):
        rates = [
            np.mean(list(map(bool, findings(each)))) for _, each in own.groupby(["task", "size"], sort=False)
        ]
        row(members, *rates, np.mean(rates))


def main() -> None:
    confusion(None)
    confusion(MEMBERS)
    false_alarms()


if __name__ == "__main__":
    main()
