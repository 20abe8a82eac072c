"""CmdStan's CSV output: one chain, with its settings in comments, and perhaps its warm-up."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from oracle.io.predictions.source import File
from oracle.io.tables.limits import MOST_COLUMNS
from oracle.messages import Question, quoted
from oracle.numerics import Array

_SETTING = re.compile(r'"?#\s*(\w+)\s*=\s*([^\s,;"]+)')
_COMMENT = re.compile(r'"?#(?!N/A|[A-Z/0]+[!?])')  # but not a spreadsheet's error
_SMALL = 2_000_000  # bytes


def _start(file: File) -> bytes:
    with file.open() as stream:
        return stream.read(10**6)


def has_settings(file: File) -> bool:
    return bool(re.search(rb'^(\xef\xbb\xbf)?"?#\s*stan_version_major', _start(file), re.M))


def has_log_density(file: File) -> bool:
    """Whether the first line names lp__, as it still does once Stan's comments are removed."""
    return bool(re.match(rb'.*\blp__"?,', _start(file)))


def is_stan(file: File) -> bool:
    """Whether it is read here: it has Stan's settings, or has lost them and is too large for other tables."""
    if has_settings(file) or not has_log_density(file):
        return has_settings(file)
    with file.open() as stream:
        return stream.readline().count(b",") >= MOST_COLUMNS or stream.seek(0, io.SEEK_END) > _SMALL


def _lines(file: File) -> Iterator[tuple[int, str]]:
    with io.TextIOWrapper(file.open(), "utf-8-sig", "replace") as stream:
        yield from ((number, line.strip()) for number, line in enumerate(stream, 1) if line.strip(",; \t\n"))


def _header(file: File) -> tuple[int, list[str], str]:
    """Its line's number, its names, and the separator, which a spreadsheet may have changed."""
    lines = list(islice(((number, line) for number, line in _lines(file) if not _COMMENT.match(line)), 5))
    number, line = next((each for each in lines if "lp__" in each[1]), lines[0] if lines else (0, ""))
    separator = max(",;\t", key=line.count)
    return number, _cells(line, separator), separator


def column_names(file: File) -> list[str]:
    return _header(file)[1]


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # a cell far too long to be a number
        return []


def read(file: File, columns: Sequence[str], knows_warmup: bool = False) -> tuple[Array, Array, list[str]]:
    """The draws after warm-up, (draw, column); their lines' numbers; and what was left out."""
    start, names, separator = _header(file)
    places = {name: at for at, name in enumerate(names)}
    wanted, lines = [places[name] for name in columns], []
    _refuse_diagnostics(file, names)
    settings: dict[str, str] = {}
    rows: list[Array] = []
    adapted = None
    for number, line in _lines(file):
        if _COMMENT.match(line):
            adapted = len(rows) if "Adaptation terminated" in line else adapted
            if setting := _SETTING.match(line):
                settings.setdefault(*setting.groups())
        elif number > start:
            lines.append(number)
            rows.append(
                _row(_cells(line, separator), len(names), wanted, f"Line {number} of {quoted(file.name)}")
            )
            if len(rows) * len(wanted) * 8 > file.largest:
                raise ValueError(
                    f"{quoted(file.name)} holds over {file.largest / 1e6:,.0f} MB of these draws."
                )
    if settings.get("method") == "generate_quantities" and not knows_warmup:
        raise Question(
            f"{quoted(file.name)} is the output of generate_quantities, which repeats any warm-up that the fit "
            f"saved, and does not record it. How many of its {len(rows):,} rows are warm-up?",
            {"None, as by Stan's default": {"warmup": 0}, "The first so many": {"warmup": ...}},
        )
    skipped, why = _not_draws(settings, adapted)
    if len(rows) <= skipped:
        raise ValueError(f"{quoted(file.name)} holds no draws{' after its warm-up' if rows else ''}.")
    notes = [f"Left out of {quoted(file.name)}: {why}."] if skipped else []
    return np.array(rows[skipped:]), np.array(lines[skipped:]), notes


def _refuse_diagnostics(file: File, names: list[str]) -> None:
    """That file has each parameter's position, then its momentum p_ and its gradient g_."""
    own = [name for name in names if not name.endswith("__")]
    positions = own[: len(own) // 3]
    if own and own == [prefix + name for prefix in ("", "p_", "g_") for name in positions]:
        raise ValueError(
            f"{quoted(file.name)} is CmdStan's diagnostic file, whose values are on the unconstrained scale. Give "
            "the sampler's output file."
        )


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
