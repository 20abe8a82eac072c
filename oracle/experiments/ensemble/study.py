"""What the page shows of an ensemble: its summary, a plot's worth of items, and smaller ensembles of it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from oracle import progress
from oracle.ensembles.categorical import Ensemble
from oracle.ensembles.finite import EnsembleSplit
from oracle.ensembles.power_scaling import Sensitivity
from oracle.ensembles.predictions import Predictions
from oracle.experiments.base import Queue, Report
from oracle.experiments.ensemble import judging
from oracle.experiments.ensemble.summary import parts_of, summarise
from oracle.experiments.measure import require_suitable
from oracle.io.predictions.files import Loaded
from oracle.measures import resolve
from oracle.numerics import Array
from oracle.scenarios.scenario import Scenario
from oracle.truths.verdict import Verdict

LARGEST_UPLOAD = 25  # MB
LARGEST_ARRAY = 50_000_000  # bytes
MOST_VALUES = 12_500_000
MOST_ITEMS = 100_000
MOST_PER_ITEM = 1_000_000  # members × classes
MOST_DRAWN = 400_000  # members × items, where each member is a distribution of counts or reals
MOST_AXES = 6
LIMITS = (
    f"Up to {LARGEST_UPLOAD} MB ({LARGEST_ARRAY // 10**6} MB unpacked), {MOST_VALUES:,} values, "
    f"{MOST_ITEMS:,} items, and {MOST_PER_ITEM:,} members × classes. "
    f"Gaussian members and draws may have {MOST_DRAWN:,} members × items."
)
MOST_PLOTTED = 2000
_SUBSET_VALUES = 500_000  # a small ensemble is shuffled and regrouped until it has given this many


class Analysis(NamedTuple):
    """The costly results, which no unit or seed changes."""

    split: EnsembleSplit
    verdict: Verdict | None
    sensitivity: Sensitivity | None


def queue(loaded: Loaded) -> Queue:
    given = loaded.posterior.source
    return (
        "long"
        if loaded.posterior.kind != "classes" and given.members * given.items > MOST_DRAWN / 10
        else "short"
    )


def split(loaded: Loaded, measure: str) -> Analysis:
    given = loaded.posterior.source
    classes = given.classes if isinstance(given, Predictions) else 0
    require_suitable(measure, loaded.posterior.kind)
    per_item, most = (given.members * classes, MOST_VALUES) if classes else (given.members, MOST_DRAWN)
    if per_item > MOST_PER_ITEM or given.items > MOST_ITEMS or per_item * given.items > most:
        size = f"{given.members:,} members and {given.items:,} items"
        size += f" of {classes:,} classes" if classes else ""
        raise ValueError(
            f"With {size}, this is too large for the page. {LIMITS} The command line takes any size."
        )
    progress.report(0.0, "Splitting each item")
    found = loaded.posterior.split(measure, jackknife=True, labels=loaded.labels)
    return Analysis(
        found, judging.verdict_on(loaded, measure, found), judging.sensitivity_of(loaded, measure)
    )


def study(
    loaded: Loaded,
    scenario: Scenario,
    smaller: tuple[Array, Array] | None = None,
    known: Analysis | None = None,
) -> Report:
    """`smaller` and `known` are what `against_size` and `split` give, if at hand. Only classes get "sizes"."""
    given, measure = loaded.posterior.source, scenario["measure"]
    found = known or split(loaded, measure)
    report = summarise(loaded, measure, scenario.unit, found.split)
    named = parts_of(report, scenario)
    random = np.random.default_rng(scenario["seed"])
    items = report.tables["items"]
    plotted, shown = items, "Each point is an item"
    if len(items) > MOST_PLOTTED:
        extreme = items["item"].isin(report.tables["extremes"]["item"]).to_numpy()
        plotted = items.iloc[np.argsort(random.random(len(items)) - extreme)[:MOST_PLOTTED]].sort_index()
        shown = f"The points are {MOST_PLOTTED:,} of the {len(items):,} items, the extreme ones among them"
    tables = {**report.tables, "plotted": plotted}
    if isinstance(given, Predictions) and loaded.posterior.weights is None:
        members, means = smaller or against_size(given, measure, random)
        # Averaged over all subsets of a size, the part within members is that of the whole ensemble.
        within, between = report.quantities[named.within], means * named.scale
        columns = {
            "members": members,
            named.within: within,
            named.between: between,
            "total": within + between,
        }
        tables["sizes"] = pd.DataFrame(columns)
    caption = f"{shown}. To the right, each member is unsure; higher up, the members disagree."
    return judging.joined(
        *([judging.verdict_report(found.verdict, named)] if found.verdict else []),
        Report(report.quantities, {**report.findings, "plotted": caption}, tables),
        *([judging.prior_report(found.sensitivity, named)] if found.sensitivity else []),
    )


def against_size(predictions: Predictions, measure: str, random: np.random.Generator) -> tuple[Array, Array]:
    """Some sizes, and the mean part between members over all items and random sub-ensembles of each."""
    members, values = predictions.members, predictions.read(slice(0, predictions.items))
    layout = "member item" if predictions.binary else "member item class"
    shuffles = min(max(_SUBSET_VALUES // values.size, 1), 100)
    orders = random.permuted(np.tile(np.arange(members), (shuffles, 1)), axis=1)
    sizes = np.unique(np.geomspace(1, members, 10).round().astype(int))
    means = np.zeros(len(sizes))
    for index, size in enumerate(sizes[1:], 1):
        progress.report(index / len(sizes), f"Ensembles of {size}")
        groups = orders[: 1 if size == members else None, : members - members % size].reshape(-1, size)
        # A few items at a time, as regrouping copies them.
        step = max(1, _SUBSET_VALUES // (groups.size * predictions.width))
        for start in range(0, predictions.items, step):
            part = values[:, start : start + step][groups.T].reshape(size, -1, predictions.width)
            smaller = Predictions(
                part[..., 0] if predictions.binary else part, layout, predictions.kind, checked=True
            )
            result = Ensemble.of(smaller).terms(resolve(measure))
            means[index] += np.sum(result.between / (len(groups) * predictions.items))
    return sizes, means
