"""`uncertainty-oracle ensemble`: the terms of a file of predictions."""

import argparse
from pathlib import Path

from oracle.commands.output import print_json, print_notes, print_result
from oracle.results import MEASURES

LARGEST_UNPACKED = 2_000_000_000  # bytes of one array in a .npz


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "file",
        nargs="?",
        metavar="FILE",
        help=".npy, .npz, or CSV with columns member, item, class, probability",
    )
    add(
        "--layout",
        help="the array's axes in order, such as 'member item class'; a CSV's columns state theirs",
    )
    add("--logits", action="store_true", help="the values are logits or log-probabilities")
    add("--array", default="", metavar="NAME", help="which array of a .npz holds the predictions")
    add("--measure", choices=MEASURES, default="entropy")
    add("--labels", metavar="FILE", help="a class for each item, or several votes (.npy, .npz or CSV)")
    add("--vote-counts", metavar="FILE", help="each item's number of votes for each class (.npy or .npz)")
    add("--json", action="store_true", help="print every item's terms, and their means, as JSON")
    add("--csv", action="store_true", help="print every item's terms as CSV")
    add("--audit-cases", action="store_true", help="print the audit's inputs and exact answers as JSON")


def run(args: argparse.Namespace) -> int:
    from oracle.ensembles.cases import export
    from oracle.experiments.ensemble.summary import summarise, unit_of
    from oracle.io.download import to_csv
    from oracle.io.predictions.files import File, load
    from oracle.scenarios.units import Unit

    if bool(args.file) == args.audit_cases:
        raise ValueError("Give either a FILE of predictions or --audit-cases.")
    if args.labels and args.vote_counts:
        raise ValueError("Give --labels or --vote-counts, not both.")
    if args.csv and (args.json or args.audit_cases):
        raise ValueError("--csv cannot go with --json or --audit-cases.")
    if args.audit_cases:
        print_json(export(args.layout or "member item class"))
        return 0

    def file(path: str) -> File:
        return File(Path(path).name, Path(path), LARGEST_UNPACKED)

    labels = args.labels or args.vote_counts
    ensemble = load(
        file(args.file), args.layout, "logits" if args.logits else None,
        key=args.array, labels=file(labels) if labels else None, counted=bool(args.vote_counts),
    )  # fmt: skip
    report = summarise(ensemble, args.measure, Unit())
    items, quantities = report.tables["items"], report.quantities
    notes = [text for key, text in report.findings.items() if key.startswith("note")]
    print_notes(notes)
    if args.json:
        print_json(
            {name: items[name] for name in items}
            | {"mean": {name: value for name, value in quantities.items() if name in items}}
            | {name: value for name, value in quantities.items() if name not in items}
            | {"measure": args.measure, "unit": unit_of(args.measure, Unit()), "notes": notes}
        )
    elif args.csv:
        print(to_csv(items), end="")
    else:
        print_result(quantities, [text for text in report.findings.values() if text not in notes])
        print("\n" + report.tables["extremes"].to_string(index=False, float_format="{:.4g}".format))
    return 0
