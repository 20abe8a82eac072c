"""The testbed's own cost: scoring beside a forest's fit, one reference for all, two workers, and many seeds."""

import time
import tracemalloc
from functools import partial
from typing import Any

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import oracle
from benchmarks.timing import best_times
from oracle.measures import ENTROPY
from oracle.testbed import Problem, baselines
from oracle.testbed.scores import Reference

evaluate = partial(oracle.evaluate, progress=False)


def forest(problem: Problem) -> object:
    kind = RandomForestClassifier if problem.classes else RandomForestRegressor
    return kind(100, min_samples_leaf=5, random_state=0).fit(problem.x, problem.y).predict(problem.x_test)


def row(what: str, value: float, aim: str, met: bool) -> None:
    print(f"| {what} | {value:.2f} | {aim} | {'met' if met else 'missed'} |", flush=True)


def scoring(kind: str, method: Any) -> tuple[float, float]:
    """Over scikit-learn's processor time: all that grading one method costs, and the part that a further method adds."""
    peer = whole = further = 0.0
    for task in oracle.tasks(kind=kind):
        for size in (10, 100):
            problem = task.problem(size, 0)
            start = time.process_time()
            forest(problem)
            peer += time.process_time() - start
            first, second = method(problem), method(problem)
            start = time.process_time()
            reference = Reference(task.world(size, 0), ENTROPY)
            reference.score(first)
            middle = time.process_time()
            reference.score(second)
            whole, further = whole + middle - start, further + time.process_time() - middle
    return whole / peer, further / peer


def peak(work: Any) -> int:
    tracemalloc.start()
    work()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def main() -> None:
    evaluate({"forest": baselines.random_forest}, tasks=["gap", "logistic"], sizes=10, seeds=1)  # the imports
    print("| ratio | measured | aim | |\n|---|---|---|---|")
    for kind in ("regression", "classification"):
        for members, method in ((100, baselines.random_forest), (10, baselines.bootstrap)):
            whole, further = scoring(kind, method)
            what = f"Scoring {members} members over fitting a 100-tree forest, {kind}"
            row(f"{what}, with the world, reference and control", whole, "at most 2", whole <= 2)
            row(f"{what}, as a further method", further, "at most 2", further <= 2)

    quick = partial(evaluate, tasks="curved-boundary", sizes=100, seeds=2)
    quick({"a": baselines.laplace})  # starts the methods' process
    five = dict.fromkeys("abcde", baselines.laplace)
    one, many = best_times(partial(quick, {"a": baselines.laplace}), partial(quick, five), rounds=2)
    row(
        "Five quick methods over one, where the reference is the cost",
        many / one,
        "well under 5",
        many / one < 2.5,
    )
    here = best_times(partial(quick, five, isolate=False), partial(quick, five), rounds=2)
    row(
        "Those five in a process of their own, over in the caller's",
        here[1] / here[0],
        "about 1",
        here[1] < 1.25 * here[0],
    )

    run = partial(evaluate, {"forest": baselines.random_forest}, tasks=["gap", "cells"], sizes=100)
    run(seeds=2, n_jobs=2)  # starts the workers
    serial, parallel = best_times(partial(run, seeds=15), partial(run, seeds=15, n_jobs=2), rounds=2)
    row("Speed with two workers over one", serial / parallel, "at least 1.6", serial / parallel >= 1.6)

    run = partial(evaluate, {"draws": baselines.exact_draws}, tasks=["gap", "cells"], sizes=100)
    few, many = best_times(partial(run, seeds=5), partial(run, seeds=50), rounds=2)
    row("Time for 50 seeds over 5", many / few, "about 10", many / few <= 12)
    ratio = peak(partial(run, seeds=50)) / peak(partial(run, seeds=5))
    row("Peak memory for 50 seeds over 5", ratio, "about 1", ratio <= 1.25)


if __name__ == "__main__":
    main()
