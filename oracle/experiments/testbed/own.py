"""A visitor's own table of runs, graded from the file alone: it holds the exact values too."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oracle.experiments.base import Report
from oracle.experiments.testbed.trial import SIZES, in_unit
from oracle.io.tables import Table, numerals
from oracle.messages import listed, quoted
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit
from oracle.testbed import Evaluation, columns, tasks
from oracle.testbed.paired import mean_and_error, with_error

MOST_METHODS = 20
MOST_SETTINGS = 200
_LONGEST_LABEL = 24
_MOST_FAILURES = 5  # that are named
_ALWAYS_SCORED = ["exact_within", "exact_between", "divergence"]


class Setting(NamedTuple):
    task: str
    size: int

    def __str__(self) -> str:
        return f"{self.task} at size {self.size}"

    @property
    def is_on_page(self) -> bool:
        """Whether the page's own controls can choose it."""
        return self.size in SIZES and self.task in [task.name for task in tasks()]


@lru_cache(maxsize=8)
def read_runs(table: Table) -> Evaluation:
    """As `Evaluation(pd.read_csv(...))`, from a table that may have been through a spreadsheet."""
    if missing := [column for column in columns.REQUIRED if column not in table.columns]:
        raise ValueError(f"This is not a table of runs: it lacks the columns {listed(missing)}.")
    runs = pd.DataFrame({column: table.cells(column) for column in ("method", "task", "measure")})
    for column in table.columns:
        if column in columns.TEXTS:
            runs[column] = [math.nan if numerals.is_missing(cell) else cell for cell in table.cells(column)]
        elif column in (*columns.SCORES, "size", "seed", "right_model", "version"):
            runs[column] = table.floats(column, observed=False)
    keys = runs[["size", "seed", "right_model"]]
    faults = {
        "lacks its method or task": (runs[["method", "task"]] == "").any(axis=1),
        "needs whole numbers for size and seed, and True or False for right_model": ~(
            keys.ge(0) & keys.lt(2**32) & keys.eq(keys.round())
        ).all(axis=1),
        "repeats an earlier method, task, size and seed": runs.duplicated(list(columns.KEYS)),
        "has no failure, yet lacks its scores": runs["failure"].isna()
        & runs[_ALWAYS_SCORED].isna().any(axis=1),
    }
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            raise ValueError(f"Row {table.rows[is_faulty][0]} {fault}.")
    try:
        result = Evaluation(runs.astype({"size": int, "seed": int, "right_model": bool}))
    except ValueError as error:
        raise ValueError(f"These runs cannot be graded: {error}.") from None
    counts = (
        ("methods", runs["method"].nunique(), MOST_METHODS),
        ("tasks and sizes", len(settings(result)), MOST_SETTINGS),
    )
    for what, count, most in counts:
        if count > most:
            raise ValueError(f"The page shows runs of up to {most} {what}, and these have {count:,}.")
    return result


def settings(own: Evaluation) -> list[Setting]:
    return [
        Setting(task, int(size)) for task, size in own.runs[["task", "size"]].drop_duplicates().to_numpy()
    ]


def shown_setting(own: Evaluation, scenario: Scenario, chosen: str | None = None) -> Setting:
    """The one chosen from the file's, or the page's own if the file has it, or else the nearest to that."""
    held, here = settings(own), Setting(scenario["task"], scenario["size"])
    picked = next((each for each in held if str(each) == chosen), None)
    if picked and not (picked.is_on_page and here in held):
        return picked
    return min(
        held, key=lambda each: (each.task != here.task, abs(math.log1p(each.size) - math.log1p(here.size)))
    )


def to_compare(own: Evaluation, setting: Setting, most_seeds: int) -> dict[str, Any]:
    """The page's settings that put the built-in methods on the same problems, as far as they can."""
    if not setting.is_on_page:
        return {}
    seeds = sorted(_at(own, setting)["seed"].unique().tolist())
    is_range = 1 < len(seeds) <= most_seeds and seeds[-1] - seeds[0] == len(seeds) - 1 and seeds[-1] < 10**6
    return setting._asdict() | ({"seed": seeds[0], "seeds": len(seeds)} if is_range else {})


def graded(own: Evaluation, setting: Setting, unit: Unit, built_in: pd.DataFrame) -> Report:
    """The runs of one task and size, over all their seeds. `built_in` holds the page's own runs, in nats."""
    measure, runs = own.measure, _at(own, setting)
    unit_name = unit.name if measure.in_nats else ""
    peers = (
        built_in
        if measure.name == "entropy" and _are_same_problems(runs, setting, built_in)
        else built_in[:0]
    )
    if measure.in_nats:
        runs, peers = in_unit(runs, unit), in_unit(peers, unit)
    summary = Evaluation(runs, measure).summary()
    table = summary.table.set_index("method")
    words = columns.terms(measure)
    findings = {"answer": _answer(table, setting, words["between"], unit_name)}
    findings |= {f"method {place}": text for place, text in enumerate(summary.sentences.values())}
    findings["ranking"] = " ".join(summary.notes)
    if len(peers):
        findings["peers"] = (
            f"The built-in methods are shown over the page's {peers['seed'].nunique()} repeats."
        )
    findings["failures"] = _failures(own.runs)
    terms = {
        f"method {place}": _terms(row, words)
        for place, (_, row) in enumerate(table.iterrows())
        if row["seeds"]
    }
    labels = _labels(list(table.index))
    together = pd.concat(
        [runs[runs["failure"].isna()].assign(method=lambda some: some["method"].map(labels)), peers]
    )
    return Report(
        {"unit": unit_name, "within": words["within"], "between": words["between"]},
        findings,
        {"errors": _errors(together)} | terms,
    )


def _at(own: Evaluation, setting: Setting) -> pd.DataFrame:
    return own.runs[(own.runs["task"] == setting.task) & (own.runs["size"] == setting.size)]


def _are_same_problems(runs: pd.DataFrame, setting: Setting, built_in: pd.DataFrame) -> bool:
    """A task of one's own may have a built-in name. The tolerance allows for a spreadsheet's rounding."""
    if not len(built_in) or setting != (built_in["task"].iloc[0], built_in["size"].iloc[0]):
        return False
    exact = ["exact_within", "exact_between", "exact_divergence"]
    theirs, ours = (each.groupby("seed")[exact].first().dropna() for each in (runs, built_in))
    theirs, ours = theirs.align(ours, join="inner")
    return len(ours) > 0 and np.allclose(theirs, ours, rtol=0.01, atol=0.0051)


def _shown(row: pd.Series, score: str) -> str:
    return with_error(row[score], row[f"{score}_se"])


def _answer(table: pd.DataFrame, setting: Setting, between: str, unit: str) -> str:
    def amount(row: pd.Series, score: str) -> str:
        return f"{_shown(row, score)} {unit}".strip()

    scored = table[table["seeds"] > 0]
    if not len(scored):
        return f"Your runs on {setting} hold no result."
    fullest = scored.loc[scored["seeds"].idxmax()]
    parts = [f"Your runs, on {setting}: the exact {between} averages {amount(fullest, 'exact_between')}."]
    for method, row in scored.sort_values("between_error", kind="stable").iterrows():
        seeds = f"{row['seeds']} seeds" if row["seeds"] > 1 else "1 seed"
        if math.isnan(row["between"]):
            result = f"gives no terms, and has a real error of {amount(row, 'divergence')}"
        else:
            result = f"misses it by {amount(row, 'between_error')}"
        parts.append(f"{quoted(method, 200)} {result} over {seeds}: {row['diagnosis']}.")
    return " ".join(parts)


def _terms(row: pd.Series, words: dict[str, str]) -> pd.DataFrame:
    """One method's, as text."""
    shown = {
        words["within"]: ("within", "exact_within", "within_error"),
        words["between"]: ("between", "exact_between", "between_error"),
        "real error": ("divergence", "exact_divergence", None),
    }
    rows = [
        [name, *(_shown(row, score) if score else "" for score in scores)] for name, scores in shown.items()
    ]
    return pd.DataFrame(rows, columns=["Mean", "Yours", "Exact", "Error"])


def _errors(runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for method, own in runs.groupby("method", sort=False):
        row: dict[str, Any] = {"method": method}
        for score in ("within_error", "between_error"):
            mean, error = mean_and_error(own[score])
            row |= {score: mean, f"{score}_low": mean - error, f"{score}_high": mean + error}
        rows.append(row)
    return pd.DataFrame(rows)


def _labels(methods: list[str]) -> dict[str, str]:
    """Short enough for a chart, and numbered where shortened, so that they stay distinct."""
    half = _LONGEST_LABEL // 2 - 2
    return {
        name: f"{name} (yours)"
        if len(name) <= _LONGEST_LABEL
        else f"{name[:half]}…{name[-half:]} (yours, {number})"
        for number, name in enumerate(methods, 1)
    }


def _failures(runs: pd.DataFrame) -> str:
    failed = runs[runs["failure"].notna() & ~columns.is_not_applicable(runs)]
    if not len(failed):
        return ""
    groups = failed.groupby(["method", "task", "size"], sort=False)
    named = [
        f"{quoted(method, 200)} on {Setting(task, size)}, seed {', '.join(map(str, own['seed'][:20]))} "
        f"({own['failure'].iloc[0][:200]})"
        for (method, task, size), own in list(groups)[:_MOST_FAILURES]
    ]
    more = "; and others" if len(groups) > _MOST_FAILURES else ""
    return f"{len(failed)} of your {len(runs)} runs failed, and the means leave them out: {'; '.join(named)}{more}."
