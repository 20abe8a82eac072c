"""An ensemble's terms as a table of items, and in words."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from oracle.ensembles.finite import FEWEST_FOR_JACKKNIFE, EnsembleSplit
from oracle.ensembles.labels import IN_NATS
from oracle.ensembles.predictions import Predictions
from oracle.experiments.base import Report
from oracle.io.predictions.files import Loaded
from oracle.measures import resolve
from oracle.messages import NEGATIVE_ENTROPY
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario
from oracle.scenarios.units import Unit, number

_EXTREME = 4  # items in each list


class Parts(NamedTuple):
    """What the parts within and between members are called under a measure: in a table, and in a sentence."""

    within: str
    between: str
    within_words: str
    between_words: str
    unit: str
    scale: float
    """From the library's unit to that one."""
    suffix: str
    """What follows a value in a sentence."""


def parts(name: str, unit: Unit, classes: bool = True) -> Parts:
    measure = resolve(name)
    within, between = (
        label.replace(measure.title, measure.noun)
        if label.startswith(measure.title)
        else label[0].lower() + label[1:]
        for label in (each.replace("hypotheses", "members") for each in measure.labels[1:])
    )
    if measure.in_nats:
        return Parts(*measure.keys[1:], within, between, unit.name, unit.convert(1.0), f" {unit.name}")
    own = measure.unit_for("classes" if classes else "reals")
    own = "squared probability" if classes and measure.unit.startswith("squared") else own
    return Parts(*measure.keys[1:], within, between, own, 1.0, "")


def parts_of(report: Report, scenario: Scenario) -> Parts:
    has_classes = "classes" in report.quantities or scenario.get("view.example") == "known"
    named = parts(scenario["measure"], scenario.unit, has_classes)
    if scenario.get("view.example") != "motorcycle":
        return named
    within, between = (
        words.replace("members", "curves") for words in (named.within_words, named.between_words)
    )
    return named._replace(within_words=within, between_words=between)


def item_terms(
    loaded: Loaded, measure: str, unit: Unit, items: slice | None = None, jackknife: bool = True
) -> tuple[dict[str, Array], EnsembleSplit]:
    """A flat column for each term, and the split: of all the items, or of a range of them."""
    result = loaded.posterior.split(measure, jackknife=jackknife, labels=loaded.labels, items=items)
    return _columns(result, unit), result


def _columns(result: EnsembleSplit, unit: Unit) -> dict[str, Array]:
    named = parts(result.measure, unit)
    terms = {"total": result.total, named.within: result.within, named.between: result.between}
    terms |= {"bias": result.bias, "standard_error": result.standard_error, "score": result.score}
    terms |= {name: getattr(result, name) for name in IN_NATS}
    scales = dict.fromkeys(IN_NATS, unit.convert(1.0))
    given = {name: values for name, values in terms.items() if values is not None}
    return {name: np.ravel(values) * scales.get(name, named.scale) for name, values in given.items()}


def summarise(loaded: Loaded, measure: str, unit: Unit, split: EnsembleSplit | None = None) -> Report:
    """The quantities are means over items.

    Findings keyed "note_read…" say what was read, "note_error…" speak of the standard error, and other "note…" warn.
    """
    source, classes = loaded.posterior.source, loaded.posterior.kind == "classes"
    result = split or item_terms(loaded, measure, unit)[1]
    named, columns = parts(measure, unit, classes), _columns(result, unit)
    means = {name: _mean(values) for name, values in columns.items() if np.ma.count(values)}
    items = pd.DataFrame({"item": loaded.items or np.arange(source.items)} | columns)
    quantities: dict[str, Any] = means | {
        "ceiling": result.ceiling * named.scale,
        "members": result.members,
        "items": source.items,
    }
    quantities |= {"classes": source.classes} if isinstance(source, Predictions) else {}

    findings = _findings(quantities, items, named, result.ceiling, bool(source.chain_length))
    findings |= _label_findings(loaded, quantities, items, unit, result.definition.noun)
    findings |= {f"note_read_{index}": note for index, note in enumerate(loaded.notes)}
    findings |= {
        f"note_{'error_' if 'standard error' in note else ''}{index}": note
        for index, note in enumerate(result.notes)
    }
    return Report(quantities, findings, {"items": items, "extremes": _extremes(items, named)})


def _mean(values: Array) -> float | None:
    """Over the items that have a value."""
    present = np.ma.compressed(values)
    present = present[~np.isnan(present)]
    with np.errstate(over="ignore"):
        return float(present.mean()) if len(present) else None


def _count(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _findings(
    values: Mapping[str, Any], items: pd.DataFrame, named: Parts, ceiling: float, chains: bool
) -> dict[str, str]:
    def show(value: float) -> str:
        return number(value) + named.suffix

    within, between, within_words, between_words = named[:4]
    members = _count(values["members"], "member")
    answer = (
        f"On average over {_count(values['items'], 'item')}, the total of {show(values['total'])} splits "
        f"into {within_words} {number(values[within])} and {between_words} {number(values[between])}. "
        f"Both parts describe the {members}, not the process behind the data."
    )
    if math.isinf(values[between]):
        answer += (
            f" The {between_words} is infinite for {_count(int(np.isinf(items[between]).sum()), 'item')}"
        )
        answer += ", where one member gives 0 to a class that another allows." if "classes" in values else "."
    limits = []
    if math.isfinite(values["ceiling"]):
        formulas = {" (log M)": math.log(values["members"]), " (1 − 1/M)": 1 - 1 / values["members"]}
        formula = next((text for text, value in formulas.items() if math.isclose(value, ceiling)), "")
        limits.append(
            f"With {members}, {between_words} cannot exceed {show(values['ceiling'])}{formula}; "
            f"the largest here is {number(items[between].max())}."
        )
    if values["members"] < FEWEST_FOR_JACKKNIFE:
        limits.append(f"A jackknife estimate of its bias needs {FEWEST_FOR_JACKKNIFE} members.")
    elif values.get("bias") is not None and math.isfinite(values["bias"]):
        error = values.get("standard_error")
        error = "" if error is None else f", and an item's value has a mean standard error of {number(error)}"
        limits.append(
            f"By the jackknife, infinitely many members like these would give about {show(-values['bias'])} "
            f"more {between_words} on average{error}. "
            + (
                "That allows for the draws' autocorrelation."
                if chains
                else "That assumes independent members."
            )
        )
    negative = {"negative": NEGATIVE_ENTROPY} if (items[within] < 0).any() else {}
    return {"answer": answer, **negative, "limits": " ".join(limits)}


def _label_findings(
    loaded: Loaded, means: Mapping[str, Any], items: pd.DataFrame, unit: Unit, noun: str
) -> dict[str, str]:
    if not loaded.labels:
        return {}
    if not loaded.labels.labelled:
        return {"log_loss": "Every item's label is ignored, so there is no log loss."}
    scores = [f"a log loss of {number(means['log_loss'])} {unit.name}"] if "log_loss" in means else []
    if "score" in means:
        scores.append(f"a {'squared error' if noun == 'variance' else noun} of {number(means['score'])}")
    loss = f"Against the labels, the mean prediction has {' and '.join(scores)}."
    if ignored := len(items) - loaded.labels.labelled:
        loss += f" That leaves out {_count(ignored, 'item')} with an ignored label, or none."
    if "log_loss" in items and (impossible := int(np.isinf(items["log_loss"]).sum())):
        loss += f" For {_count(impossible, 'item')}, every member rules out a label that was given."
    if "vote_entropy" not in means:
        return {"log_loss": loss}
    against = f", against an expected entropy of {number(means.get('expected_entropy'))}"
    votes = (
        f"The votes' own entropy averages {number(means['vote_entropy'])} {unit.name}"
        f"{against if 'expected_entropy' in means else ''}. Few votes understate the voters' true entropy: "
        f"with {number(loaded.labels.mean_votes)} an item on average, by about {number(-means['vote_bias'])} "
        "(Miller–Madow), and by more where classes that voters might choose drew no vote."
    )
    return {"log_loss": loss, "votes": votes}


def _extremes(items: pd.DataFrame, named: Parts) -> pd.DataFrame:
    within, between, within_words, between_words = named[:4]
    orders = {f"most {between_words}": -items[between], f"most {within_words}": -items[within]}
    orders["least total"] = items["total"]
    if "log_loss" in items:
        orders["most log loss"] = -items["log_loss"].dropna()
    rows = {name: order.sort_values(kind="stable").index[:_EXTREME] for name, order in orders.items()}
    extremes = items.loc[np.concatenate(list(rows.values()))].reset_index(drop=True)
    extremes.insert(0, "extreme", np.repeat(list(rows), [len(each) for each in rows.values()]))
    return extremes
