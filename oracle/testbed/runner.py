"""`evaluate`: every method on every problem, in series or in parallel, with a store to resume from."""

import hashlib
import inspect
import itertools
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from oracle.measures import Measure, resolve
from oracle.messages import quoted
from oracle.progress import listening, report
from oracle.testbed import builtin
from oracle.testbed.evaluation import Evaluation
from oracle.testbed.scores import Reference
from oracle.testbed.store import Row, Store
from oracle.testbed.task import Problem, Task, World, whole

Method = Callable[[Problem], Any]


def evaluate(
    methods: Mapping[str, Method],
    *,
    tasks: Iterable[Task | str] | Task | str | None = None,
    sizes: Iterable[int] | int = (10, 100),
    seeds: Iterable[int] | int = 10,
    measure: Measure | str = "entropy",
    store: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Evaluation:
    """Grade each method's two terms against the exact posterior's, and its predictions against the truth.

    Input by input, `between_error` is |between − exact between|, and `divergence` is D(p*, q) for the truth p*
    and the method's predictive q. docs/testbed.md has every column.

    methods: functions by name. Each takes a `Problem` and returns a posterior with an entry for each row of
        `problem.x_test`. One that raises, or returns anything else, fills the column `failure`.
    tasks: `Task` objects or the names of built-in ones. By default, all built-in ones that the measure suits.
    sizes: the numbers of training points.
    seeds: how many worlds to make for each task, or their seeds.
    store: a folder that keeps each row as it is finished. The same call then resumes, and retries failures.
    n_jobs: the number of joblib's workers.
    progress: whether to draw a progress bar.

    >>> def exact(problem):
    ...     return problem.prior.update(problem.x, problem.y).at(problem.x_test)
    >>> result = oracle.evaluate({"exact": exact}, tasks="linear", sizes=[10], seeds=2, progress=False)
    >>> result.runs["between_error"].tolist()
    [0.0, 0.0]
    """
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError('methods must be functions by name, such as {"mine": function}')
    for name, method in methods.items():
        if not isinstance(name, str) or not name.strip() or not callable(method):
            raise ValueError(f"methods must be functions by name, but {quoted(name)} is {quoted(method)}")
    measure = resolve(measure)
    tasks, sizes, seeds = plan(tasks, sizes, seeds, measure)
    kept = None if store is None else _open(Path(store), methods, tasks, sizes, seeds, measure)

    rows: list[Row] = []
    pending = []
    for task, size, seed in itertools.product(tasks, sizes, seeds):
        done = [row for row in kept.read(task.name, size, seed) if not row.get("failure")] if kept else []
        if len(done) == len(methods):
            rows += done
        else:
            pending.append((task, size, seed, done))

    total = len(tasks) * len(sizes) * len(seeds)
    first = total - len(pending)
    jobs = (delayed(_solve)(*problem, dict(methods), measure, kept) for problem in pending)
    with tqdm(total=total, initial=first, unit=" problems", disable=not progress, file=sys.stderr) as bar:
        for count, solved in enumerate(Parallel(n_jobs, return_as="generator_unordered")(jobs), first + 1):
            if kept:
                kept.write(solved)  # again, in case the worker was on another machine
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
    sizes = [whole("each size", size, 1) for size in _listed(sizes)]
    seeds = seeds if isinstance(seeds, Iterable) else range(whole("seeds", seeds, 1))
    seeds = [whole("each seed", seed, 0) for seed in _listed(seeds)]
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


def grade(world: World, methods: Mapping[str, Method], measure: Measure) -> Iterator[Row]:
    """A row for each method, as it is finished. The exact answer is worked out once for all of them."""
    heading = world.key | {"measure": measure.name, "right_model": world.task.truth is None}
    try:
        reference = Reference(world, measure)
    except ValueError as error:
        failure = f"there is no exact answer to grade by: {error}"
        yield from (heading | {"method": name, "failure": failure} for name in methods)
        return
    for name, method in methods.items():
        row = heading | {"method": name} | reference.columns
        start = time.perf_counter()
        try:
            with listening(lambda *_: None):  # a step's own progress would send the bar back to 0
                posterior = _call(method, world.problem.copy())
                row["seconds"] = time.perf_counter() - start
                row |= reference.score(posterior)
        except Exception as error:
            row.setdefault("seconds", time.perf_counter() - start)
            row["failure"] = f"{type(error).__name__}: {error}{_advice(world.problem, error)}"
        yield row


def _solve(
    task: Task,
    size: int,
    seed: int,
    done: list[Row],
    methods: dict[str, Method],
    measure: Measure,
    store: Store | None,
) -> list[Row]:
    rows, finished = list(done), {row["method"] for row in done}
    left = {name: method for name, method in methods.items() if name not in finished}
    for row in grade(task.world(size, seed), left, measure):
        rows.append(row)
        if store:
            store.write(rows)
    return rows


def _call(method: Method, problem: Problem) -> Any:
    """scikit-learn's networks answer Ctrl-C with a warning and a half-trained fit, which must not be graded."""
    interruptible = threading.current_thread() is threading.main_thread()
    with warnings.catch_warnings() if interruptible else nullcontext():
        if interruptible:
            warnings.filterwarnings("error", "Training interrupted by user")
        try:
            return method(problem)
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise


def _advice(problem: Problem, error: Exception) -> str:
    missing = sorted(set(range(problem.classes or 0)) - set(problem.y.tolist()))
    if not missing or isinstance(error, NotImplementedError):
        return ""
    return (
        f" (The training set lacks class {' and '.join(map(str, missing))}, which is ordinary. Return a column "
        "for each of problem.classes classes; a scikit-learn fit's own columns are those in fit.classes_.)"
    )


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _open(
    folder: Path,
    methods: Mapping[str, Method],
    tasks: Sequence[Task],
    sizes: list[int],
    seeds: list[int],
    measure: Measure,
) -> Store:
    settings = {
        "methods": sorted(methods),
        "tasks": sorted(task.name for task in tasks),
        "sizes": sorted(sizes),
        "seeds": sorted(seeds),
        "measure": measure.name,
    }
    code = {name: hashlib.sha256(_source(method).encode()).hexdigest() for name, method in methods.items()}
    worlds = (task.world(max(sizes), min(seeds)) for task in tasks)
    # The exact answer changes with the model, the truth and the measure, whatever their names.
    fingerprints = {
        world.task.name: [*world.problem.fingerprint(), *Reference(world, measure).columns.values()]
        for world in worlds
    }
    store = Store.open(folder, settings, fingerprints, code)
    # Only a warning: the edit may be the very repair that lets an interrupted run go on.
    for name in methods:
        if store.code.get(name) != code[name]:
            warnings.warn(
                f"the code of {quoted(name)} has changed since the store was made, and its finished rows are "
                "kept. If they would now differ, name another folder.",
                stacklevel=3,
            )
    return store


def _source(method: Any) -> str:
    if isinstance(method, partial):
        plain = [item for item in (*enumerate(method.args), *method.keywords.items()) if _is_plain(item[1])]
        return _source(method.func) + repr(plain)
    try:
        return inspect.getsource(method)
    except (OSError, TypeError):
        return ""


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float | None)
