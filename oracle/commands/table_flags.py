"""The flags that state how a table is read."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from typing import Any

from oracle.commands.output import read_file
from oracle.io.tables import DECIMALS, LARGEST_FILE, SEPARATORS, Reading, Table, numerals, read_table

_NAMES = {mark: name for name, mark in SEPARATORS.items()} | {"\\t": "tab"}
_MARKS = {mark: name for name, mark in DECIMALS.items()}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "how the table is read (needed only where the file leaves a doubt)"
    ).add_argument
    add("--separator", choices=SEPARATORS, type=lambda word: _NAMES.get(word, word), help="or the character")
    add("--header", action=BooleanOptionalAction, help="whether the table's first row names its columns")
    add("--sheet", metavar="NAME", help="which sheet of an xlsx file")
    add("--decimal", choices=DECIMALS, type=lambda word: _MARKS.get(word, word), help="the decimal mark")
    add("--rows", metavar="RANGES", help="the rows that hold the data, as an editor numbers them: 2-5,7")
    add("--comments", action=BooleanOptionalAction, help="whether a row such as '#metoo,12' is a comment")
    add("--row-names", action=BooleanOptionalAction, help="whether the header lacks a cell for row names")


def choices(args: Namespace) -> dict[str, Any]:
    """The flags that were given, as keywords of `read_table`."""
    return {each.name: value for each in fields(Reading) if (value := getattr(args, each.name)) is not None}


def read(path: str, args: Namespace, *wanted: str | None) -> Table:
    """The table at `path`. A first row that holds the `wanted` names is the header, though they be numbers."""
    content, names, stated = read_file(path, LARGEST_FILE), set(filter(None, wanted)), choices(args)
    if any(map(numerals.is_number, names)):
        stated = {"header": True} | stated
    return read_table(content, path, **stated)
