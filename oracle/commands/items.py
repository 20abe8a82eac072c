"""What `ensemble` and `draws` print: the terms of each item, or their means."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from oracle import progress
from oracle.commands import table_flags
from oracle.commands.output import add_measure, print_json, print_notes, print_result
from oracle.messages import NEGATIVE_ENTROPY
from oracle.numerics import Array

if TYPE_CHECKING:
    from oracle.ensembles.finite import EnsembleSplit
    from oracle.io.predictions.files import File, Loaded

LARGEST_ARRAY = 2_000_000_000  # bytes, where it has to be held in memory


def add_arguments(parser: ArgumentParser) -> None:
    add_measure(parser)
    add = parser.add_argument
    add("--json", action="store_true", help="print every item's terms, and their means, as JSON")
    add("--csv", action="store_true", help="print every item's terms as CSV")
    add("--output", metavar="FILE", help="write every item's terms to a .csv or .npy file, as they come")
    add("--no-jackknife", action="store_true", help="with --csv or --output: save time on the bias and error")
    table_flags.add_arguments(parser)


def files(
    args: Namespace, paths: list[str], labels: str | None, *others: str
) -> tuple[list["File"], "File | None"]:
    """The flags on how a table is read are for the predictions, or for the labels if those alone are a table."""
    from oracle.io.predictions.files import File

    if args.csv and (args.json or args.output):
        raise ValueError("--csv cannot go with --json or --output.")
    if args.no_jackknife and not (args.csv or args.output):
        raise ValueError("--no-jackknife goes with --csv or --output.")
    given = [File(Path(path).name, Path(path), LARGEST_ARRAY) for path in (*paths, *filter(None, [labels]))]
    read = [path for path in (*paths, labels, *others) if path and Path(path).exists()]
    if args.output and Path(args.output).exists() and any(map(Path(args.output).samefile, read)):
        raise ValueError("--output would overwrite a file that is being read.")
    choices = table_flags.choices(args)
    if not any(file.is_table for file in given) and any(value is not None for value in choices.values()):
        raise ValueError("--separator, --header and --sheet are for a CSV or xlsx file.")
    ruled = range(len(paths)) if given[0].is_table else [len(paths)]
    given = [replace(file, **choices) if at in ruled else file for at, file in enumerate(given)]
    return given[: len(paths)], given[-1] if labels else None


def report(loaded: "Loaded", args: Namespace) -> None:
    from oracle.experiments.ensemble.summary import parts, summarise
    from oracle.scenarios.units import Unit

    unit = parts(args.measure, Unit(), loaded.posterior.kind == "classes").unit
    about = {"measure": args.measure, "unit": unit}
    if args.csv or args.output:
        return _stream(loaded, args, about)
    found = summarise(loaded, args.measure, Unit())
    items, quantities = found.tables["items"], dict(found.quantities)
    notes = [text for key, text in found.findings.items() if key.startswith("note")]
    print_notes(notes)
    if args.json:
        print_json(
            {name: items[name] for name in items}
            | {"mean": {name: value for name, value in quantities.items() if name in items}}
            | {name: value for name, value in quantities.items() if name not in items}
            | about | {"notes": notes}
        )  # fmt: skip
    else:
        print_result(quantities | about, [text for text in found.findings.values() if text not in notes])
        print("\n" + found.tables["extremes"].to_string(index=False, float_format="{:.4g}".format))


def _blocks(loaded: "Loaded", args: Namespace) -> Iterator[tuple[dict[str, Array], "EnsembleSplit"]]:
    """Class predictions may be too many to hold at once. Draws are in memory already."""
    from oracle.experiments.ensemble.summary import item_terms
    from oracle.io.predictions.streaming import window
    from oracle.scenarios.units import Unit

    arranged, classes = loaded.posterior.arranged, loaded.posterior.kind == "classes"
    step = window(arranged.members * arranged.width) if classes else arranged.items
    for start in range(0, arranged.items, step):
        try:
            part = slice(start, start + step) if classes else None
            yield item_terms(loaded, args.measure, Unit(), part, jackknife=not args.no_jackknife)
        except ValueError as error:
            if start:
                error.args = (f"{str(error).rstrip('.')}. Only the first {start:,} items were written.",)
            raise
        progress.report((start + step) / arranged.items, "Splitting each item")


def _opened(output: str | None, binary: bool) -> AbstractContextManager[Any]:
    if not output:
        return nullcontext(sys.stdout)
    return Path(output).open("wb") if binary else Path(output).open("w", encoding="utf-8", newline="")


def _stream(loaded: "Loaded", args: Namespace, about: dict[str, Any]) -> None:
    """Each block of items is written before the next is read."""
    from oracle.io.download import as_text

    arranged, binary = loaded.posterior.arranged, Path(args.output or "").suffix.lower() == ".npy"
    blocks, names = _blocks(loaded, args), loaded.items or range(arranged.items)
    columns, split = first = next(blocks)  # most refusals come now, before a file is overwritten
    sums, counts, notes, done = np.zeros(len(columns)), np.zeros(len(columns)), list(loaded.notes), 0
    with _opened(args.output, binary) as file:
        if binary:
            record = np.dtype([(name, float) for name in columns])
            header = {"descr": record.descr, "fortran_order": False, "shape": arranged.item_shape}
            np.lib.format.write_array_header_1_0(file, header)
        else:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["item", *columns])
        for columns, split in chain([first], blocks):
            values = np.stack([np.ma.filled(column, np.nan) for column in columns.values()], axis=1)
            if binary:
                file.write(values.tobytes())
            else:
                cells = np.ma.masked_where(np.isnan(values), values).T.tolist()
                writer.writerows(zip(map(as_text, names[done : done + len(values)]), *cells, strict=True))
            with np.errstate(over="ignore"):
                sums += np.nansum(values, axis=0)
            counts += np.count_nonzero(~np.isnan(values), axis=0)
            negative = split.definition.in_nats and np.min(split.within) < 0
            notes += [
                note for note in (*split.notes, *[NEGATIVE_ENTROPY] * int(negative)) if note not in notes
            ]
            done += len(values)
    print_notes(notes)
    means = {name: total / count for name, total, count in zip(columns, sums, counts, strict=True) if count}
    sizes = {"ceiling": split.ceiling, "members": arranged.members, "items": done} | about
    if args.json:
        print_json({"mean": means} | sizes | {"notes": notes})
    elif args.output:
        print_result(means | sizes)
