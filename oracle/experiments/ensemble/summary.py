"""An ensemble's terms as a table of items, and in words."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from oracle.ensembles.categorical import split
from oracle.ensembles.finite import FEWEST_FOR_JACKKNIFE
from oracle.experiments.base import Report
from oracle.io.predictions.files import Ensemble
from oracle.scenarios.units import Unit, number

# For each measure, the names of the parts within and between members: in a table, then in a sentence.
COLUMNS = {
    "entropy": ("expected_entropy", "mutual_information"),
    "variance": ("within", "between"),
    "pairwise": ("expected_entropy", "between"),
}
WORDS = {
    "entropy": ("expected entropy", "mutual information"),
    "variance": ("variance within members", "variance between members"),
    "pairwise": ("expected entropy", "pairwise KL"),
}
_EXTREME = 4  # items in each list
_LABEL_COLUMNS = ("log_loss", "vote_entropy", "vote_bias")


def unit_of(measure: str, unit: Unit) -> str:
    return "squared probability" if measure == "variance" else unit.name


def scale_of(measure: str, unit: Unit) -> float:
    return 1.0 if measure == "variance" else unit.convert(1.0)


def summarise(ensemble: Ensemble, measure: str, unit: Unit) -> Report:
    """The quantities are means over items. Findings whose key begins with "note" are warnings."""
    predictions, scale = ensemble.predictions, scale_of(measure, unit)
    result = split(predictions, measure, jackknife=True, votes=ensemble.votes)
    within, between = COLUMNS[measure]
    terms = {"total": result.total, within: result.within, between: result.between}
    terms |= {"bias": result.bias, "standard_error": result.standard_error}
    columns = {name: np.ravel(values) * scale for name, values in terms.items() if values is not None}
    for name in _LABEL_COLUMNS:
        if (values := getattr(result, name)) is not None:
            columns[name] = unit.convert(np.ravel(values))
    with np.errstate(over="ignore"):
        means = {name: float(values.mean()) for name, values in columns.items()}
    items = pd.DataFrame({"item": ensemble.items or np.arange(predictions.items)} | columns)
    counts = {"members": result.members, "items": predictions.items, "classes": predictions.classes}
    quantities = means | {"ceiling": result.ceiling * scale} | counts

    findings = _findings(quantities, items, measure, unit) | _label_findings(ensemble, means, items, unit)
    findings |= {f"note_{index}": note for index, note in enumerate(ensemble.notes + result.notes)}
    return Report(quantities, findings, {"items": items, "extremes": _extremes(items, measure)})


def _count(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _findings(values: Mapping[str, float], items: pd.DataFrame, measure: str, unit: Unit) -> dict[str, str]:
    def show(value: float) -> str:
        return number(value) + ("" if measure == "variance" else f" {unit.name}")

    (within, between), (within_words, between_words) = COLUMNS[measure], WORDS[measure]
    members = _count(values["members"], "member")
    answer = (
        f"On average over {_count(values['items'], 'item')}, the total of {show(values['total'])} splits "
        f"into {within_words} {number(values[within])} and {between_words} {number(values[between])}. "
        f"Both parts describe the {members}, not the process behind the data."
    )
    if math.isinf(values[between]):
        answer += (
            f" The {between_words} is infinite for {_count(int(np.isinf(items[between]).sum()), 'item')}, "
            "where one member gives 0 to a class that another allows."
        )
    limits = []
    if math.isfinite(values["ceiling"]):
        formula = {"entropy": " (log M)", "variance": " (1 − 1/M)"}.get(measure, "")
        limits.append(
            f"With {members}, {between_words} cannot exceed {show(values['ceiling'])}{formula}; "
            f"the largest here is {number(items[between].max())}."
        )
    if "bias" not in values:
        limits.append(f"A jackknife estimate of its bias and error needs {FEWEST_FOR_JACKKNIFE} members.")
    elif math.isfinite(values["bias"]):
        limits.append(
            f"By the jackknife, infinitely many members like these would give about {show(-values['bias'])} "
            f"more {between_words} on average, and an item's value has a mean standard error of "
            f"{number(values['standard_error'])}."
        )
    return {"answer": answer, "limits": " ".join(limits)}


def _label_findings(
    ensemble: Ensemble, means: Mapping[str, float], items: pd.DataFrame, unit: Unit
) -> dict[str, str]:
    if ensemble.votes is None:
        return {}
    loss = (
        f"Against the labels, the mean prediction has a log loss of {number(means['log_loss'])} {unit.name}."
    )
    if impossible := int(np.isinf(items["log_loss"]).sum()):
        loss += f" For {_count(impossible, 'item')}, every member rules out a label that was given."
    if not ensemble.votes.several:
        return {"log_loss": loss}
    against = f", against an expected entropy of {number(means.get('expected_entropy'))}"
    votes = (
        f"The votes' own entropy averages {number(means['vote_entropy'])} {unit.name}"
        f"{against if 'expected_entropy' in means else ''}. Few votes understate the voters' true entropy: "
        f"with {number(ensemble.votes.mean_cast)} an item on average, by about {number(-means['vote_bias'])} "
        "(Miller–Madow), and by more where classes that voters might choose drew no vote."
    )
    return {"log_loss": loss, "votes": votes}


def _extremes(items: pd.DataFrame, measure: str) -> pd.DataFrame:
    (within, between), (within_words, between_words) = COLUMNS[measure], WORDS[measure]
    orders = {f"most {between_words}": -items[between], f"most {within_words}": -items[within]}
    orders["least total"] = items["total"]
    if "log_loss" in items:
        orders["most log loss"] = -items["log_loss"]
    rows = np.argsort(list(orders.values()), kind="stable")[:, :_EXTREME]
    extremes = items.iloc[rows.ravel()].reset_index(drop=True)
    extremes.insert(0, "extreme", np.repeat(list(orders), rows.shape[1]))
    return extremes
