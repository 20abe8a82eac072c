"""Checks on what callers pass to the models with inputs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oracle.arrays import as_floats
from oracle.messages import quoted
from oracle.numerics import Array


def finite(name: str, given: object) -> Array:
    """`given` as floats. It may share memory with the caller's array."""
    values = as_floats(given, name)
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must hold finite numbers, not {values[~np.isfinite(values)][0]}")
    return values


def positive(name: str, given: object) -> float:
    value = finite(name, given)
    if value.ndim or value <= 0:
        raise ValueError(f"{name} must be one number above 0, not {quoted(given)}")
    return float(value)


def inputs(name: str, given: ArrayLike) -> Array:
    """Points along the first axis. A single number is one point."""
    points = np.atleast_1d(finite(name, given))
    if points.ndim > 2:
        raise ValueError(f"{name} must have shape (n,) or (n, d), not {points.shape}")
    return points


def observations(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    points, outcomes = inputs("x", x), np.atleast_1d(finite("y", y))
    if outcomes.shape not in ((len(points),), (len(points), 1)):
        raise ValueError(
            f"y must hold one number for each of {len(points):,} inputs, not shape {outcomes.shape}"
        )
    return points, outcomes.ravel()


def labels(y: Array, classes: int) -> Array:
    if (bad := ~np.isin(y, np.arange(classes))).any():
        index = np.argmax(bad)
        raise ValueError(f"y must hold classes from 0 to {classes - 1}, but y[{index}] is {y[index]:g}")
    return y.astype(int)


def variances(name: str, given: object, points: int) -> Array:
    """A variance for each of `points` inputs, from one for all or one for each."""
    values = finite(name, given)
    if values.shape not in ((), (points,), (points, 1)):
        raise ValueError(
            f"{name} must be one number, or one for each of {points:,} inputs, not shape {values.shape}"
        )
    if (values <= 0).any():
        raise ValueError(f"{name} must be above 0, not {values.min():g}")
    return values.ravel() * np.ones(points)


def target_inputs(given: ArrayLike) -> Array:
    points = inputs("targets", given)
    if not len(points):
        raise ValueError("targets must hold at least one input")
    return points


def is_several(x: ArrayLike) -> bool:
    """False for a single number."""
    return as_floats(x, "x").ndim > 0


def per_input(values: Any, x: ArrayLike) -> Any:
    """`values`, or its only entry if x is a single number, so that `at(0.5)` is a single model."""
    return values if is_several(x) else values[0]


def batches(rows: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows, size)]
