"""Means over seeds, and what they show in sentences."""

import html
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oracle.measures import Measure
from oracle.testbed import diagnosis
from oracle.testbed.columns import HIGHER_IS_BETTER, NOT_APPLICABLE, SCORES, meaning, terms
from oracle.testbed.paired import best, by_seed, mean_and_error, sign, with_error

_PRINTED = ("within_error", "between_error", "control_error", "divergence")


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    table: pd.DataFrame
    """A row for each task, size and method: `seeds` that succeeded, `failures`, the `diagnosis`, and each score's
    mean with its standard error over seeds, as `between_error` and `between_error_se`."""
    sentences: Mapping[str, str]
    """What is wrong with each method."""
    notes: tuple[str, ...]
    """The ranking with its ties, what wrong models do to the exact terms, and cautions."""
    caption: str

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()

    def __repr__(self) -> str:
        paragraphs = [
            textwrap.fill(text, 110, break_on_hyphens=False)
            for text in (self.caption, *self.sentences.values(), *self.notes)
        ]
        return "\n\n".join([self._printed().to_string(index=False), *paragraphs])

    def _repr_html_(self) -> str:
        texts = (self.caption, *self.sentences.values(), *self.notes)
        return self._printed().to_html(index=False) + "".join(f"<p>{html.escape(text)}</p>" for text in texts)

    def _printed(self) -> pd.DataFrame:
        table = self.table[self.table["diagnosis"] != _DOES_NOT_APPLY]
        scores = {score: list(map(with_error, table[score], table[f"{score}_se"])) for score in _PRINTED}
        return table[["task", "size", "method", "seeds"]].assign(**scores, diagnosis=table["diagnosis"])


_DOES_NOT_APPLY, _FAILED, _ONE_SEED = "does not apply", "failed", "one seed shows nothing"


def summarise(runs: pd.DataFrame, measure: Measure) -> Summary:
    table = pd.DataFrame([
        {"task": task, "size": size, "method": method} | _cell(own)
        for (task, size), together in runs.groupby(["task", "size"], sort=False)
        for method, own in together.groupby("method", sort=False)
    ])  # fmt: skip
    sentences = {
        method: " ".join(
            [*_verdict(method, table[table["method"] == method], measure), *_cautions(method, own)]
        )
        for method, own in runs.groupby("method", sort=False)
    }
    caption = f"Means ± standard errors over seeds{', in nats' * measure.in_nats}. " + " ".join(
        f"{score} is {meaning(score, measure)}." for score in _PRINTED
    )
    return Summary(table, sentences, (*_ranking(runs, measure), *_wrong_models(runs, measure)), caption)


def winners(runs: pd.DataFrame, score: str) -> list[str]:
    """On one task at one size, the best method and those that tie with it. One seed or method has none."""
    scores = by_seed(runs, score)
    return best(-scores if score in HIGHER_IS_BETTER else scores) if min(scores.shape) > 1 else []


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _not_applicable(runs: pd.DataFrame) -> pd.Series:
    return runs["failure"].astype(str).str.startswith(NOT_APPLICABLE, na=False)


def _cell(runs: pd.DataFrame) -> dict[str, object]:
    good = runs[runs["failure"].isna()]
    failures = len(runs) - len(good) - int(_not_applicable(runs).sum())
    if len(good) > 1:
        found = diagnosis.diagnose(good)
    else:
        found = _ONE_SEED if len(good) else _FAILED if failures else _DOES_NOT_APPLY
    cell = {"right_model": bool(runs["right_model"].iloc[0]), "seeds": len(good), "failures": failures}
    numbers: dict[str, float] = {}
    for score, values in zip(SCORES, good[list(SCORES)].to_numpy(float).T, strict=True):
        numbers[score], numbers[f"{score}_se"] = mean_and_error(values)
    return {**cell, "diagnosis": found, **numbers}


def _verdict(method: str, cells: pd.DataFrame, measure: Measure) -> Iterator[str]:
    if not (cells["seeds"] > 1).any():
        if cells["seeds"].any():
            yield f"{method}: one seed gives no standard error, so nothing can be said of it."
        elif not cells["failures"].any():
            yield f"{method}: does not apply to these tasks."
        return
    cells = cells[cells["seeds"] > 1]
    # Where the model is wrong, to differ from its posterior need be no fault.
    judged = cells[cells["right_model"]] if cells["right_model"].any() else cells
    of = f"{len(judged)} setting{'s' * (len(judged) > 1)}" + " with a right model" * (
        len(judged) < len(cells)
    )
    faults = Counter(judged["diagnosis"][judged["diagnosis"] != diagnosis.NO_FAULT]).most_common()
    if not faults:
        error = judged[["within_error", "between_error"]].to_numpy().max()
        same = error <= 1e-9 * judged["exact_between"].max()
        yield f"{method}: {'its terms are the exact ones' if same else 'these seeds show no fault'}, in {of}."
        return
    (commonest, count), rest = faults[0], [f"{fault} in {count}" for fault, count in faults[1:]]
    shown = judged[judged["diagnosis"] == commonest]
    example = shown.loc[(shown["within_error"] + shown["between_error"]).sort_values().index[len(shown) // 2]]
    where = (
        f"{'As an example of the first, on' if rest else 'On'} {example['task']} at size {example['size']}"
    )
    counts = "; ".join([f"{commonest} in {count} of {of}", *rest]) if len(judged) > 1 else commonest
    yield f"{method}: {counts}. {where}, {_evidence(example, measure)}."


def _evidence(cell: pd.Series, measure: Measure) -> str:
    within, between = terms(measure).values()
    if cell["diagnosis"] == diagnosis.TOO_FEW_MEMBERS:
        return (
            f"its {between} errs by {cell['between_error']:.2g} where the exact value is "
            f"{cell['exact_between']:.2g}, and as many exact draws ({cell['members']:.0f}) err by "
            f"{cell['control_error']:.2g}"
        )
    if cell["diagnosis"] in (diagnosis.MISPLACED, diagnosis.UNCLEAR):
        return (
            f"input by input its {within} errs by {cell['within_error']:.2g} and its {between} by "
            f"{cell['between_error']:.2g}, where the exact values average {cell['exact_within']:.2g} and "
            f"{cell['exact_between']:.2g}"
        ) + "; more seeds may show why" * (cell["diagnosis"] == diagnosis.UNCLEAR)
    if cell["diagnosis"] == diagnosis.OFF_CENTRE:
        return f"its {between} is {cell['between']:.3g}, but it should expect an error of {cell['posterior_risk']:.3g}"
    return (
        f"its {within} is {cell['within']:.3g} (exact: {cell['exact_within']:.3g}) and its {between} is "
        f"{cell['between']:.3g} (exact: {cell['exact_between']:.3g})"
    )


def _cautions(method: str, runs: pd.DataFrame) -> Iterator[str]:
    runs = runs[~_not_applicable(runs)]
    if len(failed := runs[runs["failure"].notna()]):
        first = failed.iloc[0]
        yield (
            f"{method} failed in {len(failed)} of {len(runs)} runs, which its means leave out. The first was on "
            f"{first['task']} at size {first['size']} with seed {first['seed']}: {first['failure']}"
        )
    if infinite := int(np.isinf(runs["divergence"]).sum()):
        yield (
            f"Its divergence is infinite in {infinite} of {len(runs)} runs, as when a class that can occur is "
            "given probability 0."
        )


def _ranking(runs: pd.DataFrame, measure: Measure) -> Iterator[str]:
    """Over the settings with a right model, of the methods that have a result in all of them."""
    runs = runs[runs["right_model"]] if runs["right_model"].any() else runs
    for term, words in terms(measure).items():
        scores = runs.pivot(index=["seed", "task", "size"], columns="method", values=f"{term}_error")
        scores = scores[runs["method"].unique()]
        scores = scores.loc[:, scores.notna().groupby(["task", "size"]).any().all()].dropna()
        settings = scores.groupby("seed").size()
        means = scores.groupby("seed").mean()[settings == settings.max()]
        if min(means.shape) < 2:
            continue
        places = []
        while len(means.columns):
            tied = best(means) or list(means.columns)
            names = [f"{method} ({with_error(*mean_and_error(means[method]))})" for method in tied]
            places.append(names[0] + (f", in a tie with {joined(names[1:])}" if names[1:] else ""))
            means = means.drop(columns=tied)
        over = f" over {settings.max()} settings" * int(settings.max() > 1)
        yield f"By mean error in the {words}{over}, the best is {'; then '.join(places)}."


def _wrong_models(runs: pd.DataFrame, measure: Measure) -> Iterator[str]:
    within, between = terms(measure).values()
    known = runs[~runs["right_model"] & runs["exact_between"].notna()]
    for task, own in known.groupby("task", sort=False):
        size = own["size"].max()
        worlds = own[own["size"] == size].drop_duplicates("seed")
        pairs = {
            f"its {between} is {{}} and its real error {{}}": ("exact_between", "exact_divergence"),
            f"its {within} is {{}} and the truth's {{}}": ("exact_within", "true_entropy"),
        }
        misses = [
            words.format(*(with_error(*mean_and_error(worlds[column])) for column in columns))
            for words, columns in pairs.items()
            if sign(worlds[columns[0]], worlds[columns[1]])
        ]
        found = (
            f"even the exact posterior's terms miss the truth: at size {size} {'; '.join(misses)}"
            if misses
            else f"the exact posterior's terms may miss the truth, though at size {size} these seeds do not show it"
        )
        yield f"On {task} the model is wrong (the truth is not drawn from its prior), and {found}."
