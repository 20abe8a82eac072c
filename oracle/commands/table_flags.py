"""The flags that overrule how a table is read."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import suppress
from typing import Any

from oracle.commands.output import read_file
from oracle.io.tables import LARGEST_FILE, SEPARATORS, Table, read_table

_NAMES = {mark: name for name, mark in SEPARATORS.items()} | {"\\t": "tab"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how the table is read (worked out unless given)").add_argument
    add("--separator", choices=SEPARATORS, type=lambda word: _NAMES.get(word, word), help="or the character")
    add("--header", action=BooleanOptionalAction, help="whether the table's first row names its columns")
    add("--sheet", metavar="NAME", help="which sheet of an xlsx file")


def choices(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("separator", "header", "sheet")}


def read(path: str, args: Namespace, *wanted: str | None) -> Table:
    """The table at `path`. A first row that holds the `wanted` names is the header, though they be numbers."""
    content, names = read_file(path, LARGEST_FILE), set(filter(None, wanted))
    table = read_table(content, path, **choices(args))
    if args.header is None and not names <= set(table.columns):
        with suppress(ValueError):
            headed = read_table(content, path, separator=args.separator, header=True, sheet=args.sheet)
            return headed if names <= set(headed.columns) else table
    return table
