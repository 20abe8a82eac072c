"""A folder that keeps a run's finished rows: its settings, and a small JSON file for each problem."""

import json
import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from oracle.messages import quoted

VERSION = 1
Row = dict[str, Any]


def write_json(path: Path, content: Any) -> None:
    """All of it or nothing, however the process ends."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with draft.open("w", encoding="utf-8") as file:
        json.dump(content, file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def read_settings(path: Path, what: str, version: int) -> dict[str, Any]:
    """The file that describes a folder, if it says that it is a `what` in a format that we know."""
    try:
        settings = json.loads(path.read_bytes())
    except ValueError:
        raise ValueError(f"{path} is damaged") from None
    if not isinstance(settings, dict) or settings.get("format") != what:
        raise ValueError(f"{path} does not describe a {what}")
    if settings.get("version") != version:
        raise ValueError(
            f"{path} has format version {quoted(settings.get('version'))}, and this release reads {version}"
        )
    return settings


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(not p.name.startswith(".") for p in folder.iterdir())):
        raise ValueError(f"{folder} already holds something else: name a new or empty folder")


def same_fingerprint(stored: Any, now: list[float]) -> bool:
    """Whether two tasks are the same up to rounding, which differs between machines."""
    return np.shape(stored) == np.shape(now) and np.allclose(stored, now, rtol=1e-6, atol=1e-6)


@dataclass(frozen=True)
class Store:
    folder: Path
    tasks: tuple[str, ...]
    """Files are named by a task's place in this list, as its name may be any text."""
    code: dict[str, str]
    """A digest of each method's source when the store was made."""

    @classmethod
    def open(
        cls,
        folder: Path,
        settings: dict[str, Any],
        fingerprints: dict[str, list[float]],
        code: dict[str, str],
    ) -> "Store":
        """Make the store, or take up the one that is there if its settings are the same."""
        folder = folder.expanduser().resolve()
        path = folder / "settings.json"
        if not path.exists():
            require_empty(folder)
            folder.mkdir(parents=True, exist_ok=True)
            heading = {"format": "testbed store", "version": VERSION}
            write_json(path, heading | settings | {"fingerprints": fingerprints, "code": code})
        stored = read_settings(path, "testbed store", VERSION)
        differences = [
            f"{name} {stored.get(name)} there, {value} here"
            for name, value in settings.items()
            if stored.get(name) != value
        ] or [
            f"the task {quoted(name)} has other data, or another model, truth or measure"
            for name, fingerprint in fingerprints.items()
            if not same_fingerprint(stored.get("fingerprints", {}).get(name), fingerprint)
        ]
        if differences:
            raise ValueError(
                f"the store {folder} was made with other settings ({'; '.join(differences)}). "
                "Repeat those, or name another folder."
            )
        return cls(folder, tuple(settings["tasks"]), stored.get("code", {}))

    def read(self, task: str, size: int, seed: int) -> list[Row]:
        path = self._path(task, size, seed)
        try:
            rows = json.loads(path.read_bytes())
            if all((row["task"], row["size"], row["seed"]) == (task, size, seed) for row in rows):
                return rows
        except FileNotFoundError:
            return []
        except (KeyError, TypeError, ValueError):
            pass
        raise ValueError(f"{path} is damaged: delete it, and its rows will be computed again")

    def write(self, rows: list[Row]) -> None:
        """Keep one problem's rows. A worker on a machine without the folder leaves that to the caller."""
        if (self.folder / "settings.json").exists():
            write_json(self._path(rows[0]["task"], rows[0]["size"], rows[0]["seed"]), rows)

    def _path(self, task: str, size: int, seed: int) -> Path:
        return self.folder / f"task-{self.tasks.index(task)}-size-{size}-seed-{seed}.json"
