"""`evaluate`: every method on every problem, in series or in parallel, with a store to resume from."""

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from oracle.measures import Measure, resolve
from oracle.messages import listed, quoted
from oracle.progress import listening, report
from oracle.testbed import builtin
from oracle.testbed.columns import NOT_APPLICABLE, Row, joined
from oracle.testbed.evaluation import Evaluation
from oracle.testbed.isolation import Isolated
from oracle.testbed.scores import Reference
from oracle.testbed.store import Store
from oracle.testbed.task import Problem, Task, World, check_integer
from oracle.testbed.worker import Attempt, Method, Warn, call, failed

Caller = Callable[[Problem, Warn], Attempt]
_MOST_WARNINGS = 10  # different ones, for each run


def evaluate(
    methods: Mapping[str, Method],
    *,
    tasks: Iterable[Task | str] | Task | str | None = None,
    sizes: Iterable[int] | int = (10, 100),
    seeds: Iterable[int] | int = 10,
    measure: Measure | str = "entropy",
    priors: Mapping[str, Any] | None = None,
    timeout: float | None = None,
    isolate: bool = True,
    store: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Evaluation:
    """Grade each method's two terms against the exact posterior's, and its predictions against the truth.

    Input by input, `between_error` is |between − exact between|, and `divergence` is D(p*, q) for the truth p*
    and the method's predictive q. docs/testbed.md has every column.

    methods: functions by name. Each takes a `Problem` and returns, for each row of `problem.x_test`, a posterior,
        a learner's probe or a bare forecast. One that raises, exits or crashes fills the column `failure`.
    tasks: `Task` objects or the names of built-in ones. By default, all built-in ones that the measure suits.
    sizes: the numbers of training points.
    seeds: how many worlds to make for each task, or their seeds.
    priors: by a method's name, the model that it means to do inference in, or a function from a problem to that
        model. It tells a different prior (`prior_gap`) from bad inference (`inference_error`).
    timeout: the seconds that a method may take on one problem.
    isolate: whether methods run in a process of their own. Without it they can use a debugger and change your
        variables, but a crash ends the whole call.
    store: a folder that keeps each run as it is finished. Later calls reuse those of unchanged methods.
    n_jobs: the number of joblib's workers.
    progress: whether to draw a progress bar.

    >>> def exact(problem):
    ...     return problem.prior.update(problem.x, problem.y).at(problem.x_test)
    >>> result = oracle.evaluate({"exact": exact}, tasks="linear", sizes=[10], seeds=2, progress=False)
    >>> result.runs["between_error"].tolist()
    [0.0, 0.0]
    """
    _check_methods(methods, timeout, isolate)
    check_priors({} if priors is None else priors, list(methods))
    carried = {
        name: getattr(method, "declared_prior", None) for name, method in methods.items()
    }  # by baselines
    priors, measure = carried | dict(priors or {}), resolve(measure)
    tasks, sizes, seeds = plan(tasks, sizes, seeds, measure)
    kept = None
    if store is not None:
        kept = Store.open(Path(store), methods, priors, tasks, max(sizes), min(seeds), measure)
    callers: dict[str, Caller]
    if isolate:
        isolated = Isolated(dict(methods), timeout)
        callers = {name: partial(isolated.attempt, name) for name in methods}
    else:
        callers = {name: partial(call, method) for name, method in methods.items()}

    rows: list[Row] = []
    jobs = []
    for task, size, seed in itertools.product(tasks, sizes, seeds):
        finished = kept.finished(task.name, size, seed) if kept else {}
        rows += finished.values()
        if left := {name: caller for name, caller in callers.items() if name not in finished}:
            jobs.append(delayed(_solve)(task, size, seed, left, priors, measure, kept))

    total = len(tasks) * len(sizes) * len(seeds)
    first = total - len(jobs)
    with tqdm(total=total, initial=first, unit=" problems", disable=not progress, file=sys.stderr) as bar:
        for count, solved in enumerate(Parallel(n_jobs, return_as="generator_unordered")(jobs), first + 1):
            if kept:
                kept.write(*solved)  # in case the worker was on another machine
            rows += solved
            bar.update()
            report(count / total, f"Problem {count} of {total}")
    return Evaluation.of(rows, list(methods), [task.name for task in tasks], sizes, seeds, measure)


def plan(
    tasks: Any, sizes: Any, seeds: Any, measure: Measure | None = None
) -> tuple[list[Task], list[int], list[int]]:
    """The arguments as lists. What cannot work is refused now, before any method has run."""
    if tasks is None:
        tasks = [task for task in builtin.tasks() if not measure or task.predictive.kind in measure.kinds]
    chosen = [task if isinstance(task, Task) else builtin.tasks(task)[0] for task in _listed(tasks)]
    sizes = [check_integer("each size", size, 1) for size in _listed(sizes)]
    seeds = seeds if isinstance(seeds, Iterable) else range(check_integer("seeds", seeds, 1))
    seeds = [check_integer("each seed", seed, 0) for seed in _listed(seeds)]
    for name, values in {"tasks": [task.name for task in chosen], "sizes": sizes, "seeds": seeds}.items():
        if not values or len(set(values)) < len(values):
            raise ValueError(f"{name} must be one or more, each different, not {quoted(values, 200)}")
    for task in chosen:
        try:
            task.problem(max(sizes), seeds[0])
            if measure:
                measure.require(task.predictive.kind)
        except ValueError as error:
            raise ValueError(f"task {quoted(task.name)}: {error}") from error
    return chosen, sizes, seeds


def grade(
    world: World, callers: Mapping[str, Caller], priors: Mapping[str, Any], measure: Measure
) -> Iterator[Row]:
    """A row for each method, as it is finished. The exact answer is worked out once for all of them."""
    heading = world.key | {"measure": measure.name, "right_model": world.task.truth is None}
    try:
        with listening(lambda *_: None):  # a step's own progress would send the bar back to 0
            reference = Reference(world, measure)
    except ValueError as error:
        failure = f"there is no exact answer to grade by: {error}"
        yield from (heading | {"method": name, "failure": failure} for name in callers)
        return
    for name, caller in callers.items():
        yield heading | {"method": name} | reference.columns | _run(caller, priors.get(name), reference)


def _run(caller: Caller, prior: Any, reference: Reference) -> Row:
    problem, scores = reference.world.problem, {}
    warned: list[str] = []
    attempt = caller(problem.copy(), warned.append)
    if not attempt.failure:
        try:
            with listening(lambda *_: None):
                scores = reference.score(attempt.returned, _own_model(prior, problem), warned.append)
        except (Exception, SystemExit) as error:
            attempt = failed(error, attempt.seconds)
    notes = {
        "seconds": attempt.seconds,
        "warnings": "\n".join(list(dict.fromkeys(warned))[:_MOST_WARNINGS]) or None,
    }
    if not attempt.failure:
        return notes | scores
    if attempt.failure.startswith(NOT_APPLICABLE):
        return notes | {"failure": attempt.failure}
    return notes | {
        "failure": attempt.failure + _advice(problem, attempt.failure),
        "traceback": attempt.traceback,
    }


def _own_model(prior: Any, problem: Problem) -> Any:
    """The model that an entry of `priors` gives for this problem, or None."""
    model = prior if prior is None or _is_model(prior) else prior(problem.copy())
    if model is not None and not _is_model(model):
        raise ValueError(f"its entry in priors must return a model with update and at, not {quoted(model)}")
    return model


def _solve(
    task: Task,
    size: int,
    seed: int,
    callers: dict[str, Caller],
    priors: dict[str, Any],
    measure: Measure,
    store: Store | None,
) -> list[Row]:
    rows = []
    for row in grade(task.world(size, seed), callers, priors, measure):
        rows.append(row)
        if store:
            store.write(row)
    return rows


def _check_methods(methods: Any, timeout: Any, isolate: bool) -> None:
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('methods must be functions by name, such as {"mine": function}')
    for name, method in methods.items():
        if not isinstance(name, str) or not name.strip() or not callable(method):
            raise ValueError(f"methods must be functions by name, but {quoted(name)} is {quoted(method)}")
    if timeout is None:
        return
    if isinstance(timeout, bool) or not isinstance(timeout, Real) or not 0 < float(timeout) < 1e9:
        raise ValueError(f"timeout must be a number of seconds above 0 and under 1e9, not {quoted(timeout)}")
    if not isolate:
        raise ValueError("a timeout needs isolate=True, since only a process of its own can be stopped")


def check_priors(priors: Any, methods: Sequence[str]) -> None:
    if not isinstance(priors, Mapping):
        raise ValueError('priors must be models by the names of methods, such as {"mine": model}')
    for name, prior in priors.items():
        if name not in methods:
            raise ValueError(f"a prior is given for {quoted(name)}, but the methods are {listed(methods)}")
        if not (prior is None or _is_model(prior) or callable(prior)):
            raise ValueError(
                f"the prior of {quoted(name)} must be a model with update and at, or a function from a problem "
                f"to one, not {quoted(prior)}"
            )


def _is_model(value: Any) -> bool:
    return all(callable(getattr(value, name, None)) for name in ("update", "at"))


def _advice(problem: Problem, failure: str) -> str:
    missing = sorted(set(range(problem.classes or 0)) - set(problem.y.tolist()))
    if not missing or not failure.startswith(("ValueError", "IndexError")):
        return ""
    return (
        f" (The training set lacks class {joined(list(map(str, missing)))}, which is ordinary. Return a column "
        "for each of problem.classes classes; a scikit-learn fit's own columns are those in fit.classes_.)"
    )


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
