"""Means over seeds, and what they show in sentences."""

import html
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oracle.measures import Measure
from oracle.testbed import diagnosis
from oracle.testbed.columns import HIGHER_IS_BETTER, SCORES, is_not_applicable, joined, meaning, terms
from oracle.testbed.paired import Lead, by_seed, interval, lead, mean_and_error, sign, with_error

_PRINTED = ("within_error", "between_error", "control_error", "divergence")
_PRINTED_IF_KNOWN = ("inference_error", "prior_gap", "auroc")
BETTER = "Better than that"
_NO_DIFFERENT = 0.05  # as a share of the exact `between`
_DOES_NOT_APPLY, _FAILED = "does not apply", "failed"


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    table: pd.DataFrame
    """A row for each task, size and method: `seeds` that succeeded, `failures`, the `diagnosis`, all `findings`
    from the worst down with their `evidence`, and each score's mean with its standard error over seeds, as
    `between_error` and `between_error_se`."""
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
        scores = {score: list(map(with_error, table[score], table[f"{score}_se"])) for score in _shown(table)}
        return table[["task", "size", "method", "seeds"]].assign(**scores, diagnosis=table["diagnosis"])


def summarise(runs: pd.DataFrame, measure: Measure) -> Summary:
    table = pd.DataFrame([
        {"task": task, "size": size, "method": method} | _cell(own, measure)
        for (task, size), together in runs.groupby(["task", "size"], sort=False)
        for method, own in together.groupby("method", sort=False)
    ])  # fmt: skip
    sentences = {
        method: " ".join([*_verdict(method, table[table["method"] == method]), *_cautions(method, own)])
        for method, own in runs.groupby("method", sort=False)
    }
    caption = f"Means ± standard errors over seeds{', in nats' if measure.in_nats else ''}. " + " ".join(
        f"{score} is {meaning(score, measure)}." for score in _shown(table)
    )
    return Summary(table, sentences, (*_ranking(runs, measure), *_wrong_models(runs, measure)), caption)


def _standing(runs: pd.DataFrame, score: str) -> Lead | None:
    """Who leads on one task at one size. One seed or one method has no leader."""
    scores = by_seed(runs, score)
    return lead(-scores if score in HIGHER_IS_BETTER else scores) if min(scores.shape) > 1 else None


def winners(runs: pd.DataFrame, score: str) -> list[str]:
    """On one task at one size, the best method and those that tie with it."""
    return [found.first, *found.ties] if (found := _standing(runs, score)) else []


def undecided(runs: pd.DataFrame, score: str) -> list[str]:
    """On one task at one size, the methods that the seeds are too few to tell from the best."""
    return found.undecided if (found := _standing(runs, score)) else []


def _shown(table: pd.DataFrame) -> list[str]:
    return [*_PRINTED, *(score for score in _PRINTED_IF_KNOWN if table[score].notna().any())]


def _cell(runs: pd.DataFrame, measure: Measure) -> dict[str, object]:
    good = runs[runs["failure"].isna()]
    failures = len(runs) - len(good) - int(is_not_applicable(runs).sum())
    no_result = diagnosis.Diagnosis(_FAILED if failures else _DOES_NOT_APPLY)
    found = diagnosis.diagnose(good, measure) if len(good) else no_result
    cell = {
        "right_model": bool(runs["right_model"].iloc[0]),
        "seeds": len(good),
        "failures": failures,
        "diagnosis": found.name,
        "findings": tuple(each.fault for each in found.findings),
        "evidence": tuple(each.evidence for each in found.findings),
    }
    for score, values in zip(SCORES, good[list(SCORES)].to_numpy(float).T, strict=True):
        cell[score], cell[f"{score}_se"] = mean_and_error(values)
    return cell


def _verdict(method: str, cells: pd.DataFrame) -> Iterator[str]:
    if not (cells["seeds"] > 1).any():
        if cells["seeds"].any():
            yield f"{method}: cannot tell, since one seed gives no standard error."
        elif not cells["failures"].any():
            yield f"{method}: does not apply to these tasks."
        return
    cells = cells[cells["seeds"] > 1]
    # Where the model is wrong, to differ from its posterior need be no fault.
    judged = cells[cells["right_model"]] if cells["right_model"].any() else cells
    settings = f"{len(judged)} settings" if len(judged) > 1 else "1 setting"
    if len(judged) < len(cells):
        settings += " with a right model"
    faulty = judged[judged["findings"].map(len) > 0]
    if len(faulty):
        yield from _faults(method, faulty, settings if len(judged) > 1 else "")
    elif (judged["diagnosis"] == diagnosis.NO_FAULT).all():
        error = judged[["within_error", "between_error"]].to_numpy().max()
        is_exact = error <= 1e-9 * judged["exact_between"].max()
        yield f"{method}: {'its terms are the exact ones' if is_exact else 'these seeds show no fault'}, in {settings}."
    if unknown := int((judged["diagnosis"] == diagnosis.CANNOT_TELL).sum()):
        start = (
            "The seeds are too few to tell"
            if len(faulty)
            else f"{method}: cannot tell, as the seeds are too few,"
        )
        yield f"{start} in {unknown} of {settings}."
    if judged["between"].isna().any():
        yield "It gives a forecast without terms, so only that is graded."
    undeclared = faulty[faulty["prior_gap"].isna()]
    if set(undeclared["findings"].explode()) - {diagnosis.TOO_FEW_MEMBERS}:
        where = (
            ""
            if len(undeclared) == len(faulty)
            else f" on {joined(list(map(str, undeclared['task'].unique())))}"
        )
        yield f"It declares no prior{where}, so a different prior and bad inference are not told apart."


def _faults(method: str, cells: pd.DataFrame, settings: str) -> Iterator[str]:
    """Every fault with its numbers, from a typical one of the settings where it shows."""
    found = cells.explode(["findings", "evidence"])
    worst, shown = Counter(cells["diagnosis"]), Counter(found["findings"])
    faults = sorted(shown, key=lambda fault: (-worst[fault], -shown[fault]))
    if not settings:
        (worst_fault, evidence), *others = zip(found["findings"], found["evidence"], strict=True)
        yield f"{method}: {worst_fault}. On {cells['task'].iloc[0]} at size {cells['size'].iloc[0]}, {evidence}."
        yield from (f"Also {fault}: {evidence}." for fault, evidence in others)
        return
    counts = [f"{fault} in {shown[fault]}" for fault in faults]
    yield f"{method}: {'; '.join([f'{counts[0]} of {settings}', *counts[1:]])}."
    for fault in faults:
        where = found[found["findings"] == fault].sort_values("posterior_risk", kind="stable")
        example = where.iloc[len(where) // 2]
        yield f"{fault.capitalize()}, as on {example['task']} at size {example['size']}: {example['evidence']}."


def _cautions(method: str, runs: pd.DataFrame) -> Iterator[str]:
    runs = runs[~is_not_applicable(runs)]
    if infinite := int(np.isinf(runs["divergence"]).sum()):
        yield (
            f"Its divergence is infinite in {infinite} of {len(runs)} runs, as when a class that can occur is "
            "given probability 0."
        )
    if len(warned := runs["warnings"].dropna()):
        first_line = textwrap.shorten(str(warned.iloc[0]).partition("\n")[0], 200)
        yield f"{method} gave warnings in {len(warned)} of {len(runs)} runs, such as “{first_line}”."
    if len(failed := runs[runs["failure"].notna()]):
        first = failed.iloc[0]
        yield (
            f"{method} failed in {len(failed)} of {len(runs)} runs, which its means leave out. The first was on "
            f"{first['task']} at size {first['size']} with seed {first['seed']}: {first['failure']}"
        )


def _ranking(runs: pd.DataFrame, measure: Measure) -> Iterator[str]:
    """Over the settings with a right model, of the methods that have a result in all of them."""
    runs = runs[runs["right_model"]] if runs["right_model"].any() else runs
    keys = ["seed", "task", "size"]
    for term, words in terms(measure).items():
        scores = runs.pivot(index=keys, columns="method", values=f"{term}_error")[runs["method"].unique()]
        scores = scores.loc[:, scores.notna().groupby(["task", "size"]).any().all()].dropna()
        settings = scores.groupby("seed").size()
        is_complete = settings == settings.max()
        means = scores.groupby("seed").mean()[is_complete]
        if len(means) < 2 or not len(means.columns):
            continue
        if len(means.columns) > 1:
            over = f" over {settings.max()} settings" if settings.max() > 1 else ""
            if len(means) < runs["seed"].nunique():
                over += f", on the {len(means)} seeds that all methods completed"
            yield f"By mean error in the {words}{over}, the best is {'; then '.join(_places(means))}."
        if term == "between":
            exact = runs.groupby(keys)["exact_between"].first()[scores.index]
            yield _claiming_nothing(means, exact.groupby("seed").mean()[is_complete], words)


def _places(means: pd.DataFrame) -> Iterator[str]:
    named = {method: f"{method} ({with_error(*mean_and_error(means[method]))})" for method in means}
    while found := lead(means):
        place = named[found.first]
        if found.ties:
            place += f", in a tie with {joined([named[each] for each in found.ties])}"
        if found.undecided:
            place += f", though {len(means)} seeds cannot tell it from {joined(found.undecided)}"
        yield place
        means = means.drop(columns=[found.first, *found.ties])
    yield from (named[method] for method in means)


def against_nothing(errors: pd.DataFrame, exact: pd.Series) -> dict[str, list[str]]:
    """The methods, from the least error up, by how they compare with claiming no `between`. Rows are seeds."""
    groups: dict[str, list[str]] = {BETTER: [], "No different": [], "Worse": [], "Cannot tell": []}
    margin = _NO_DIFFERENT * exact.mean()
    for method in errors.mean().sort_values(kind="stable").index:
        low, high = interval(difference := errors[method] - exact)
        side = sign(errors[method], exact)
        if -margin <= low <= high <= margin or (side and abs(difference.mean()) <= margin):
            verdict = "No different"
        else:
            verdict = {-1: BETTER, 1: "Worse", 0: "Cannot tell"}[side]
        groups[verdict].append(str(method))
    return groups


def _claiming_nothing(errors: pd.DataFrame, exact: pd.Series, words: str) -> str:
    """A method that claims no `between` errs by the exact value, so this needs no run of one."""
    verdicts = [
        f"{verdict}: {joined(names)}." for verdict, names in against_nothing(errors, exact).items() if names
    ]
    return " ".join([f"To claim no {words} at all errs by {with_error(*mean_and_error(exact))}.", *verdicts])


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
