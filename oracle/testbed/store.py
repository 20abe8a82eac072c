"""A folder that keeps finished runs: its settings, and a small JSON file for each run."""

import hashlib
import inspect
import json
import os
import uuid
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from oracle.measures import Measure
from oracle.messages import quoted
from oracle.sampled import Sampled
from oracle.testbed.columns import Row
from oracle.testbed.fingerprint import Opaque, fingerprint
from oracle.testbed.scores import Reference
from oracle.testbed.task import Task
from oracle.testbed.worker import Method

VERSION = 2
_FORMAT = "testbed store"
_EXACT_COLUMNS = ("exact_within", "exact_between", "true_entropy", "exact_divergence")


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    """All of it or nothing, however the process ends."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with draft.open("w", encoding="utf-8") as file:
        file.write(json.dumps(content, indent=indent, default=np.ndarray.tolist))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def read_settings(path: Path, what: str, newest: int) -> dict[str, Any]:
    """The file that describes a folder, if it says that it is a `what` in a format that we know."""
    try:
        settings = json.loads(path.read_bytes())
    except ValueError:
        raise ValueError(f"{path} is damaged") from None
    if not isinstance(settings, dict) or settings.get("format") != what:
        raise ValueError(f"{path} does not describe a {what}")
    if settings.get("version") not in range(1, newest + 1):
        raise ValueError(
            f"{path} has format version {quoted(settings.get('version'))}, and this release reads up to {newest}"
        )
    return settings


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(not p.name.startswith(".") for p in folder.iterdir())):
        raise ValueError(f"{folder} already holds something else: name a new or empty folder")


def is_same_data(stored: Any, now: list[float]) -> bool:
    """Whether two tasks' fingerprints are the same up to rounding, which differs between machines."""
    return np.shape(stored) == np.shape(now) and np.allclose(stored, now, rtol=1e-6, atol=1e-6)


@dataclass(frozen=True)
class Store:
    """A run's file is named by a digest of all that the run depends on, so a changed method finds none."""

    folder: Path
    methods: dict[str, str]
    """The fingerprint of each method with its declared prior."""
    models: dict[str, str]
    """The fingerprint of each task's model if that is sampled. Other tasks are checked by their exact answers."""

    @classmethod
    def open(
        cls,
        folder: Path,
        methods: Mapping[str, Method],
        priors: Mapping[str, Any],
        tasks: Sequence[Task],
        size: int,
        seed: int,
        measure: Measure,
    ) -> Self:
        """Make the store, or take up the one that is there. New tasks are noted by their world at `size` and `seed`."""
        folder = folder.expanduser().resolve()
        path = folder / "settings.json"
        if path.exists():
            settings = _upgraded(read_settings(path, _FORMAT, VERSION), path)
        else:
            require_empty(folder)
            settings = {"format": _FORMAT, "version": VERSION, "measure": measure.name, "tasks": {}}
        differences = [] if settings["measure"] == measure.name else [f"the measure {settings['measure']}"]
        for task in tasks if not differences else ():
            noted = settings["tasks"].setdefault(task.name, {"size": size, "seed": seed})
            now = _answers(task, noted["size"], noted["seed"], measure)
            if not is_same_data(noted.setdefault("fingerprint", now), now):
                differences.append(f"a task {quoted(task.name)} of other data, model, truth or measure")
        if differences:
            raise ValueError(
                f"the store {folder} was made with other settings ({'; '.join(differences)}). "
                "Repeat those, or name another folder."
            )
        store = cls(
            folder,
            {name: _fingerprint(name, (method, priors.get(name))) for name, method in methods.items()},
            {
                task.name: _fingerprint(task.name, task.model)
                for task in tasks
                if isinstance(task.model, Sampled)
            },
        )
        folder.mkdir(parents=True, exist_ok=True)
        if earlier := settings.get("version_1"):
            for name, method in methods.items():
                # Rows of version 1 have no prior of their own, and know no more of a method than its source.
                if priors.get(name) is None and earlier["code"].get(name) == _source_digest(method):
                    store._adopt(name, earlier["files"])
                    del earlier["code"][name]
        write_json(path, settings)
        return store

    def finished(self, task: str, size: int, seed: int) -> dict[str, Row]:
        """The runs on one problem, by their methods' names."""
        rows = {}
        for method in self.methods:
            key = {"method": method, "task": task, "size": size, "seed": seed}
            if (path := self._path(key)).exists():
                rows[method] = row = _read(path)
                if not isinstance(row, dict) or not key.items() <= row.items():
                    raise _damaged(path)
        return rows

    def write(self, *rows: Row) -> None:
        """Keep those that did not fail. A worker on a machine without the folder leaves that to the caller."""
        for row in rows:
            if not row.get("failure") and self.folder.is_dir() and not (path := self._path(row)).exists():
                write_json(path, row, indent=None)

    def _path(self, row: Row) -> Path:
        key = row["method"], self.methods[row["method"]], row["task"], self.models.get(row["task"])
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:24]
        return self.folder / f"run-{digest}-size-{row['size']}-seed-{row['seed']}.json"

    def _adopt(self, method: str, files: list[str]) -> None:
        """Copy its rows from the files of version 1, which held a problem each."""
        for path in filter(Path.exists, (self.folder / Path(name).name for name in files)):
            try:
                for row in _read(path):
                    if row["method"] == method:
                        self.write(row)
            except (KeyError, TypeError):
                raise _damaged(path) from None


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise _damaged(path) from None


def _damaged(path: Path) -> ValueError:
    return ValueError(f"{path} is damaged: delete it, and its rows will be computed again")


def _answers(task: Task, size: int, seed: int, measure: Measure) -> list[float]:
    """A few numbers that change with the data, the model, the truth and the measure, whatever their names."""
    world = task.world(size, seed)
    if isinstance(task.model, Sampled):  # its answer is costly, and differs between machines
        return [*world.problem.fingerprint(), float(np.mean(measure.entropy_of(world.truth)))]
    columns = Reference(world, measure).columns
    return [*world.problem.fingerprint(), *(columns[name] for name in _EXACT_COLUMNS)]


def _fingerprint(name: str, value: Any) -> str:
    try:
        return fingerprint(value)
    except Opaque as cause:
        warnings.warn(
            f"{quoted(name)} holds {cause}, so a change to it cannot be seen, and its stored rows are never "
            "reused. Create that value inside the function.",
            stacklevel=2,
        )
        return uuid.uuid4().hex


def _upgraded(settings: dict[str, Any], path: Path) -> dict[str, Any]:
    """In the present version's form."""
    try:
        if settings["version"] == 1:
            world = {"size": max(settings["sizes"]), "seed": min(settings["seeds"])}
            files = sorted(file.name for file in path.parent.glob("task-*.json"))
            settings = {
                "format": _FORMAT,
                "version": VERSION,
                "measure": settings["measure"],
                "tasks": {
                    name: world | {"fingerprint": each} for name, each in settings["fingerprints"].items()
                },
                "version_1": {"code": dict(settings["code"]), "files": files},
            }
        if "measure" in settings and all(
            {"size", "seed"} <= each.keys() for each in settings["tasks"].values()
        ):
            return settings
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise ValueError(f"{path} is damaged")


def _source_digest(method: Any) -> str:
    """As version 1 made it."""

    def source(function: Any) -> str:
        if isinstance(function, partial):
            given = (*enumerate(function.args), *function.keywords.items())
            return source(function.func) + repr(
                [each for each in given if isinstance(each[1], str | int | float | None)]
            )
        try:
            return inspect.getsource(function)
        except (OSError, TypeError):
            return ""

    return hashlib.sha256(source(method).encode()).hexdigest()
