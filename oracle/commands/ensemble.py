"""Split a file of an ensemble's predictions."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from oracle.commands import items
from oracle.commands.output import print_json


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help=".npy, .npz, or a CSV or xlsx table, long or wide")
    add("--layout", help="an array's axes in order, such as 'member item class'")
    add("--logits", action="store_true", help="the values are logits or log-probabilities")
    add("--array", default="", metavar="NAME", help="which array of a .npz holds the predictions")
    add("--variances", default="", help="of Gaussian members: a number, a .npy file, or an array's name")
    label = parser.add_argument_group("labels").add_argument
    label("--labels", metavar="FILE", help="each item's class or votes; for means, the observed value")
    label("--label-probabilities", metavar="FILE", help="each item's one-hot or soft label")
    label("--vote-counts", metavar="FILE", help="each item's number of votes for each class")
    label("--ignore-label", metavar="LABEL", help="items with this label, such as 255, have no log loss")
    label("--classes", metavar="A,B,…", help="the classes' names, in the order in which they are numbered")
    add("--audit-cases", action="store_true", help="print the audit's inputs and exact answers as JSON")
    items.add_arguments(parser)


def run(args: Namespace) -> int:
    from oracle.ensembles.cases import export
    from oracle.io.predictions.files import File, load

    if bool(args.file) == args.audit_cases:
        raise ValueError("Give either a FILE of predictions or --audit-cases.")
    if len(given := list(filter(None, (args.labels, args.label_probabilities, args.vote_counts)))) > 1:
        raise ValueError("Give only one of --labels, --label-probabilities and --vote-counts.")
    if args.audit_cases:
        if args.csv or args.output:
            raise ValueError("--csv and --output cannot go with --audit-cases.")
        print_json(export(args.layout or "member item class"))
        return 0
    (file,), labels = items.files(args, [args.file], given[0] if given else None, args.variances)
    try:
        variances: File | str | float = float(args.variances)
    except ValueError:
        path = Path(args.variances)
        variances = File(path.name, path, file.largest) if path.suffix.lower() == ".npy" else args.variances
    classes = args.classes and [name.strip() for name in args.classes.split(",")]
    loaded = load(
        file, args.layout, "logits" if args.logits else None, key=args.array, variances=variances,
        labels=labels, counted=bool(args.vote_counts), soft=bool(args.label_probabilities),
        ignore_label=args.ignore_label, classes=classes, streamed=True,
    )  # fmt: skip
    items.report(loaded, args)
    return 0
