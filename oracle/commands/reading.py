"""The flags by which `ensemble` and `draws` are told what their files hold."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from oracle.commands import table_flags
from oracle.io.predictions.options import MATCHES, Options

if TYPE_CHECKING:
    from oracle.io.predictions.source import File

_LARGEST_ARRAY = 2_000_000_000  # bytes, where it has to be held in memory
_FORMS = ("label_probabilities", "vote_counts", "labels")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--role", action="append", default=[], metavar="ROLE=COLUMN",
        help="what a column holds, such as item=image, label=y_test or ignore=date; may be repeated",
    )  # fmt: skip
    parser.add_argument("--items", default="", metavar="RANGE", help="take only these items, such as 1-100")
    add = parser.add_argument_group("labels").add_argument
    add("--labels", metavar="FILE", help="what was observed for each item: once, or by several raters")
    add("--label-probabilities", metavar="FILE", help="each item's one-hot or soft label")
    add("--vote-counts", metavar="FILE", help="each item's number of votes for each class")
    add("--ignore-label", metavar="LABEL", help="a label, such as 255, that marks a gap")
    add("--classes", metavar="A,B,…", help="the classes' names, in the order in which they are numbered")
    add("--labels-from", type=int, choices=(0, 1), help="the label of the first class")
    add("--match", choices=MATCHES, help="pair labels and items as the files list them, or sorted by id")
    add(
        "--read", action="append", default=[], metavar="labels:FLAG=VALUE",
        help="how the table of labels or inputs is read, such as labels:header=yes",
    )  # fmt: skip


def options(args: Namespace) -> Options:
    said = {each.name: getattr(args, each.name) for each in fields(Options) if hasattr(args, each.name)}
    said |= {name: tuple(value) for name, value in said.items() if isinstance(value, list)}
    said["classes"] = tuple(name.strip() for name in args.classes.split(",")) if args.classes else ()
    return Options(**said, label_form=next((form for form in _FORMS if getattr(args, form)), "labels"))


def files(args: Namespace, paths: list[str], *others: str | None) -> tuple[list["File"], "File | None"]:
    """The predictions and the labels. `others` are further paths that are read.

    The flags on how a table is read are for the predictions, or for the labels if those alone are a table.
    """
    if args.csv and (args.json or args.output):
        raise ValueError("--csv cannot go with --json or --output.")
    if args.no_jackknife and not (args.csv or args.output):
        raise ValueError("--no-jackknife goes with --csv or --output.")
    # An answer may name the file of --labels again, to say what it holds.
    labels = [path for form in _FORMS if (path := getattr(args, form))]
    if len(set(map(Path, labels))) > 1 or (args.label_probabilities and args.vote_counts):
        raise ValueError("Give only one of --labels, --label-probabilities and --vote-counts.")
    read = [path for path in (*paths, *labels, *others) if path and Path(path).exists()]
    if args.output and Path(args.output).exists() and any(map(Path(args.output).samefile, read)):
        raise ValueError("--output would overwrite a file that is being read.")
    choices = table_flags.choices(args)
    given = [file(args, path, "", choices) for path in paths]
    second = file(args, labels[0], "labels", {} if given[0].is_table else choices) if labels else None
    if choices and not any(each and each.is_table for each in (*given, second)):
        raise ValueError("--separator, --header and the like are for a CSV or xlsx file.")
    return given, second


def file(args: Namespace, path: str, table: str = "", choices: dict[str, object] | None = None) -> "File":
    from oracle.io.predictions.source import File, stated_reading

    return File(
        Path(path).name, Path(path), _LARGEST_ARRAY, (choices or {}) | stated_reading(args.read, table)
    )
