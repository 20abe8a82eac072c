"""Split a model's uncertainty, given data or against a truth."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

import numpy as np

from oracle.commands import table_flags
from oracle.commands.output import add_measure, print_json, print_notes, print_result
from oracle.io.tables import Observations, Table
from oracle.messages import NEGATIVE_ENTROPY, Question, listed, quoted
from oracle.models.families import FAMILIES, Family
from oracle.numerics import Array

# What may differ between observations, such as an exposure, and the family that takes it.
_SIZES = {own.name: name for name, family in FAMILIES.items() if (own := family.declaration.per_observation)}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("family", choices=FAMILIES, metavar="FAMILY", help=f"one of {', '.join(FAMILIES)}")
    add("arguments", nargs="*", metavar="NAME=VALUE", help="the prior: shape=1, or alpha=1,2,3")
    add("--data", metavar="FILE", help="a CSV or xlsx file to update on")
    add("--column", metavar="NAME", help="its column of values, if it has several")
    add("--counts", metavar="NAME", help="in a frequency table, its column of frequencies")
    for size, family in _SIZES.items():
        add(f"--{size}", metavar="NAME", help=f"for {family}: its column of each observation's {size}")
    add("--truth", help="a scipy.stats distribution, such as 'nbinom(n=2, p=0.25)'")
    add_measure(parser)
    add("--json", action="store_true", help="print one JSON object")
    table_flags.add_arguments(parser)


def _prior(family: type[Family], words: list[str]) -> Family:
    parameters = {each.name: each for each in family.declaration.parameters}
    usage = f"{family.declaration.name} takes {' '.join(f'{name}=…' for name in parameters)}"
    given: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals or name not in parameters:
            raise ValueError(f"{quoted(word)} is not an argument here: {usage}")
        if name in given:
            raise ValueError(f"{name} is given twice")
        several = parameters[name].role == "classes"
        try:
            given[name] = [float(part) for part in text.strip("[]()").split(",")] if several else float(text)
        except ValueError:
            kind = "numbers separated by commas" if several else "a number"
            raise ValueError(f"{name} must be {kind}, not {quoted(text)}") from None
    if missing := [name for name in parameters if name not in given]:
        raise ValueError(f"{' and '.join(missing)} must be given: {usage}")
    return family(**given)


def _sized(
    prior: Family, table: Table, data: Observations, column: str
) -> tuple[Observations, dict[str, Array]]:
    """The observations whose exposure or trials are in `column`, and those, each checked in its row."""
    own = prior.declaration.per_observation
    assert own is not None
    sizes = table.floats(column)[np.searchsorted(table.rows, data.rows)]
    if not (known := ~np.isnan(sizes)).any():
        raise ValueError(f"No observation has a value under {quoted(column)}.")
    data, sizes = Observations(data.values[known], data.counts[known], data.rows[known]), sizes[known]
    if (bad := ~own.domain.holds(sizes)).any():
        place = f"Row {data.rows[bad][0]}, column {quoted(column)}"
        raise ValueError(f"{place}: the {own.name} must be {own.domain.words}, not {sizes[bad][0]:g}.")
    return data, {own.name: sizes}


def _column_of_values(table: Table, counts: str | None, size: str | None) -> str:
    """The only column that can hold the values, or else a question."""
    left = [name for name in table.columns if name not in (counts, size)]
    others = [name for name in left if name in table.numeric_columns] or left
    if table.may_be_frequencies and counts is None:
        raise table.frequency_question("column", "counts")
    if len(others) != 1:
        answers = {f"Column {quoted(name)}": {"column": name} for name in others[:10]}
        if counts is None and len(others) == 2 and all(map(str.isdecimal, table.cells(others[1]))):
            answers["A frequency table"] = {"column": others[0], "counts": others[1]}
        raise Question(f"Say which of these holds the values: {listed(table.columns, 20)}.", answers)
    return others[0]


def _updated(
    prior: Family, args: Namespace, size: str | None
) -> tuple[Family, dict[str, Any], list[str], list[str]]:
    """The posterior, the estimates from the data, the notes on those, and what was read."""
    from oracle.experiments import estimates

    table = table_flags.read(args.data, args, args.column, args.counts, size)
    column = args.column or _column_of_values(table, args.counts, size)
    sizes: dict[str, Array] = {}
    try:
        data = table.observations(column, args.counts)
        if size is not None:
            if size in (column, args.counts):
                raise ValueError(f"Column {quoted(size)} is given for two purposes.")
            data, sizes = _sized(prior, table, data, size)
        estimates.require_possible(prior, data, **sizes)
    except Question:
        raise
    except ValueError as error:  # a misreading is often the cause
        raise ValueError(f"{error} {table.notes()[0]}") from None
    estimated = asdict(estimates.estimate(prior, data, **sizes))
    has_entropy = estimated["empirical_entropy"] is not None
    found = {"n": data.counts.sum()} | {
        k: v for k, v in estimated.items() if has_entropy or "entropy" not in k
    }
    notes = [
        "The log loss and any empirical entropy (with its 95% interval) are estimates from the data, in nats.",
        *filter(
            None, [estimates.no_loss_error(data), estimates.no_entropy_interval(data) if has_entropy else ""]
        ),
    ]
    for name in sizes:
        notes.append(
            f"The terms are for one more observation, with {name} {prior.arguments().get(name, 1):g}."
        )
    read, *remarks = table.notes(column, args.counts, size)
    read += f" The values are in {quoted(column)}."
    return prior.update(data.values, data.counts, **sizes), found, notes, [read, *remarks]


def run(args: Namespace) -> int:
    sizes = {name: column for name in _SIZES if (column := getattr(args, name)) is not None}
    about_data = [args.column, args.counts, *sizes, *table_flags.choices(args).values()]
    if args.data is None and any(each is not None for each in about_data):
        raise ValueError("the flags about a table and its columns need --data")
    if misplaced := [name for name in sizes if _SIZES[name] != args.family]:
        raise ValueError(f"--{misplaced[0]} is for {_SIZES[misplaced[0]]}")
    model = _prior(FAMILIES[args.family], args.arguments)
    beside: dict[str, Any] = {}
    notes: list[str] = []
    remarks: list[str] = []
    if args.data is not None:
        model, beside, notes, remarks = _updated(model, args, next(iter(sizes.values()), None))
    if args.truth is None:
        split = model.decompose(args.measure)
    else:
        from oracle.io.formulas.truth import parse_truth
        from oracle.truths import compare
        from oracle.truths.comparison import QUANTITIES

        split = compare(model, parse_truth(args.truth), args.measure)
        beside |= {name: getattr(split, name) for name in (*QUANTITIES, "well_specified")}
    measure, terms = split.definition, (split.total, split.within, split.between)
    entropies = [split.within, *(beside.get(name) or 0 for name in ("true_entropy", "limit_entropy"))]
    notes += [*split.notes, *[NEGATIVE_ENTROPY] * (measure.in_nats and min(entropies) < 0)]
    result = {
        "model": args.family,
        "parameters": model.arguments(),
        "measure": measure.name,
        "unit": split.unit,
    }
    result |= dict(zip(measure.keys, terms, strict=True))
    result |= {"standard_error": split.standard_error} if split.standard_error is not None else {}
    print_notes(remarks)
    if args.json:
        print_json(result | beside | {"within": split.within, "between": split.between, "notes": notes})
    else:
        named = zip(measure.keys, measure.labels, strict=True)
        legend = " ".join(
            f"{key}: {label}." for key, label in named if key != label.lower().replace(" ", "_")
        )
        print_result(result | beside, [legend, *notes])
    return 0
