"""Draws from .npz files, with an array for each variable. Only the user can say what an array's axes are."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from oracle.ensembles.layout import parse, role
from oracle.io.predictions.draws.variables import Sample, Variable, stacked
from oracle.io.predictions.roles import ARRAYS, StatedRoles, ask_about_weights, weights_in
from oracle.io.predictions.source import File, layout_question
from oracle.messages import quoted
from oracle.numerics import Array


class ArrayReader:
    def __init__(self, files: Sequence[File], stated: StatedRoles, layout: str | None, classes: bool) -> None:
        self._files, self._layout, self._classes = files, layout, classes
        self._roles = stated.assign(files[0].stored(), ARRAYS)
        self.shapes: dict[str, tuple[int, ...]] = {}
        for name in self._roles.free:
            with suppress(ValueError):  # such as the items' names
                self.shapes[name] = files[0].shape(name)

    def read(self, names: Sequence[str]) -> Sample:
        ask_about_weights(self._roles, [name for name in self.shapes if name not in names])
        shape = max(map(self.shapes.__getitem__, names), key=lambda each: (len(each), math.prod(each)))
        axes = parse(self._layout or self._ask(shape))
        if len(axes) != len(shape):
            raise ValueError(
                f"The layout {quoted(self._layout)} names {len(axes)} axes, but the shape is {shape}."
            )
        weights, variables = self._roles.of("weight", "log_weight"), {}
        members = {
            axis: n for axis, (n, name) in enumerate(zip(shape, axes, strict=True)) if role(name) == "member"
        }
        draws = shape[axes.index("draw")] if "draw" in axes else math.prod(members.values())
        chains = math.prod(members.values()) // max(draws, 1)
        if not math.prod(shape):
            raise ValueError(f"There are no draws or no items: the shape is {shape}.")
        for name in (*names, *weights):
            parts = [_aligned(name, file.array(name).astype(float), shape, axes) for file in self._files]
            is_fixed = parts[0].shape[:2] == (1, 1) and all(np.array_equal(parts[0], each) for each in parts)
            if is_fixed:
                variables[name] = Variable(parts[0], by_item="class" not in axes and parts[0].ndim == 3)
            else:
                whole = stacked([np.broadcast_to(each, (chains, draws, *each.shape[2:])) for each in parts])
                variables[name] = Variable(whole.reshape(-1, *whole.shape[2:]))
        size, shares = (chains * len(self._files), draws), None
        notes = ["Each file was read as a chain."] if len(self._files) > 1 else []
        if weights:
            if (given := variables[weights[0]]).shape:
                raise ValueError(f"{quoted(weights[0])} must hold one weight for each draw.")
            shares = weights_in(self._roles, np.broadcast_to(given.values, size)[..., None])
            notes.append(f"The draws are weighted by {quoted(weights[0])}.")
        return Sample({name: variables[name] for name in names}, size, shares, notes, has_names=False)

    def _ask(self, shape: tuple[int, ...]) -> str:
        if len(shape) == 1:
            return "draw"
        lengths, last = (shape[:-1], " class") if self._classes else (shape, "")
        likely = {
            1: ["draw"],
            2: ["draw item", "item draw", "chain draw"],
            3: ["chain draw item", "draw chain item", "draw item item", "item chain draw"],
            4: ["chain draw item item", "draw chain item item"],
        }.get(len(lengths), [])
        likely.sort(key=lambda layout: -lengths[layout.split().index("draw")])
        raise layout_question(shape, [layout + last for layout in likely])


def _aligned(name: str, array: Array, shape: tuple[int, ...], axes: Sequence[str]) -> Array:
    """As (chain, draw, *entries). `shape` and `axes` are those of the widest array.

    A smaller one has a value for each draw, as a scale has; or for each item, as an exposure has; or, after the
    axes of the draws, entries of its own.
    """
    members = [axis for axis, each in enumerate(axes) if role(each) == "member"]
    drawn, rest = (
        tuple(shape[axis] for axis in members),
        tuple(n for at, n in enumerate(shape) if at not in members),
    )
    readings = []
    if array.ndim == len(shape):
        if all(array.shape[axis] in (1, shape[axis]) for axis in members):
            readings.append(np.moveaxis(array, members, range(len(members))))
    else:
        if array.shape[: len(drawn)] == drawn and (array.ndim == len(drawn) or members[-1] < len(members)):
            readings.append(array)
        if array.shape in (rest, ()):
            readings.append(array.reshape((1,) * len(drawn) + array.shape))
    if len(readings) != 1:
        problem = "could go with the draws or with the items" if readings else "fits no axes"
        raise ValueError(
            f"The shape {array.shape} of {quoted(name)} {problem} of {shape}. Save it with all axes."
        )
    (found,) = readings
    entries = found.shape[len(drawn) :]
    if set(found.shape[: len(drawn)]) == {1}:
        return found.reshape(1, 1, *entries)
    found = np.broadcast_to(found, drawn + entries)
    if "draw" not in axes:
        return found.reshape(1, -1, *entries)
    found = np.moveaxis(found, members.index(axes.index("draw")), len(drawn) - 1)
    return found.reshape(-1, *found.shape[len(drawn) - 1 :])
