"""Split a model's entropy, given data or against a truth."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from oracle.commands import table_flags
from oracle.commands.output import print_json, print_notes, print_result
from oracle.io.tables import Observations
from oracle.messages import quoted
from oracle.models.families import FAMILIES, Family
from oracle.results import MEASURES
from oracle.scenarios.fields import Numbers


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("family", choices=FAMILIES, metavar="FAMILY", help=f"one of {', '.join(FAMILIES)}")
    parser.add_argument(
        "arguments", nargs="*", metavar="NAME=VALUE", help="the prior: shape=1, or alpha=1,2,3"
    )
    parser.add_argument("--data", metavar="FILE", help="a CSV or xlsx file to update on")
    parser.add_argument("--column", metavar="NAME", help="its column of values, if it has several")
    parser.add_argument("--counts", metavar="NAME", help="its column of counts, if it is a frequency table")
    parser.add_argument("--truth", help="a scipy.stats distribution, such as 'nbinom(n=2, p=0.25)'")
    parser.add_argument("--measure", choices=MEASURES, default="entropy")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    table_flags.add_arguments(parser)


def _prior(family: type[Family], words: list[str]) -> Family:
    fields = {field.name: field for field in family.declaration.fields}
    usage = f"{family.declaration.name} takes {' '.join(f'{name}=…' for name in fields)}"
    given: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals or name not in fields:
            raise ValueError(f"{quoted(word)} is not an argument here: {usage}")
        if name in given:
            raise ValueError(f"{name} is given twice")
        several = isinstance(fields[name], Numbers)
        try:
            given[name] = [float(part) for part in text.strip("[]()").split(",")] if several else float(text)
        except ValueError:
            kind = "numbers separated by commas" if several else "a number"
            raise ValueError(f"{name} must be {kind}, not {quoted(text)}") from None
    if missing := [name for name in fields if name not in given]:
        raise ValueError(f"{' and '.join(missing)} must be given: {usage}")
    return family(**given)


def _data(args: Namespace) -> tuple[Observations, list[str]]:
    table = table_flags.read(args.data, args, args.column, args.counts)
    column = args.column
    if column is None:
        candidates = [name for name in table.numeric_columns or table.columns if name != args.counts]
        if len(candidates) != 1:
            names = ", ".join(map(quoted, table.columns[:20]))
            raise ValueError(f"say with --column which of these holds the values: {names}")
        column = candidates[0]
    return table.observations(column, args.counts), table.notes(column, args.counts)


def run(args: Namespace) -> int:
    if args.data is None and (args.column or args.counts):
        raise ValueError("--column and --counts need --data")
    model = _prior(FAMILIES[args.family], args.arguments)
    beside: dict[str, Any] = {}
    notes: list[str] = []
    remarks: list[str] = []
    if args.data is not None:
        from oracle.experiments import estimates

        data, remarks = _data(args)
        estimates.require_possible(model, data)
        estimated = asdict(estimates.estimate(model, data))
        beside |= {"n": data.counts.sum()} | {name: v for name, v in estimated.items() if v is not None}
        notes.append(
            "The log loss and any empirical entropy (with its 95% interval) are estimates from the data."
        )
        if model.declaration.discrete and estimates.too_sparse(data):
            notes.append("The data are too sparse to rely on that interval.")
        model = model.update(data.values, data.counts)
    if args.truth is not None:
        from oracle.io.formulas.truth import parse_truth
        from oracle.truths import compare
        from oracle.truths.comparison import QUANTITIES

        against = compare(model, parse_truth(args.truth))
        beside |= {name: getattr(against, name) for name in (*QUANTITIES, "well_specified")}
        notes += against.notes
    split = model.decompose(args.measure)
    parts = ("expected_entropy", "mutual_information") if args.measure == "entropy" else ("within", "between")
    result = {"model": args.family, "parameters": model.arguments(), "measure": args.measure, "unit": "nats"}
    result |= {name: getattr(split, name) for name in ("total", *parts)} | beside
    print_notes(remarks)
    if args.json:
        print_json(result | {"within": split.within, "between": split.between, "notes": notes})
    else:
        print_result(result, notes)
    return 0
