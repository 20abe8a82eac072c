"""A verdict on the labels, and the split's sensitivity to the prior, as parts of a report."""

import math

import numpy as np
import pandas as pd

from oracle.ensembles.power_scaling import Sensitivity, sensitivity
from oracle.experiments.base import Report
from oracle.experiments.ensemble.summary import Parts
from oracle.io.predictions.files import Loaded
from oracle.measures import resolve
from oracle.results import Split
from oracle.scenarios.units import number
from oracle.truths.verdict import Verdict, compare_outcomes
from oracle.truths.verdict.chart import TERMS, drawable


def verdict_on(loaded: Loaded, measure: str, split: Split | None = None) -> Verdict | None:
    """None without labels that are outcomes. `split` is the posterior's, if it is known already."""
    if not (loaded.labels and loaded.labels.outcomes and loaded.labels.labelled):
        return None
    return compare_outcomes(loaded.posterior, loaded.labels.outcomes, resolve(measure), split).summary()


def sensitivity_of(loaded: Loaded, measure: str) -> Sensitivity | None:
    if loaded.log_prior is None:
        return None
    return sensitivity(loaded.posterior, loaded.log_prior, measure=measure)


def in_unit(verdict: Verdict, named: Parts) -> Verdict:
    return verdict.in_unit(named.unit, named.scale)


def verdict_report(verdict: Verdict, named: Parts) -> Report:
    """The first finding answers both questions. An estimate is None where there are only bounds."""
    verdict = in_unit(verdict, named)
    noise, error, *basis = verdict.sentences
    quantities: dict[str, float | None] = {}
    tables, bins = {"verdict": verdict.table.reset_index(names="term")}, verdict.bins()
    for term in TERMS:
        estimate, _, low, high = map(float, verdict.table.loc[term])
        quantities |= {
            term: None if math.isnan(estimate) else estimate,
            f"{term}_low": low,
            f"{term}_high": high,
        }
        tables[f"{term}_bins"], tables[f"{term}_diagonal"] = drawable(bins, term)
    findings = {"verdict": f"{noise} {error}", "basis": " ".join(basis)}
    if np.isinf(bins[["low", "high"]]).any(axis=None):
        findings["open_bars"] = "A bar that reaches the edge of its chart has no limit there."
    return Report(quantities, findings, tables)


def prior_report(found: Sensitivity, named: Parts) -> Report:
    """Means over the items, at each power of the prior and at 1."""
    unscaled, powers = found.unscaled, np.append(found.powers, 1)
    table = pd.DataFrame({"power": powers, "pareto_k": np.append(found.pareto_k, np.nan)})
    for name, scaled, own in (
        (named.within, found.within, unscaled.within),
        (named.between, found.between, unscaled.between),
    ):
        table[name] = np.append(scaled.reshape(len(scaled), -1).mean(axis=1), np.mean(own)) * named.scale
    table = table.sort_values("power", ignore_index=True)
    slopes = {
        f"{named.within}_slope": float(np.mean(found.within_slope)) * named.scale,
        f"{named.between}_slope": float(np.mean(found.between_slope)) * named.scale,
    }
    supported = table.dropna(subset=named.between)
    first, last = supported.iloc[0], supported.iloc[-1]
    sentences = [
        f"From the prior to the power {first['power']:g} to the power {last['power']:g}, {named.between_words} goes "
        f"from {number(first[named.between])} to {number(last[named.between])}{named.suffix} on average, and "
        f"{named.within_words} from {number(first[named.within])} to {number(last[named.within])}."
        if len(supported) > 1
        else "These draws support no other power of the prior.",
        *(
            f"The power {power:g} has no values: {cause}."
            for power, cause in zip(found.powers, found.causes, strict=True)
            if cause
        ),
    ]
    defined = {name: None if math.isnan(slope) else slope for name, slope in slopes.items()}
    return Report(defined, {"prior": " ".join(sentences)}, {"powers": table})


def joined(*reports: Report) -> Report:
    """All that these hold, in their order."""
    return Report(
        {name: value for each in reports for name, value in each.quantities.items()},
        {name: value for each in reports for name, value in each.findings.items()},
        {name: value for each in reports for name, value in each.tables.items()},
    )
