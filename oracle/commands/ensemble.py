"""Split a file of an ensemble's predictions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from oracle.commands import items, reading
from oracle.commands.output import print_json


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help=".npy, .npz, or a CSV or xlsx table, long or wide")
    add("--layout", help="an array's axes in order, such as 'member item class'")
    add("--logits", action="store_true", help="the values are logits or log-probabilities")
    add("--array", default="", metavar="NAME", help="which array of a .npz holds the predictions")
    add("--variances", default="", help="of Gaussian members: a number, a .npy file, or an array's name")
    add(
        "--members", action="append", default=[], metavar="NAMES",
        help="a table's members: names between commas, a glob as 'run*', or a pattern of columns as '{member}_p{class}'",
    )  # fmt: skip
    add("--audit-cases", action="store_true", help="print the audit's inputs and exact answers as JSON")
    reading.add_arguments(parser)
    items.add_arguments(parser)


def run(args: Namespace) -> int:
    from oracle.ensembles.cases import export
    from oracle.io.predictions.files import File, load

    if bool(args.file) == args.audit_cases:
        raise ValueError("Give either a FILE of predictions or --audit-cases.")
    if args.audit_cases:
        if args.csv or args.output:
            raise ValueError("--csv and --output cannot go with --audit-cases.")
        print_json(export(args.layout or "member item class"))
        return 0
    (file,), labels = reading.files(args, [args.file], args.variances)
    try:
        variances: File | str | float = float(args.variances)
    except ValueError:
        is_file = Path(args.variances).suffix.lower() == ".npy"
        variances = reading.file(args, args.variances) if is_file else args.variances
    kind, options = "logits" if args.logits else None, reading.options(args)
    items.report(
        load(file, args.layout, kind, options, labels=labels, variances=variances, streamed=True), args
    )
    return 0
