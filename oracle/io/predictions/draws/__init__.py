"""A sampler's draws from files, under a likelihood that the user names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from oracle.ensembles import Ensemble
from oracle.ensembles.draws import Draws
from oracle.ensembles.layout import parse
from oracle.ensembles.members import Members
from oracle.io.predictions.draws import families
from oracle.io.predictions.draws.arguments import Arguments
from oracle.io.predictions.draws.likelihood import CLASSES, Likelihood, parse_likelihood
from oracle.io.predictions.draws.netcdf import NetcdfReader
from oracle.io.predictions.draws.npz import ArrayReader
from oracle.io.predictions.draws.tabled import TableReader
from oracle.io.predictions.draws.variables import Entry, Reader, Sample, entry
from oracle.io.predictions.files import Loaded, labelled
from oracle.io.predictions.labels import LabelReader
from oracle.io.predictions.options import UNSTATED, Options
from oracle.io.predictions.roles import StatedRoles
from oracle.io.predictions.source import File
from oracle.messages import Question, listed, quoted
from oracle.numerics import Array

_FEWEST_DRAWS = 100  # in all, for thinning to be worth offering


def _reader(
    files: Sequence[File], stated: StatedRoles, options: Options, layout: str | None, classes: bool
) -> Reader:
    kinds = {"table" if file.is_table else file.suffix for file in files}
    if kinds == {"table"}:
        return TableReader(files, stated, options)
    if kinds == {".npz"}:
        return ArrayReader(files, stated, layout, classes)
    if kinds == {".nc"}:
        return NetcdfReader(files, stated)
    raise ValueError(
        "Draws come as a CSV file for each chain, as ArviZ's .nc, or as a .npz, whose arrays have names."
    )


def variables(files: Sequence[File]) -> dict[str, tuple[int, ...]]:
    """What a likelihood may name: each array of a .npz with its shape, or each variable with that of one draw."""
    shapes = _reader(files, StatedRoles((), [""]), UNSTATED, None, False).shapes
    return {name: shape for name, shape in shapes.items() if not name.endswith("__")}


def load_draws(
    files: Sequence[File],
    likelihood: str,
    layout: str | None = None,
    options: Options = UNSTATED,
    *,
    labels: File | None = None,
    inputs: File | None = None,
    most: float = math.inf,
) -> Loaded:
    """The draws as members. `inputs` holds covariates, a row for each item, and `labels` the observed values.

    Past `most` draws × items of counts or real numbers, it asks whether to thin the draws or take some items.
    """
    if inputs and not inputs.is_table:
        raise ValueError(
            "The inputs come as a table, with a row for each item and a column for each covariate."
        )
    axes = parse(layout) if layout else ("chain", "draw")
    if files[0].suffix != ".npz" and axes[0] != "member" and axes[:2] != ("chain", "draw"):
        raise ValueError(f"The layout is {quoted(layout)}, but these files give 'chain draw item'.")
    tables = [name for name, file in (("inputs", inputs), ("labels", labels)) if file and file.is_table]
    stated = StatedRoles(options.role, ["", *tables])
    reader = _reader(files, stated, options, layout, "categorical" in likelihood)
    covariates: Sequence[str] = ()
    if inputs:
        with inputs.reading_as("inputs"):
            covariates = inputs.table().columns
    parsed = parse_likelihood(likelihood, {*reader.shapes, *covariates})
    names = _drawn(files[0], [each.variable for each in parsed.references.values()], reader, covariates)
    prior = Entry(options.log_prior) if options.log_prior in reader.shapes else entry(options.log_prior)
    of_prior = _drawn(files[0], [prior.variable], reader) if options.log_prior else []

    sample = _kept(reader.read(list(dict.fromkeys(names + of_prior))), options)
    arguments = Arguments(parsed, sample, axes, options, inputs, stated)
    items, part = arguments.items, options.item_range(arguments.items.count)
    limit = files[0].largest / 8 / max(arguments.width, 1)
    _check_size(sample.shape, part, limit if parsed.name in CLASSES else min(limit, most), options.thin)

    is_whole = not (items.names or options.items)  # an array's items keep their axes
    members = sample.shape if "draw" in axes else (math.prod(sample.shape),)
    shape = (*members, *(items.shape if is_whole else [part.stop - part.start]))
    own = ("chain draw" if "draw" in axes else "member") + " item" * (len(shape) - len(members))
    weights = None if sample.weights is None else sample.weights.reshape(members)
    posterior = _posterior(parsed, arguments.values(part), sample.shape, shape, own, weights)
    chains, draws = sample.shape
    read = f"Read {chains} chain{'s' if chains > 1 else ''} of {draws:,} draws of {listed(names)}."
    notes = [read, *sample.notes, *arguments.notes, parsed.reading]
    label_reader = LabelReader(posterior, items, arguments.classes, options, notes)
    keywords = label_reader.from_file(labels, stated) if labels else None
    log_prior = _log_prior(sample, prior).reshape(members) if of_prior else None
    loaded = labelled(posterior, label_reader, keywords, log_prior)
    if parsed.is_binary and loaded.labels and (outcomes := loaded.labels.outcomes):
        for tally in outcomes.match(posterior, "labels").tallies():
            if (tally.value > 1).any():
                raise ValueError(f"A Bernoulli outcome is 0 or 1, but a label is {tally.value.max():g}.")
    return loaded


def _drawn(file: File, wanted: Sequence[str], reader: Reader, covariates: Sequence[str] = ()) -> list[str]:
    """Those of the wanted names that are variables of the draws. The others must be covariates."""
    for name in wanted:
        if name in reader.shapes and name in covariates:
            raise ValueError(f"Both the draws and the inputs have {quoted(name)}. Rename the inputs' column.")
        if name not in (*reader.shapes, *covariates):
            inputs = (
                f"The inputs have {listed(covariates)}"
                if covariates
                else "Covariates come in a table of inputs"
            )
            has = listed(list(variables([file])), 20)
            raise ValueError(f"{quoted(file.name)} has no variable {quoted(name)}. It has {has}. {inputs}.")
    if not (names := [name for name in dict.fromkeys(wanted) if name in reader.shapes]):
        raise ValueError(f"The likelihood names none of the variables {listed(list(variables([file])))}.")
    return names


def _kept(sample: Sample, options: Options) -> Sample:
    """Without the warm-up that the user stated, and thinned."""
    kept, (chains, draws), notes = slice(options.warmup, None, options.thin), sample.shape, list(sample.notes)
    if not (left := len(range(draws)[kept])):
        raise ValueError(f"A warm-up of {options.warmup:,} leaves none of each chain's {draws:,} draws.")
    if options.warmup:
        notes.append(f"Left out as warm-up: the first {options.warmup:,} draws of each chain.")
    if options.thin > 1:
        notes.append(f"The draws were thinned: one in {options.thin:,} is kept.")
    variables = {name: each.draws(kept) for name, each in sample.variables.items()}
    weights = None if sample.weights is None else sample.weights[:, kept]
    return replace(sample, variables=variables, shape=(chains, left), weights=weights, notes=notes)


def _check_size(shape: tuple[int, int], part: slice, most: float, thin: int) -> None:
    (chains, draws), items = shape, part.stop - part.start
    if chains * draws * items <= most:
        return
    answers: dict[str, Mapping[str, object]] = {}
    if chains * (fit := int(most // (chains * items))) >= _FEWEST_DRAWS:
        step = math.ceil(draws / fit)
        answers[f"Thin to {chains * math.ceil(draws / step):,} draws, for all items"] = {"thin": thin * step}
    if fit := int(most // (chains * draws)):
        some = f"{part.start + 1}-{part.start + fit}"
        answers[f"Take items {some}, with all draws"] = {"items": some}
    raise Question(
        f"{chains * draws:,} draws of {items:,} items are over the limit of {int(most):,} draws × items.",
        answers or {"Thin the draws": {"thin": ...}},
    )


def _posterior(
    likelihood: Likelihood,
    given: dict[str, Array],
    drawn: tuple[int, int],
    shape: tuple[int, ...],
    layout: str,
    weights: Array | None,
) -> Members:
    """Each of the arguments broadcasts to (chain, draw, item, class)."""
    size = (*drawn, math.prod(shape) // math.prod(drawn))
    if likelihood.name in CLASSES:
        if likelihood.name == "ordered_logistic":
            values = families.ordered_logistic(given["eta"], given["c"])
        else:
            values = np.concatenate(
                [np.broadcast_to(each, (*size, each.shape[-1])) for each in given.values()], -1
            )
        if values.shape[-1] < 2:
            raise ValueError(
                f"{likelihood.name} needs a variable with an entry for each class, or an argument for each."
            )
        values = np.broadcast_to(values, (*size, values.shape[-1])).reshape(*shape, -1)
        kind = "probabilities" if likelihood.name == "categorical" else "logits"
        return Ensemble(values, f"{layout} class", kind, weights)
    given = {name: each[..., 0] for name, each in given.items()}
    with np.errstate(all="ignore"):
        bad = np.isnan(likelihood.family.support(**given)[0]) | ~np.isfinite(sum(given.values()))
    for at in map(tuple, np.argwhere(np.broadcast_to(bad, size))[:1]):
        shown = ", ".join(f"{name} = {np.broadcast_to(each, size)[at]:g}" for name, each in given.items())
        place = ", ".join(
            f"{axis} {index + 1}" for axis, index in zip(("chain", "draw", "item"), at, strict=True)
        )
        raise ValueError(f"At {place} (counting from 1), {likelihood.name} cannot take {shown}.")
    # One number stays one, which saves SciPy most of its work on it.
    given = {
        n: each.item() if each.size == 1 else np.broadcast_to(each, size).reshape(shape)
        for n, each in given.items()
    }
    if not any(map(np.ndim, given.values())):
        given = {name: np.full(shape, each) for name, each in given.items()}
    return Draws(likelihood.family(**given), layout, weights)


def _log_prior(sample: Sample, wanted: Entry) -> Array:
    values = sample.variables[wanted.variable].at(wanted, {}, 0).values
    values = values.reshape(*values.shape[:2], -1)
    if (values != values[..., :1]).any() or not np.isfinite(values).all():
        raise ValueError(f"The log prior {quoted(wanted)} must be one finite number for each draw.")
    return np.broadcast_to(values[..., 0], sample.shape)
