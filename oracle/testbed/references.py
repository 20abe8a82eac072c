"""A model's posterior on a problem. Sampled ones are computed once, and kept in the user's cache folder."""

import contextlib
import os
import uuid
from pathlib import Path

import joblib
import numpy as np

from oracle.models.inputs import InputModel
from oracle.numerics import Array
from oracle.posterior import Posterior
from oracle.sampled import Sampled
from oracle.sampled.outputs import NotAdmitted, Outputs

VERSION = 1
"""Raise it with any change to the files, to a network's computation, to the sampler or to admission."""


def folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(home) / "uncertainty-oracle" / f"references-{VERSION}"


def posterior_of(model: InputModel, x: Array, y: Array, x_test: Array) -> Posterior:
    """`model.update(x, y).at(x_test)`. Chains that were not admitted are refused again without a second run."""
    updated = model.update(x.copy(), y.copy())
    if not isinstance(updated, Sampled):
        return updated.at(x_test.copy())
    key = str(joblib.hash((updated.fingerprint(), np.ascontiguousarray(x_test)), "sha1"))
    path = folder() / f"{key}.npz"
    if (found := _read(path, key)) is None:
        try:
            found = updated.outputs(x_test), ""
        except NotAdmitted as error:
            found = Outputs("", np.empty(0)), str(error)
        _write(path, key, *found)
    outputs, refusal = found
    if refusal:
        raise NotAdmitted(refusal)
    return outputs.posterior()


def _read(path: Path, key: str) -> tuple[Outputs, str] | None:
    """None if the file is missing or damaged. Each array in it has a checksum."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            if stored["key"] == key:
                return Outputs(str(stored["family"]), stored["parameters"]), str(stored["refusal"])
    except Exception:  # damage to a zip file or an array's header shows as errors of many types
        pass
    return None


def _write(path: Path, key: str, outputs: Outputs, refusal: str) -> None:
    """All of it or nothing, so that workers may share the folder. One that cannot write there goes on without."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                np.savez(file, key=key, refusal=refusal, family=outputs.family, parameters=outputs.parameters)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
