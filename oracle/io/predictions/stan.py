"""CmdStan's CSV output: one chain, with its settings in comments, and perhaps its warm-up."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np

from oracle.io.predictions.source import File
from oracle.io.tables.rows import COMMENT
from oracle.messages import quoted
from oracle.numerics import Array

_SETTING = re.compile(r"#\s*(\w+)\s*=\s*(\S+)")


def is_stan(file: File) -> bool:
    """Such a file may be far larger than other tables."""
    with file.open() as stream:
        return bool(re.search(rb'^#\s*stan_version_major|\A.*\blp__"?,', stream.read(10**6), re.M))


def _lines(file: File) -> Iterator[tuple[int, str]]:
    with io.TextIOWrapper(file.open(), "utf-8-sig", "replace") as stream:
        yield from ((number, line.strip()) for number, line in enumerate(stream, 1) if line.strip(", \n"))


def column_names(file: File) -> list[str]:
    return _cells(next((line for _, line in _lines(file) if not COMMENT.match(line)), ""))


def _cells(line: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], skipinitialspace=True))]
    except csv.Error:  # a cell far too long to be a number
        return []


def read(file: File, columns: Sequence[str]) -> tuple[Array, list[str]]:
    """The draws after warm-up, (draw, column), and what was left out."""
    names = column_names(file)
    places = {name: at for at, name in enumerate(names)}
    wanted = [places[name] for name in (*columns, "divergent__") if name in places]
    settings: dict[str, str] = {}
    rows: list[Array] = []
    adapted, headed = None, False
    for number, line in _lines(file):
        if COMMENT.match(line):
            adapted = len(rows) if "Adaptation terminated" in line else adapted
            if setting := _SETTING.match(line):
                settings.setdefault(*setting.groups())
        elif headed:
            rows.append(_row(_cells(line), len(names), wanted, f"Line {number} of {quoted(file.name)}"))
            if len(rows) * len(wanted) * 8 > file.largest:
                raise ValueError(
                    f"{quoted(file.name)} holds over {file.largest / 1e6:,.0f} MB of these draws."
                )
        else:
            headed = True
    skipped, why = _not_draws(settings, adapted)
    if len(rows) <= skipped:
        raise ValueError(f"{quoted(file.name)} holds no draws{' after its warm-up' * bool(rows)}.")
    values = np.array(rows[skipped:])
    notes = [f"Left out of {quoted(file.name)}: {why}."] * bool(skipped)
    if divergent := np.count_nonzero(values[:, len(columns) :]):
        notes.append(
            f"In {quoted(file.name)}, {divergent:,} transitions diverged, so the draws may be biased."
        )
    return values[:, : len(columns)], notes


def _row(cells: list[str], width: int, wanted: list[int], place: str) -> Array:
    if len(cells) != width:
        raise ValueError(f"{place} has {len(cells):,} values for {width:,} columns. Did the sampler finish?")
    try:
        return np.array([float(cells[at]) for at in wanted])
    except ValueError:
        raise ValueError(
            f"{place} holds text among its numbers. Give each chain as a file of its own."
        ) from None


def _not_draws(settings: dict[str, str], adapted: int | None) -> tuple[int, str]:
    """How many of the first rows are not draws from the posterior, and what they are."""
    if settings.get("method") == "optimize":
        raise ValueError("This is the output of Stan's optimiser, which holds no draws.")
    if settings.get("method") == "variational":
        return 1, "the first row, which is the approximation's mean"
    if adapted is None:
        saved = settings.get("save_warmup") in ("1", "true") and settings.get("algorithm") != "fixed_param"
        iterations, thin = settings.get("num_warmup") or settings.get("warmup", ""), settings.get("thin", "1")
        if saved and not (iterations.isdecimal() and thin.isdecimal() and int(thin)):
            raise ValueError("The file says that its warm-up was saved, but not how long that was.")
        adapted = math.ceil(int(iterations) / int(thin)) if saved else 0
    return adapted, f"{adapted:,} rows of warm-up"
