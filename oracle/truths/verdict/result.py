"""What `compare` gives for observed outcomes."""

from dataclasses import dataclass

import numpy as np

from oracle.measures import Measure
from oracle.numerics import Array
from oracle.outcomes import Outcomes
from oracle.outcomes.scores import score
from oracle.outcomes.tally import PAIR_SUMS
from oracle.posterior import Posterior
from oracle.results import Split


@dataclass(frozen=True, kw_only=True)
class OutcomeComparison(Split):
    """The posterior's own terms, and what each item's outcomes show. An item with too few of them is masked."""

    true_entropy: Array
    cross_entropy: Array
    divergence: Array


def compare_outcomes(posterior: Posterior, outcomes: Outcomes, measure: Measure) -> OutcomeComparison:
    matched, own = outcomes.match(posterior), posterior.decompose(measure)
    cross_entropy, true_entropy = np.full((2, matched.items), np.nan)
    for block in matched.blocks():
        tally = matched.tally(block)
        q = posterior.take(block if posterior.batch_shape else 0 * block).predictive
        cross_entropy[block] = tally.mean(score(measure, q, tally.item, tally.value))
        if measure in PAIR_SUMS:
            true_entropy[block] = tally.pair_mean(measure, posterior.kind)

    def shaped(values: Array) -> Array:
        return np.ma.array(values, mask=np.isnan(values), fill_value=np.nan).reshape(matched.shape)

    return OutcomeComparison(
        total=own.total,
        within=own.within,
        between=own.between,
        true_entropy=shaped(true_entropy),
        cross_entropy=shaped(cross_entropy),
        divergence=shaped(cross_entropy - true_entropy),
        measure=measure,
        unit=own.unit,
    )
