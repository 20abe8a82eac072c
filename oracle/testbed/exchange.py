"""Problems written to a folder, and predictions read back from it, for methods that run outside Python."""

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from oracle.ensembles import Ensemble
from oracle.io.predictions.files import File, load
from oracle.measures import Measure, resolve
from oracle.messages import listed, quoted
from oracle.progress import report
from oracle.testbed import builtin
from oracle.testbed.columns import Row
from oracle.testbed.evaluation import Evaluation
from oracle.testbed.runner import check_priors, grade, plan
from oracle.testbed.store import is_same_data, read_settings, require_empty, write_json
from oracle.testbed.task import Problem, Task
from oracle.testbed.worker import call

VERSION = 1
_FORMAT = "folder of testbed problems"
_GIVEN = ("train", "test")
_SUFFIXES = (".csv", ".npz")
_LARGEST_ARRAY = 500_000_000  # bytes
_README = """\
Each folder TASK/size-N/seed-S is a problem. problems.json lists them, and gives each task's prior in words.
Where the model is a network, "architecture" gives its layers, activation and prior as plain values.

  train.csv   the inputs x1, x2, ... and the outcome y; classes count from 0
  test.csv    the inputs at which to predict, each with its item number

Put a file for each method beside them, with the same name in every folder:

  NAME.csv    regression: columns member, item, mean, variance (that member's noise variance)
              classification: columns member, item, class, probability
  NAME.npz    regression: arrays means and variances, of shape (member, item)
              classification: one array of probabilities, of shape (member, item, class)

Give every class a probability, even one that train.csv lacks. Then run

  uncertainty-oracle testbed score FOLDER
"""


def export(folder: Path, tasks: Sequence[Task], sizes: Any, seeds: Any) -> int:
    """Write each problem, without its truth, and return their number."""
    tasks, sizes, seeds = plan(tasks, sizes, seeds)
    require_empty(folder)
    keys, problems = list(itertools.product(tasks, sizes, seeds)), []
    for task, size, seed in keys:
        problem, place = task.problem(size, seed), _place(task.name, size, seed)
        (folder / place).mkdir(parents=True)
        names = [f"x{column + 1}" for column in range(problem.x.shape[1])]
        pd.DataFrame(problem.x, columns=names).assign(y=problem.y).to_csv(
            folder / place / "train.csv", index=False
        )
        pd.DataFrame(problem.x_test, columns=names).to_csv(folder / place / "test.csv", index_label="item")
        about = {
            "task": task.name,
            "size": size,
            "seed": seed,
            "kind": problem.kind,
            "classes": problem.classes,
        }
        prior = {"prior": task.description, "architecture": task.prior_attributes or None}
        problems.append(about | {"folder": place} | prior | {"fingerprint": problem.fingerprint()})
        report(len(problems) / len(keys), "Writing problems")
    (folder / "README.txt").write_text(_README, encoding="utf-8")
    write_json(folder / "problems.json", {"format": _FORMAT, "version": VERSION, "problems": problems})
    return len(problems)


def score(
    folder: Path,
    tasks: Sequence[Task],
    measure: Measure | str,
    priors: Mapping[str, Any],
    n_jobs: int | None = None,
) -> Evaluation:
    """Grade the predictions in an exported folder. `tasks` must hold those of its tasks that are not built in."""
    path = folder / "problems.json"
    if not path.is_file():
        raise ValueError(f"{folder} has no problems.json, so it is not a folder that `testbed export` wrote")
    try:
        listing = read_settings(path, _FORMAT, VERSION)["problems"]
        marks = {(each["task"], each["size"], each["seed"]): each["fingerprint"] for each in listing}
        names, sizes, seeds = (list(dict.fromkeys(key[part] for key in marks)) for part in range(3))
    except (KeyError, TypeError):
        raise ValueError(f"{path} is damaged") from None
    known, measure = {task.name: task for task in tasks}, resolve(measure)
    for suite in builtin.SUITES:
        if set(names) - set(known):
            known = {task.name: task for task in builtin.tasks(suite=suite)} | known
    if unknown := [name for name in names if name not in known]:
        raise ValueError(
            f"the tasks {listed(unknown)} are not built in: name them as they were named for export"
        )
    plan([known[name] for name in names], sizes, seeds, measure)
    methods = sorted({file.stem for key in marks for file in _predictions(folder / _place(*key))})
    if not methods:
        raise ValueError(f"there are no predictions in {folder}; its README.txt says where they go")
    check_priors(priors, methods)

    jobs = (
        delayed(_score)(folder, known[key[0]], *key[1:], mark, methods, priors, measure)
        for key, mark in marks.items()
    )
    rows: list[Row] = []
    for count, graded in enumerate(Parallel(n_jobs, return_as="generator_unordered")(jobs), 1):
        rows += graded
        report(count / len(marks), f"Problem {count} of {len(marks)}")
    return Evaluation.of(rows, methods, names, sizes, seeds, measure)


def _score(
    folder: Path,
    task: Task,
    size: int,
    seed: int,
    mark: Any,
    methods: list[str],
    priors: Mapping[str, Any],
    measure: Measure,
) -> list[Row]:
    world, place = task.world(size, seed), folder / _place(task.name, size, seed)
    if not is_same_data(mark, world.problem.fingerprint()):
        raise ValueError(f"the task {quoted(task.name)} does not give the data that were exported to {place}")
    readers = {name: partial(call, partial(_read, place, name)) for name in methods}
    return [row | {"seconds": math.nan} for row in grade(world, readers, priors, measure)]


def _read(place: Path, method: str, problem: Problem) -> Any:
    files = [file for file in _predictions(place) if file.stem == method]
    if len(files) != 1:
        raise ValueError(f"{place} must hold one of {method}.csv and {method}.npz, but holds {len(files)}")
    file = File(files[0].name, files[0], _LARGEST_ARRAY)
    if not file.is_table:
        return load(file, "member item class" if problem.classes else "member item", None).posterior
    loaded = load(file)
    posterior = loaded.posterior[_order("items", loaded.items or (), len(problem.x_test))]
    if loaded.classes is None or not problem.classes:
        return posterior
    classes = _order("classes", loaded.classes, problem.classes, np.unique(problem.y).tolist())
    return Ensemble(posterior.members.probabilities()[..., classes], "member item class")


def _order(what: str, names: Sequence[str], count: int, seen: Sequence[int] = ()) -> list[int]:
    """The positions that sort a table's numbers. They may count from 0 or from 1, or be the classes seen."""
    for numbers in (range(count), range(1, count + 1), seen):
        if sorted(map(str, numbers)) == sorted(names):
            return [names.index(str(number)) for number in numbers]
    raise ValueError(
        f"the {what} must be the {count} numbers from 0, but there are {len(names)}: {listed(names, 4)}"
    )


def _predictions(place: Path) -> list[Path]:
    files = (file for suffix in _SUFFIXES for file in place.glob(f"*{suffix}"))
    return [file for file in files if file.stem not in _GIVEN and not file.name.startswith(".")]


def _place(task: str, size: int, seed: int) -> str:
    return f"{quote(task, safe='').replace('.', '%2E')}/size-{size}/seed-{seed}"
