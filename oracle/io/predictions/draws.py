"""A sampler's draws from files, under a likelihood that the user names."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from oracle import progress
from oracle.ensembles.draws import Draws
from oracle.ensembles.layout import parse, role
from oracle.io.predictions import stan
from oracle.io.predictions.files import Loaded, labels_of
from oracle.io.predictions.labels import Matching
from oracle.io.predictions.likelihood import Likelihood, parse_likelihood
from oracle.io.predictions.source import File
from oracle.io.predictions.tabled import numbers_in
from oracle.messages import Refusal, listed, quoted
from oracle.numerics import Array

# Stan writes lambda.1 and theta.2.1; R and Python write theta[2,1], which read.csv makes theta.2.1.
_COLUMN = re.compile(r"([A-Za-z_][\w.]*?)(?:((?:\.\d{1,9})+)\.?|\[(\d{1,9}(?:, ?\d{1,9})*)\])?")
_CHAIN = (".chain", "chain", "chain__")
_LAYOUTS = {1: "draw", 2: "draw item", 3: "chain draw item"}
_MOST_CHAINS = 16  # beyond which a first axis is taken for draws

Entries = dict[tuple[int, ...], str]
"""A variable's columns, by their indices."""


class _Read(NamedTuple):
    variables: dict[str, Array]
    """They broadcast to the layout."""
    layout: str
    items: list[str] | None
    notes: list[str]


def variables(files: Sequence[File]) -> dict[str, tuple[int, ...]]:
    """What a likelihood may name: each array of a .npz with its shape, or each variable with that of one draw."""
    if files[0].is_table:
        return {name: _shape(each) for name, each in _entries(files[0]).items() if not name.endswith("__")}
    shapes = {}
    for name in files[0].stored():
        with suppress(ValueError):  # such as the items' names; it is refused if the likelihood uses it
            shapes[name] = files[0].shape(name)
    return shapes


def load_draws(
    files: Sequence[File], likelihood: str, layout: str | None = None, *, labels: File | None = None
) -> Loaded:
    """CSV files of chains, or .npz files with an array for each variable. `labels` holds observed values."""
    parsed = parse_likelihood(likelihood)
    if {file.suffix for file in files if not file.is_table} and {file.suffix for file in files} != {".npz"}:
        raise ValueError("Draws come as a CSV file for each chain, or as a .npz, whose arrays have names.")
    if not parsed.variables:
        raise ValueError(f"The likelihood names none of the variables {listed(list(variables(files)))}.")
    for file in files:
        known = file.stored() or list(variables([file]))
        if lacking := [name for name in parsed.variables if name not in known]:
            has = f"It has {listed(known, 20)}." if known else "Its columns need names such as lambda.1."
            raise ValueError(f"{quoted(file.name)} has no variable {quoted(lacking[0])}. {has}")
    read = (_from_tables if files[0].is_table else _from_arrays)(files, parsed.variables, layout)
    if (size := np.broadcast(*read.variables.values()).size) * 8 > files[0].largest:
        raise ValueError(f"These draws make {size:,} values, over the limit of {files[0].largest // 8:,}.")
    draws = Draws(parsed.family(**_checked(parsed, read)), read.layout)
    matching = Matching(draws.arranged, read.items)
    observed = labels_of(matching, labels, "observed")["observed"] if labels else None
    return Loaded(draws, observed, read.items, (*read.notes, parsed.reading, *matching.notes))


def _checked(likelihood: Likelihood, read: _Read) -> dict[str, Array]:
    """The distribution's arguments, unless some draw takes them outside its range."""
    given = likelihood.parameters(read.variables)
    with np.errstate(all="ignore"):
        bad = np.isnan(likelihood.family.support(**given)[0]) | ~np.isfinite(sum(given.values()))
    if bad.any():
        at = tuple(np.argwhere(bad)[0])
        values = ", ".join(
            f"{name} = {np.broadcast_to(each, bad.shape)[at]:g}" for name, each in given.items()
        )
        place = ", ".join(f"{axis} {index + 1}" for axis, index in zip(read.layout.split(), at, strict=True))
        raise ValueError(f"At {place} (counting from 1), SciPy's {likelihood.name} cannot take {values}.")
    return given


def _entries(file: File) -> dict[str, Entries]:
    found: dict[str, Entries] = {}
    for column in stan.column_names(file) if stan.is_stan(file) else file.table().columns:
        if match := _COLUMN.fullmatch(column):
            index = tuple(map(int, re.findall(r"\d+", match[2] or match[3] or "")))
            found.setdefault(match[1], {})[index] = column
    return found


def _shape(entries: Entries) -> tuple[int, ...]:
    return tuple(len(set(axis)) for axis in zip(*entries, strict=False))


def _chains(file: File, columns: list[str]) -> tuple[list[Array], list[str]]:
    """Each chain in the file, (draw, column). A column of chains tells several apart."""
    table = None if stan.is_stan(file) else file.table()
    names = table.columns if table else stan.column_names(file)
    wanted = columns + [name for name in _CHAIN if name in names][:1]
    if table:
        values = np.stack([numbers_in(table, name)[0] for name in wanted], axis=1)
        notes = [f"{quoted(file.name)}: {note}" for note in table.notes()]
    else:
        values, notes = stan.read(file, wanted)
    chain = values[:, -1] if wanted != columns else np.zeros(len(values))
    return [values[chain == each, : len(columns)] for each in np.unique(chain)], notes


def _from_tables(files: Sequence[File], names: list[str], layout: str | None) -> _Read:
    entries = _entries(files[0])
    indices = {name: sorted(entries[name]) for name in names}
    items = max(indices.values(), key=len)
    for name, own in indices.items():
        if len(set(map(len, own))) > 1 or len(own) != math.prod(_shape(entries[name])):
            raise ValueError(f"The columns of {quoted(name)} do not make a whole array.")
        if len(own) > 1 and own != items:
            shapes = " and ".join(f"{quoted(each)} has {len(indices[each]):,}" for each in names)
            raise ValueError(f"Each variable needs one value a draw, or one for each item, but {shapes}.")
    columns = [entries[name][index] for name in names for index in indices[name]]
    chains, notes = [], []
    for number, file in enumerate(files):
        progress.report(number / len(files), "Reading the chains")
        if not {name: entries[name] for name in names}.items() <= _entries(file).items():
            raise ValueError(f"{quoted(file.name)} and {quoted(files[0].name)} differ in their columns.")
        found, said = _chains(file, columns)
        chains += found
        notes += said
    values = np.split(_stacked(chains), np.cumsum([len(own) for own in indices.values()])[:-1], axis=2)
    if layout is not None and parse(layout) != ("chain", "draw", "item"):
        raise ValueError(f"The layout is {quoted(layout)}, but CSV files give 'chain draw item'.")
    count = f"{len(chains)} chain{'s' * (len(chains) > 1)}"
    read = f"Read {count} of {len(chains[0]):,} draws of {listed(names)}."
    named = [".".join(map(str, index)) or "1" for index in items]
    return _Read(dict(zip(names, values, strict=True)), "chain draw item", named, [read, *notes])


def _stacked(chains: list[Array]) -> Array:
    if len({chain.shape for chain in chains}) > 1:
        sizes = listed([" × ".join(map(str, chain.shape)) for chain in chains])
        raise ValueError(f"The chains must be of one length, but their sizes are {sizes}.")
    return np.stack(chains)


def _from_arrays(files: Sequence[File], names: list[str], layout: str | None) -> _Read:
    stored = [{name: file.array(name).astype(float) for name in names} for file in files]
    shape = max((array.shape for array in stored[0].values()), key=lambda each: (len(each), math.prod(each)))
    notes = []
    if layout is None:
        if len(shape) not in _LAYOUTS or (len(shape) == 2 and shape[0] <= _MOST_CHAINS < shape[1]):
            raise Refusal(f"The draws' shape is {shape}. Name its axes, as in 'chain draw item'.", layout=...)
        layout = _LAYOUTS[len(shape)]
        notes.append(f"The axes of the shape {shape} were taken to be {layout!r}.")
    if len(axes := parse(layout, ("member", "item"))) != len(shape):
        raise ValueError(
            f"The layout {quoted(layout)} names {len(axes)} axes, but the draws' shape is {shape}."
        )
    aligned = [_aligned(arrays, shape, axes) for arrays in stored]
    if len(files) == 1:
        return _Read(aligned[0], " ".join(axes), None, notes)
    chains = {name: _stacked([each[name] for each in aligned]) for name in names}
    return _Read(chains, " ".join(("chain", *axes)), None, [*notes, "Each file was read as a chain."])


def _aligned(arrays: Mapping[str, Array], shape: tuple[int, ...], axes: tuple[str, ...]) -> dict[str, Array]:
    """With every axis. A smaller array has one value a draw, as a scale has, or one an item, as an exposure has."""
    aligned = {}
    for name, array in arrays.items():
        fits = {array.shape} if array.ndim == len(shape) and all(map(_fits, array.shape, shape)) else set()
        for kept in ({"member"}, {"item"}, set()):
            if array.shape == tuple(n for n, axis in zip(shape, axes, strict=True) if role(axis) in kept):
                fits.add(tuple(n if role(axis) in kept else 1 for n, axis in zip(shape, axes, strict=True)))
        if len(fits) != 1:
            problem = "could go with the draws or with the items" if fits else "fits no axes"
            raise ValueError(
                f"The shape {array.shape} of {quoted(name)} {problem} of {shape}. Save it with all axes."
            )
        aligned[name] = array.reshape(fits.pop())
    return aligned


def _fits(length: int, wanted: int) -> bool:
    return length in (1, wanted)
