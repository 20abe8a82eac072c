"""What commands read and print."""

import json
import math
import sys
import textwrap
from argparse import ArgumentParser
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from oracle import progress


def read_file(path: str, largest: int) -> bytes:
    """Up to one byte more than `largest`, which is enough for the reader to refuse it."""
    with Path(path).open("rb") as file:
        return file.read(largest + 1)


def add_measure(parser: ArgumentParser) -> None:
    from oracle.measures import MEASURES, resolve

    def measure(name: str) -> str:
        try:
            return resolve(name).name
        except ValueError:
            return name  # for the parser to refuse, with the choices

    summary = f"what to split: {', '.join(MEASURES)} (default: entropy)"
    parser.add_argument(
        "--measure", default="entropy", choices=MEASURES, type=measure, metavar="NAME", help=summary
    )


def clear_bar() -> None:
    progress.report(1, "Done")


def _strict(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def print_json(result: Mapping[str, Any]) -> None:
    """Strict JSON: infinities are "inf" and "-inf", and what is undefined is null."""
    clear_bar()
    print(json.dumps(_strict(result), allow_nan=False))


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    if isinstance(value, Mapping):
        return ", ".join(f"{key}={_text(item)}" for key, item in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "undefined" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def print_result(quantities: Mapping[str, Any], sentences: Iterable[str] = ()) -> None:
    clear_bar()
    width = max(map(len, quantities), default=0)
    for name, value in _strict(quantities).items():
        print(f"{name:<{width}}  {_text(value)}")
    for sentence in filter(None, sentences):
        print("\n" + textwrap.fill(sentence, 100))


def print_notes(notes: Iterable[str]) -> None:
    clear_bar()
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
