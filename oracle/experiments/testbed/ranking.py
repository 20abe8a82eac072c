"""The page's report: three rankings of the same methods, and where they disagree."""

import itertools
import math

import numpy as np
import pandas as pd

from oracle import progress
from oracle.experiments.base import Report
from oracle.experiments.testbed.trial import METHODS, in_unit, reference, trial
from oracle.measures import ENTROPY
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, number
from oracle.testbed import diagnosis
from oracle.testbed.columns import SCORES, joined
from oracle.testbed.paired import by_seed, lead, mean_and_error, sign

EXACT = "Exact posterior"
_TERMS = ["expected_entropy", "mutual_information", "true_entropy", "divergence"]
_JUDGES = {"auroc": ("Out-of-distribution AUROC", -1), "log_loss": ("Log loss", 1)}
"""Each one's name, and the sign that makes its lower values better."""


def run(scenario: Scenario) -> Report:
    task, size, unit = scenario["task"], scenario["size"], scenario.unit
    seeds = range(scenario["seed"], scenario["seed"] + scenario["seeds"])
    runs, along, unsuited = _trials(scenario, seeds)
    runs = runs.assign(task=task, size=size, log_loss=runs["true_entropy"] + runs["divergence"])
    grades = {score: by_seed(runs, score) for score in ("between_error", *_JUDGES)}
    # Less the exact posterior's, which removes the luck of the world.
    grades["log_loss"] = grades["log_loss"].sub(grades["log_loss"][EXACT], axis="index")
    ranking, others = _ranking(grades, unit), runs[runs["method"] != EXACT]

    findings = {"answer": _answer(grades["between_error"], runs["exact_between"].mean(), unit)}
    if unsuited:
        findings["unsuited"] = f"Left out, for want of a linear or logistic model: {joined(unsuited)}."
    findings |= {judge: _disagreement(grades, judge, unit) for judge in _JUDGES}
    if infinite := joined(list(ranking["method"][np.isinf(ranking["log_loss"])])):
        findings["undrawn"] = f"The log loss of {infinite} is infinite, and has no dot."
    findings["faults"] = _faults(others, unit)
    if unlike := [
        each.label for each in METHODS.values() if not each.takes_prior and each.label in grades["auroc"]
    ]:
        findings["priors"] = (
            f"The task's prior is not that of {joined(unlike)}, so a different prior and bad inference are not told "
            "apart there."
        )
    findings["truth"] = _against_truth(runs[runs["method"] == EXACT], task, size, unit)
    x = reference(task, size, seeds[0]).world.problem.x
    means = ranking.set_index("method")
    return Report(
        {
            f"{score}: {method}": _plain(means.loc[method, score])
            for score in grades
            for method in means.index
        },
        findings,
        {
            "along": along.assign(**{term: unit.convert(along[term]) for term in _TERMS}),
            "inputs": pd.DataFrame({"x": x[:, 0], "zero": 0.0, "dimensions": x.shape[1]}),
            "ranking": ranking,
            "runs": others.drop(columns="log_loss"),
        },
    )


def _trials(scenario: Scenario, seeds: range) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Every chosen baseline's runs, its terms along a line in the first world, and those that do not apply."""
    chosen: dict[str, tuple[str, int | None]] = {EXACT: ("exact", None)}
    for key, method in METHODS.items():
        if scenario[key]:
            chosen[method.label] = key, scenario["members"] if method.takes_members else None
    rows, along, unsuited = [], [], []
    work = list(itertools.product(seeds, chosen))
    for done, (seed, label) in enumerate(work):
        progress.report(
            done / len(work), f"Grading on data set {seed - seeds[0] + 1} of {len(seeds)}: {label}"
        )
        try:
            grades, terms = trial(scenario["task"], scenario["size"], seed, *chosen[label], seed == seeds[0])
        except NotImplementedError:
            unsuited.append(label)
            continue
        rows.append({"method": label, "seed": seed} | dict.fromkeys(SCORES, math.nan) | grades)
        if seed == seeds[0]:
            along.append(terms.assign(method=label))
    return pd.DataFrame(rows), pd.concat(along, ignore_index=True), list(dict.fromkeys(unsuited))


def _ranking(grades: dict[str, pd.DataFrame], unit: Unit) -> pd.DataFrame:
    """Each score's mean and bar."""
    order = grades["between_error"].mean().sort_values(kind="stable").index
    table = {"method": order}
    for score, values in grades.items():
        values = values.reindex(columns=order) if score == "auroc" else unit.convert(values[order])
        mean, error = np.array([mean_and_error(values[method]) for method in order]).T
        table |= {score: mean, f"{score}_low": mean - error, f"{score}_high": mean + error}
    return pd.DataFrame(table)


def _answer(errors: pd.DataFrame, exact: float, unit: Unit) -> str:
    errors = errors.drop(columns=EXACT)
    text = f"The exact mutual information averages {unit.show(exact, 2)}. "
    if not (found := lead(errors)):
        return text + "To compare a method with it, choose one that applies to this task, under “Methods”."
    first, ties, undecided = found
    means = errors.mean()
    if means[first] <= 1e-12:
        text += f"{first} matches it"
    elif len(means) > 1:
        text += f"The nearest method is {first}, which misses it by {unit.show(means[first], 2)}"
    else:
        text += f"The error of {first} is {unit.show(means[first], 2)}"
    text += f", in a tie with {joined(ties)}." if ties else "."
    if undecided:
        text += f" We cannot tell it from {joined(undecided)} in {len(errors)} repeats."
    if (last := means.idxmax()) not in (first, *ties, *undecided):
        text += f" The furthest is {last}, at {unit.show(means[last], 2)}."
    return text


def _disagreement(grades: dict[str, pd.DataFrame], judge: str, unit: Unit) -> str:
    """About the pair that the judge gets most wrong, among those whose errors differ beyond chance."""
    (name, direction), errors, scores = _JUDGES[judge], grades["between_error"], grades[judge]
    pairs = [
        pair
        for pair in itertools.permutations(scores.columns, 2)
        if sign(*errors[list(pair)].T.to_numpy()) < 0
    ]
    if not pairs:
        return f"{name} has nothing to disagree with: no two methods' errors differ beyond chance."
    pairs.sort(key=lambda pair: errors[pair[0]].mean() - errors[pair[1]].mean())
    verdicts = {pair: direction * sign(scores[pair[0]], scores[pair[1]]) for pair in pairs}
    (better, worse), verdict = max(verdicts.items(), key=lambda item: item[1])
    of = f"the {len(pairs)} pairs of methods" if len(pairs) > 1 else "the one pair of methods"
    if verdict < 0:
        return (
            f"{name} agrees on {'all of ' if len(pairs) > 1 else ''}{of} whose errors differ beyond chance."
        )
    show = (lambda value: number(value, 2)) if judge == "auroc" else unit.show
    values = f"{show(scores[worse].mean())} against {show(scores[better].mean())}"
    if judge == "log_loss":
        values += ", less the exact posterior's"
    finding = (
        f"ranks {worse} above {better}"
        if verdict
        else f"cannot tell {worse} from {better} in {len(errors)} repeats"
    )
    counts = [sum(each == kind for each in verdicts.values()) for kind in (1, 0)]
    return (
        f"{name} {finding} ({values}), though the first is further from the exact mutual information. Of {of} "
        f"whose errors differ beyond chance, it reverses {counts[0] or 'none'} and leaves {counts[1] or 'none'} undecided."
    )


def _faults(runs: pd.DataFrame, unit: Unit) -> str:
    sentences = []
    for method, own in in_unit(runs, unit).groupby("method", sort=False):
        name, findings = diagnosis.diagnose(own, ENTROPY)
        if findings:
            others = f" (also {joined([each.fault for each in findings[1:]])})" if findings[1:] else ""
            name += f", as {findings[0].evidence}{others}"
        elif name == diagnosis.CANNOT_TELL:
            name += f" in {len(own)} repeats"
        sentences.append(f"{method}: {name}.")
    return " ".join(sentences)


def _against_truth(exact: pd.DataFrame, task: str, size: int, unit: Unit) -> str:
    between, error = (unit.show(exact[column].mean(), 2) for column in ("exact_between", "exact_divergence"))
    numbers = f"its mutual information is {between} and its real error {error}"
    if reference(task, size, int(exact["seed"].iloc[0])).world.task.truth is None:
        return (
            "Each truth here is drawn from the model's prior. Averaged over endless truths, the exact posterior's "
            f"mutual information then equals its real error; over these {len(exact)}, {numbers}."
        )
    if sign(exact["exact_between"], exact["exact_divergence"]):
        return f"The model is wrong here, and even the exact posterior misses the truth: {numbers}."
    return f"The model is wrong here, though with these data the exact posterior does not clearly show it: {numbers}."


def _plain(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
