"""When a gap between a claimed term and the measured one is a fault, and the verdict in words."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oracle.outcomes.tally import PAIR_SUMS
from oracle.truths.verdict.evidence import Evidence, Sample
from oracle.truths.verdict.intervals import FEWEST, Interval
from oracle.truths.verdict.worlds import Range, growth

_CLOSE = 0.25  # an interval that stays within this share of the claim confirms it
_FEW_MEMBERS = 1.02  # a growth of the real error that is worth a sentence


class Term(NamedTuple):
    """A claimed term, and the mean that it is taken for."""

    claimed: float
    measured: Interval
    usual: Range = Range(-math.inf, math.inf)
    """The gaps that the model itself would give, if they were simulated."""

    @property
    def differs(self) -> bool:
        """Whether the claim lies outside the interval, on these items."""
        return not self.measured.low <= self.claimed <= self.measured.high

    @property
    def fault(self) -> str:
        """Whether the term is "understated" or "overstated", beyond both the sampling error and the usual gaps."""
        estimate, _, low, high = self.measured
        least, most = (low, high) if math.isnan(estimate) else (estimate, estimate)
        if low > self.claimed and (least - self.claimed > self.usual.high or low == math.inf):
            return "understated"
        if high < self.claimed and most - self.claimed < self.usual.low:
            return "overstated"
        return ""


def describe(
    noise: Term, error: Term, sample: Sample, evidence: Evidence, scale: float, unit: str
) -> tuple[str, ...]:
    def number(value: float) -> str:
        value = value * scale + 0.0
        text = f"{value:,.0f}" if 99.95 <= abs(value) < 1e9 or not value else f"{value:#.3g}"
        return text.replace("-", "−").replace("inf", "∞")

    suffix = f" {unit}" if sample.measure.in_nats else ""
    in_unit = "" if suffix or unit == "dimensionless" else f", in {unit}"
    found = (
        *getattr(sample.posterior, "cautions", ()),
        f"Is the claimed noise the true noise? {_answer(noise, 'true noise', number, suffix)}",
        f"Is the claimed ignorance the real error? {_answer(error, 'real error', number, suffix)}",
        _few_members(error, sample, number),
        f"{_scope(sample)}, under the {sample.measure.noun}{in_unit}.",
        " ".join(_limits(sample, evidence)),
    )
    return tuple(filter(None, found))


def _answer(term: Term, name: str, number: Callable[[float], str], suffix: str) -> str:
    claimed, low, high = term.claimed, term.measured.low, term.measured.high
    sizes = f"The model claims {number(claimed)}{suffix}, and the {name} {_size(term.measured, number)}."
    if term.fault:
        return f"No, the model claims too {'little' if term.fault == 'understated' else 'much'}. {sizes}"
    if (reach := max(claimed - low, high - claimed)) < _CLOSE * abs(claimed):
        return f"Yes, to within {number(reach)}. {sizes}"
    if not term.differs:
        return f"These data cannot tell. {sizes}"
    usual = f"{number(max(claimed + term.usual.low, min(claimed, 0)))} to {number(claimed + term.usual.high)}"
    if math.isinf(term.usual.high):
        return f"These data cannot tell whether the model is at fault. {sizes}"
    return (
        f"Not on these items, but the data cannot tell whether the model is at fault. {sizes} Outcomes simulated "
        f"from the model itself give {usual}."
    )


def _size(measured: Interval, number: Callable[[float], str]) -> str:
    estimate, _, low, high = measured
    if low == math.inf:
        return "is infinite"
    if not math.isnan(estimate) and high < math.inf:
        return f"is {number(estimate)} (95% interval {number(low)} to {number(high)})"
    if not math.isnan(estimate):
        return f"is {number(estimate)} ({f'at least {number(low)}' if low > 0 else 'with no interval'})"
    if high == math.inf:
        return f"is at least {number(low)}" if low > 0 else "has no bound"
    return f"lies between {number(low)} and {number(high)}" if low > 0 else f"is at most {number(high)}"


def _few_members(error: Term, sample: Sample, number: Callable[[float], str]) -> str:
    if sample.members == 1:
        return "A single model claims no ignorance: its term between members is 0 by construction."
    factor = growth(sample.members)
    if factor < _FEW_MEMBERS or not 0 < error.claimed < math.inf:
        return ""
    start = f"Too few members: even {sample.members:.3g} independent draws from a right posterior expect a real error"
    if sample.measure not in PAIR_SUMS:
        return f"{start} above their claim. The verdict allows for that."
    return (
        f"{start} of {factor:.3g} times their claim, which accounts for {number((factor - 1) * error.claimed)} "
        "here. The verdict allows for that."
    )


def _scope(sample: Sample) -> str:
    count, total, sizes = len(sample), sample.matched.items, sample.sizes
    items = f"{count:,} item{'' if count == 1 else 's'}"
    if count < total:
        items = f"the {count:,} of {total:,} items that have {'repeats' if sizes.max() > 1 else 'an outcome'}"
    each = f"{sizes.min():,}" if sizes.min() == sizes.max() else f"{sizes.min():,} to {sizes.max():,}"
    return f"These are means over {items}, with {each} outcome{'s' if sizes.max() > 1 else ''}{' each' * (count > 1)}"


def _limits(sample: Sample, evidence: Evidence) -> list[str]:
    """Why there are bounds in place of estimates, or no limit at all, and what would give more."""
    kind, measure, is_single = sample.posterior.kind, sample.measure, sample.sizes.max() == 1
    better = "the Brier score" if kind == "classes" else "the variance or the CRPS"
    found = []
    if np.isinf(evidence.cross_entropy).any():
        cause = "rules out an outcome that was seen" if measure.in_nats else "has too heavy a tail"
        found.append(f"The score is infinite, since the model {cause}.")
    if is_single:
        found.append(f"One outcome an item gives only bounds. Two would give estimates, under {better}.")
        if not sample.posterior.batch_shape and len(sample) > 1:
            found.append("If these outcomes are repeats at one input, give them as one row.")
    elif not evidence.is_unbiased:
        found.append(
            f"The {measure.noun} has no unbiased estimate, so there are only bounds. These outcomes give estimates "
            f"under {better}."
        )
    if kind == "reals" and measure.in_nats:
        found.append("A density's entropy has no lower bound, so the real error has no upper one.")
    if evidence.has_heavy_tail:
        found.append(
            "A few items' values are so large that the tail looks heavy, so no upper limit is given."
        )
    elif len(evidence.lower) < (fewest := 2 if kind == "classes" else FEWEST):
        found.append(f"An interval needs {fewest} items, or {2 * fewest} outcomes shared evenly among fewer.")
    return found
