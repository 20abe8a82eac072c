"""The split of an ensemble's class predictions, item by item."""

import warnings
from typing import Any

import numpy as np

from oracle.ensembles import finite, float32, terms
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.labels import SCORES, Votes, log_mean_exp
from oracle.ensembles.layout import in_blocks
from oracle.ensembles.predictions import Predictions
from oracle.numerics import Array
from oracle.results import check_measure

_BLOCK = 2**19  # values


def decompose_ensemble(
    array: Any,
    layout: str,
    kind: str = "probabilities",
    measure: str = "entropy",
    *,
    jackknife: bool = False,
    labels: Any = None,
    vote_counts: Any = None,
    label_probabilities: Any = None,
    ignore_label: Any = None,
    classes: Any = None,
) -> EnsembleSplit:
    """Split each item's predictive uncertainty into parts within and between members, in nats.

    array: a NumPy array, memory map or CPU tensor. Rows within 0.02 of summing to 1 are renormalised.
    layout: the axes in order, such as "member item class". With no "class", each value is the probability
        or logit of class 1 of two. "member" and "item" may repeat; the results keep the item axes.
    kind: "probabilities" or "logits". Log-probabilities are logits.
    measure: "entropy", "variance" or "pairwise".
    jackknife: also estimate the `bias` and `standard_error` of the part between members (three or more).
    labels: a class number for each item, or several on one more axis (-1 pads). Gives `log_loss`, and with
        several votes `vote_entropy` and `vote_bias`.
    vote_counts: in place of labels, each item's number of votes for each class.
    """
    predictions = Predictions(array, layout, kind)
    given = {"labels": labels, "vote_counts": vote_counts, "label_probabilities": label_probabilities}
    given |= {"ignore_label": ignore_label, "classes": classes}
    votes = Votes(predictions, **given) if any(each is not None for each in given.values()) else None
    result = split(predictions, measure, jackknife=jackknife, votes=votes)
    for note in result.notes:
        warnings.warn(note, stacklevel=2)
    return result


def split(
    predictions: Predictions, measure: str = "entropy", *, jackknife: bool = False, votes: Votes | None = None
) -> EnsembleSplit:
    """As `decompose_ensemble`, but warnings stay in the result's notes."""
    check_measure(measure)
    members = predictions.members
    jackknife = jackknife and members >= finite.FEWEST_FOR_JACKKNIFE
    quick = measure == "entropy" and not jackknife and float32.suits(predictions)
    names = ["within", "between"]
    names += ["bias", "standard_error"] if jackknife else []
    names += [] if votes is None else ["log_loss", "vote_entropy", "vote_bias"][: 3 if votes.several else 1]
    columns = {name: np.empty(predictions.items) for name in names}

    def work(items: slice) -> None:
        with np.errstate(under="ignore"):
            found = (
                _mostly_single(predictions, items)
                if quick
                else _double(predictions, items, measure, jackknife)
            )
            if votes is not None:
                found |= votes.score(-log_mean_exp(predictions.logarithms(predictions.block(items))), items)
        for name, values in found.items():
            columns[name][items] = values

    values = _BLOCK if quick else _BLOCK // 8
    in_blocks(work, predictions.items, max(1, values // (members * predictions.classes)))
    ceiling = finite.ceiling(measure, members)
    np.clip(columns["between"], 0, ceiling, out=columns["between"])
    columns["total"] = columns["within"] + columns["between"]

    if votes is not None:
        columns |= {name: votes.masked(columns[name]) for name in names if name in SCORES}
    notes: tuple[str, ...] = (finite.ONE_MEMBER,) if members == 1 else ()
    notes += predictions.doubts
    return EnsembleSplit(
        **{name: predictions.shaped(values) for name, values in columns.items()},
        measure=measure,
        method="sums over the members in " + ("float32, or float64 where needed" if quick else "float64"),
        members=members,
        ceiling=ceiling,
        notes=notes + (votes.notes if votes else ()),
    )


def _mostly_single(predictions: Predictions, items: slice) -> dict[str, Array]:
    within, between, sure = float32.split(predictions, items)
    if not sure.all():
        rows = predictions.precise_rows(items, ~sure)
        within[~sure], shares = _by_entropy(rows, terms.mean_row(rows))
        between[~sure] = shares.mean(axis=0)
    return {"within": within, "between": between}


def _double(predictions: Predictions, items: slice, measure: str, jackknife: bool) -> dict[str, Array]:
    values = predictions.block(items)
    rows = predictions.normalised(values, items)
    drifts = None
    if measure == "entropy":
        mean = terms.mean_row(rows)
        within, shares = _by_entropy(rows, mean)
        drifts = terms.drifts(rows, mean) if jackknife else None
    elif measure == "variance":
        within = terms.gini(rows).mean(axis=0)
        gaps = rows - terms.mean_row(rows)
        shares = np.einsum("mnk,mnk->mn", gaps, gaps)
    else:
        within = terms.entropy(rows).mean(axis=0)
        shares = terms.covariances(rows, predictions.logarithms(values))
    found = {"within": within, "between": shares.mean(axis=0)}
    if jackknife:
        found["bias"], found["standard_error"] = finite.jackknife(shares, drifts)
    return found


def _by_entropy(rows: Array, mean: Array) -> tuple[Array, Array]:
    """Expected entropy, and each member's share of mutual information."""
    shares = terms.divergences(rows, mean)
    total = terms.entropy(mean)
    # The subtraction saves a logarithm of every value, and is replaced where it loses three digits.
    within = total - shares.mean(axis=0)
    if (cancelled := within < total / 1024).any():
        within[cancelled] = terms.entropy(rows[:, cancelled]).mean(axis=0)
    return within, shares
