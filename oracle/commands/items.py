"""What `ensemble` and `draws` print: the terms of each item, or their means."""

import csv
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from oracle import progress
from oracle.commands import table_flags
from oracle.commands.output import add_measure, print_json, print_notes, print_result
from oracle.measures import resolve
from oracle.messages import NEGATIVE_ENTROPY
from oracle.numerics import Array

if TYPE_CHECKING:
    from oracle.ensembles.finite import EnsembleSplit
    from oracle.io.predictions.files import Loaded

_DIGITS = "{:.4g}".format
_MOST_JUDGED = 10_000_000  # items, while the output is streamed: a verdict holds about 130 bytes for each


def add_arguments(parser: ArgumentParser) -> None:
    add_measure(parser)
    add = parser.add_argument
    add("--json", action="store_true", help="print every item's terms, and their means, as JSON")
    add("--csv", action="store_true", help="print every item's terms as CSV")
    add("--output", metavar="FILE", help="write every item's terms to a .csv or .npy file, as they come")
    add("--no-jackknife", action="store_true", help="with --csv or --output: save time on the bias and error")
    table_flags.add_arguments(parser)


def report(loaded: "Loaded", args: Namespace) -> None:
    from oracle.experiments.ensemble.summary import item_terms, parts, summarise
    from oracle.scenarios.units import Unit

    about = {
        "measure": args.measure,
        "unit": parts(args.measure, Unit(), loaded.posterior.kind == "classes").unit,
    }
    if loaded.labels and "log_loss" in loaded.labels.columns(resolve(args.measure)):
        about["label_unit"] = "nats"  # of log_loss, vote_entropy and vote_bias, under any measure
    if args.csv or args.output:
        return _stream(loaded, args, about)
    _, split = item_terms(loaded, args.measure, Unit())
    found = summarise(loaded, args.measure, Unit(), split)
    items, quantities = found.tables["items"], dict(found.quantities)
    notes = [text for key, text in found.findings.items() if key.startswith("note")]
    print_notes(notes)
    sections = _sections(loaded, args.measure, split)
    if args.json:
        print_json(
            {name: items[name] for name in items}
            | {"mean": {name: value for name, value in quantities.items() if name in items}}
            | {name: value for name, value in quantities.items() if name not in items}
            | about | {"notes": notes} | {each.name: each.fields for each in sections}
        )  # fmt: skip
    else:
        print_result(quantities | about, [text for text in found.findings.values() if text not in notes])
        print(
            "\n"
            + found.tables["extremes"].dropna(axis=1, how="all").to_string(index=False, float_format=_DIGITS)
        )
        for each in sections:
            print("\n" + each.text)


class _Section(NamedTuple):
    """A result beside the split: under `name` in JSON, or as text."""

    name: str
    fields: dict[str, Any]
    text: str


def _sections(
    loaded: "Loaded", measure: str, split: "EnsembleSplit | None", judged: bool = True
) -> list[_Section]:
    """The sensitivity to the prior, and last, where a terminal leaves it in view, the verdict."""
    from oracle.experiments.ensemble import judging
    from oracle.experiments.ensemble.summary import parts
    from oracle.scenarios.units import Unit

    named, sections = parts(measure, Unit(), loaded.posterior.kind == "classes"), []
    if found := judging.sensitivity_of(loaded, measure):
        prior = judging.prior_report(found, named)
        table, sentence = prior.tables["powers"], prior.findings["prior"]
        fields = {**table.to_dict("list"), **prior.quantities, "sentences": [sentence]}
        shown = table.to_string(index=False, float_format=_DIGITS, na_rep="")
        sections.append(_Section("sensitivity", fields, f"{textwrap.fill(sentence, 100)}\n\n{shown}"))
    if judged and (verdict := judging.verdict_on(loaded, measure, split)):
        verdict = judging.in_unit(verdict, named)
        fields = {"table": verdict.table.to_dict("index"), "items": verdict.items}
        fields |= {"findings": verdict.findings, "sentences": verdict.sentences}
        sections.append(_Section("verdict", fields, str(verdict)))
    return sections


def _blocks(loaded: "Loaded", args: Namespace) -> Iterator[tuple[dict[str, Array], "EnsembleSplit"]]:
    """Class predictions may be too many to hold at once. Draws are in memory already."""
    from oracle.experiments.ensemble.summary import item_terms
    from oracle.io.predictions.streaming import window
    from oracle.scenarios.units import Unit

    source, classes = loaded.posterior.source, loaded.posterior.kind == "classes"
    step = window(source.members * source.width) if classes else source.items
    for start in range(0, source.items, step):
        try:
            part = slice(start, start + step) if classes else None
            yield item_terms(loaded, args.measure, Unit(), part, jackknife=not args.no_jackknife)
        except ValueError as error:
            if start:
                error.args = (f"{str(error).rstrip('.')}. Only the first {start:,} items were written.",)
            raise
        progress.report((start + step) / source.items, "Splitting each item")


def _opened(output: str | None, binary: bool) -> AbstractContextManager[Any]:
    if not output:
        return nullcontext(sys.stdout)
    return Path(output).open("wb") if binary else Path(output).open("w", encoding="utf-8", newline="")


def _stream(loaded: "Loaded", args: Namespace, about: dict[str, Any]) -> None:
    """Each block of items is written before the next is read."""
    from oracle.io.download import as_text

    source, binary = loaded.posterior.source, Path(args.output or "").suffix.lower() == ".npy"
    blocks, names = _blocks(loaded, args), loaded.items or range(source.items)
    columns, split = first = next(blocks)  # most refusals come now, before a file is overwritten
    sums, counts, notes, done = np.zeros(len(columns)), np.zeros(len(columns)), list(loaded.notes), 0
    with _opened(args.output, binary) as file:
        if binary:
            record = np.dtype([(name, float) for name in columns])
            header = {"descr": record.descr, "fortran_order": False, "shape": source.item_shape}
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
    judged = done <= _MOST_JUDGED
    if loaded.labels and args.output and not judged:
        notes.append(
            f"With --output there is a verdict on up to {_MOST_JUDGED:,} items. Leave it out to get one."
        )
    print_notes(notes)
    if not args.output:
        return
    sections = _sections(loaded, args.measure, None if loaded.posterior.kind == "classes" else split, judged)
    means = {name: total / count for name, total, count in zip(columns, sums, counts, strict=True) if count}
    sizes = {"ceiling": split.ceiling, "members": source.members, "items": done} | about
    if args.json:
        print_json({"mean": means} | sizes | {"notes": notes} | {each.name: each.fields for each in sections})
    else:
        print_result(means | sizes)
        for each in sections:
            print("\n" + each.text)
