"""What `compare` gives for observed outcomes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from oracle.distributions import Distribution
from oracle.ensembles.finite import ONE_MEMBER
from oracle.ensembles.members import Members
from oracle.measures import Measure
from oracle.numerics import Array
from oracle.outcomes import Matched, Outcomes, Tally
from oracle.outcomes.observed import is_binary
from oracle.outcomes.scores import score
from oracle.outcomes.tally import PAIR_SUMS
from oracle.posterior import Posterior
from oracle.results import Split
from oracle.truths.verdict.evidence import Sample
from oracle.truths.verdict.passes import Items
from oracle.truths.verdict.summary import Verdict, judge

if TYPE_CHECKING:
    import altair
    import pandas


@dataclass(frozen=True, kw_only=True)
class OutcomeComparison(Split):
    """The posterior's own terms, and what each item's outcomes show. An item with too few of them is masked.

    One item's values are noisy. `summary()` gives their means with intervals, and the verdict.
    """

    true_entropy: "np.ma.MaskedArray"
    """An unbiased estimate of G(p*), from two outcomes or more, under the Brier score, the variance or the CRPS."""
    cross_entropy: "np.ma.MaskedArray"
    """The predictive's mean score on the item's outcomes."""
    divergence: "np.ma.MaskedArray"
    """`cross_entropy` less `true_entropy`: an unbiased estimate of the real error, so it may be negative."""
    outcomes: Array
    """How many the item has."""
    posterior: Posterior = field(repr=False, compare=False)
    matched: Matched = field(repr=False, compare=False)

    def summary(self) -> Verdict:
        """Whether the claimed noise is the true noise, and the claimed ignorance the real error.

        The result has a `table` of means with 95% intervals or bounds, `sentences`, and `findings`, which is empty
        if no fault is shown. It is the same at every call: its simulation is seeded.
        """
        return self._verdict

    def plot(self) -> "altair.TopLevelMixin":
        """An Altair chart of each claimed term against the measured one, in bins of the claim."""
        from oracle.truths.verdict import chart

        return chart.calibration(self.summary().bins(), self.unit)

    @cached_property
    def _verdict(self) -> Verdict:
        sizes = np.ravel(self.outcomes)
        if not sizes.any():
            raise ValueError("no item has an outcome, so there is nothing to judge")
        chosen = np.flatnonzero(sizes >= min(sizes.max(), 2))
        within, between, cross_entropy, true_entropy = (
            np.ravel(np.ma.getdata(each))[chosen]
            for each in (self.within, self.between, self.cross_entropy, self.true_entropy)
        )
        sample = Sample(
            posterior=self.posterior,
            entries=_entries(self.posterior, chosen),
            matched=self.matched,
            chosen=chosen,
            measure=self.definition,
            sizes=sizes[chosen],
            within=within,
            between=between,
        )
        unbiased = true_entropy if self.definition in PAIR_SUMS and sizes.max() > 1 else None
        return judge(sample, cross_entropy, unbiased, self.unit)

    def _preface(self, frame: "pandas.DataFrame") -> list[str]:
        return [*super()._preface(frame), "One item's values are noisy: summary() gives the verdict."]


def compare_outcomes(
    posterior: Posterior, outcomes: Outcomes, measure: Measure, own: Split | None = None
) -> OutcomeComparison:
    """`own` is the posterior's split, if it is known already."""
    matched = outcomes.match(posterior)
    if own is None:
        own = posterior.split(measure) if isinstance(posterior, Members) else posterior.decompose(measure)
    total = np.broadcast_to(own.total, matched.shape).ravel()
    cross_entropy, true_entropy = np.full((2, matched.items), np.nan)
    sizes, binary = np.zeros(matched.items, int), is_binary(posterior)

    def work(some: Array, q: Distribution, tally: Tally) -> None:
        if binary and (most := tally.value.max(initial=0)) > 1:
            raise ValueError(f"the model's outcomes are 0 and 1, but one is {most:g}")
        sizes[some] = tally.size
        if len(tally.item):
            cross_entropy[some] = tally.mean(score(measure, q, tally.item, tally.value, total[some]))
        if measure in PAIR_SUMS:
            true_entropy[some] = tally.pair_mean(measure, q.kind)

    every = np.arange(matched.items)
    Items(posterior, _entries(posterior, every), matched, every).each_block(work)

    def shaped(term: Array) -> Array:
        return term if np.shape(term) == matched.shape else np.full(matched.shape, term)

    def masked(values: Array) -> "np.ma.MaskedArray":
        return np.ma.array(values, mask=np.isnan(values), fill_value=np.nan).reshape(matched.shape)

    return OutcomeComparison(
        total=shaped(own.total),
        within=shaped(own.within),
        between=shaped(own.between),
        standard_error=None if own.standard_error is None else shaped(own.standard_error),
        true_entropy=masked(true_entropy),
        cross_entropy=masked(cross_entropy),
        divergence=masked(cross_entropy - true_entropy),
        outcomes=sizes.reshape(matched.shape),
        posterior=posterior,
        matched=matched,
        measure=measure,
        unit=own.unit,
        method=own.method,
        notes=tuple(note for note in own.notes if note != ONE_MEMBER),  # a single model is judged as it is
        index=own.index,
    )


def _entries(posterior: Posterior, items: Array) -> Array:
    """Their positions in the posterior's batch. A single posterior serves them all."""
    return items if posterior.batch_shape else np.zeros_like(items)
